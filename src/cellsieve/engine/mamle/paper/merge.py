"""Step vii: pieces merged in pairs and triples, as a binary programme."""

import itertools
from collections import defaultdict

import numpy as np
from ortools.linear_solver import pywraplp
from scipy.sparse import coo_array, csgraph

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.graph import region_moments
from cellsieve.engine.mamle.paper.likelihood import Gaussian

Hypothesis = tuple[int, ...]


def merge(labels: Array, shape: Gaussian) -> Array:
    """Relabel the regions 1 to n by the likeliest merges; each takes its first piece's label."""
    moments = region_moments(labels)
    lookup = np.arange(len(moments) + 1, dtype=np.int32)
    for pieces in best_merges(hypotheses(moments, adjacent_pairs(labels), shape)):
        lookup[np.add(pieces, 1)] = pieces[0] + 1
    return lookup[labels]


def adjacent_pairs(labels: Array) -> Array:
    """Return the regions that share a pixel side, counted from 0."""
    first = np.concatenate([labels[1:].ravel(), labels[:, 1:].ravel()])
    second = np.concatenate([labels[:-1].ravel(), labels[:, :-1].ravel()])
    touch = (first != second) & (first > 0) & (second > 0)
    return np.unique(np.sort(np.column_stack([first[touch], second[touch]]) - 1), axis=0)


def hypotheses(moments: Array, pairs: Array, shape: Gaussian) -> dict[Hypothesis, float]:
    """Return the connected pairs and triples that lower D (eq. 13 and 16), and by how much."""
    neighbours: dict[int, list[int]] = defaultdict(list)
    for first, second in pairs.tolist():
        neighbours[first].append(second)
        neighbours[second].append(first)
    # A cell in three pieces may have no two that pass on their own.
    triples = {
        tuple(sorted((middle, *ends)))
        for middle, others in neighbours.items()
        for ends in itertools.combinations(others, 2)
    }
    alone = shape.distance(moments)
    savings: dict[Hypothesis, float] = {}
    for groups in (pairs, np.array(sorted(triples), int).reshape(-1, 3)):
        saved = alone[groups].sum(axis=1) - shape.distance(moments[groups].sum(axis=1))
        savings |= dict(zip(map(tuple, groups[saved > 0].tolist()), saved[saved > 0], strict=True))
    return savings


def best_merges(savings: dict[Hypothesis, float]) -> list[Hypothesis]:
    """Solve eq. 19, one connected group at a time.

    A piece in no chosen merge stands alone, so "exactly once" among all hypotheses is "at most
    once" among the merges.
    """
    if not savings:
        return []
    links = np.array([(pieces[0], other) for pieces in savings for other in pieces[1:]])
    graph = coo_array((np.ones(len(links)), tuple(links.T)), (links.max() + 1,) * 2)
    group_of = csgraph.connected_components(graph, directed=False)[1]
    groups: dict[int, dict[Hypothesis, float]] = defaultdict(dict)
    for pieces, saving in savings.items():
        groups[group_of[pieces[0]]][pieces] = saving
    return [pieces for group in groups.values() for pieces in _solve(group)]


def _solve(savings: dict[Hypothesis, float]) -> list[Hypothesis]:
    if len(savings) == 1:
        return list(savings)
    solver = pywraplp.Solver.CreateSolver("SCIP")
    chosen = {pieces: solver.BoolVar("") for pieces in savings}
    once: dict[int, pywraplp.Constraint] = defaultdict(lambda: solver.Constraint(0, 1))
    for pieces, variable in chosen.items():
        solver.Objective().SetCoefficient(variable, float(savings[pieces]))
        for piece in pieces:
            once[piece].SetCoefficient(variable, 1)
    solver.Objective().SetMaximization()
    solver.Solve()
    return [pieces for pieces, variable in chosen.items() if variable.solution_value() > 0.5]
