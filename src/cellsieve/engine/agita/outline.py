"""Outline: turn the chosen ellipsoids into voxels, and classify them."""

import math

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.features import describe
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.geometry.tracing import resolve_overlaps, trace
from cellsieve.engine.agita.preprocess import PreparedFrame
from cellsieve.engine.agita.segmenter import Nucleus
from cellsieve.engine.agita.teach.classes import LearntClasses
from cellsieve.engine.agita.teach.outline_level import OutlineLevel
from cellsieve.engine.agita.teach.sizes import SizeRanges, within
from cellsieve.engine.data.arrays import Array


def outline(
    frame: PreparedFrame,
    candidates: RayProfiles,
    scores: Array,
    chosen: Array,
    *,
    level: OutlineLevel | float,
    classes: LearntClasses,
    sizes: SizeRanges,
) -> tuple[Nucleus, ...]:
    """Return disjoint nuclei, less those like the rejections or outside every typed size range."""
    rays = candidates[chosen]
    if isinstance(level, OutlineLevel):
        levels = level.predict(describe(rays, frame.stats))
    else:
        levels = np.full(len(chosen), level)
    by_index = resolve_overlaps(frame.image.values.shape, list(trace(frame.image, rays, levels)))
    outlines, odds = list(by_index.values()), scores[chosen[list(by_index)]]
    votes = classes.probabilities(frame, outlines)
    volumes = np.array([np.count_nonzero(o.mask) for o in outlines]) * math.prod(frame.image.step)
    allowed = votes[:, :-1] * within(volumes, sizes.typed(frame.progress))
    rejected = votes[:, -1]
    objectness = (1 - rejected) / (1 + np.exp(-odds))
    kept = np.flatnonzero(allowed.any(axis=1) & (rejected < c.REJECTED_ABOVE))
    return tuple(Nucleus(outlines[i], allowed[i] / allowed[i].sum(), objectness[i]) for i in kept)
