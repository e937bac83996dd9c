"""Step vii: the best merges, as a binary programme."""

import math
from collections import defaultdict

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle.paper.propose import MergeHypotheses

# Seconds for one connected set of merges, after which the best choice so far stands.
TIME_LIMIT_S = 60.0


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
    solver.SetTimeLimit(math.ceil(1000 * TIME_LIMIT_S))
    if solver.Solve() not in (solver.OPTIMAL, solver.FEASIBLE):
        raise InputError(
            f"no choice among {len(merges):,} merges was found in {TIME_LIMIT_S:g} s: "
            "set the cell width, or use the default preset"
        )
    return [merge for merge, variable in chosen.items() if variable.solution_value() > 0.5]
