"""Least-squares fits of one Gaussian spot in a ZYX crop.

A spot is an array of numbers, indexed by the constants below. Images are already multiplied by
their voxels' `weights`, which are 0 where a voxel does not count.
"""

import math

import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array

AMPLITUDE, Y, X, SIGMA, Z, AXIAL_SIGMA, SIGNIFICANCE, SPOT_SIZE = range(8)
# A spot is drawn, and fitted, out to this many sigmas.
_DRAWN, _FITTED = 3.6, 2.8
# The least sigma of a fit, in voxels: that of a single bright one.
_LEAST_SIGMA = 0.4
_MOST_STEPS = 8
# A fit is over when it moves by less than this many voxels.
_SETTLED = 0.02


@compiled
def _window(centre: float, reach: float, size: int) -> tuple[int, int]:
    return max(math.ceil(centre - reach), 0), min(math.floor(centre + reach) + 1, size)


@compiled
def _bell(centre: float, sigma: float, low: int, high: int) -> Array:
    values = np.zeros(max(high - low, 0))
    for i in range(low, high):
        values[i - low] = math.exp(-0.5 * ((i - centre) / sigma) ** 2)
    return values


@compiled
def add_spot(image: Array, weights: Array, spot: Array, sign: float) -> None:
    """Add a spot to an image, or with a `sign` of -1 take it away."""
    z0, z1 = _window(spot[Z], _DRAWN * spot[AXIAL_SIGMA], image.shape[0])
    y0, y1 = _window(spot[Y], _DRAWN * spot[SIGMA], image.shape[1])
    x0, x1 = _window(spot[X], _DRAWN * spot[SIGMA], image.shape[2])
    deep = _bell(spot[Z], spot[AXIAL_SIGMA], z0, z1)
    down, across = _bell(spot[Y], spot[SIGMA], y0, y1), _bell(spot[X], spot[SIGMA], x0, x1)
    for z in range(z0, z1):
        for y in range(y0, y1):
            height = sign * spot[AMPLITUDE] * deep[z - z0] * down[y - y0]
            for x in range(x0, x1):
                image[z, y, x] += height * across[x - x0] * weights[z, y, x]


@compiled
def fit_spot(image: Array, weights: Array, spot: Array, usual_sigma: float, widest: float) -> None:
    """Move `spot` to the best fit of the voxels around it, on a level of its own."""
    solid = image.shape[0] > 1
    count = 7 if solid else 5
    reach = _FITTED * max(usual_sigma, 0.85 * spot[SIGMA]) + 0.5
    z0, z1 = _window(spot[Z], _FITTED * spot[AXIAL_SIGMA] + 0.5, image.shape[0])
    y0, y1 = _window(spot[Y], reach, image.shape[1])
    x0, x1 = _window(spot[X], reach, image.shape[2])
    slopes = np.zeros(count + 1)
    for _ in range(_MOST_STEPS):
        sigma, axial = spot[SIGMA], spot[AXIAL_SIGMA]
        deep = _bell(spot[Z], axial, z0, z1)
        down, across = _bell(spot[Y], sigma, y0, y1), _bell(spot[X], sigma, x0, x1)
        # The normal equations: the level comes first, the spot's numbers next, the misfit last.
        normal = np.zeros((count, count + 1))
        for z in range(z0, z1):
            for y in range(y0, y1):
                for x in range(x0, x1):
                    if weights[z, y, x]:
                        shape = deep[z - z0] * down[y - y0] * across[x - x0] * weights[z, y, x]
                        light = spot[AMPLITUDE] * shape
                        dy, dx = (y - spot[Y]) / sigma, (x - spot[X]) / sigma
                        slopes[0], slopes[1 + AMPLITUDE] = weights[z, y, x], shape
                        slopes[1 + Y], slopes[1 + X] = light * dy / sigma, light * dx / sigma
                        slopes[1 + SIGMA] = light * (dy * dy + dx * dx) / sigma
                        if solid:
                            dz = (z - spot[Z]) / axial
                            slopes[1 + Z] = light * dz / axial
                            slopes[1 + AXIAL_SIGMA] = light * dz * dz / axial
                        slopes[count] = image[z, y, x] - light
                        for i in range(count):
                            for j in range(i, count + 1):
                                normal[i, j] += slopes[i] * slopes[j]
        step, moved = _solved(normal), 0.0
        spot[AMPLITUDE] = max(spot[AMPLITUDE] + step[1 + AMPLITUDE], spot[AMPLITUDE] / 2)
        for i in range(Y, count - 1):
            # Short steps keep a faint spot's fit from running away.
            change = min(max(step[1 + i], -0.4), 0.4)
            spot[i] += change
            moved = max(moved, abs(change))
        spot[SIGMA] = min(max(spot[SIGMA], _LEAST_SIGMA), widest)
        spot[AXIAL_SIGMA] = max(spot[AXIAL_SIGMA], _LEAST_SIGMA)
        if moved < _SETTLED:
            break


@compiled
def _solved(normal: Array) -> Array:
    """Solve symmetric equations, given as their upper triangle beside the right-hand side."""
    count = len(normal)
    for i in range(count):
        # A little damping, for a number that the voxels say nothing about.
        normal[i, i] = normal[i, i] * 1.001 + 1e-200
    for i in range(count):
        for k in range(i + 1, count):
            factor = normal[i, k] / normal[i, i]
            for j in range(k, count + 1):
                normal[k, j] -= factor * normal[i, j]
    solution = np.zeros(count)
    for i in range(count - 1, -1, -1):
        rest = normal[i, count]
        for j in range(i + 1, count):
            rest -= normal[i, j] * solution[j]
        solution[i] = rest / normal[i, i]
    return solution


@compiled
def stretch(misfit: Array, weights: Array, spot: Array) -> tuple[float, float]:
    """Return how much longer than wide a fitted spot's light is, and the angle of its length.

    The first is in the units of `misfit`, and for a round spot about the noise of one voxel.
    """
    sigma, axial = spot[SIGMA], spot[AXIAL_SIGMA]
    z0, z1 = _window(spot[Z], _FITTED * axial, misfit.shape[0])
    y0, y1 = _window(spot[Y], _FITTED * sigma, misfit.shape[1])
    x0, x1 = _window(spot[X], _FITTED * sigma, misfit.shape[2])
    deep = _bell(spot[Z], axial, z0, z1)
    down, across = _bell(spot[Y], sigma, y0, y1), _bell(spot[X], sigma, x0, x1)
    upright = slanted = norm = 0.0
    for z in range(z0, z1):
        for y in range(y0, y1):
            for x in range(x0, x1):
                shape = deep[z - z0] * down[y - y0] * across[x - x0] * weights[z, y, x]
                dy, dx = y - spot[Y], x - spot[X]
                upright += misfit[z, y, x] * shape * (dx * dx - dy * dy)
                slanted += misfit[z, y, x] * shape * 2 * dx * dy
                norm += (shape * (dx * dx + dy * dy)) ** 2 / 2
    size = math.hypot(upright, slanted) / math.sqrt(norm + 1e-200)
    return size, math.atan2(slanted, upright) / 2


@compiled
def copy_spot(spot: Array, target: Array) -> None:
    for i in range(SPOT_SIZE):
        target[i] = spot[i]
