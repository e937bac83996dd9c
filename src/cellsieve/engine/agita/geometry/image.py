"""An image placed in physical space, which can be cropped, smoothed and coarsened."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Box

# A voxel averages over its own width, which blurs like a Gaussian of this many voxels.
VOXEL_BLUR = 12**-0.5
# In voxels. A narrower Gaussian gives its neighbours under half a percent of the weight.
LEAST_BLUR = 0.3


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

    @cached_property
    def end(self) -> Array:
        """The position of the last voxel's centre."""
        return np.asarray(self.origin + self.step * (np.array(self.values.shape) - 1))

    @property
    def volume(self) -> Array:
        """The values in three dimensions, as the one type of array that loops are compiled for."""
        return np.require(self.values, np.float32, ["C", "W"]).reshape(-1, *self.values.shape[-2:])

    def boxes(self, centres: Array, reach: Array | float) -> list[Box]:
        """Return the voxels within `reach` of each centre along every axis: at least one."""
        last = np.array(self.values.shape) - 1
        low = np.floor((centres - reach - self.origin) / self.step).clip(0, last).astype(int)
        high = np.ceil((centres + reach - self.origin) / self.step).clip(0, last).astype(int) + 1
        return [tuple(map(slice, a, b)) for a, b in zip(low.tolist(), high.tolist(), strict=True)]

    def box(self, centre: Array, reach: Array | float) -> Box:
        return self.boxes(centre[None], reach)[0]

    def around(self, box: Box, margin: Array | float) -> Box:
        """Return a box of this image, widened on all sides."""
        low, high = np.transpose([(side.start, side.stop - 1) for side in box]) * self.step
        return self.box(self.origin + (low + high) / 2, (high - low) / 2 + margin)

    def crop(self, box: Box) -> "PhysicalImage":
        corner = self.origin + self.step * [side.start for side in box]
        return PhysicalImage(self.values[box], self.step, corner, self.blur)

    def thinned(self, step: float) -> "PhysicalImage":
        """Skip voxels, unsmoothed, as far as that keeps them within `step` of each other."""
        strides = np.maximum(step // self.step, 1).astype(int)
        values = self.values[tuple(slice(None, None, stride) for stride in strides)]
        return PhysicalImage(values, self.step * strides, self.origin, self.blur)

    def smoothed(self, blur: float, step: float = 0.0) -> "PhysicalImage":
        """Smooth to a total blur of `blur`, and coarsen the axes that are finer than `step`."""
        values, sizes = self.values, self.values.shape
        blurs, steps = self.blur.tolist(), self.step.tolist()
        # Y is first, as that is quickest to coarsen and leaves the others less to do.
        for axis in (values.ndim - 2, *range(values.ndim - 2), values.ndim - 1):
            size = sizes[axis]
            count = min(size, math.ceil(size * steps[axis] / step)) if step else size
            sigma = math.sqrt(max(blur**2 - blurs[axis] ** 2, 0)) / steps[axis]
            if count < size or sigma > LEAST_BLUR:
                values = _along(values, axis, *_taps(size, count, round(sigma, 1)))
                blurs[axis] = max(blur, blurs[axis])
        coarser = self.step * sizes / values.shape
        origin = self.origin + (coarser - self.step) / 2
        return PhysicalImage(values, coarser, origin, np.array(blurs))


@lru_cache(maxsize=1024)
def _taps(size: int, count: int, sigma: float) -> tuple[Array, Array]:
    """Return the voxels that feed each of `count` new ones, and their Gaussian weights."""
    centres = (np.arange(count)[:, None] + 0.5) * size / count - 0.5
    sigma = sigma if count == size else max(sigma, 0.5)
    half = math.ceil(2.5 * sigma)
    sources = np.rint(centres).astype(np.int64) + np.arange(-half, half + 1)
    weights = np.exp(-0.5 * ((sources - centres) / sigma) ** 2)
    # Mirrored, so that the noise of the outermost voxels is averaged like any other.
    sources = np.minimum(sources % (2 * size), (-1 - sources) % (2 * size))
    return sources, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _along(values: Array, axis: int, sources: Array, weights: Array) -> Array:
    before, (size, *after) = values.shape[:axis], values.shape[axis:]
    blocks = np.require(values, np.float32, ["C", "W"]).reshape(-1, size, math.prod(after))
    if after:
        mixed: Array = np.zeros((len(blocks), len(sources), blocks.shape[2]), np.float32)
        _mix_rows(blocks, sources, weights, mixed)
    elif len(sources) == size:
        mixed = cv2.filter2D(blocks[..., 0], -1, weights[:1], borderType=cv2.BORDER_REFLECT)
    else:  # OpenCV cannot also resample, and the compiled loop is quick only across rows.
        mixed = cv2.transpose(_along(cv2.transpose(blocks[..., 0]), 0, sources, weights))
    return mixed.reshape(*before, len(sources), *after)


@compiled
def _mix_rows(blocks: Array, sources: Array, weights: Array, mixed: Array) -> None:
    """Make each row of `mixed` a weighted sum of rows of the same block."""
    for block in range(len(blocks)):
        for row in range(len(sources)):
            for tap in range(sources.shape[1]):
                source, weight = np.uint64(sources[row, tap]), weights[row, tap]
                for column in range(blocks.shape[2]):
                    mixed[block, row, column] += weight * blocks[block, source, column]
