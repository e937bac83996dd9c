"""Steps iii and iv: the multi-scale morphological edge, and its threshold decomposition."""

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.mamle.filters import components
from cellsieve.engine.mamle.outline import grown

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))  # eq. 3-6


def fuzzy_edges(image: Array, scales: int) -> Array:
    """Count the scales at which a pixel is darker than both neighbours in a line (eq. 1-7)."""
    padded = np.pad(image, scales, mode="edge")
    height, width = image.shape

    def shifted(dy: int, dx: int) -> Array:
        return padded[scales + dy : scales + dy + height, scales + dx : scales + dx + width]

    edges = np.zeros(image.shape, np.uint8)
    for s in range(1, scales + 1):
        edge = np.zeros(image.shape, bool)
        for dy, dx in DIRECTIONS:
            # Strictly darker: with equality, a flat interior would be all edge.
            edge |= image < np.minimum(shifted(s * dy, s * dx), shifted(-s * dy, -s * dx))
        edges += edge
    return edges


def decompose(
    edges: Array, foreground: Mask, thresholds: range, largest: float, smallest: float
) -> Array:
    """Cut regions over `largest` pixels along ever weaker edges (algorithm 1).

    Pieces under `smallest` pixels, and the edges themselves, go to the nearest region.
    """
    labels, count = np.zeros(edges.shape, np.int32), 0
    undecided = foreground
    for threshold in thresholds:
        regions, areas = components(undecided & (edges < threshold))
        areas[0] = 0
        again = (areas > largest) & (threshold != thresholds[-1])
        done = (areas >= smallest) & ~again
        numbers = np.zeros(len(areas), np.int32)
        numbers[done] = count + np.arange(1, done.sum() + 1)
        labels += numbers[regions]
        count += int(done.sum())
        undecided = again[regions]
    return grown(labels, thresholds[0], foreground).astype(np.int32)
