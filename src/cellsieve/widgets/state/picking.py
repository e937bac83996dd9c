"""Finding the object that a click means."""

from cellsieve.engine.data.arrays import Array, Labels


def first_object(ray: Array, along: Labels) -> tuple[int, tuple[int, ...]] | None:
    """Return the first of the labels `along` a ray of voxels, and the middle one of its voxels."""
    if not along.any():
        return None
    label = int(along[along > 0][0])
    inside = ray[along == label]
    return label, tuple(inside[len(inside) // 2].tolist())
