"""Many ellipsoids (ellipses in 2D) at once: the form that candidate nuclei take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import ndimage

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.data.arrays import Array, Mask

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
    """Return points spread evenly through the unit ball."""
    golden = np.arange(c.RAY_COUNT[ndim]) * (math.sqrt(2) - 1) % 1
    return np.asarray(directions(ndim) * golden[:, None] ** (1 / ndim))


@dataclass(frozen=True, eq=False)
class Ellipsoids:
    """Images of the unit ball: point ``u`` of number ``i`` is ``centres[i] + axes[i] @ u``."""

    centres: Array
    axes: Array

    @classmethod
    def balls(cls, centres: Array, radius: float) -> "Ellipsoids":
        return cls(centres, np.tile(radius * np.eye(centres.shape[1]), (len(centres), 1, 1)))

    @classmethod
    def of_mask(cls, mask: Mask, spacing: Array) -> "Ellipsoids":
        """Return the one ellipsoid with a mask's centroid, proportions and size."""
        return cls.of_labels(mask, PhysicalImage.of(mask, tuple(spacing)))

    @classmethod
    def of_labels(cls, labels: Array, image: PhysicalImage) -> "Ellipsoids":
        """Return such an ellipsoid for each of the labels 1 to n, which lie on `image`'s voxels."""
        voxels = np.flatnonzero(labels != 0)
        return cls._of_voxels(voxels, labels.take(voxels).astype(int) - 1, image)

    @classmethod
    def of_pieces(
        cls, mask: Mask, image: PhysicalImage, smallest: float, largest: float
    ) -> "Ellipsoids":
        """Return such an ellipsoid for each connected piece of a mask, within a range of radii."""
        voxels = np.flatnonzero(mask)
        owners = ndimage.label(mask)[0].take(voxels)
        radii = radius_of(np.bincount(owners) * image.step.prod(), mask.ndim)
        wanted = (radii > smallest) & (radii < largest)
        if not wanted.any():
            return cls.balls(np.empty((0, mask.ndim)), 1)
        kept = wanted[owners]
        return cls._of_voxels(voxels[kept], np.cumsum(wanted)[owners[kept]] - 1, image)

    @classmethod
    def _of_voxels(cls, voxels: Array, owners: Array, image: PhysicalImage) -> "Ellipsoids":
        points = np.array(np.unravel_index(voxels, image.values.shape)) * image.step[:, None]
        counts = np.bincount(owners)
        centres = np.array([np.bincount(owners, x) / counts for x in points])
        points = points - centres[:, owners]
        spread = np.array([[np.bincount(owners, x * y) / counts for x in points] for y in points])
        # Each voxel's own extent keeps a plate one slice thick from being flat.
        axes = np.linalg.cholesky(spread.T + np.diag(image.step**2) / 12)
        shapes = cls(centres.T + image.origin, axes)
        return shapes.scaled(radius_of(counts * image.step.prod(), len(points)) / shapes.radii)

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

    def centred_on(self, image: PhysicalImage) -> "Ellipsoids":
        """Bring back to the border any centre that has left the image."""
        return Ellipsoids(self.centres.clip(image.origin, image.end), self.axes)

    def distance(self, point: Array) -> Array:
        """Return a point's distance from each centre, in radii: 1 is on the surface."""
        offsets = (self.inverse @ (point - self.centres)[..., None])[..., 0]
        return np.asarray(np.linalg.norm(offsets, axis=1))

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
        points = others.inverse @ (self.axes @ _probes(self.ndim).T + offsets)
        return np.asarray((np.square(points).sum(axis=1) < 1).mean(axis=1))
