"""Labels painted over their image, as a small colour picture."""

from collections.abc import Callable

import numpy as np

from cellsieve.engine.data.arrays import Array


def overlay(
    labels: Array,
    image: Array | None,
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
    labels = labels[..., ::stride, ::stride]
    if image is not None:
        image = image[..., ::stride, ::stride]
    if labels.ndim == 3:
        # Of the objects along a line of sight, the one at the brightest voxel is shown.
        front = labels > 0 if image is None else np.where(labels > 0, image, -np.inf)
        labels = np.take_along_axis(labels, front.argmax(axis=0)[None], axis=0)[0]
        image = None if image is None else image.max(axis=0)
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


def grey_limits(image: Array) -> tuple[float, float]:
    """Return the brightness to draw as black and as white, in a picture or a volume from above."""
    low, high = np.percentile(image.max(axis=0) if image.ndim == 3 else image, (0.05, 99.95))
    return float(low), float(high)


def rgb(colour: str) -> Array:
    """Turn ``#rrggbb`` into red, green and blue from 0 to 1."""
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
