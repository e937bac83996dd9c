"""The diffuse light of each object, which foci stand on.

A cell that glows is itself a blob, and its poles look like foci. So its glow is fitted first, as a
sum of smooth patterns made from its outline.
"""

from itertools import pairwise

import numpy as np

from cellsieve.engine.analysis.foci import constants as c
from cellsieve.engine.analysis.foci.crops import Crops
from cellsieve.engine.data.arrays import Array, Mask

# Added to the diagonal of each fit's equations, since some patterns repeat others or are empty.
_DAMPING = 1e-9


class Glow:
    """The least-squares fit of each object's glow.

    Parameters
    ----------
    image, own, others
        Flat crops of the pixels, NaN where invalid; of the object; and of its neighbours.
    widths, noise
        Each object's width in pixels, and the noise of one of its voxels.
    aspect
        A pixel's size over a slice's.

    Attributes
    ----------
    weights
        How much each voxel counts: 0 away from the object, and little on a steep edge.
    heights
        How far each object's glow rises over its surroundings.
    """

    def __init__(
        self,
        crops: Crops,
        image: Array,
        own: Mask,
        others: Mask,
        widths: Array,
        noise: Array,
        aspect: float,
    ) -> None:
        edge_blur, dome_blur = (
            np.minimum(k * widths, most) for k, most in (c.EDGE_BLUR, c.DOME_BLUR)
        )
        edge = crops.blurred(own.astype(np.float32), edge_blur, 1.0)
        dome = crops.blurred(edge, dome_blur, np.maximum(dome_blur * aspect, 1.0))
        shoulder = crops.blurred(edge, dome_blur / 2, 1.0)
        near = crops.blurred(others.astype(np.float32), c.NEIGHBOUR_BLUR, 1.0)
        self._used = used = np.flatnonzero((edge > c.FRINGE) & ~others & np.isfinite(image))
        (owners, places), e, d, n = crops.locate(used), edge[used], dome[used], near[used]
        axes = range(0 if crops.solid.any() else 1, 3)
        slopes = [crops.filtered(edge, [-0.5, 0, 0.5], axis)[used] for axis in axes]
        self.heights = np.abs(_slopes(e, image[used], owners, len(widths)))
        doubt = (c.OUTLINE_ERROR * self.heights / noise)[owners]
        self.weights = np.zeros(len(image), np.float32)
        self.weights[used] = weights = 1 / np.hypot(1, doubt * np.linalg.norm(slopes, axis=0))
        # A level, sharp and soft outlines; a slope; a shift of the outline; the neighbours.
        shapes = [np.ones_like(e), own[used], e, shoulder[used], d, e * e, e * d, d * d]
        terms = np.array([*shapes, *(d * places[:, axis] for axis in axes), *slopes, n, n * n])
        terms *= weights
        bounds = np.searchsorted(owners, np.arange(len(widths) + 1)).tolist()
        self._parts = [slice(*ends) for ends in pairwise(bounds)]
        self._patterns = [terms[:, part] for part in self._parts]
        products = np.array([patterns @ patterns.T for patterns in self._patterns])
        damping = _DAMPING * np.diagonal(products, axis1=1, axis2=2) + 1e-30
        self._inverses = np.linalg.inv(products + damping[:, None] * np.eye(len(terms)))

    def subtract(self, left: Array, active: Mask) -> None:
        """Fit the glow of the `active` objects to weighted pixels, and take it out of them."""
        values = left[self._used].astype(float)
        for crop in np.flatnonzero(active).tolist():
            patterns, part = self._patterns[crop], values[self._parts[crop]]
            part -= self._inverses[crop] @ (patterns @ part) @ patterns
        left[self._used] = values


def _slopes(x: Array, y: Array, owners: Array, count: int) -> Array:
    """Return the slope of the line that fits each owner's points."""
    sizes = np.maximum(np.bincount(owners, minlength=count), 1)
    x = x - (np.bincount(owners, x, count) / sizes)[owners]
    return np.asarray(
        np.bincount(owners, x * y, count) / (np.bincount(owners, x * x, count) + 1e-9)
    )
