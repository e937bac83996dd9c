"""Outlines as a zip file for ImageJ's ROI Manager."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi, roiwrite

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.result import Result
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import rows_by_frame
from cellsieve.engine.measure.spans import Spans
from cellsieve.io.atomic import atomic_path

# ImageJ stores a ROI's bounds in 16 bits, of which it keeps 5,000 values for negative numbers.
LARGEST_SIDE = 60534
_MOVE, _LINE, _CLOSE = 0, 1, 4


def write_imagej_rois(result: Result, path: str | PathLike[str]) -> None:
    """Write a ROI per object, named by its label, in its class's colour, on its own frame.

    Outlines follow the pixels' edges, so ImageJ measures exactly the labelled pixels. An object
    of a volume has a ROI in each of its slices.
    """
    if max(result.run.geometry.frame_shape) > LARGEST_SIDE:
        raise InputError(f"ImageJ ROIs reach only to pixel {LARGEST_SIDE:,}: export OME-Zarr")
    with atomic_path(Path(path)) as draft:
        roiwrite(draft, _rois(result), mode="w")


def _rois(result: Result) -> Iterator[ImagejRoi]:
    geometry, objects = result.run.geometry, result.objects
    colours = {kind.name: kind.colour for kind in result.run.classes}
    classes = dict(zip(objects["label"], objects["class"], strict=True))
    depth, channels = geometry.size("Z"), objects.filter(regex=r"^mean_intensity_c\d+$").shape[1]
    hyperstack = sum(size > 1 for size in (geometry.frame_count, depth, channels)) > 1
    for t, rows in rows_by_frame(objects).items():
        for z, plane in enumerate(result.movie.slices(t)):
            spans = Spans.of(plane, objects["label"].to_numpy()[rows])
            for label, low, high in zip(spans.labels, spans.low.T, spans.high.T, strict=True):
                mask = plane[tuple(map(slice, low, high + 1))] == label
                roi = _roi([outline + low[::-1] for outline in _outlines(mask)])
                roi.name = f"{label}" if depth == 1 else f"{label}-z{z}"
                roi.stroke_color = bytes.fromhex("ff" + colours.get(classes[label], "#ffff00")[1:])
                # ImageJ places ROIs by one number in a plain stack, and by axis in a hyperstack.
                if hyperstack:
                    roi.z_position, roi.t_position = z + 1, t + 1
                elif geometry.frame_count * depth > 1:
                    roi.position = t * depth + z + 1
                yield roi


def _outlines(mask: Mask) -> list[Array]:
    """Return the X and Y of the pixel corners along a mask's outer edges and holes."""
    # At double size each pixel of an edge lies in the quarter that is next to one corner.
    doubled = mask.astype(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    corners = [(contour[:, 0] + 1) // 2 for contour in contours]
    return [points[(points != np.roll(points, 1, axis=0)).any(axis=1)] for points in corners]


def _roi(outlines: list[Array]) -> ImagejRoi:
    roi = ImagejRoi.frompoints(np.concatenate(outlines))
    roi.roitype, roi.options = ROI_TYPE.POLYGON, ROI_OPTIONS.NONE
    if len(outlines) > 1:
        path = []
        for points in outlines:
            steps = np.column_stack([np.full(len(points), _LINE), points])
            steps[0, 0] = _MOVE
            path += [*steps.ravel(), _CLOSE]
        roi.roitype, roi.n_coordinates, roi.integer_coordinates = ROI_TYPE.RECT, 0, None
        roi.multi_coordinates, roi.shape_roi_size = np.array(path, np.float32), len(path)
    return roi
