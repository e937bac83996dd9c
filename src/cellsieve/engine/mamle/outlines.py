"""From regions at the working scale to smooth outlines in the image's own pixels."""

import cv2
import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Labels, Mask
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.optics import WIDTH, Optics

GROWTH = 3  # px: the furthest that a cell reaches beyond its foreground
LOOSENESS = (0.0, -0.5, 0.5, -1.0, 1.0, -1.5, 1.5)  # px: the outlines on offer, likeliest first
LARGEST_PULL = 1.5  # px: so that a dark nucleolus is not a hole, nor a bright neighbour a bulge
COARSE = 1.7  # from this enlargement on, the steps between neighbours need smoothing


def draw_outlines(
    regions: Array, contrast: Array, optics: Optics, shape: tuple[int, ...], looser: float = 0.0
) -> Array:
    """Move each region's edge towards a share of its own contrast, and resample to `shape`.

    `looser` moves every outline outwards, in working pixels.
    """
    inside = regions > 0
    # The signed distance from the foreground's edge, which runs between pixels.
    height = filters.depth(inside)
    height -= filters.depth(~inside)
    np.clip(height, -WIDTH, WIDTH, out=height)
    height += 0.5
    height -= inside
    territory = grown(regions, GROWTH)
    height = filters.smooth(height, 0.7)
    if optics.pull:
        own = regions[inside]
        means = np.bincount(own, contrast[inside], 1) / np.maximum(np.bincount(own, None, 1), 1)
        gains = (optics.pull / np.where(means > 0, means, np.inf)).astype(np.float32)
        pull = gains[territory.astype(np.int32)]
        pull *= contrast
        pull -= optics.pull * optics.edge
        height += np.clip(pull, -LARGEST_PULL, LARGEST_PULL, out=pull)
        del pull
    if shape != regions.shape:
        territory = cv2.resize(territory, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        if shape[0] > COARSE * regions.shape[0]:
            territory = cv2.medianBlur(territory, 5)
    territory *= filters.resized(height, shape) > -optics.margin - looser
    return territory.astype(np.int32)


def grown(labels: Array, steps: int, within: Mask | None = None) -> Array:
    """Give free pixels to a label up to `steps` away; in float32, which OpenCV can dilate."""
    result = labels.astype(np.float32)
    for step in range(steps):
        free = result == 0 if within is None else (result == 0) & within
        # Crosses and squares in turn make an octagon.
        wider = cv2.dilate(result, filters.square(3) if step % 2 else filters.CROSS)
        cv2.copyTo(wider, free.view(np.uint8), result)
    return result


def largest_pieces(labels: Array) -> tuple[Labels, Array]:
    """Keep each label's largest 4-connected piece; return them from 1, and their old labels."""
    pieces, owners, sizes = connected_pieces(np.ascontiguousarray(labels, np.int32))
    order = np.lexsort((-sizes, owners))
    old, firsts = np.unique(owners[order], return_index=True)
    numbers = np.zeros(owners.size + 1, np.uint32)
    numbers[order[firsts] + 1] = np.arange(1, old.size + 1)
    return numbers[pieces], old


@compiled
def connected_pieces(labels: Array) -> tuple[Array, Array, Array]:
    """Number the 4-connected pieces of an int32 image; also return their labels and sizes."""
    height, width = labels.shape
    pieces = np.zeros((height, width), np.int32)
    # Untouched pages of these cost no memory.
    owners, sizes = np.empty(labels.size, np.int32), np.empty(labels.size, np.int32)
    waiting = np.empty((labels.size, 2), np.int32)
    count = 0
    for row in range(height):
        for column in range(width):
            label = labels[row, column]
            if label == 0 or pieces[row, column]:
                continue
            owners[count], sizes[count] = label, 0
            count += 1
            pieces[row, column] = count
            waiting[0, 0], waiting[0, 1], top = row, column, 1
            while top:
                top -= 1
                y, x = int(waiting[top, 0]), int(waiting[top, 1])
                sizes[count - 1] += 1
                for dy, dx in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                    v, u = y + dy, x + dx
                    if (
                        0 <= v < height
                        and 0 <= u < width
                        and labels[v, u] == label
                        and not pieces[v, u]
                    ):
                        pieces[v, u] = count
                        waiting[top, 0], waiting[top, 1] = v, u
                        top += 1
    return pieces, owners[:count], sizes[:count]
