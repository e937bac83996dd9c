"""The chosen candidates as nuclei, each with its voxels, its class and its confidence."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.features import Features, describe
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.geometry.tracing import Claim, resolve_overlaps, trace
from cellsieve.engine.agita.outline.confidence import confidence, outline_evidence
from cellsieve.engine.agita.outline.containment import containers
from cellsieve.engine.agita.preprocess import PreparedFrame
from cellsieve.engine.agita.segmenter import Nucleus
from cellsieve.engine.agita.teach.classes import LearntClasses
from cellsieve.engine.agita.teach.outline_level import OutlineLevel
from cellsieve.engine.agita.teach.sizes import SizeRanges, within
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.training.outline import Outline


class _Drawn(NamedTuple):
    """A candidate's voxels, its probability of each class, and that of being a rejection's like."""

    claim: Claim
    outline: Outline
    probabilities: Array
    rejected: float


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
    shapes, drawn = candidates.shapes, _draw(frame, candidates, chosen, level, classes, sizes)
    kinds = np.array([each.probabilities.argmax() for each in drawn.values()], int)
    offers = list(containers(shapes, scores, np.array(list(drawn), int), kinds, forbidden))
    outers = _draw(frame, candidates, np.array([o[0] for o in offers]), level, classes, sizes)
    for outer, parts, ruled in offers:
        if outer in outers and ruled[outers[outer].probabilities.argmax()]:
            drawn = {n: each for n, each in drawn.items() if n not in parts}
            drawn[outer] = outers[outer]
    if drawn.keys() & outers.keys():
        order, outlines = list(drawn), resolve_overlaps([each.claim for each in drawn.values()])
        drawn = {order[n]: drawn[order[n]]._replace(outline=own) for n, own in outlines.items()}
    if not drawn:
        return ()
    kept = np.array(list(drawn))
    features = describe(candidates[kept], frame.stats)
    evidence = outline_evidence(scores[kept], features, samples, sample_score)
    rows = (dict(zip(evidence, row, strict=True)) for row in zip(*evidence.values(), strict=True))
    return tuple(
        Nucleus(each.outline, each.probabilities, sure * (1 - each.rejected), row, scores[index])
        for (index, each), sure, row in zip(drawn.items(), confidence(evidence), rows, strict=True)
    )


def _draw(
    frame: PreparedFrame,
    candidates: RayProfiles,
    chosen: Array,
    level: OutlineLevel | float,
    classes: LearntClasses,
    sizes: SizeRanges,
) -> dict[int, _Drawn]:
    """Outline and classify candidates. Return, by index, those that may be nuclei."""
    if not len(chosen):
        return {}
    rays = candidates[chosen]
    if isinstance(level, OutlineLevel):
        levels = level.predict(describe(rays, frame.stats))
    else:
        levels = np.full(len(chosen), level)
    claims = list(trace(frame.image, rays, levels))
    outlines = resolve_overlaps(claims)
    votes = classes.probabilities(frame, list(outlines.values()))
    volumes = np.array([np.count_nonzero(o.mask) for o in outlines.values()], float)
    allowed = votes[:, :-1] * within(volumes * frame.image.step.prod(), sizes.typed(frame.progress))
    return {
        int(chosen[n]): _Drawn(claims[n], own, row / row.sum(), rejected)
        for (n, own), row, rejected in zip(outlines.items(), allowed, votes[:, -1], strict=True)
        if row.any() and rejected < c.REJECTED_ABOVE
    }
