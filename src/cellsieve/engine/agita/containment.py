"""The classes' rule "may not contain": such objects give way to a valid one around them."""

from collections.abc import Callable, Sequence

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.classes import ObjectClass


def forbidden_pairs(classes: Sequence[ObjectClass]) -> Mask:
    """Tell, by outer and inner class, whether the first may not contain the second."""
    return np.array([[b.name in a.may_not_contain for b in classes] for a in classes])


def with_containers(
    shapes: Ellipsoids,
    scores: Array,
    chosen: Array,
    kinds: Array,
    forbidden: Mask,
    classify: Callable[[int], int | None],
) -> Array:
    """Replace chosen candidates by one that holds them, if its class may not contain theirs.

    Parameters
    ----------
    kinds
        The class of each chosen candidate.
    classify
        Returns the class of any candidate, or None if it is no nucleus. It is slow.
    """
    kind_of = dict(zip(chosen.tolist(), kinds.tolist(), strict=True))
    sizes, valid = shapes.radii**shapes.ndim, np.flatnonzero(scores > c.CONTAINER_ODDS)
    for inner in chosen[forbidden[:, kinds].any(axis=0)].tolist():
        if inner not in kind_of:
            continue
        larger = valid[c.MAX_PART_SIZE * sizes[valid] > sizes[inner]]
        around = larger[shapes[larger].distance(shapes.centres[inner]) < 1]
        if not len(around):
            continue
        outer, kept = int(around[scores[around].argmax()]), np.array(list(kind_of))
        inside = shapes[kept].share_inside(shapes[[outer]])
        touched = (inside > c.MAX_OVERLAP) | (kept == inner)
        parts = kept[touched].tolist()
        held = (inside > c.CONTAINED_SHARE) & (sizes[kept] < c.MAX_PART_SIZE * sizes[outer])
        allowed_outer = np.asarray(forbidden[:, [kind_of[part] for part in parts]].all(axis=1))
        if not (held[touched].all() and allowed_outer.any()):
            continue
        if (kind := classify(outer)) is not None and allowed_outer[kind]:
            kind_of = {n: k for n, k in kind_of.items() if n not in parts} | {outer: kind}
    return np.array(list(kind_of), int)
