"""Describe an outlined nucleus for its class: shape, size, brightness and texture."""


import numpy as np

from cellsieve.engine.agita.ellipsoids import Ellipsoids, directions
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.lighting import Lighting
from cellsieve.engine.agita.rays import Rays
from cellsieve.engine.arrays import Array, Mask
from cellsieve.engine.compiled import compiled
from cellsieve.engine.measure.shape import describe_mask

# Texture is read at these shares of the model's typical radius: chromatin grains to chromosomes.
_GRAINS = (0.04, 0.07, 0.12, 0.2, 0.35)
# In radii: the blur for reading brightness, and the depth that parts the core from the rim.
_BLUR, _CORE = 0.05, 0.7
_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
# The stops at which brightness is read: over all rays, and along the longest and shortest axes.
_STOPS, _AXIAL_STOPS = [0, 3, 5, 7, 9, 11, 13], [2, 4, 6, 8, 12]
# Keeps the log of a flat object's texture, or of a symmetric one's odd moments, finite.
_TINY = 1e-4


def appearance(grid: Grid, mask: Mask, lighting: Lighting, typical: float) -> Array:
    """Return the descriptors of the object that is `mask` in `grid`.

    None changes with gain or offset. Brightness and size are also given against the rest of the
    frame, and with the depth, because both fall as an embryo develops and as light is lost.

    Parameters
    ----------
    typical
        The radius of the model's typical nucleus, which sets the scales of texture.
    """
    shapes = np.log(np.add(list(describe_mask(mask, tuple(grid.step)).values()), _TINY))
    own = Ellipsoids.of_mask(mask, grid.step)
    radius, (_, lengths, axes) = own.radii[0], np.linalg.svd(own.axes[0])
    sizes = np.log([radius, lengths[0], lengths[-1], radius / lighting.grain])
    depth = (grid.origin[0] + own.centres[0, 0]) / (grid.step[0] * lighting.slices)

    grid = Grid.of(np.ascontiguousarray(grid.values), tuple(grid.step))
    smooth = grid.smoothed(_BLUR * radius)
    rays = Rays.cast(smooth, own)
    outside, yardstick = rays.outside[0], lighting.bright or 1.0
    contrast = max(grid.values[mask].mean() - outside, 1e-3 * yardstick)
    inside = np.sort((smooth.values[mask] - outside) / contrast)
    spread = inside.std() + _TINY
    skew = (inside - inside.mean()) / spread
    values = (rays.values[0] - outside) / contrast
    # The zeroth power takes all rays alike; the eighth, those within some 30 degrees of an axis.
    weights = (axes[[0, 0, -1]] @ directions(mask.ndim).T) ** [[0], [8], [8]]
    known = ~np.isnan(values)
    profiles = weights @ np.where(known, values, 0) / (weights @ known + _TINY)
    return np.hstack(
        [
            shapes,
            sizes,
            [np.log(contrast / yardstick), depth * (mask.ndim == 3)],
            [np.log(spread), np.mean(skew * skew * skew)],
            inside[(_QUANTILES * len(inside)).astype(int)],
            profiles[0, _STOPS],
            profiles[1:, _AXIAL_STOPS].ravel(),
            _texture(grid, mask, own, contrast, typical),
        ]
    )


def _texture(grid: Grid, mask: Mask, own: Ellipsoids, contrast: float, typical: float) -> Array:
    """Measure curvature and slope at several scales, within slices, where images are sharpest."""
    voxels = np.argwhere(mask)
    offsets = (voxels * grid.step - own.centres) @ own.inverse[0].T
    in_core = np.einsum("ni,ni->n", offsets, offsets) < _CORE**2
    voxels = np.column_stack([voxels[:, 0] * (mask.ndim == 3), voxels[:, -2:]])
    sums = np.zeros((len(_GRAINS), 5))
    for grain, row in zip(_GRAINS, sums, strict=True):
        grid = grid.smoothed(grain * typical)
        _add_texture(grid.values.reshape(-1, *mask.shape[-2:]), voxels, in_core, row)
    counts = np.maximum([in_core.sum()] * 4 + [(~in_core).sum()], 1)
    mean, square, hollow, slope, rim = (sums / counts).T
    pixels = np.array(_GRAINS) * typical / grid.step[-1]
    curved = np.log(np.sqrt(np.maximum(square - mean**2, 0)) * pixels**2 / contrast + _TINY)
    return np.hstack(
        [
            curved,
            np.diff(curved),
            np.log(np.sqrt(hollow) * pixels**2 / contrast + 30 * _TINY),
            np.log(slope * pixels / contrast + _TINY),
            np.log(rim * pixels / contrast + _TINY),
        ]
    )


@compiled
def _add_texture(volume: Array, voxels: Array, in_core: Array, sums: Array) -> None:
    """Sum the core's curvature, its square, that of its hollows and its slope; the rim's slope."""
    for index in range(len(voxels)):
        z, y, x = voxels[index, 0], voxels[index, 1], voxels[index, 2]
        up, down = volume[z, max(y - 1, 0), x], volume[z, min(y + 1, volume.shape[1] - 1), x]
        left, right = volume[z, y, max(x - 1, 0)], volume[z, y, min(x + 1, volume.shape[2] - 1)]
        slope = np.sqrt(np.float64(up - down) ** 2 + np.float64(left - right) ** 2)
        if in_core[index]:
            curve = 4.0 * volume[z, y, x] - up - down - left - right
            sums[0] += curve
            sums[1] += curve**2
            sums[2] += min(curve, 0.0) ** 2
            sums[3] += slope
        else:
            sums[4] += slope
