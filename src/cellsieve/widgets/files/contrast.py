"""How an image should look when it is opened, judged from a few of its planes."""

import re
from typing import Any

import numpy as np
from napari.layers import Image

from cellsieve.engine.data.arrays import Array

# The share of all pixels that the contrast limits cut off at each end.
SATURATED = 0.002
# Where objects are few, at most this share of their own pixels is cut off.
SATURATED_OBJECTS = 0.01
# A pixel this many median deviations above the median belongs to an object: about 5 sigma.
OBJECT_DEVIATIONS = 7.5
# So many pixels are read, in so many planes at most, and so many of them are looked at.
READ_PIXELS, MOST_PLANES, SAMPLED_PIXELS = 4_000_000, 9, 400_000
# In transmitted light the background lies at least this far up the range of brightness.
# Fluorescence has nothing darker than its background.
LIT_BACKGROUND = 0.2
TRANSMITTED = re.compile(
    r"bright.?field|phase|transm|t-?pmt|(?<![a-z])(bf|dic|pc|ph|tl|td|trans)(?![a-z])", re.I
)


def sampled_squares(data: Any) -> Array:
    """Return squares of four neighbouring pixels from evenly spaced planes, a row for each."""
    *leading, rows, columns = data.shape
    count = min(max(READ_PIXELS // (rows * columns), 1), MOST_PLANES)
    places = {tuple(int(size * (n + 0.5) / count) for size in leading) for n in range(count)}
    step = max(round(np.sqrt(len(places) * rows * columns * 4 / SAMPLED_PIXELS)), 2)
    squares = []
    for place in places:
        plane = np.asarray(data[place])
        corners = [
            plane[down : rows - 1 + down : step, across : columns - 1 + across : step].ravel()
            for down, across in np.ndindex(2, 2)
        ]
        squares.append(np.column_stack(corners))
    values = np.concatenate(squares, dtype=float)
    return np.asarray(values[np.isfinite(values).all(axis=1)])


def set_contrast(layer: Image, squares: Array) -> None:
    """Set limits that neither hot pixels nor a mostly empty volume can spoil."""
    if not squares.size:
        return
    low, middle, high = np.quantile(squares, (SATURATED, 0.5, 1 - SATURATED))
    # A hot pixel is alone, so the dimmest of a square is never one.
    solid = squares.min(axis=1)
    objects = solid[solid > middle + OBJECT_DEVIATIONS * np.median(np.abs(squares - middle))]
    if objects.size:
        # Haze and dim smears can outnumber the objects, so only the brighter pixels count.
        brighter = objects[objects >= min(objects.mean(), objects.max())]
        high = max(high, np.quantile(brighter, 1 - SATURATED_OBJECTS))
    if low < high:
        layer.contrast_limits_range = min(squares.min(), 0), squares.max() + np.ptp(squares)
        layer.contrast_limits = low, high


def is_transmitted(channel_name: str, squares: Array) -> bool:
    """Tell whether a channel is bright field, phase contrast or DIC, by its name or its pixels."""
    if TRANSMITTED.search(channel_name) or not squares.size:
        return bool(squares.size)
    low, middle, high = np.quantile(squares.mean(axis=1), (SATURATED, 0.5, 1 - SATURATED))
    return bool(middle - low > LIT_BACKGROUND * (high - low))
