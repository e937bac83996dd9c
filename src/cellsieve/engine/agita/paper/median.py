"""The paper's pre-processing: a median filter whose radius follows the nuclei's."""

import numpy as np

from cellsieve.engine.agita.ellipsoids import radius_of
from cellsieve.engine.data.arrays import Array

# The paper leaves the proportion open. At this one a plate keeps the shape that tells its phase.
RADIUS_SHARE = 0.15
# The paper's limit, in pixels across.
LARGEST_RADIUS = 12
# Thresholds per image. The median's cost grows with their number.
GREY_LEVELS = 256


def footprint(size: float, spacing: tuple[float, ...]) -> Array:
    """Return the filter's ball for nuclei of a volume (area in 2D), round in physical space."""
    radius = min(RADIUS_SHARE * float(radius_of(size, len(spacing))), LARGEST_RADIUS * spacing[-1])
    places = np.ogrid[tuple(slice(-int(radius / s), int(radius / s) + 1) for s in spacing)]
    squared = sum(np.square(place * step) for place, step in zip(places, spacing, strict=True))
    return np.asarray(squared <= radius**2)


def grey_levels(image: Array, spacing: tuple[float, ...], size: float | None) -> Array:
    """Quantise an image to `GREY_LEVELS`, and filter it for nuclei of `size` if one is given."""
    # Steps even in the square root follow shot noise, and keep dim nuclei beside bright ones.
    roots = np.sqrt(image - image.min())
    levels: Array = np.rint(roots * ((GREY_LEVELS - 1) / (roots.max() or 1))).astype(np.uint8)
    if size is None:
        return levels
    from skimage.filters import rank

    return np.asarray(rank.median(levels, footprint(size, spacing)))
