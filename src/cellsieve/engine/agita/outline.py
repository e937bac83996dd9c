"""Outline: turn the chosen ellipsoids into voxels, classify them, and say how sure each is."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.confidence import confidence, outline_evidence
from cellsieve.engine.agita.containment import with_containers
from cellsieve.engine.agita.features import Features, describe
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.geometry.tracing import resolve_overlaps, trace
from cellsieve.engine.agita.preprocess import PreparedFrame
from cellsieve.engine.agita.segmenter import Nucleus
from cellsieve.engine.agita.teach.classes import LearntClasses
from cellsieve.engine.agita.teach.outline_level import OutlineLevel
from cellsieve.engine.agita.teach.sizes import SizeRanges, within
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.training.outline import Outline


@dataclass(frozen=True, eq=False)
class _Drawn:
    """Disjoint outlines, with a row for each in the other fields.

    Attributes
    ----------
    chosen
        Its place among the candidates.
    probabilities, rejected
        Its probability of each class, and of being like the rejections.
    """

    outlines: list[Outline]
    chosen: Array
    features: Features
    probabilities: Array
    rejected: Array


def outline(
    frame: PreparedFrame,
    candidates: RayProfiles,
    scores: Array,
    chosen: Array,
    *,
    level: OutlineLevel | float,
    classes: LearntClasses,
    sizes: SizeRanges,
    samples: Features,
    sample_score: float,
    forbidden: Mask,
) -> tuple[Nucleus, ...]:
    """Return disjoint nuclei, less those like the rejections or outside every typed size range.

    Parameters
    ----------
    samples, sample_score
        The features of the accepted samples, and their median score.
    forbidden
        By outer and inner class: whether the first may not contain the second.
    """
    draw = partial(_draw, frame, candidates, level, classes, sizes)

    def classify(index: int) -> int | None:
        alone = draw(np.array([index]))
        return int(alone.probabilities.argmax()) if alone.outlines else None

    drawn, shapes = draw(chosen), candidates.shapes
    kinds = drawn.probabilities.argmax(axis=1)
    ruled = with_containers(shapes, scores, drawn.chosen, kinds, forbidden, classify)
    if not np.array_equal(ruled, drawn.chosen):
        drawn = draw(ruled)
    if not drawn.outlines:
        return ()
    evidence = outline_evidence(shapes, scores, drawn.chosen, drawn.features, samples, sample_score)
    sure = confidence(evidence) * (1 - drawn.rejected)
    rows = (dict(zip(evidence, row, strict=True)) for row in zip(*evidence.values(), strict=True))
    own_scores = scores[drawn.chosen]
    return tuple(map(Nucleus, drawn.outlines, drawn.probabilities, sure, rows, own_scores))


def _draw(
    frame: PreparedFrame,
    candidates: RayProfiles,
    level: OutlineLevel | float,
    classes: LearntClasses,
    sizes: SizeRanges,
    chosen: Array,
) -> _Drawn:
    rays, voxel = candidates[chosen], frame.image.step.prod()
    features = describe(rays, frame.stats)
    levels = (
        level.predict(features) if isinstance(level, OutlineLevel) else np.full(len(chosen), level)
    )
    by_index = resolve_overlaps(frame.image.values.shape, list(trace(frame.image, rays, levels)))
    outlines = list(by_index.values())
    votes = classes.probabilities(frame, outlines)
    volumes = np.array([np.count_nonzero(o.mask) for o in outlines]) * voxel
    allowed = votes[:, :-1] * within(volumes, sizes.typed(frame.progress))
    kept = np.flatnonzero(allowed.any(axis=1) & (votes[:, -1] < c.REJECTED_ABOVE))
    places = np.array(list(by_index), int)[kept]
    return _Drawn(
        outlines=[outlines[index] for index in kept],
        chosen=chosen[places],
        features=features[places],
        probabilities=allowed[kept] / allowed[kept].sum(axis=1, keepdims=True),
        rejected=votes[kept, -1],
    )
