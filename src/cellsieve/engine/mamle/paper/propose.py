"""Steps iv to vi: regions, their shape model, and the pairs and triples that might be one cell."""

import itertools
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.constants import DECOMPOSITION_LEVELS, LARGEST_CELL, SMALLEST_CELL
from cellsieve.engine.mamle.paper.edges import decompose
from cellsieve.engine.mamle.paper.likelihood import Gaussian
from cellsieve.engine.mamle.paper.preprocess import EdgeMaps
from cellsieve.engine.mamle.paper.split import split
from cellsieve.engine.mamle.regions import region_moments
from cellsieve.engine.mamle.settings import MamleSettings


@dataclass(frozen=True, eq=False)
class MergeHypotheses:
    """The pieces of an image, and the groups of them that may merge.

    Attributes
    ----------
    initial, pieces
        The labels before and after splitting.
    shape
        None if there is no region to learn it from.
    groups
        The labels of each connected pair or triple, ascending. A pair has 0 for its third.
    """

    initial: Array
    pieces: Array
    shape: Gaussian | None
    groups: Array


def propose(
    maps: EdgeMaps, settings: MamleSettings, width: float, area: float, saved: Gaussian | None
) -> MergeHypotheses:
    """Decompose the foreground and split what is too large, by the `saved` shape if any."""
    levels = settings.decomposition_levels or max(round(DECOMPOSITION_LEVELS * maps.scales), 1)
    initial = decompose(
        maps.edges,
        maps.foreground,
        range(maps.scales, max(maps.scales - levels, 0), -1),
        settings.max_cell_area or LARGEST_CELL * area,
        SMALLEST_CELL * width**2,
    )
    shape = saved or Gaussian.fit(region_moments(initial)) if initial.any() else None
    pieces = split(initial, shape) if shape else initial
    return MergeHypotheses(initial, pieces, shape, touching_groups(pieces))


def touching_groups(labels: Array) -> Array:
    """Return the `groups` of regions that share pixel sides."""
    first = np.concatenate([labels[1:].ravel(), labels[:, 1:].ravel()])
    second = np.concatenate([labels[:-1].ravel(), labels[:, :-1].ravel()])
    touch = (first != second) & (first > 0) & (second > 0)
    pairs = np.unique(np.sort(np.column_stack([first[touch], second[touch]])), axis=0).tolist()
    neighbours: dict[int, list[int]] = defaultdict(list)
    for one, other in pairs:
        neighbours[one].append(other)
        neighbours[other].append(one)
    # A cell in three pieces may have no two that pass on their own.
    triples = {
        tuple(sorted((middle, *ends)))
        for middle, others in neighbours.items()
        for ends in itertools.combinations(others, 2)
    }
    return np.array([*((*pair, 0) for pair in pairs), *sorted(triples)], int).reshape(-1, 3)
