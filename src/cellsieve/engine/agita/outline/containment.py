"""The classes' rule "may not contain": such objects give way to a valid one around them."""

from collections.abc import Iterator, Sequence

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids
from cellsieve.engine.agita.select import best_disjoint
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.classes import ObjectClass


def forbidden_pairs(classes: Sequence[ObjectClass]) -> Mask:
    """Tell, by outer and inner class, whether the first may not contain the second."""
    return np.array([[b.name in a.may_not_contain for b in classes] for a in classes])


def containers(
    shapes: Ellipsoids, scores: Array, chosen: Array, kinds: Array, forbidden: Mask
) -> Iterator[tuple[int, Array, Mask]]:
    """Yield candidates, the chosen ones in each, and the classes that may not contain those.

    `kinds` are the classes of the chosen candidates.
    """
    inner = chosen[forbidden[:, kinds].any(axis=0)]
    if not len(inner):
        return
    sizes, valid = shapes.radii**shapes.ndim, np.flatnonzero(scores > c.CONTAINER_ODDS)
    inners, outers = shapes[inner].scaled(0).near(shapes[valid])
    inners, outers = inner[inners], valid[outers]
    around = shapes[outers].distance(shapes.centres[inners]) < 1
    around &= sizes[inners] < c.MAX_PART_SIZE * sizes[outers]
    inners, outers = inners[around], outers[around]
    order = np.argsort(-scores[outers], kind="stable")
    best = outers[order][np.unique(inners[order], return_index=True)[1]]
    best = best[best_disjoint(shapes[best], scores[best] - c.CONTAINER_ODDS)]
    owners, parts = shapes[best].near(shapes[chosen])
    inside = shapes[chosen[parts]].share_inside(shapes[best[owners]])
    held = inside > c.CONTAINED_SHARE
    held &= sizes[chosen[parts]] < c.MAX_PART_SIZE * sizes[best[owners]]
    for owner, outer in enumerate(best.tolist()):
        touched = (owners == owner) & (inside > c.MAX_OVERLAP)
        classes = np.asarray(forbidden[:, kinds[parts[touched]]].all(axis=1))
        if touched.any() and held[touched].all() and classes.any():
            yield outer, chosen[parts[touched]], classes
