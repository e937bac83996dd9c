"""Regions that were drawn elsewhere: a mask image, or ImageJ's ROIs."""

from pathlib import Path

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.region import Region
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.io.images import open_labels
from cellsieve.io.readers.blocks import decoding

ROI_SUFFIXES = (".roi", ".zip")


def read_region(source: Source, geometry: Geometry) -> Region:
    path = Path(source.path)
    try:
        if path.suffix.lower() in ROI_SUFFIXES:
            return Region.within(_outlines(path), geometry)
        return Region.of(np.asarray(open_labels(source, guess_axes=True).data), geometry)
    except InputError as error:
        named = path.name in str(error)
        raise InputError(str(error) if named else f"{path.name}: {error}") from error


def _outlines(path: Path) -> list[list[Array]]:
    """Return each ROI's rings, as rows and columns of the image."""
    from roifile import ROI_TYPE, roiread

    areas = (ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
    with decoding(path.name):
        found = roiread(path)
        rois = found if isinstance(found, list) else [found]
        rings = [roi.coordinates(multi=True) for roi in rois if roi.roitype in areas]
    # ImageJ counts from the corner of the first pixel, and arrays from its centre.
    return [[np.asarray(ring)[:, ::-1] - 0.5 for ring in own] for own in rings]
