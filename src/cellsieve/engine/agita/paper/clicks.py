"""The paper's outlines for a click: raise a threshold until the volume is in range."""

import math

import numpy as np
from scipy import ndimage

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import radius_of
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.paper.preprocess import grey_levels
from cellsieve.engine.data.classes import SizeRange
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.outline import Outline, Proposal


def threshold_outlines(
    frame: Frame, point: tuple[int, ...], sizes: SizeRange, filtered: bool
) -> Proposal | None:
    """Outline the object nearest a click at rising thresholds.

    The likeliest outline is the first whose size is in range or, where the size leaps over the
    range as the object parts from a neighbour, the nearest to it.
    """
    image, (smallest, largest) = PhysicalImage.of(frame.image, frame.spacing), sizes
    box = image.box(image.step * point, c.THRESHOLD_REACH * radius_of(largest, frame.ndim))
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
        found.append(np.count_nonzero(masks[-1]) * image.step.prod())
    if not masks:
        return None
    misses = np.abs(np.log(found / np.clip(found, smallest, largest)))
    best = int(misses.argmin())
    steps = np.rint(np.log(found / found[best]) / math.log(c.THRESHOLD_SIZE_STEP))
    firsts = dict(zip(*np.unique(steps, return_index=True), strict=True)) | {0: best}
    kept = [index for step, index in firsts.items() if abs(step) <= c.THRESHOLD_ALTERNATIVES]
    return Proposal(tuple(Outline(box, masks[index]) for index in kept), kept.index(best))
