"""Many ellipsoids (ellipses in 2D) at once: the form that candidate nuclei take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.measure.spans import Spans

UNIT_BALL_SIZE = {2: math.pi, 3: 4 * math.pi / 3}


def radius_of(size: Array | float, ndim: int) -> Array:
    """Return the radius of the ball, or disc, of the same size."""
    return np.asarray((size / UNIT_BALL_SIZE[ndim]) ** (1 / ndim))


@cache
def directions(ndim: int) -> Array:
    """Return unit vectors spread evenly over the circle or sphere, in opposite pairs."""
    index = np.arange(c.RAY_COUNT[ndim] // 2) + 0.5
    share = index / len(index)
    if ndim == 2:
        half = np.column_stack([np.sin(np.pi * share), np.cos(np.pi * share)])
    else:
        turn, ring = index * np.pi * (3 - math.sqrt(5)), np.sqrt(1 - share**2)
        half = np.column_stack([share, ring * np.sin(turn), ring * np.cos(turn)])
    return np.vstack([half, -half])


@cache
def _probes(ndim: int) -> Array:
    """Return points spread evenly through the unit ball, as columns that end in a 1."""
    golden = np.arange(c.RAY_COUNT[ndim]) * (math.sqrt(2) - 1) % 1
    return np.vstack([directions(ndim).T * golden ** (1 / ndim), np.ones(len(golden))], dtype="f4")


def in_batches(count: int, size: int = c.BATCH) -> list[slice]:
    """Cut a number of candidates into batches: at least one, which may be empty."""
    return [slice(start, start + size) for start in range(0, count or 1, size)]


@dataclass(frozen=True, eq=False)
class Ellipsoids:
    """Images of the unit ball: point ``u`` of number ``i`` is ``centres[i] + axes[i] @ u``."""

    centres: Array
    axes: Array

    @classmethod
    def balls(cls, centres: Array, radii: Array | float) -> "Ellipsoids":
        return cls(centres, np.tile(np.eye(centres.shape[1]), (len(centres), 1, 1))).scaled(radii)

    @classmethod
    def of_labels(cls, labels: Array, image: PhysicalImage) -> "Ellipsoids":
        """Return the ellipsoid with each object's centroid, proportions and size."""
        spans, step = Spans.of(labels), image.step
        middles = spans.corners.astype(float)
        middles[-1] += (spans.lengths - 1) / 2
        # Each span's own extent keeps a plate one slice thick from being flat.
        squares = middles[:, None] * middles + np.eye(len(step))[..., None] / 12
        squares[-1, -1] += (spans.lengths**2 - 1) / 12
        centres = spans.centroids
        spread = spans.total(squares * spans.lengths) / spans.sizes - centres[:, None] * centres
        shapes = cls(centres.T * step + image.origin, step[:, None] * np.linalg.cholesky(spread.T))
        return shapes.scaled(radius_of(spans.sizes * step.prod(), len(step)) / shapes.radii)

    @classmethod
    def joined(cls, parts: Sequence["Ellipsoids"]) -> "Ellipsoids":
        return cls(np.vstack([p.centres for p in parts]), np.vstack([p.axes for p in parts]))

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, index: Array | slice | list[int]) -> "Ellipsoids":
        return Ellipsoids(self.centres[index], self.axes[index])

    @property
    def ndim(self) -> int:
        return int(self.centres.shape[1])

    @cached_property
    def radii(self) -> Array:
        """The radius of the ball of each one's size."""
        return np.asarray(np.abs(np.linalg.det(self.axes)) ** (1 / self.ndim))

    @cached_property
    def reach(self) -> Array:
        """Half of each one's extent along each image axis."""
        return np.asarray(np.linalg.norm(self.axes, axis=2))

    @cached_property
    def inverse(self) -> Array:
        return np.linalg.inv(self.axes)

    def scaled(self, factors: Array | float) -> "Ellipsoids":
        return Ellipsoids(self.centres, self.axes * np.reshape(factors, (-1, 1, 1)))

    def halves(self, seams: Array) -> "Ellipsoids":
        """Return the half of each from which a unit vector, in its own frame, points away."""
        along, across = c.HALF_AXES
        squeeze = across * np.eye(self.ndim) + (along - across) * seams[:, :, None] * seams[:, None]
        shift = np.einsum("nij,nj->ni", self.axes, seams) / 2
        return Ellipsoids(self.centres - shift, self.axes @ squeeze)

    def distance(self, point: Array) -> Array:
        """Return a point's distance from each centre, in radii: 1 is on the surface."""
        offsets = (self.inverse @ (point - self.centres)[..., None])[..., 0]
        return np.asarray(np.linalg.norm(offsets, axis=1))

    def near(self, others: "Ellipsoids") -> tuple[Array, Array]:
        """Return the indices, among these and among `others`, of the pairs whose boxes overlap."""
        mine, theirs = [np.zeros(0, int)], [np.zeros(0, int)]
        low, high = others.centres - others.reach, others.centres + others.reach
        own_low, own_high = self.centres - self.reach, self.centres + self.reach
        # A batch that is sorted along Y fills a strip, and needs comparing only with what is there.
        order = np.argsort(self.centres[:, -2])
        for batch in in_batches(len(self), c.STRIP):
            strip = order[batch]
            top, bottom = own_low[strip, -2].min(initial=np.inf), own_high[strip, -2].max(initial=0)
            there = np.flatnonzero((low[:, -2] < bottom) & (high[:, -2] > top))
            rows, columns = np.nonzero(
                (own_low[strip, -1:] < high[there, -1]) & (own_high[strip, -1:] > low[there, -1])
            )
            mine.append(strip[rows])
            theirs.append(there[columns])
        first, second = np.concatenate(mine), np.concatenate(theirs)
        meet = ((own_low[first] < high[second]) & (own_high[first] > low[second])).all(axis=1)
        return first[meet], second[meet]

    def overlaps(self, others: "Ellipsoids") -> tuple[Array, Array]:
        """Return each one's intersection with its counterpart over their union, and the smaller."""
        sizes, theirs = self.radii**self.ndim, others.radii**self.ndim
        common = np.where(
            sizes < theirs, self.share_inside(others) * sizes, others.share_inside(self) * theirs
        )
        return common / (sizes + theirs - common), common / np.minimum(sizes, theirs)

    def share_inside(self, others: "Ellipsoids") -> Array:
        """Return the share of each one's volume that lies in its counterpart among `others`."""
        offsets = (self.centres - others.centres)[:, :, None]
        maps = np.concatenate([others.inverse @ self.axes, others.inverse @ offsets], axis=2)
        points = maps.astype(np.float32) @ _probes(self.ndim)
        return np.asarray((np.einsum("nap,nap->np", points, points) < 1).mean(axis=1))
