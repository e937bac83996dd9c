"""Select: the best candidates that do not overlap."""

from collections.abc import Iterable

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.data.arrays import Array


def select(candidates: RayProfiles, scores: Array) -> Array:
    """Return the indices of the candidates to keep."""
    return best_disjoint(candidates.shapes, scores)


def best_disjoint(shapes: Ellipsoids, scores: Array) -> Array:
    """Return the indices of disjoint candidates with a positive score.

    The best are taken first. Each is then replaced by the candidates that only it keeps out,
    if together they score clearly more. That turns one round blob into two anaphase plates.
    """
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)]
    conflicts, scores = _conflicts(shapes[order]), scores[order]
    kept: set[int] = set()

    def admitted(ranks: Iterable[int]) -> set[int]:
        taken: set[int] = set()
        for rank in sorted(ranks):
            if conflicts[rank].isdisjoint(kept) and conflicts[rank].isdisjoint(taken):
                taken.add(rank)
        return taken

    kept |= admitted(range(len(order)))
    for whole in sorted(kept):
        kept.remove(whole)
        parts = admitted(conflicts[whole])
        kept |= parts if scores[list(parts)].sum() > c.SPLIT_GAIN * scores[whole] else {whole}
    return np.asarray(order[sorted(kept)])


def _conflicts(shapes: Ellipsoids) -> list[set[int]]:
    """Return, for each shape, those that it overlaps too much."""
    small, large = shapes.scaled(c.MAX_OVERLAP).near(shapes)
    ranks = np.argsort(np.argsort(shapes.radii))
    pairs = np.column_stack([small, large])[ranks[small] < ranks[large]]
    inside = shapes[pairs[:, 0]].share_inside(shapes[pairs[:, 1]])
    conflicts: list[set[int]] = [set() for _ in range(len(shapes))]
    for a, b in pairs[inside > c.MAX_OVERLAP].tolist():
        conflicts[a].add(b)
        conflicts[b].add(a)
    return conflicts
