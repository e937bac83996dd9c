"""The shape descriptors of Gul-Mohammed et al. (2014), in 3D and 2D, in physical units.

All but the surface come from sums of powers of voxel indices. Such sums add up over the parts
of an object, so a whole component tree is described in one pass.
"""

import itertools
import math
from functools import cache, reduce

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.measure.spans import Spans
from cellsieve.engine.measure.surface import surfaces

_ORDER = 4
_POWERS = np.arange(_ORDER + 1)
_BINOMIALS = np.array([[math.comb(k, j) for j in _POWERS] for k in _POWERS])
_GAPS = np.abs(_POWERS[:, None] - _POWERS)
# Turns mean powers of voxel centres into those of solid voxels, given a unit interval's own.
_WITHIN_VOXEL = _BINOMIALS * np.array([1, 0, 1 / 12, 0, 1 / 80])[_GAPS]


@cache
def moment_powers(ndim: int) -> Array:
    """Return the exponents of each moment sum, by rising order: 35 rows in 3D, 15 in 2D."""
    powers = itertools.product(range(_ORDER + 1), repeat=ndim)
    return np.array(sorted((p for p in powers if sum(p) <= _ORDER), key=sum))


def moment_sums(spans: Spans) -> Array:
    """Return each object's sums of `moment_powers`, from the corner of its own box."""
    *across, x = spans.corners - np.repeat(spans.low, np.diff(spans.bounds), axis=1)
    ends = x + spans.lengths
    table = np.arange(max(spans.frame.shape), dtype=float) ** _POWERS[:, None]
    running = np.pad(table.cumsum(axis=1), ((0, 0), (1, 0)))
    factors = [table.take(index, axis=1) for index in across]
    factors.append(running.take(ends, axis=1) - running.take(x, axis=1))
    sums = [
        spans.total(reduce(np.multiply, (f[k] for f, k in zip(factors, powers, strict=True))))
        for powers in moment_powers(spans.frame.ndim)
    ]
    return np.column_stack(sums)


def describe_sums(sums: Array, surface: Array, spacing: tuple[float, ...]) -> dict[str, Array]:
    """Compute the descriptors (eq. 1 to 3, and the six moment invariants) of many objects.

    Parameters
    ----------
    sums
        One row per object and one column per row of `moment_powers`: the sum over the object's
        voxels of their indices raised to those powers. Any origin within some hundreds of the
        object's radii will do.
    surface
        Each object's surface, or perimeter, in the units of `spacing`.

    Returns
    -------
    dict
        ``compactness``, ``sphericity``, ``elongation``, ``flatness`` (3D only),
        ``ellipsoid_ratio`` and ``moment_1`` to ``moment_6``. None depends on size.
    """
    ndim = len(spacing)
    size = sums[:, 0] * math.prod(spacing)
    scale = size ** (1 / ndim)
    central = _central_moments(sums, np.array(spacing) / scale[:, None])
    a, b, c = (_tensor(central, order) for order in (2, 3, 4))
    d = np.einsum("niikl->nkl", c)
    # Rounding must not leave an object thinner than its voxels.
    thinnest = (min(spacing) / scale[:, None]) ** 2 / 12
    radii = np.sqrt((ndim + 2) * np.maximum(np.linalg.eigvalsh(a), thinnest))
    ball = 4 * math.pi / 3 if ndim == 3 else math.pi
    # A few voxels are too coarse for Crofton's formula, and could come out rounder than a ball.
    sphericity = ndim * ball ** (1 / ndim) * scale ** (ndim - 1)
    sphericity = sphericity / np.maximum(surface, sphericity)
    first, third = np.einsum("nkk->n", d), np.einsum("nijkl,nijkl->n", c, c)
    return {
        "compactness": sphericity**ndim,
        "sphericity": sphericity,
        "elongation": radii[:, -1] / radii[:, -2],
        **({"flatness": radii[:, 1] / radii[:, 0]} if ndim == 3 else {}),
        "ellipsoid_ratio": ball * radii.prod(axis=1),
        "moment_1": first,
        "moment_2": (first**2 - 2 * np.einsum("nkl,nkl->n", d, d) + third) / 2,
        "moment_3": third,
        "moment_4": np.einsum("nijk,nijk->n", b, b),
        "moment_5": np.square(np.einsum("niik->nk", b)).sum(axis=1),
        "moment_6": np.einsum("nkl,nkl->n", a, d),
    }


def describe_labels(labels: Array, spacing: tuple[float, ...]) -> dict[str, Array]:
    """Compute the descriptors of each object in a label frame, by ascending label."""
    spans = Spans.of(labels)
    return describe_sums(moment_sums(spans), surfaces(spans, spacing), spacing)


def describe_mask(mask: Mask, spacing: tuple[float, ...]) -> dict[str, float]:
    """Compute the descriptors of one object, which has at least one voxel."""
    return {name: float(values[0]) for name, values in describe_labels(mask, spacing).items()}


def _central_moments(sums: Array, voxel: Array) -> Array:
    """Return mean powers about the centroid, with one axis of exponents per image axis.

    Each voxel counts as a solid box of size `voxel` (one row per object), so that a plate one
    slice thick has a thickness.
    """
    ndim = voxel.shape[1]
    moments = np.zeros((len(sums),) + (_ORDER + 1,) * ndim)
    moments[:, *moment_powers(ndim).T] = sums / sums[:, :1]
    centroids = [moments[:, *unit][:, None] for unit in np.eye(ndim, dtype=int)]
    for axis, centre in enumerate(centroids):
        shift = _WITHIN_VOXEL @ (_BINOMIALS * ((-centre) ** _POWERS)[:, _GAPS])
        shift *= (voxel[:, axis, None] ** _POWERS)[:, :, None]
        # Each pass shifts the first axis of exponents and moves it to the end.
        rows = moments.reshape(len(sums), _ORDER + 1, (_ORDER + 1) ** (ndim - 1))
        moments = (shift @ rows).swapaxes(1, 2).reshape(moments.shape)
    return moments


def _tensor(central: Array, order: int) -> Array:
    """Return the mean outer power of the position, of the given order."""
    ndim = central.ndim - 1
    axes = np.indices((ndim,) * order)
    return central[:, *((axes == axis).sum(axis=0) for axis in range(ndim))]
