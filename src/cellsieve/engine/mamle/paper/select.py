"""Step vii: the best merges, as a binary programme."""

from collections import defaultdict

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.paper.propose import MergeHypotheses


def select(hypotheses: MergeHypotheses, savings: Array) -> Array:
    """Solve eq. 19, one connected set of merges at a time.

    A piece in no chosen merge stands alone, so "exactly once" among all hypotheses is "at most
    once" among the merges.
    """
    from scipy.sparse import coo_array, csgraph

    groups, worthwhile = hypotheses.groups, np.flatnonzero(savings > 0)
    if not len(worthwhile):
        return worthwhile
    links = np.vstack([groups[worthwhile, :2], groups[worthwhile, ::2]])
    links = links[links[:, 1] > 0]
    graph = coo_array((np.ones(len(links)), tuple(links.T)), (links.max() + 1,) * 2)
    set_of = csgraph.connected_components(graph, directed=False)[1]
    sets: dict[int, list[int]] = defaultdict(list)
    for merge in worthwhile.tolist():
        sets[set_of[groups[merge, 0]]].append(merge)
    return np.array(
        [merge for merges in sets.values() for merge in _solve(merges, groups, savings)]
    )


def _solve(merges: list[int], groups: Array, savings: Array) -> list[int]:
    from ortools.linear_solver import pywraplp

    if len(merges) == 1:
        return merges
    solver = pywraplp.Solver.CreateSolver("SCIP")
    chosen = {merge: solver.BoolVar("") for merge in merges}
    once: dict[int, pywraplp.Constraint] = defaultdict(lambda: solver.Constraint(0, 1))
    for merge, variable in chosen.items():
        solver.Objective().SetCoefficient(variable, float(savings[merge]))
        for piece in filter(None, groups[merge].tolist()):
            once[piece].SetCoefficient(variable, 1)
    solver.Objective().SetMaximization()
    solver.Solve()
    return [merge for merge, variable in chosen.items() if variable.solution_value() > 0.5]
