"""The paper's way from a click to a sample: raise a threshold until the volume is in range."""

import math

import numpy as np
from scipy import ndimage

from cellsieve.engine.agita.ellipsoids import radius_of
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.paper.median import grey_levels
from cellsieve.engine.data.classes import SizeRange
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.outline import Outline, Proposal

# The box reaches this many radii of the largest size from the click: a plate is twice as wide.
_BOX = 2.2
# Alternatives differ in size by about this factor, and there are up to this many on each side.
_DISTINCT, _ALTERNATIVES = 1.2, 6


def threshold_outlines(
    frame: Frame, point: tuple[int, ...], sizes: SizeRange, filtered: bool
) -> Proposal | None:
    """Outline the object nearest a click at rising thresholds.

    The likeliest outline is the first whose size is in range or, where the size leaps over the
    range as the object parts from a neighbour, the nearest to it.
    """
    grid, (smallest, largest) = Grid.of(frame.image, frame.spacing), sizes
    box = grid.box(grid.step * point, _BOX * radius_of(largest, frame.ndim))
    size = math.sqrt(smallest * largest) if filtered else None
    levels = grey_levels(frame.image[box], frame.spacing, size)
    offsets = zip(np.ogrid[box], point, frame.spacing, strict=True)
    away = sum(np.square((place - index) * step) for place, index, step in offsets)
    nearest_first = np.argsort(away, axis=None, kind="stable")
    ordered = levels.ravel()[nearest_first]
    masks, found = [], []
    for threshold in np.unique(levels)[1:]:
        pieces = ndimage.label(levels >= threshold)[0]
        masks.append(pieces == pieces.flat[nearest_first[np.argmax(ordered >= threshold)]])
        found.append(np.count_nonzero(masks[-1]) * grid.step.prod())
    if not masks:
        return None
    misses = np.abs(np.log(found / np.clip(found, smallest, largest)))
    best = int(misses.argmin())
    rungs = np.rint(np.log(found / found[best]) / math.log(_DISTINCT))
    firsts = dict(zip(*np.unique(rungs, return_index=True), strict=True)) | {0: best}
    kept = [index for rung, index in firsts.items() if abs(rung) <= _ALTERNATIVES]
    return Proposal(tuple(Outline(box, masks[index]) for index in kept), kept.index(best))
