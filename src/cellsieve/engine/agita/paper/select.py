"""Select: one object for each branch of the hierarchy, then the higher of nested branches."""

import itertools

import numpy as np

from cellsieve.engine.agita.paper.hierarchy import Hierarchy, nearest_ancestor
from cellsieve.engine.data.arrays import Array


def select(hierarchy: Hierarchy, probabilities: Array, *, forbidden: Array) -> Array:
    """Return the objects to keep.

    Parameters
    ----------
    probabilities
        By object and class; all 0 for an object that is not valid.
    forbidden
        By outer and inner class: whether the first may not contain the second.
    """
    root, classes = len(hierarchy), probabilities.argmax(axis=1)
    valid = np.append(probabilities.any(axis=1), False)
    parents = nearest_ancestor(hierarchy.rooted, valid)[hierarchy.rooted]
    forks = np.bincount(parents[valid], minlength=root + 1) != 1
    # By object: its branch so far, from the highest threshold down, and the objects kept inside it.
    branches: dict[int, list[int]] = {}
    kept_inside: dict[int, list[int]] = {}
    for node in np.flatnonzero(valid).tolist():
        branch, inner, parent = branches.pop(node, []), kept_inside.pop(node, []), parents[node]
        branch.append(node)
        if parent != root and not forks[parent]:
            branches[parent], kept_inside[parent] = branch, inner
            continue
        best = _best_of_branch(branch, hierarchy, probabilities)
        # Higher branches are favoured, unless this one's class may not contain theirs.
        inner = [other for other in inner if not forbidden[classes[best], classes[other]]]
        kept_inside.setdefault(parent, []).extend(inner or [best])
    return np.array(sorted(kept_inside.get(root, [])), int)


def _best_of_branch(branch: list[int], hierarchy: Hierarchy, probabilities: Array) -> int:
    """Return the most probable object of the longest run of thresholds in one class."""
    by_class = itertools.groupby(branch, lambda node: probabilities[node].argmax())
    runs = [list(run) for _, run in by_class]
    run = max(runs, key=lambda run: np.sum(hierarchy.highest[run] - hierarchy.lowest[run] + 1))
    certainty = probabilities[run].max(axis=1)
    # Where several tie, as all do with one class, the middle one is neither a core nor a halo.
    tied = np.flatnonzero(certainty == certainty.max())
    return run[int(tied[len(tied) // 2])]
