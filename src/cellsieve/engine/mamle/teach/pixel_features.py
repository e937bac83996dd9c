"""What a pixel is described by: the network's outputs and layers, and plain filters."""

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.preprocess.maps import Maps
from cellsieve.engine.mamle.teach.odds import log_odds


def logits(maps: Maps) -> Array:
    """Return the foreground, depth and contact as one array of logits."""
    return log_odds(np.array([maps.foreground, maps.depth, maps.contact]))


def feature_pyramid(maps: Maps) -> list[Array]:
    """Return stacks of features at the full resolution, then at 1/2, 1/4 and 1/8 of it."""
    contrast = maps.contrast
    grain = np.abs(contrast - filters.smooth(contrast, 1))
    pyramid = [
        np.array(
            [*logits(maps), maps.foreground, maps.depth, contrast, *_filtered(contrast, grain)]
        )
    ]
    for level, layer in enumerate(maps.layers, 1):
        # The network's layers cover the padding of its input too.
        below, beside = np.array(layer.shape[1:]) * 2**level - contrast.shape
        padded = (np.pad(plane, ((0, below), (0, beside)), "edge") for plane in (contrast, grain))
        small = (cv2.resize(p, layer.shape[:0:-1], interpolation=cv2.INTER_AREA) for p in padded)
        pyramid.append(np.concatenate([layer, _filtered(*small)]))
    return pyramid


def _filtered(image: Array, grain: Array) -> list[Array]:
    """Return brightness, graininess, slope and the two curvatures, at the scale of a pixel."""
    smooth = filters.smooth(image, 1)
    y, x, yy, xx, xy = (
        cv2.Sobel(smooth, -1, *orders) for orders in ((0, 1), (1, 0), (0, 2), (2, 0), (1, 1))
    )
    spread = cv2.magnitude(yy - xx, 2 * xy)
    graininess = np.log(filters.smooth(grain, 1) + 0.02)
    return [smooth, graininess, cv2.magnitude(y, x), yy + xx + spread, yy + xx - spread]


def features_at(pyramid: list[Array], rows: Array, columns: Array) -> Array:
    """Return a row of all features for each of some pixels."""
    parts, middles = [pyramid[0][:, rows, columns]], columns + 0.5 + 1j * (rows + 0.5)
    for level, stack in enumerate(pyramid[1:], 1):
        parts.append(filters.sampled(stack, middles / 2**level - (0.5 + 0.5j)))
    return np.ascontiguousarray(np.concatenate(parts).T)


def weighted_planes(pyramid: list[Array], weights: Array) -> Array:
    """Return ``features_at(every pixel) @ weights`` as planes, weighing before enlarging."""
    shape, first = pyramid[0].shape[1:], len(pyramid[0])
    total = np.tensordot(weights[:first].T, pyramid[0], 1)
    for level, stack in enumerate(pyramid[1:], 1):
        planes = np.tensordot(weights[first : first + len(stack)].T, stack, 1)
        for plane, small in zip(total, planes, strict=True):
            plane += cv2.resize(small, None, fx=2**level, fy=2**level)[: shape[0], : shape[1]]
        first += len(stack)
    return total
