"""Least-squares fits of Gaussian spots in flat crops.

A spot is a row of numbers, indexed by the constants below. Images are already multiplied by their
voxels' weights. The kernels make no arrays themselves, which would take seconds to compile.
"""

import math
from typing import NamedTuple

import numpy as np

from cellsieve.engine.analysis.foci import constants as c
from cellsieve.engine.analysis.foci.crops import Crops
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array

AMPLITUDE, Y, X, SIGMA, Z, AXIAL_SIGMA, CROP, SPOT_SIZE = range(8)
PLACE = [Z, Y, X]


class Canvas(NamedTuple):
    """What is `left` of the crops' weighted pixels, with room for the kernels to work in.

    Attributes
    ----------
    window, bells
        For each axis of the spot at hand: its first and stop index, and its Gaussian there.
    """

    left: Array
    weights: Array
    firsts: Array
    shapes: Array
    window: Array
    bells: Array

    @classmethod
    def of(cls, crops: Crops, left: Array, weights: Array) -> "Canvas":
        room = np.zeros((3, 2), np.int64), np.zeros((3, crops.shapes.max()))
        return cls(left, weights, crops.firsts, crops.shapes, *room)

    def add(self, spots: Array, sign: float) -> None:
        """Add spots to the pixels, or with a `sign` of -1 take them away."""
        _add(*self, spots, 0, len(spots), sign)

    def fit(self, spots: Array, usual: Array, widest: Array) -> None:
        """Refit spots that were taken away, in turn, given each crop's usual and widest sigma."""
        _fit(*self, spots, usual, widest, np.zeros((8, 8)), np.zeros(8))

    def stretches(self, spots: Array) -> tuple[Array, Array]:
        """Return how much longer than wide each fitted spot's light is, and its length's angle.

        The first is in the pixels' units, and for a round spot about the noise of one voxel.
        """
        sums = np.zeros((3, len(spots)))
        _quadrupoles(*self, spots, sums)
        upright, slanted, power = sums
        return np.hypot(upright, slanted) / np.sqrt(power + 1e-200), np.arctan2(
            slanted, upright
        ) / 2


@compiled
def _frame_spot(
    shapes: Array, window: Array, bells: Array, spots: Array, k: int, reach: float
) -> None:
    """Fill `window` and `bells` for spot `k`, out to `reach` sigmas."""
    for axis in range(3):
        centre = spots[k, Z if axis == 0 else Y if axis == 1 else X]
        sigma = spots[k, SIGMA if axis else AXIAL_SIGMA]
        window[axis, 0] = max(math.ceil(centre - reach * sigma), 0)
        window[axis, 1] = min(
            math.floor(centre + reach * sigma) + 1, shapes[int(spots[k, CROP]), axis]
        )
        for i in range(window[axis, 0], window[axis, 1]):
            away = (i - centre) / sigma
            bells[axis, i] = math.exp(-0.5 * away * away)


@compiled
def _add(
    left: Array, weights: Array, firsts: Array, shapes: Array, window: Array, bells: Array,
    spots: Array, first: int, stop: int, sign: float,
) -> None:  # fmt: skip
    for k in range(first, stop):
        crop = int(spots[k, CROP])
        _frame_spot(shapes, window, bells, spots, k, c.DRAWN)
        for z in range(window[0, 0], window[0, 1]):
            for y in range(window[1, 0], window[1, 1]):
                row = firsts[crop] + (z * shapes[crop, 1] + y) * shapes[crop, 2]
                height = sign * spots[k, AMPLITUDE] * bells[0, z] * bells[1, y]
                for x in range(window[2, 0], window[2, 1]):
                    left[row + x] += height * bells[2, x] * weights[row + x]


@compiled
def _fit(
    left: Array, weights: Array, firsts: Array, shapes: Array, window: Array, bells: Array,
    spots: Array, usual: Array, widest: Array, normal: Array, terms: Array,
) -> None:  # fmt: skip
    """Fit each spot on a level of its own, by Gauss-Newton steps."""
    for k in range(len(spots)):
        crop = int(spots[k, CROP])
        count = 7 if shapes[crop, 0] > 1 else 5
        _add(left, weights, firsts, shapes, window, bells, spots, k, k + 1, 1.0)
        for _ in range(c.MOST_STEPS):
            sigma, axial = spots[k, SIGMA], spots[k, AXIAL_SIGMA]
            reach = (c.FITTED * max(usual[crop], 0.85 * sigma) + 0.5) / sigma
            _frame_spot(shapes, window, bells, spots, k, reach)
            # The normal equations: the level comes first, the spot's numbers next, the misfit last.
            for i in range(64):
                normal[i >> 3, i & 7] = 0
            for z in range(window[0, 0], window[0, 1]):
                for y in range(window[1, 0], window[1, 1]):
                    row = firsts[crop] + (z * shapes[crop, 1] + y) * shapes[crop, 2]
                    dz, dy = (z - spots[k, Z]) / axial, (y - spots[k, Y]) / sigma
                    for x in range(window[2, 0], window[2, 1]):
                        shape = bells[0, z] * bells[1, y] * bells[2, x] * weights[row + x]
                        if shape == 0:
                            continue
                        light, dx = spots[k, AMPLITUDE] * shape, (x - spots[k, X]) / sigma
                        terms[0], terms[1 + AMPLITUDE] = weights[row + x], shape
                        terms[1 + Y], terms[1 + X] = light * dy / sigma, light * dx / sigma
                        terms[1 + SIGMA] = light * (dy * dy + dx * dx) / sigma
                        terms[1 + Z] = light * dz / axial
                        terms[1 + AXIAL_SIGMA] = light * dz * dz / axial
                        terms[count] = left[row + x] - light
                        for i in range(count):
                            for j in range(i, count + 1):
                                normal[i, j] += terms[i] * terms[j]
            _solve(normal, count, terms)
            spots[k, AMPLITUDE] += max(terms[1 + AMPLITUDE], -spots[k, AMPLITUDE] / 2)
            moved = 0.0
            for i in range(Y, count - 1):
                change = min(max(terms[1 + i], -c.LONGEST_STEP), c.LONGEST_STEP)
                spots[k, i] += change
                moved = max(moved, abs(change))
            spots[k, SIGMA] = min(max(spots[k, SIGMA], c.LEAST_SIGMA), widest[crop])
            spots[k, AXIAL_SIGMA] = max(spots[k, AXIAL_SIGMA], c.LEAST_SIGMA)
            if moved < c.SETTLED:
                break
        _add(left, weights, firsts, shapes, window, bells, spots, k, k + 1, -1.0)


@compiled
def _solve(normal: Array, count: int, solution: Array) -> None:
    """Solve symmetric equations, given as their upper triangle beside the right-hand side."""
    for i in range(count):
        # A little damping, for a number that the voxels say nothing about.
        normal[i, i] = normal[i, i] * 1.001 + 1e-200
    for i in range(count):
        for k in range(i + 1, count):
            factor = normal[i, k] / normal[i, i]
            for j in range(k, count + 1):
                normal[k, j] -= factor * normal[i, j]
    for i in range(count - 1, -1, -1):
        rest = normal[i, count]
        for j in range(i + 1, count):
            rest -= normal[i, j] * solution[j]
        solution[i] = rest / normal[i, i]


@compiled
def _quadrupoles(
    left: Array, weights: Array, firsts: Array, shapes: Array, window: Array, bells: Array,
    spots: Array, sums: Array,
) -> None:  # fmt: skip
    """Sum each spot's misfit times its two quadrupoles, and the power of either."""
    for k in range(len(spots)):
        crop = int(spots[k, CROP])
        _frame_spot(shapes, window, bells, spots, k, c.FITTED)
        for z in range(window[0, 0], window[0, 1]):
            for y in range(window[1, 0], window[1, 1]):
                row = firsts[crop] + (z * shapes[crop, 1] + y) * shapes[crop, 2]
                for x in range(window[2, 0], window[2, 1]):
                    shape = bells[0, z] * bells[1, y] * bells[2, x] * weights[row + x]
                    dy, dx = y - spots[k, Y], x - spots[k, X]
                    ring = shape * (dx * dx + dy * dy)
                    sums[0, k] += left[row + x] * shape * (dx * dx - dy * dy)
                    sums[1, k] += left[row + x] * shape * 2 * dx * dy
                    sums[2, k] += ring * ring / 2
