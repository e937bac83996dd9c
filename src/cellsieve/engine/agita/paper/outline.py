"""Outline: each chosen object, as its threshold cut it out."""

from cellsieve.engine.agita.paper.hierarchy import Hierarchy
from cellsieve.engine.agita.paper.preprocess import FilteredFrame
from cellsieve.engine.agita.segmenter import Nucleus
from cellsieve.engine.data.arrays import Array


def outline(
    frame: FilteredFrame, candidates: Hierarchy, scores: Array, chosen: Array
) -> tuple[Nucleus, ...]:
    """Return the chosen objects. Their class probabilities leave out that of a rejection."""
    return tuple(
        Nucleus(voxels, votes / votes.sum(), votes.sum())
        for voxels, votes in zip(candidates.outlines(chosen), scores[chosen], strict=True)
    )
