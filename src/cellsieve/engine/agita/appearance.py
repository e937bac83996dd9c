"""Describe an outlined nucleus for its class: shape, size, brightness and texture."""

from collections.abc import Sequence

import numpy as np

from cellsieve.engine.agita.ellipsoids import Ellipsoids, directions
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.lighting import Lighting
from cellsieve.engine.agita.rays import Rays
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.measure.shape import describe_labels
from cellsieve.engine.training.outline import Outline, painted

# Texture is read at these shares of the model's typical radius: chromatin grains to chromosomes.
_GRAINS = (0.025, 0.045, 0.075, 0.125, 0.2)
# In radii: the blur for reading brightness, and the depth that parts the core from the rim.
_BLUR, _CORE = 0.05, 0.7
# Pixels are read to this many radii, the same for a sample as for a found object.
_REACH = 1.4
_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
# The stops at which brightness is read: over all rays, and along the longest and shortest axes.
_STOPS, _AXIAL_STOPS = [0, 3, 5, 7, 9, 11, 13], [2, 4, 6, 8, 12]
# Floors that keep logs finite: of odd moments, of texture, and of the contrast over the frame's.
_TINY, _SMOOTH, _FAINTEST = 1e-4, 1e-3, 1e-3


def appearances(
    grid: Grid, outlines: Sequence[Outline], lighting: Lighting, typical: float
) -> Array:
    """Return a row of descriptors for each of some disjoint objects in `grid`.

    None changes with gain or offset. Brightness and size are also given against the rest of the
    frame, and with the depth, because both fall as an embryo develops and as light is lost.

    Parameters
    ----------
    typical
        The radius of the model's typical nucleus, which sets the scales of texture.
    """
    spacing, ndim = tuple(grid.step), len(grid.step)
    labels = painted(grid.values.shape, outlines)
    shapes = np.log(np.column_stack(list(describe_labels(labels, spacing).values())) + _TINY)
    own = Ellipsoids.of_labels(labels, grid)
    _, lengths, axes = np.linalg.svd(own.axes)
    sizes = np.log([own.radii, lengths[:, 0], lengths[:, -1], own.radii / lighting.grain])
    depth = own.centres[:, 0] / (spacing[0] * lighting.slices) * (ndim == 3)

    cast, insides, textures = [], [], []
    for index in range(len(own)):
        shape = own[[index]]
        box = grid.box(shape.centres[0], _REACH * shape.reach[0])
        crop, mask = grid.crop(box), labels[box] == index + 1
        mask.flat[mask.size // 2] |= not mask.any()  # A drawn ring may lie wholly outside.
        smooth = crop.smoothed(_BLUR * shape.radii[0])
        cast.append(Rays.cast(smooth, shape))
        insides.append(_histogram(smooth.values[mask]))
        textures.append(_texture(crop, mask, shape, typical))
    rays, (mean, spread, skew, *quantiles) = Rays.joined(cast), np.transpose(insides)
    yardstick = lighting.bright or 1.0
    contrast = np.maximum(mean - rays.outside, _FAINTEST * yardstick)

    values = (rays.values - rays.outside[:, None, None]) / contrast[:, None, None]
    known = ~np.isnan(values)
    # The zeroth power takes all rays alike; the eighth, those within some 30 degrees of an axis.
    weights = (axes[:, [0, 0, -1]] @ directions(ndim).T) ** [[0], [8], [8]]
    profiles = weights @ np.where(known, values, 0) / (weights @ known + _TINY)
    texture = np.log(np.array(textures) / contrast[:, None, None] + _SMOOTH)
    return np.column_stack(
        [
            shapes,
            *sizes,
            depth,
            np.log(contrast / yardstick),
            np.log(spread / contrast + _TINY),
            skew,
            *((quantiles - rays.outside) / contrast),
            profiles[:, 0, _STOPS],
            profiles[:, 1:, _AXIAL_STOPS].reshape(len(own), -1),
            texture.reshape(len(own), -1),
            np.diff(texture[:, 0]),
        ]
    )


def _histogram(values: Array) -> list[float]:
    """Return the mean, standard deviation, skew and `_QUANTILES` of an object's voxels."""
    values = np.sort(values).astype(float)
    mean, spread = values.mean(), values.std()
    scores = (values - mean) / (spread + _TINY * abs(mean) or 1)
    skew = np.mean(scores * scores * scores)
    return [mean, spread, skew, *values[(_QUANTILES * len(values)).astype(int)]]


def _texture(crop: Grid, mask: Mask, own: Ellipsoids, typical: float) -> Array:
    """Measure curvature, hollows, and the core's and rim's slope (rows) at each of `_GRAINS`.

    All are taken within slices, where images are sharpest.
    """
    voxels = np.array(np.unravel_index(np.flatnonzero(mask), (1, *mask.shape)[-3:])).T.copy()
    places = voxels[:, -mask.ndim :] * crop.step + (crop.origin - own.centres)
    offsets = np.einsum("vj,ij->vi", places, own.inverse[0])
    in_core = np.einsum("ni,ni->n", offsets, offsets) < _CORE**2
    sums = np.zeros((len(_GRAINS), 5))
    for grain, row in zip(_GRAINS, sums, strict=True):
        crop = crop.smoothed(grain * typical)
        volume = np.ascontiguousarray(crop.values).reshape(-1, *mask.shape[-2:])
        _add_texture(volume, voxels, in_core, row)
    core = np.count_nonzero(in_core)
    mean, square, hollow, slope, rim = (sums / np.maximum([core] * 4 + [len(voxels) - core], 1)).T
    pixels = np.array(_GRAINS) * typical / crop.step[-1]
    curves = np.sqrt([np.maximum(square - mean**2, 0), hollow]) * pixels**2
    return np.vstack([curves, slope * pixels, rim * pixels])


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
