"""Fragments: pieces of foreground too small to span two cells."""

import numpy as np

from cellsieve.engine.arrays import Array, Mask
from cellsieve.engine.compiled import compiled
from cellsieve.engine.mamle.foreground import Maps
from cellsieve.engine.mamle.optics import WIDTH

BOWL = 0.2 / WIDTH  # per pixel of depth: gives a flat cell a slope towards its middle


def make_fragments(maps: Maps) -> Array:
    """Cut the foreground along every valley, however shallow."""
    relief = maps.valley * 2
    relief -= maps.ridge
    relief /= maps.peak
    relief -= BOWL * maps.depth
    return basins(relief, maps.depth > 0)


@compiled
def basins(relief: Array, mask: Mask) -> Array:
    """Label each pixel of `mask` by the minimum of `relief` that it drains to, from 1."""
    height, width = relief.shape
    # Until it has its label, a pixel holds minus one more than the index of the pixel below it.
    labels = np.zeros(height * width, np.int32)
    count = 0
    for y in range(height):
        for x in range(width):
            if not mask[y, x]:
                continue
            steepest, lower = 0.0, -1
            for v in range(max(y - 1, 0), min(y + 2, height)):
                for u in range(max(x - 1, 0), min(x + 2, width)):
                    if mask[v, u] and (mask[y, u] or mask[v, x]):
                        drop = (relief[y, x] - relief[v, u]) * (1.0 if v == y or u == x else 0.707)
                        # A plateau drains towards its first pixel.
                        if drop > steepest or (drop == steepest and v * width + u < y * width + x):
                            steepest, lower = drop, v * width + u
            if lower < 0:
                count += 1
            labels[y * width + x] = count if lower < 0 else -lower - 1
    for pixel in range(labels.size):
        label = labels[pixel]
        while label < 0:
            label = labels[-label - 1]
        while labels[pixel] < 0:
            lower = -labels[pixel] - 1
            labels[pixel] = label
            pixel = lower
    return labels.reshape(height, width)
