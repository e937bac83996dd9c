"""The boxes around many objects, laid end to end in flat arrays so that one call serves all."""

from dataclasses import dataclass, replace

import numpy as np

from cellsieve.engine.analysis.foci import constants as c
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.measure.spans import Spans

# Sigmas at which a blur is cut off.
_BLUR_REACH = 2.7


@dataclass(frozen=True, eq=False)
class Crops:
    """A ZYX crop for each object. A flat object has one slice.

    Attributes
    ----------
    corners, shapes
        Each crop's first voxel in the frame, and its shape.
    firsts
        Where each crop begins in a flat array.
    active
        The crops that are filtered. The others come out as zeros.
    """

    corners: Array
    shapes: Array
    firsts: Array
    active: Mask

    @classmethod
    def around(cls, spans: Spans) -> "Crops":
        shape, missing = (1, *spans.frame.shape)[-3:], ((3 - spans.frame.ndim, 0), (0, 0))
        low, high = np.pad(spans.low, missing).T, np.pad(spans.high, missing).T
        margins = np.where(high > low, c.MARGIN, (0, c.MARGIN, c.MARGIN))
        corners = np.maximum(low - margins, 0)
        shapes = np.ascontiguousarray(np.minimum(high + margins + 1, shape) - corners)
        sizes = shapes.prod(axis=1)
        return cls(corners, shapes, np.cumsum(sizes) - sizes, np.ones(len(sizes), bool))

    @property
    def solid(self) -> Mask:
        return np.asarray(self.shapes[:, 0] > 1)

    def only(self, active: Mask) -> "Crops":
        return replace(self, active=active)

    def in_frame(self, shape: tuple[int, ...]) -> Array:
        """Return each voxel's index in the flattened frame."""
        counts = self.shapes[:, 0] * self.shapes[:, 1]
        owners = np.repeat(np.arange(len(counts)), counts)
        rows = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
        (_, heights, widths), (top, y, x) = self.shapes[owners].T, self.corners[owners].T
        starts = ((top + rows // heights) * shape[-2] + y + rows % heights) * shape[-1] + x
        shifts = starts - (np.cumsum(widths) - widths)
        return np.asarray(np.repeat(shifts, widths) + np.arange(widths.sum()))

    def per_voxel(self, values: Array) -> Array:
        """Repeat a value for each crop over its voxels."""
        return np.repeat(values, self.shapes.prod(axis=1))

    def total(self, values: Array) -> Array:
        return np.add.reduceat(values, self.firsts, dtype=float)

    def locate(self, indices: Array) -> tuple[Array, Array]:
        """Return the crop of each of these rising flat indices, and its ZYX there, a row each."""
        counts = np.diff(np.searchsorted(indices, self.firsts), append=len(indices))
        owners = np.repeat(np.arange(len(counts)), counts)
        rows, x = np.divmod(indices - self.firsts[owners], self.shapes[:, 2][owners])
        return owners, np.column_stack([*np.divmod(rows, self.shapes[:, 1][owners]), x])

    def neighbours(self, owners: Array, points: Array) -> tuple[Array, Array]:
        """Return the flat indices of the 3 x 3 (x 3) voxels around points, and their offsets."""
        steps = np.indices((3, 3, 3)).reshape(3, -1).T - 1
        shapes, steps = self.shapes[owners, None], steps if self.solid.any() else steps[9:18]
        voxels = np.clip(np.rint(points).astype(int)[:, None] + steps, 0, shapes - 1)
        rows = voxels[..., 0] * shapes[..., 1] + voxels[..., 1]
        indices = self.firsts[owners, None] + rows * shapes[..., 2] + voxels[..., 2]
        return indices, voxels - points[:, None]

    def filtered(self, values: Array, taps: Array | list[float], axis: int) -> Array:
        """Correlate along an axis with `taps`, or a row of them for each crop. Beyond it is 0."""
        rows = np.empty((len(self.firsts), np.shape(taps)[-1]), np.float32)
        rows[:] = self.active[:, None] * np.asarray(taps)
        before, after = self.shapes[:, :axis].prod(axis=1), self.shapes[:, axis + 1 :].prod(axis=1)
        out = np.zeros(len(values), np.float32)
        _correlate(values, out, self.firsts, before, self.shapes[:, axis].copy(), after, rows)
        return out

    def blurred(self, values: Array, sigmas: Array | float, axial: Array | float) -> Array:
        """Return a Gaussian blur, with a sigma for each crop and another along Z."""
        taps = _bells(sigmas)
        values = self.filtered(self.filtered(values, taps, 2), taps, 1)
        if not self.solid.any():
            return values
        return self.filtered(values, _bells(np.where(self.solid, axial, 1e-3)), 0)


def _bells(sigmas: Array | float) -> Array:
    widths = np.reshape(sigmas, (-1, 1))
    reaches = np.floor(_BLUR_REACH * widths + 0.5)
    shifts = np.arange(-reaches.max(), reaches.max() + 1)
    bells = np.exp(-0.5 * (shifts / widths) ** 2) * (np.abs(shifts) <= reaches)
    return np.asarray(bells / bells.sum(axis=1, keepdims=True))


@compiled
def _correlate(
    values: Array, out: Array, firsts: Array, before: Array, sizes: Array, after: Array, taps: Array
) -> None:
    """Filter the middle axis of crops whose shapes are (before, size, after)."""
    for crop in range(len(firsts)):
        size, step = sizes[crop], after[crop]
        for tap in range(taps.shape[1]):
            weight, shift = taps[crop, tap], tap - taps.shape[1] // 2
            if weight == 0 or abs(shift) >= size:
                continue
            for block in range(before[crop]):
                # Unsigned indices need no check for a negative value, so the loop is vectorised.
                target = np.uint64(firsts[crop] + (block * size + max(-shift, 0)) * step)
                source = np.uint64(firsts[crop] + (block * size + max(shift, 0)) * step)
                for i in range(np.uint64((size - abs(shift)) * step)):
                    out[target + i] += weight * values[source + i]
