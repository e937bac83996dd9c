"""Brightness along rays from each candidate's centre, and the ellipsoid that their edges fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import groupby
from typing import NamedTuple

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids, directions
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array


@cache
def _design(ndim: int) -> tuple[Array, Array]:
    """Return, for each ray, the terms of a shift and of a stretch, and all their products."""
    unit, (rows, columns) = directions(ndim), np.triu_indices(ndim)
    terms = np.hstack([unit, unit[:, rows] * unit[:, columns] * (1 + (rows != columns))])
    return terms, (terms[:, :, None] * terms[:, None]).reshape(len(terms), -1)


def regress(values: Array, weights: Array, ndim: int) -> Array:
    """Fit a shift and a stretch to each candidate's value per ray, by weighted ridge regression."""
    terms, products = _design(ndim)
    count = terms.shape[1]
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    # One small product per candidate: a large one wakes BLAS threads, which fight the frames' own.
    weights, values = weights[:, None], values[:, None]
    normal = (weights @ products).reshape(-1, count, count) + c.FIT_RIDGE * np.eye(count)
    return np.linalg.solve(normal, ((weights * values) @ terms).mT)[..., 0]


def shift_and_stretch(fit: Array, ndim: int) -> tuple[Array, Array]:
    """Return what `regress` gave as vectors and symmetric matrices."""
    places = [[2, 3], [3, 4]] if ndim == 2 else [[3, 4, 5], [4, 6, 7], [5, 7, 8]]
    return fit[:, :ndim], fit[:, places]


def in_3d(values: Array) -> Array:
    """Give vectors or matrices, one for each candidate, a Z of zero if they have none."""
    padded = np.zeros((len(values),) + (3,) * (values.ndim - 1), np.float32)
    padded[:, *(slice(3 - size, 3) for size in values.shape[1:])] = values
    return padded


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
    def cast(cls, images: Iterable[PhysicalImage], shapes: Ellipsoids) -> "RayProfiles":
        """Read each ellipsoid's rays from its own one of `images`, which may repeat."""
        unit, first = in_3d(directions(shapes.ndim)), 0
        values = np.empty((len(shapes), len(unit), c.RAY_STEPS), np.float32)
        centres = shapes.centres.copy()
        for image, run in groupby(images):
            own = slice(first, first := first + len(list(run)))
            # A centre that has left the image is brought back to its border.
            centres[own] = centres[own].clip(image.origin, image.end)
            starts = in_3d((centres[own] - image.origin) / image.step)
            axes = in_3d(shapes.axes[own] / (image.step[:, None] * c.STEPS_PER_RADIUS))
            _interpolate(image.volume, starts, axes, unit, values[own])
        none = np.zeros_like(centres), np.zeros((len(shapes), 2))
        return cls(Ellipsoids(centres, shapes.axes), values, *none)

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
        size = body.shape[1] * body.shape[2]
        inside = nan_quantiles(body.reshape(len(body), size), [c.BODY_QUANTILE])[:, 0]
        # A spot can outshine the body. The nucleus then shows as a level shoulder around it.
        near, far = (nan_quantiles(self.values[:, :, k], [0.5])[:, 0] for k in c.SHOULDER_STEPS)
        height = near - self.outside
        spotted = (near - far < c.SHOULDER_FALL * height) & (inside - near > c.SPOT_RISE * height)
        return np.where(spotted, near, inside)

    @cached_property
    def outside(self) -> Array:
        """The brightness of each one's darker surroundings, where no neighbour is."""
        darkest = reduce(np.fmin, self.values.T[c.RIM_STEP : c.SURROUND_STEP + 1]).T
        return nan_quantiles(darkest, [c.SURROUND_QUANTILE])[:, 0]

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
        body = nan_mean(self.values[:, :, : c.BODY_STEPS[1]].T.copy(), 0).T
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
        facing = (self.seams[:, None] @ directions(ndim).T)[:, 0] > c.SEAM_COSINE
        held = facing & ((falls == 0) | (distances > 1 + c.FIT_OUTLIER))
        misses = np.where(held, 0, distances - 1)
        falls = np.where(held, self.contrast[:, None], falls)
        errors = misses - (regress(misses, falls, ndim)[:, None] @ _design(ndim)[0].T)[:, 0]
        change = regress(misses, falls / (1 + (errors / c.FIT_OUTLIER) ** 2), ndim)
        shift, stretch = shift_and_stretch(change.clip(-c.FIT_MAX_STEP, c.FIT_MAX_STEP), ndim)
        amount = np.linalg.norm(stretch, axis=(1, 2), keepdims=True)
        stretch /= np.maximum(amount / c.FIT_MAX_STRETCH, 1)
        centres = self.shapes.centres + (axes @ shift[..., None])[..., 0]
        return Ellipsoids(centres, axes + axes @ stretch)


def nan_mean(values: Array, axis: int = 1) -> Array:
    """Return the mean of the values that are not NaN; 0 where all are."""
    known = ~np.isnan(values)
    return np.asarray(np.where(known, values, 0).sum(axis) / np.maximum(known.sum(axis), 1))


def nan_quantiles(values: Array, shares: Sequence[float]) -> Array:
    """Return quantiles of each row's values that are not NaN; 0 where all are."""
    ordered = np.sort(values, axis=1)
    last = np.maximum(np.isnan(ordered).argmax(axis=1) - 1, 0)
    last[~np.isnan(ordered[:, -1])] = values.shape[1] - 1
    picked = ordered[np.arange(len(last))[:, None], np.rint(last[:, None] * shares).astype(int)]
    return np.where(np.isnan(picked), 0, picked).astype(float)


@compiled
def _interpolate(volume: Array, starts: Array, axes: Array, unit: Array, values: Array) -> None:
    """Read `volume` trilinearly along each ray; NaN from where the ray leaves it."""
    deep, high, wide = volume.shape
    zero, half, one = np.float32(0), np.float32(0.5), np.uint64(1)
    ends = np.float32(deep - 1), np.float32(high - 1), np.float32(wide - 1)
    for shape in range(len(values)):
        m = axes[shape]
        for ray in range(len(unit)):
            u, v, w = unit[ray, 0], unit[ray, 1], unit[ray, 2]
            dz = m[0, 0] * u + m[0, 1] * v + m[0, 2] * w
            dy = m[1, 0] * u + m[1, 1] * v + m[1, 2] * w
            dx = m[2, 0] * u + m[2, 1] * v + m[2, 2] * w
            for step in range(values.shape[2]):
                z = starts[shape, 0] + np.float32(step) * dz
                y = starts[shape, 1] + np.float32(step) * dy
                x = starts[shape, 2] + np.float32(step) * dx
                if not min(z, y, x, ends[0] - z, ends[1] - y, ends[2] - x) >= -half:
                    values[shape, ray, step] = np.nan
                    continue
                z, y, x = max(z, zero), max(y, zero), max(x, zero)
                z0, y0, x0 = np.uint64(np.int32(z)), np.uint64(np.int32(y)), np.uint64(np.int32(x))
                y1, x1 = min(y0 + one, np.uint64(high - 1)), min(x0 + one, np.uint64(wide - 1))
                z, y, x = z - np.floor(z), y - np.floor(y), x - np.floor(x)
                a = volume[z0, y0, x0] + x * (volume[z0, y0, x1] - volume[z0, y0, x0])
                b = volume[z0, y1, x0] + x * (volume[z0, y1, x1] - volume[z0, y1, x0])
                value = a + y * (b - a)
                if deep > 1:
                    z1 = min(z0 + one, np.uint64(deep - 1))
                    a = volume[z1, y0, x0] + x * (volume[z1, y0, x1] - volume[z1, y0, x0])
                    b = volume[z1, y1, x0] + x * (volume[z1, y1, x1] - volume[z1, y1, x0])
                    value += z * (a + y * (b - a) - value)
                values[shape, ray, step] = value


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
                elif (
                    step == rim > lowest + 1
                    and line[step] > line[lowest] > top - inner_fall * contrast
                ):
                    lowest = step  # That was a nucleolus.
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
