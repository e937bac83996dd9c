"""Describe an outlined nucleus for its class: shape, size, brightness and texture."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids, directions
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.geometry.tracing import packed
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
    size, places = packed([outline.box for outline in outlines])
    labels = painted(size, map(Outline, places, (outline.mask for outline in outlines)))
    shapes = np.log(np.column_stack(list(describe_labels(labels, spacing).values())) + c.MIN_MOMENT)
    moves = [
        [side.start - moved.start for side, moved in zip(outline.box, place, strict=True)]
        for outline, place in zip(outlines, places, strict=True)
    ]
    own = Ellipsoids.of_labels(labels, image)
    own = Ellipsoids(own.centres + moves * image.step, own.axes)
    _, lengths, axes = np.linalg.svd(own.axes)
    sizes = np.log([own.radii, lengths[:, 0], lengths[:, -1], own.radii / stats.object_width])
    depth = own.centres[:, 0] / (spacing[0] * stats.slices) * (ndim == 3)

    boxes = image.boxes(own.centres, c.APPEARANCE_REACH * own.reach)
    smooth, insides, textures = [], [], []
    for n, (box, outline) in enumerate(zip(boxes, outlines, strict=True)):
        crop, mask = image.crop(box), outline.seen_in(box)
        mask.flat[mask.size // 2] |= not mask.any()  # A drawn ring may lie wholly outside.
        smooth.append(crop.smoothed(c.APPEARANCE_BLUR * own.radii[n]))
        insides.append(_histogram(smooth[-1].values[mask]))
        textures.append(_texture(crop, mask, own.centres[n], own.inverse[n], typical_radius))
    rays, (mean, spread, skew, *quantiles) = RayProfiles.cast(smooth, own), np.transpose(insides)
    frame_contrast = stats.contrast or 1.0
    contrast = np.maximum(mean - rays.outside, c.MIN_CONTRAST * frame_contrast)

    values = (rays.values - rays.outside[:, None, None]) / contrast[:, None, None]
    known = ~np.isnan(values)
    # Three profiles: over all rays, along the longest axis, and along the shortest.
    weights = (axes[:, [0, 0, -1]] @ directions(ndim).T) ** [[0], [c.AXIAL_POWER], [c.AXIAL_POWER]]
    profiles = weights @ np.where(known, values, 0) / (weights @ known + c.MIN_MOMENT)
    texture = np.log(np.array(textures).mT / contrast[:, None, None] + c.MIN_TEXTURE)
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
    values = np.sort(values)
    mean = float(values.sum(dtype=float)) / len(values)
    offsets = values - np.float64(mean)
    squares = offsets * offsets
    spread = math.sqrt(squares.sum() / len(values))
    skew = (squares * offsets).sum() / len(values) / (spread + c.MIN_MOMENT * abs(mean) or 1) ** 3
    return [mean, spread, skew, *(values[int(q * len(values))] for q in c.BRIGHTNESS_QUANTILES)]


def _texture(
    crop: PhysicalImage, mask: Mask, centre: Array, to_ball: Array, typical_radius: float
) -> Array:
    """Measure curvature, hollows, and the core's and rim's slope (columns) at each texture scale.

    All are taken within a few slices, because images are sharpest within slices.
    """
    masks = mask.reshape(-1, *mask.shape[-2:])
    filled = np.cumsum(masks.sum(axis=(1, 2)))
    slices = sorted({*np.searchsorted(filled, np.multiply(c.TEXTURE_SLICES, filled[-1])).tolist()})
    z, y, x = np.array(np.nonzero(masks[slices]))
    voxels = np.array([np.take(slices, z), y, x][-mask.ndim :])
    offsets = (to_ball * crop.step) @ voxels + (to_ball @ (crop.origin - centre))[:, None]
    in_core = np.square(offsets).sum(axis=0) < c.TEXTURE_CORE**2
    # The slices lie one above the other, as one picture that is smoothed at once.
    picture: Array = np.concatenate(crop.values.reshape(masks.shape)[slices], dtype=np.float32)
    y += z * masks.shape[1]
    rows, blurs = np.zeros((len(c.TEXTURE_SCALES), 4)), crop.blur[-2:].tolist()
    high, wide = crop.step[-2:].tolist()
    for scale, row in zip(c.TEXTURE_SCALES, rows, strict=True):
        blur = scale * typical_radius
        if blur > max(blurs):
            down, along = (math.sqrt(blur**2 - before**2) for before in blurs)
            picture = cv2.GaussianBlur(picture, (0, 0), along / wide, sigmaY=down / high)
            blurs = [blur, blur]
        _measure_texture(picture, y, x, in_core, blur / wide, row)
    return rows


@compiled
def _measure_texture(
    picture: Array, ys: Array, xs: Array, in_core: Array, scale: float, row: Array
) -> None:
    """Write the core's spread of curvature, its hollows and its slope, and the rim's slope."""
    mean = square = hollow = core_slope = rim_slope = count = 0.0
    for index in range(len(ys)):
        y, x = ys[index], xs[index]
        up, down = picture[max(y - 1, 0), x], picture[min(y + 1, picture.shape[0] - 1), x]
        left, right = picture[y, max(x - 1, 0)], picture[y, min(x + 1, picture.shape[1] - 1)]
        slope = np.sqrt(np.float64(up - down) ** 2 + np.float64(left - right) ** 2) * scale
        if in_core[index]:
            curve = (4.0 * picture[y, x] - up - down - left - right) * scale * scale
            mean, square, hollow = mean + curve, square + curve**2, hollow + min(curve, 0.0) ** 2
            core_slope, count = core_slope + slope, count + 1
        else:
            rim_slope += slope
    row[3], count = rim_slope / max(len(ys) - count, 1.0), max(count, 1.0)
    row[0] = np.sqrt(max(square / count - (mean / count) ** 2, 0.0))
    row[1], row[2] = np.sqrt(hollow / count), core_slope / count
