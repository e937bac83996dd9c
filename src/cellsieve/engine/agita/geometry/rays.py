"""Brightness along rays from each candidate's centre, and the ellipsoid that their edges fit."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids, directions
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array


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
    normal = (weights @ products).reshape(-1, count, count) + c.FIT_RIDGE * np.eye(count)
    return np.linalg.solve(normal, ((weights * values) @ design).mT)[..., 0]


class Neck(NamedTuple):
    """For each candidate, a plane through its centre.

    Attributes
    ----------
    normal
        A unit vector, in the frame of its rays.
    waist
        How much nearer the edge is in that plane than elsewhere, in radii.
    valley
        How much darker the candidate is in that plane, as a share of its contrast.
    """

    normal: Array
    waist: Array
    valley: Array


@dataclass(frozen=True, eq=False)
class RayProfiles:
    """The brightness around ellipsoids.

    Attributes
    ----------
    values
        By ellipsoid, ray and step; NaN outside the image.
    seams
        For a half of another candidate, the unit vector towards the other half, in the frame of
        its rays. Zeros for any other candidate.
    necks
        For such a half, the waist and the valley of that whole's `neck`. Zeros for any other.
    """

    shapes: Ellipsoids
    values: Array
    seams: Array
    necks: Array

    @classmethod
    def cast(cls, image: PhysicalImage, shapes: Ellipsoids) -> "RayProfiles":
        unit, flat = directions(shapes.ndim), 3 - shapes.ndim
        starts, strides = np.zeros((len(shapes), 3)), np.zeros((len(shapes), len(unit), 3))
        starts[:, flat:] = (shapes.centres - image.origin) / image.step
        strides[..., flat:] = unit @ shapes.axes.mT / (image.step * c.STEPS_PER_RADIUS)
        values = np.full((len(shapes), len(unit), c.RAY_STEPS), np.nan, np.float32)
        volume = np.ascontiguousarray(image.values).reshape((1,) * flat + image.values.shape)
        _interpolate(volume, starts, strides, values)
        return cls(shapes, values, np.zeros_like(shapes.centres), np.zeros((len(shapes), 2)))

    @classmethod
    def joined(cls, parts: Sequence["RayProfiles"]) -> "RayProfiles":
        shapes = Ellipsoids.joined([part.shapes for part in parts])
        columns = zip(*((part.values, part.seams, part.necks) for part in parts), strict=True)
        return cls(shapes, *map(np.vstack, columns))

    def __getitem__(self, index: Array | slice | list[int]) -> "RayProfiles":
        return RayProfiles(
            self.shapes[index], self.values[index], self.seams[index], self.necks[index]
        )

    @cached_property
    def inside(self) -> Array:
        """Each one's brightness."""
        body = self.values[:, :, slice(*c.BODY_STEPS)]
        return nan_quantiles(body.reshape(len(body), math.prod(body.shape[1:])), [c.BODY_QUANTILE])[
            :, 0
        ]

    @cached_property
    def outside(self) -> Array:
        """The brightness of each one's darker surroundings, where no neighbour is."""
        around = nan_quantiles(self.beyond(c.SURROUND_STEP), [c.SURROUND_QUANTILE])[:, 0]
        # One that fills the image shows its surroundings only in the corners.
        fills_image = np.isnan(self.values[:, :, c.SURROUND_STEP]).mean(axis=1) >= 0.5
        darkest = np.fmin.reduce(self.values[fills_image, :, c.RIM_STEP :], axis=2)
        around[fills_image] = nan_quantiles(darkest, [c.CORNER_QUANTILE])[:, 0]
        return around

    def beyond(self, step: int) -> Array:
        """Return the brightness at an outer step, or at the last outer one inside the image."""
        values = self.values[:, :, step]
        for nearer in range(step - 1, c.STEPS_PER_RADIUS, -1):
            values = np.where(~np.isnan(values), values, self.values[:, :, nearer])
        return values

    @cached_property
    def contrast(self) -> Array:
        """Each one's height above its surroundings; kept positive, so it can be a divisor."""
        return np.asarray(np.maximum(self.inside - self.outside, 1e-4 * self.inside + 1e-30))

    def edges(self, level: Array | float) -> tuple[Array, Array, Array]:
        """Find where each ray crosses `level`, between its own minimum (0) and the inside (1).

        Returns the distance in radii, the brightness there, and the ray's whole fall, which is
        0 where it has no edge.
        """
        found = np.zeros((3, *self.values.shape[:2]))
        found[0] = 1
        levels = np.zeros(len(self.values)) + level
        limits = (
            c.BODY_STEPS[1],
            c.RIM_STEP,
            c.STEPS_PER_RADIUS,
            c.NEIGHBOUR_RISE,
            c.MIN_FALL,
            c.INNER_FALL,
        )
        _find_edges(self.values, self.inside, self.outside, levels, limits, found)
        return found[0], found[1], found[2]

    @cached_property
    def neck(self) -> Neck:
        """Where each one is most nearly pinched in two."""
        distances, _, falls = self.fit_edges
        unit = directions(self.shapes.ndim)
        axes = unit[: len(unit) // 2]
        across = np.exp(-0.5 * (unit @ axes.T / c.NECK_WIDTH) ** 2)
        across /= across.sum(axis=0)
        seen = falls > 0
        dents = np.where(seen, nan_mean(np.where(seen, distances, np.nan))[:, None] - distances, 0)
        body = nan_mean(self.values[:, :, : c.BODY_STEPS[1]], 2)
        dimming = np.where(seen, self.inside[:, None] - body, 0) / self.contrast[:, None]
        waists, valleys = (np.einsum("nr,ra->na", each, across) for each in (dents, dimming))
        best = (waists + c.NECK_VALLEY * valleys.clip(-1, 1)).argmax(axis=1)
        rows = np.arange(len(best))
        return Neck(axes[best], waists[rows, best], valleys[rows, best].clip(-1, 1))

    @cached_property
    def fit_edges(self) -> tuple[Array, Array, Array]:
        """The `edges` at the level at which all candidates are compared."""
        return self.edges(c.FIT_LEVEL)

    def fitted(self, level: Array | None = None) -> Ellipsoids:
        """Move and stretch each ellipsoid onto its `edges`; by default onto its `fit_edges`."""
        ndim, axes = self.shapes.ndim, self.shapes.axes
        distances, _, falls = self.fit_edges if level is None else self.edges(level)
        # A half stays put on the side of its seam, where its rays run on into the other half.
        facing = np.einsum("na,ra->nr", self.seams, directions(ndim)) > c.SEAM_COSINE
        held = facing & ((falls == 0) | (distances > 1 + c.FIT_OUTLIER))
        distances, falls = (
            np.where(held, 1, distances),
            np.where(held, self.contrast[:, None], falls),
        )
        errors = (
            distances - 1 - np.einsum("nt,rt->nr", regress(distances - 1, falls, ndim), basis(ndim))
        )
        change = regress(distances - 1, falls / (1 + (errors / c.FIT_OUTLIER) ** 2), ndim)
        change = change.clip(-c.FIT_MAX_STEP, c.FIT_MAX_STEP)
        stretch, (rows, columns) = np.zeros_like(axes), np.triu_indices(ndim)
        stretch[:, rows, columns] = stretch[:, columns, rows] = change[:, ndim:]
        stretch /= np.maximum(
            np.linalg.norm(stretch, axis=(1, 2), keepdims=True) / c.FIT_MAX_STRETCH, 1
        )
        centres = self.shapes.centres + np.einsum("nij,nj->ni", axes, change[:, :ndim])
        return Ellipsoids(centres, axes + axes @ stretch)


def in_batches(count: int) -> list[slice]:
    """Cut a number of candidates into batches: at least one, which may be empty."""
    return [slice(start, start + c.BATCH) for start in range(0, count or 1, c.BATCH)]


def nan_mean(values: Array, axis: int = 1) -> Array:
    """Return the mean of the values that are not NaN; 0 where all are."""
    rows = np.ascontiguousarray(np.moveaxis(values, axis, -1), np.float32)
    means = np.empty(rows.shape[:-1])
    _mean_rows(rows.reshape(-1, rows.shape[-1]), means.reshape(-1))
    return means


def nan_quantiles(values: Array, shares: Sequence[float]) -> Array:
    """Return quantiles of each row's values that are not NaN; 0 where all are."""
    last = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True) - 1, 0)
    picked = np.take_along_axis(
        np.sort(values, axis=1), np.rint(last * np.array(shares)).astype(int), 1
    )
    return np.where(np.isnan(picked), 0, picked).astype(float)


@compiled
def _mean_rows(rows: Array, means: Array) -> None:
    for row in range(len(rows)):
        total, count = 0.0, 0
        for value in rows[row]:
            if not np.isnan(value):
                total, count = total + value, count + 1
        means[row] = total / max(count, 1)


@compiled
def _interpolate(volume: Array, starts: Array, strides: Array, values: Array) -> None:
    """Read `volume` trilinearly along each ray, until the ray leaves it."""
    deep, high, wide = volume.shape[0] - 1, volume.shape[1] - 1, volume.shape[2] - 1
    for shape in range(len(values)):
        for ray in range(values.shape[1]):
            for step in range(values.shape[2]):
                z = starts[shape, 0] + step * strides[shape, ray, 0]
                y = starts[shape, 1] + step * strides[shape, ray, 1]
                x = starts[shape, 2] + step * strides[shape, ray, 2]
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
                values[shape, ray, step] = (1 - z) * near + z * far


@compiled
def _find_edges(
    values: Array,
    inside: Array,
    outside: Array,
    levels: Array,
    limits: tuple[int, int, int, float, float, float],
    found: Array,
) -> None:
    """Walk out along each ray to its low point, then back in to the level."""
    body_end, rim, steps_per_radius, neighbour_rise, min_fall, inner_fall = limits
    for shape in range(len(values)):
        top, contrast = inside[shape], inside[shape] - outside[shape]
        for ray in range(values.shape[1]):
            line, highest, lowest, cut = values[shape, ray], 0, 0, False
            for step in range(values.shape[2]):
                if np.isnan(line[step]):
                    cut = True
                    break
                if step < body_end and line[step] >= line[highest]:
                    highest = lowest = step
                elif line[step] < line[lowest]:
                    lowest = step
                elif (
                    step > rim
                    and line[step] - line[lowest] > neighbour_rise * contrast
                    and line[lowest] < top - (min_fall if lowest > rim else inner_fall) * contrast
                ):
                    break
            low = min(line[lowest], outside[shape]) if cut else line[lowest]
            level = low + levels[shape] * (top - low)
            step = lowest
            while step > 0 and line[step - 1] < level:
                step -= 1
            if step > 0 and line[step] < level and low < top - min_fall * contrast:
                back = (level - line[step]) / (line[step - 1] - line[step])
                found[0, shape, ray] = (step - back) / steps_per_radius
                found[1, shape, ray] = level
                found[2, shape, ray] = top - low
