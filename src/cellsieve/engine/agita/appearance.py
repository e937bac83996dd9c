"""Describe an outlined nucleus for its class: shape, size, brightness and texture."""

from collections.abc import Sequence

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids, directions
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.preprocess import FrameStats
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.measure.shape import describe_labels
from cellsieve.engine.training.outline import Outline, painted


def appearances(
    image: PhysicalImage, outlines: Sequence[Outline], stats: FrameStats, typical_radius: float
) -> Array:
    """Return a row of features for each of some disjoint objects in `image`.

    None changes with gain or offset. Brightness and size are also given against the rest of the
    frame, and with the depth, because both fall as an embryo develops and as light is lost.

    Parameters
    ----------
    typical_radius
        The radius of the model's typical nucleus, which sets the scales of texture.
    """
    spacing, ndim = tuple(image.step), len(image.step)
    labels = painted(image.values.shape, outlines)
    shapes = np.log(np.column_stack(list(describe_labels(labels, spacing).values())) + c.MIN_MOMENT)
    own = Ellipsoids.of_labels(labels, image)
    _, lengths, axes = np.linalg.svd(own.axes)
    sizes = np.log([own.radii, lengths[:, 0], lengths[:, -1], own.radii / stats.object_width])
    depth = own.centres[:, 0] / (spacing[0] * stats.slices) * (ndim == 3)

    cast, insides, textures = [], [], []
    for index in range(len(own)):
        shape = own[[index]]
        box = image.box(shape.centres[0], c.APPEARANCE_REACH * shape.reach[0])
        crop, mask = image.crop(box), labels[box] == index + 1
        mask.flat[mask.size // 2] |= not mask.any()  # A drawn ring may lie wholly outside.
        smooth = crop.smoothed(c.APPEARANCE_BLUR * shape.radii[0])
        cast.append(RayProfiles.cast(smooth, shape))
        insides.append(_histogram(smooth.values[mask]))
        textures.append(_texture(crop, mask, shape, typical_radius))
    rays, (mean, spread, skew, *quantiles) = RayProfiles.joined(cast), np.transpose(insides)
    frame_contrast = stats.contrast or 1.0
    contrast = np.maximum(mean - rays.outside, c.MIN_CONTRAST * frame_contrast)

    values = (rays.values - rays.outside[:, None, None]) / contrast[:, None, None]
    known = ~np.isnan(values)
    # Three profiles: over all rays, along the longest axis, and along the shortest.
    weights = (axes[:, [0, 0, -1]] @ directions(ndim).T) ** [[0], [c.AXIAL_POWER], [c.AXIAL_POWER]]
    profiles = weights @ np.where(known, values, 0) / (weights @ known + c.MIN_MOMENT)
    texture = np.log(np.array(textures) / contrast[:, None, None] + c.MIN_TEXTURE)
    return np.column_stack(
        [
            shapes,
            *sizes,
            depth,
            np.log(contrast / frame_contrast),
            np.log(spread / contrast + c.MIN_MOMENT),
            skew,
            *((quantiles - rays.outside) / contrast),
            profiles[:, 0, c.RADIAL_STEPS],
            profiles[:, 1:, c.AXIAL_STEPS].reshape(len(own), -1),
            texture.reshape(len(own), -1),
            np.diff(texture[:, 0]),
        ]
    )


def _histogram(values: Array) -> list[float]:
    """Return the mean, standard deviation, skew and quantiles of an object's voxels."""
    values = np.sort(values).astype(float)
    mean, spread = values.mean(), values.std()
    scores = (values - mean) / (spread + c.MIN_MOMENT * abs(mean) or 1)
    skew = np.mean(scores * scores * scores)
    return [
        mean,
        spread,
        skew,
        *values[(np.array(c.BRIGHTNESS_QUANTILES) * len(values)).astype(int)],
    ]


def _texture(crop: PhysicalImage, mask: Mask, own: Ellipsoids, typical_radius: float) -> Array:
    """Measure curvature, hollows, and the core's and rim's slope (rows) at each texture scale.

    All are taken within slices, where images are sharpest.
    """
    voxels = np.array(np.unravel_index(np.flatnonzero(mask), (1, *mask.shape)[-3:])).T.copy()
    places = voxels[:, -mask.ndim :] * crop.step + (crop.origin - own.centres)
    offsets = np.einsum("vj,ij->vi", places, own.inverse[0])
    in_core = np.einsum("ni,ni->n", offsets, offsets) < c.TEXTURE_CORE**2
    sums = np.zeros((len(c.TEXTURE_SCALES), 5))
    for scale, row in zip(c.TEXTURE_SCALES, sums, strict=True):
        crop = crop.smoothed(scale * typical_radius)
        volume = np.ascontiguousarray(crop.values).reshape(-1, *mask.shape[-2:])
        _add_texture(volume, voxels, in_core, row)
    core = np.count_nonzero(in_core)
    mean, square, hollow, slope, rim = (sums / np.maximum([core] * 4 + [len(voxels) - core], 1)).T
    pixels = np.array(c.TEXTURE_SCALES) * typical_radius / crop.step[-1]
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
