"""Brightness along rays from each candidate's centre, and the ellipsoid that their edges fit."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from cellsieve.engine.agita.ellipsoids import Ellipsoids, directions
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array

# Rays are read at every tenth of a radius, to 1.6 radii: past the blur, short of the neighbours.
STOPS_PER_RADIUS, STOPS = 10, 17
# The stops that give the brightness inside: clear of both the nucleolus and the blurred rim.
_BODY_START, _BODY_END = 3, 7
# Past this stop, a ray that climbs by the first share of the contrast has entered a neighbour,
# provided that it fell by the second: a shallower valley is only texture.
_RIM, _CLIMB, _VALLEY = 8, 0.05, 0.3
# The stop that gives the brightness around: past the blur of the edge.
_AROUND = 14
# An edge this far from the ellipsoid, in radii, counts half: it is probably a neighbour's.
_OUTLIER = 0.25
# Holds the shape where rays say nothing about it, as beyond the image's border.
_STIFFNESS = 0.003
# The most that one fit may move or stretch an ellipsoid, in radii.
_LARGEST_STEP = 0.45
# A bound on all stretches together, which could otherwise turn an ellipsoid inside out.
_LARGEST_STRETCH = 0.8
# Below the median, so that a prophase is as bright as its nucleoplasm and not its chromosomes.
_BODY_QUANTILE = 0.35


@cache
def basis(ndim: int) -> Array:
    """Return, for each ray, the terms of a shift and of a stretch."""
    return terms(directions(ndim).T).T


def terms(unit: Array) -> Array:
    """Return the linear and quadratic terms of unit vectors, given with one row per axis."""
    pairs = itertools.combinations_with_replacement(range(len(unit)), 2)
    return np.array([*unit, *(unit[i] * unit[j] * (1 if i == j else 2) for i, j in pairs)])


def regress(values: Array, weights: Array, ndim: int) -> Array:
    """Fit `basis` to a value per ray, for each candidate, by weighted ridge regression."""
    design = basis(ndim)
    count = design.shape[1]
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    products = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
    # One small product per candidate: a large one wakes BLAS threads, which fight the frames' own.
    weights, values = weights[:, None], values[:, None]
    normal = (weights @ products).reshape(-1, count, count) + _STIFFNESS * np.eye(count)
    return np.linalg.solve(normal, ((weights * values) @ design).mT)[..., 0]


@dataclass(frozen=True, eq=False)
class Rays:
    """The brightness around ellipsoids, by ellipsoid, ray and stop; NaN outside the image."""

    shapes: Ellipsoids
    values: Array

    @classmethod
    def cast(cls, grid: Grid, shapes: Ellipsoids) -> "Rays":
        unit, flat = directions(shapes.ndim), 3 - shapes.ndim
        starts, strides = np.zeros((len(shapes), 3)), np.zeros((len(shapes), len(unit), 3))
        starts[:, flat:] = (shapes.centres - grid.origin) / grid.step
        strides[..., flat:] = unit @ shapes.axes.mT / (grid.step * STOPS_PER_RADIUS)
        values = np.full((len(shapes), len(unit), STOPS), np.nan, np.float32)
        volume = np.ascontiguousarray(grid.values).reshape((1,) * flat + grid.values.shape)
        _interpolate(volume, starts, strides, values)
        return cls(shapes, values)

    @classmethod
    def joined(cls, parts: Sequence["Rays"]) -> "Rays":
        shapes = Ellipsoids.joined([part.shapes for part in parts])
        return cls(shapes, np.vstack([part.values for part in parts]))

    def __getitem__(self, index: Array | list[int]) -> "Rays":
        return Rays(self.shapes[index], self.values[index])

    @cached_property
    def inside(self) -> Array:
        """Each one's brightness."""
        body = self.values[:, :, _BODY_START:_BODY_END]
        return known_quantiles(body.reshape(-1, math.prod(body.shape[1:])), [_BODY_QUANTILE])[:, 0]

    @cached_property
    def outside(self) -> Array:
        """The brightness of each one's darker surroundings, where no neighbour is."""
        around = known_quantiles(self.beyond(_AROUND), [0.25])[:, 0]
        # One that fills the image shows its surroundings only in the corners.
        hemmed = np.isnan(self.values[:, :, _AROUND]).mean(axis=1) >= 0.5
        darkest = np.fmin.reduce(self.values[hemmed, :, _RIM:], axis=2)
        around[hemmed] = known_quantiles(darkest, [0.1])[:, 0]
        return around

    def beyond(self, stop: int) -> Array:
        """Return the brightness at a stop outside; at the border for rays that get just outside."""
        values = self.values[:, :, stop]
        for nearer in range(stop - 1, STOPS_PER_RADIUS, -1):
            values = np.where(~np.isnan(values), values, self.values[:, :, nearer])
        return values

    @cached_property
    def contrast(self) -> Array:
        """Each one's height above its surroundings; kept positive, for it divides."""
        return np.asarray(np.maximum(self.inside - self.outside, 1e-4 * self.inside + 1e-30))

    def edges(self, level: Array | float) -> tuple[Array, Array, Array]:
        """Find where each ray falls to `level` of the way from its own low point to the inside.

        Returns the distance in radii, the brightness there, and the ray's whole fall, which is
        0 where it has no edge.
        """
        found = np.zeros((3, *self.values.shape[:2]))
        found[0] = 1
        levels = np.zeros(len(self.values)) + level
        _find_edges(self.values, self.inside, self.outside, levels, found)
        return found[0], found[1], found[2]

    def fitted(self, level: Array | float) -> Ellipsoids:
        """Move and stretch each ellipsoid onto its `edges`."""
        ndim, axes = self.shapes.ndim, self.shapes.axes
        distances, _, falls = self.edges(level)
        errors = (
            distances - 1 - np.einsum("nt,rt->nr", regress(distances - 1, falls, ndim), basis(ndim))
        )
        change = regress(distances - 1, falls / (1 + (errors / _OUTLIER) ** 2), ndim)
        change = change.clip(-_LARGEST_STEP, _LARGEST_STEP)
        stretch, (rows, columns) = np.zeros_like(axes), np.triu_indices(ndim)
        stretch[:, rows, columns] = stretch[:, columns, rows] = change[:, ndim:]
        stretch /= np.maximum(
            np.linalg.norm(stretch, axis=(1, 2), keepdims=True) / _LARGEST_STRETCH, 1
        )
        centres = self.shapes.centres + np.einsum("nij,nj->ni", axes, change[:, :ndim])
        return Ellipsoids(centres, axes + axes @ stretch)


def known_mean(values: Array, axis: int | tuple[int, ...] = 1) -> Array:
    """Return the mean of the values that are not NaN; 0 where all are."""
    known = ~np.isnan(values)
    return np.asarray(np.where(known, values, 0).sum(axis) / np.maximum(known.sum(axis), 1), float)


def known_quantiles(values: Array, shares: list[float]) -> Array:
    """Return quantiles of each row's values that are not NaN; 0 where all are."""
    last = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True) - 1, 0)
    picked = np.take_along_axis(np.sort(values, axis=1), np.rint(last * shares).astype(int), 1)
    return np.where(np.isnan(picked), 0, picked).astype(float)


@compiled
def _interpolate(volume: Array, starts: Array, strides: Array, values: Array) -> None:
    """Read `volume` trilinearly along each ray, until the ray leaves it."""
    deep, high, wide = volume.shape[0] - 1, volume.shape[1] - 1, volume.shape[2] - 1
    for shape in range(len(values)):
        for ray in range(values.shape[1]):
            for stop in range(STOPS):
                z = starts[shape, 0] + stop * strides[shape, ray, 0]
                y = starts[shape, 1] + stop * strides[shape, ray, 1]
                x = starts[shape, 2] + stop * strides[shape, ray, 2]
                if min(z, y, x, deep - z, high - y, wide - x) < -0.5:
                    break
                z, y, x = max(z, 0.0), max(y, 0.0), max(x, 0.0)
                z0, y0, x0 = np.uint64(int(z)), np.uint64(int(y)), np.uint64(int(x))
                z1, y1 = np.uint64(min(int(z) + 1, deep)), np.uint64(min(int(y) + 1, high))
                x1 = np.uint64(min(int(x) + 1, wide))
                z, y, x = z - int(z), y - int(y), x - int(x)
                near = (1 - y) * ((1 - x) * volume[z0, y0, x0] + x * volume[z0, y0, x1])
                near += y * ((1 - x) * volume[z0, y1, x0] + x * volume[z0, y1, x1])
                far = (1 - y) * ((1 - x) * volume[z1, y0, x0] + x * volume[z1, y0, x1])
                far += y * ((1 - x) * volume[z1, y1, x0] + x * volume[z1, y1, x1])
                values[shape, ray, stop] = (1 - z) * near + z * far


@compiled
def _find_edges(values: Array, inside: Array, outside: Array, levels: Array, found: Array) -> None:
    """Walk out along each ray to its low point, then back in to the level."""
    for shape in range(len(values)):
        top, contrast = inside[shape], inside[shape] - outside[shape]
        for ray in range(values.shape[1]):
            line, highest, lowest, cut = values[shape, ray], 0, 0, False
            for stop in range(STOPS):
                if np.isnan(line[stop]):
                    cut = True
                    break
                if stop < _BODY_END and line[stop] >= line[highest]:
                    highest = lowest = stop
                elif line[stop] < line[lowest]:
                    lowest = stop
                elif (
                    stop > _RIM
                    and line[stop] - line[lowest] > _CLIMB * contrast
                    and line[lowest] < top - _VALLEY * contrast
                ):
                    break
            low = min(line[lowest], outside[shape]) if cut else line[lowest]
            level = low + levels[shape] * (top - low)
            stop = lowest
            while stop > 0 and line[stop - 1] < level:
                stop -= 1
            if stop > 0 and line[stop] < level and low < top - _VALLEY * contrast:
                back = (level - line[stop]) / (line[stop - 1] - line[stop])
                found[0, shape, ray] = (stop - back) / STOPS_PER_RADIUS
                found[1, shape, ray] = level
                found[2, shape, ray] = top - low
