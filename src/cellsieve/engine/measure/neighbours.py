"""How many cells each cell touches."""

import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.measure.spans import Spans, frozen_flat

# Cells that press on each other are outlined with up to this many pixels of background between.
NEIGHBOUR_GAP_PX = 3


def count_neighbours(spans: Spans) -> Array:
    """Count the other 2D objects that each one faces, along a row or column, across a small gap."""
    counts = np.zeros(len(spans.labels), np.int64)
    seen = np.empty(4 * spans.sizes.max(initial=0), np.uint32)
    height, width = spans.frame.shape
    flat = frozen_flat(spans.frame)
    _count(flat, height, width, spans.bounds, spans.corners, spans.lengths, seen, counts)
    return counts


@compiled
def _count(
    flat: Array,
    height: int,
    width: int,
    bounds: Array,
    corners: Array,
    lengths: Array,
    seen: Array,
    counts: Array,
) -> None:
    for cell in range(len(counts)):
        found = 0
        for span in range(bounds[cell], bounds[cell + 1]):
            y, left, length = corners[0, span], corners[1, span], lengths[span]
            start = y * width + left
            label = flat[start]
            for first, count, stride, room in (
                (start, 1, -1, left),
                (start + length - 1, 1, 1, width - left - length),
                (start, length, -width, y),
                (start, length, width, height - 1 - y),
            ):
                for at in range(first, first + count):
                    other, distance = np.uint32(0), 1
                    while other == 0 and distance <= min(room, NEIGHBOUR_GAP_PX + 1):
                        other = flat[np.uint64(at + distance * stride)]
                        distance += 1
                    if other != 0 and other != label:
                        known = found - 1
                        while known >= 0 and seen[known] != other:
                            known -= 1
                        if known < 0:
                            seen[found] = other
                            found += 1
        counts[cell] = found
