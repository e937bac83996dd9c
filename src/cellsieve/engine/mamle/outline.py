"""From candidates at the working scale to smooth outlines in the image's own pixels."""

import math

import cv2
import numpy as np
from skimage.measure import label

from cellsieve.engine.data.arrays import Array, Box, Labels, Mask
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.constants import FOREGROUND
from cellsieve.engine.mamle.preprocess.maps import Maps
from cellsieve.engine.mamle.propose.hierarchy import CandidateSet
from cellsieve.engine.tiles import Objects

GROWTH = 3  # px: the furthest that the loosest outline reaches beyond its foreground
STEPPED = 0.6  # below this zoom, the working pixels show as steps between neighbours


def outline(maps: Maps, candidates: CandidateSet, scores: Array, chosen: Array) -> Objects:
    """Draw the chosen candidates."""
    whole = tuple(slice(0, side) for side in maps.shape)
    drawn = draw(maps, candidates.fragments, candidates.painted(chosen), whole)
    if maps.zoom == 1:
        return Objects(drawn.view(np.uint32), scores[chosen])
    labels, kept = largest_pieces(drawn)
    return Objects(labels, scores[chosen][kept - 1])


def draw(maps: Maps, fragments: Array, numbers: Array, box: Box, looser: float = 0.0) -> Array:
    """Return a box of the image in which each fragment has its one of the int32 `numbers`.

    `looser` moves the outlines outwards, in working pixels.
    """
    if maps.zoom == 1 and not looser:
        return np.asarray(numbers[fragments[box]])
    zoom = float(maps.zoom)
    source = tuple(
        slice(max(int(side.start * zoom) - GROWTH, 0), math.ceil(side.stop * zoom) + GROWTH)
        for side in box
    )
    height = maps.foreground[source] - FOREGROUND
    if looser:
        inside = height > 0
        signed = filters.depth(inside) - filters.depth(~inside) + 0.5 - inside
        height = filters.smooth(np.clip(signed, -2 * GROWTH, 2 * GROWTH), 0.7) + looser
    # Every fragment grows, so that one which is left out does not go to its neighbour.
    territory = grown(fragments[source], GROWTH if looser else 1)
    y, x = ((b.start + 0.5) * zoom - 0.5 - s.start for b, s in zip(box, source, strict=True))
    matrix, size = np.array([[zoom, 0, x], [0, zoom, y]]), [s.stop - s.start for s in box[::-1]]

    def in_image(values: Array, interpolation: int) -> Array:
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, matrix, size, None, flags, cv2.BORDER_REPLICATE)

    territory = in_image(territory, cv2.INTER_NEAREST)
    if zoom < STEPPED:
        territory = cv2.medianBlur(territory, 5)
    territory *= in_image(height, cv2.INTER_LINEAR) > 0
    return np.asarray(numbers[territory.astype(np.int32)])


def outside(cells: Objects, blank: Mask) -> Objects:
    """Cut cells back to the picture, and drop those that lie mostly in its blank border."""
    count = len(cells.confidence) + 1
    lost, left = (np.bincount(cells.labels[part], minlength=count) for part in (blank, ~blank))
    labels, kept = largest_pieces(cells.labels * ((left > lost)[cells.labels] & ~blank))
    return Objects(labels, cells.confidence[kept - 1])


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
    pieces, count = label(labels, connectivity=1, return_num=True)
    owners = np.zeros(count + 1, labels.dtype)
    owners[pieces] = labels
    order = np.lexsort((-np.bincount(pieces.ravel())[1:], owners[1:]))
    old, firsts = np.unique(owners[1:][order], return_index=True)
    numbers = np.zeros(count + 1, np.uint32)
    numbers[order[firsts] + 1] = np.arange(1, old.size + 1)
    return numbers[pieces], old.astype(int)
