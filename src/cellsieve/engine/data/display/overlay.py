"""Labels painted over their image, as a small colour picture."""

from collections.abc import Callable

import numpy as np

from cellsieve.engine.data.arrays import Array, LazyArray


def overlay(
    labels: LazyArray,
    image: LazyArray | None,
    size: int,
    colours_of: Callable[[Array], Array],
    limits: tuple[float, float] | None = None,
) -> Array:
    """Return an 8-bit RGB picture about `size` pixels across. A volume is seen from above.

    Objects are outlined on `image`, or filled if there is none. `colours_of` gives each label a
    row of red, green and blue, from 0 to 1. `limits` are the image's black and white.
    """
    longest = max(labels.shape[-2:])
    stride, zoom = max(longest // (2 * size), 1), max(round(size / longest), 1)
    labels, image = from_above(labels, image, (slice(None, None, stride),) * 2)
    labels = labels.repeat(zoom, axis=0).repeat(zoom, axis=1)
    rim = np.pad(labels, 1, mode="edge")
    sides = rim[:-2, 1:-1], rim[2:, 1:-1], rim[1:-1, :-2], rim[1:-1, 2:]
    edge = np.logical_or.reduce([side != labels for side in sides])
    if image is None:
        picture, painted = np.full((*labels.shape, 3), 0.06), (labels > 0) & ~edge
    else:
        low, high = limits or grey_limits(image)
        grey = np.clip((image - low) / (high - low or 1), 0, 1).repeat(zoom, 0).repeat(zoom, 1)
        picture, painted = np.dstack([0.9 * grey] * 3), (labels > 0) & edge
    picture[painted] = colours_of(labels[painted])
    return np.asarray(picture * 255, np.uint8)


def from_above(
    labels: LazyArray, image: LazyArray | None, part: tuple[slice, ...]
) -> tuple[Array, Array | None]:
    """Return some rows and columns of a frame as a picture. A volume is read a slice at a time.

    Of the objects along a line of sight, the one at the brightest voxel is shown.
    """
    if len(labels.shape) == 2:
        return labels[part], None if image is None else image[part]
    front = np.zeros_like(labels[0, *part])
    front_light, brightest = np.full((2, *front.shape), -np.inf)
    for z in range(labels.shape[0]):
        here, light = labels[z, *part], 0 if image is None else image[z, *part]
        nearer = (here > 0) & (light > front_light)
        np.copyto(front, here, where=nearer)
        np.copyto(front_light, light, where=nearer)
        np.maximum(brightest, light, out=brightest)
    return front, None if image is None else brightest


def grey_limits(image: Array) -> tuple[float, float]:
    """Return the brightness to draw as black and as white, in a picture or a volume from above."""
    low, high = np.percentile(image.max(axis=0) if image.ndim == 3 else image, (0.05, 99.95))
    return float(low), float(high)


def rgb(colour: str) -> Array:
    """Turn ``#rrggbb`` into red, green and blue from 0 to 1."""
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
