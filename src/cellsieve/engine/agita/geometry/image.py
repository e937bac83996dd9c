"""An image placed in physical space, which can be cropped, smoothed and coarsened."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Box

# A voxel averages over its own width, which blurs like a Gaussian of this many voxels.
VOXEL_BLUR = 12**-0.5


@dataclass(frozen=True, eq=False)
class PhysicalImage:
    """Brightness on a regular grid. All lengths are physical, with one value per axis.

    Attributes
    ----------
    origin
        The position of the first voxel's centre.
    blur
        The standard deviation of the smoothing that the values have had.
    """

    values: Array
    step: Array
    origin: Array
    blur: Array

    @classmethod
    def of(
        cls, image: Array, spacing: tuple[float, ...], corner: tuple[int, ...] | int = 0
    ) -> "PhysicalImage":
        """Place an image, or a crop of one that starts at the voxel `corner`."""
        step = np.array(spacing, float)
        return cls(image, step, step * corner, VOXEL_BLUR * step)

    @property
    def end(self) -> Array:
        """The position of the last voxel's centre."""
        return np.asarray(self.origin + self.step * (np.array(self.values.shape) - 1))

    def box(self, centre: Array, reach: Array | float) -> Box:
        """Return the voxels within `reach` of `centre` along every axis: at least one."""
        last = np.array(self.values.shape) - 1
        low = np.floor((centre - reach - self.origin) / self.step).clip(0, last)
        high = np.ceil((centre + reach - self.origin) / self.step).clip(0, last)
        return tuple(slice(int(a), int(b) + 1) for a, b in zip(low, high, strict=True))

    def crop(self, box: Box) -> "PhysicalImage":
        corner = self.origin + self.step * [side.start for side in box]
        return PhysicalImage(self.values[box], self.step, corner, self.blur)

    def thinned(self, step: float) -> "PhysicalImage":
        """Skip voxels, unsmoothed, as far as that keeps them within `step` of each other."""
        strides = np.maximum(step // self.step, 1).astype(int)
        values = self.values[tuple(slice(None, None, stride) for stride in strides)]
        return PhysicalImage(values, self.step * strides, self.origin, self.blur)

    def smoothed(self, blur: Array | float, step: float = 0.0) -> "PhysicalImage":
        """Smooth to a total blur of `blur`, and coarsen the axes that are finer than `step`."""
        sigmas = np.sqrt(np.maximum(np.square(blur) - self.blur**2, 0)) / self.step
        values, strides = self.values, np.ones_like(self.step)
        for axis, size in enumerate(self.values.shape):
            count = min(size, math.ceil(size * self.step[axis] / step)) if step else size
            strides[axis] = size / count
            if count == size and sigmas[axis] == 0:
                continue
            sources, weights = _taps(size, count, round(float(sigmas[axis]), 2))
            if count == size and axis == values.ndim - 1:
                # OpenCV is several times quicker along rows, but cannot also resample.
                rows = np.ascontiguousarray(values, np.float32).reshape(-1, size)
                mixed = cv2.filter2D(rows, -1, weights[:1], borderType=cv2.BORDER_REFLECT)
                values = mixed.reshape(values.shape)
            else:
                values = _along(values, axis, sources, weights)
        origin = self.origin + self.step * (strides - 1) / 2
        return PhysicalImage(values, self.step * strides, origin, np.maximum(blur, self.blur))


@lru_cache(maxsize=1024)
def _taps(size: int, count: int, sigma: float) -> tuple[Array, Array]:
    """Return the voxels that feed each of `count` new ones, and their Gaussian weights."""
    centres = (np.arange(count)[:, None] + 0.5) * size / count - 0.5
    sigma = max(sigma, 0.3 if count == size else 0.5)
    half = math.ceil(2.5 * sigma)
    sources = np.rint(centres).astype(np.int64) + np.arange(-half, half + 1)
    weights = np.exp(-0.5 * ((sources - centres) / sigma) ** 2)
    # Mirrored, so that the noise of the outermost voxels is averaged like any other.
    sources = np.minimum(sources % (2 * size), (-1 - sources) % (2 * size))
    return sources, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _along(values: Array, axis: int, sources: Array, weights: Array) -> Array:
    before, after = values.shape[:axis], values.shape[axis + 1 :]
    blocks = np.ascontiguousarray(values, np.float32).reshape(
        math.prod(before), -1, math.prod(after)
    )
    mixed = np.zeros((len(blocks), len(sources), blocks.shape[2]), np.float32)
    _mix_rows(blocks, sources, weights, mixed)
    return mixed.reshape(*before, len(sources), *after)


@compiled
def _mix_rows(blocks: Array, sources: Array, weights: Array, mixed: Array) -> None:
    """Make each row of `mixed` a weighted sum of rows of the same block."""
    for block in range(len(blocks)):
        for row in range(len(sources)):
            if blocks.shape[2] == 1:
                total = np.float32(0)
                for tap in range(sources.shape[1]):
                    total += weights[row, tap] * blocks[block, np.uint64(sources[row, tap]), 0]
                mixed[block, row, 0] = total
                continue
            for tap in range(sources.shape[1]):
                source, weight = np.uint64(sources[row, tap]), weights[row, tap]
                for column in range(blocks.shape[2]):
                    mixed[block, row, column] += weight * blocks[block, source, column]
