"""Preprocess: a median filter whose radius follows the nuclei's."""

import math
from dataclasses import dataclass

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import radius_of
from cellsieve.engine.agita.teach.sizes import SizeRanges
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame


@dataclass(frozen=True, eq=False)
class FilteredFrame:
    """A frame as the paper's stages read it.

    Attributes
    ----------
    levels
        The grey level of each voxel.
    size_ranges
        Each class's smallest and largest size at this time point.
    """

    levels: Array
    spacing: tuple[float, ...]
    size_ranges: Array


def preprocess(frame: Frame, *, sizes: SizeRanges, median_filter: bool) -> FilteredFrame:
    """Quantise a frame, and filter it for nuclei in the middle of the size range."""
    ranges = sizes.ranges(frame.progress)
    size = math.sqrt(np.nanmin(ranges) * np.nanmax(ranges)) if median_filter else None
    return FilteredFrame(grey_levels(frame.image, frame.spacing, size), frame.spacing, ranges)


def footprint(size: float, spacing: tuple[float, ...]) -> Array:
    """Return the filter's ball for nuclei of a volume (area in 2D), round in physical space."""
    radius = min(
        c.MEDIAN_RADIUS * float(radius_of(size, len(spacing))), c.MAX_MEDIAN_RADIUS * spacing[-1]
    )
    places = np.ogrid[tuple(slice(-int(radius / s), int(radius / s) + 1) for s in spacing)]
    squared = sum(np.square(place * step) for place, step in zip(places, spacing, strict=True))
    return np.asarray(squared <= radius**2)


def grey_levels(image: Array, spacing: tuple[float, ...], size: float | None) -> Array:
    """Quantise an image to 8 bits, and filter it for nuclei of `size` if one is given."""
    # Even steps of the square root follow shot noise, and leave enough levels for dim nuclei.
    roots = np.sqrt(image - image.min())
    levels: Array = np.rint(roots * ((c.GREY_LEVELS - 1) / (roots.max() or 1))).astype(np.uint8)
    if size is None:
        return levels
    from skimage.filters import rank

    return np.asarray(rank.median(levels, footprint(size, spacing)))
