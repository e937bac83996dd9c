"""Finding the foci of each object, with no threshold to set.

An object's glow is fitted and taken away. Peaks of what is left are fitted as Gaussian spots, in
turn with the glow. A spot is a focus if it stands out from the object's own noise and texture. So
an object's foci depend only on the pixels and outlines around it.
"""

import math

import numpy as np

from cellsieve.engine.analysis.glow import blurred, glow_model, take_glow
from cellsieve.engine.analysis.spots import (
    AMPLITUDE,
    AXIAL_SIGMA,
    SIGMA,
    SIGNIFICANCE,
    SPOT_SIZE,
    X,
    Y,
    Z,
    add_spot,
    copy_spot,
    fit_spot,
    stretch,
)
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.measure.spans import Spans

# A peak is fitted if it is this many deviations high, and is a focus at that many.
_CANDIDATE, _SIGNIFICANT = 3.5, 5.0
# A spot that is longer than wide by this many deviations is tried as two.
_STRETCHED = 3.5
# However low the noise, the contrast is uncertain by this share of the glow's height.
_GLOW_ERROR = 0.0045
# The sigma that is looked for: in object widths, and its limits in pixels.
_SOUGHT_SIGMA, _SOUGHT_LIMITS = 0.13, (1.0, 1.4)
# Misfits of the glow are broad, so a spot whose sigma is above this must be more significant, by
# the square of the excess: in object widths, and at least in pixels.
_SHARP_SIGMA = (0.145, 1.2)
# A wider spot is a patch of the cell, such as a nucleoid: in object widths, and its limits.
_WIDEST_SIGMA, _WIDEST_LIMITS = 0.28, (1.8, 5.0)
# A spot with a smaller sigma, in pixels, is one hot pixel.
_HOT_SIGMA = 0.55
# An object's crop reaches this many voxels beyond it.
_MARGIN = 3
# Rounds of finding and fitting. Each lowers the noise estimate, and shows fainter spots.
_ROUNDS = 5
# An object has room for one spot in this many voxels.
_ROOM = 8
# The texture of an object is estimated from about this many of its voxels.
_SAMPLE = 2000
# Fitting a spot takes the texture out of about this many voxels, so a small cell looks calm.
_SMOOTHED_VOXELS = 14


def find_foci(
    spans: Spans, channel: Array, invalid: Mask | None, spacing: tuple[float, ...]
) -> dict[str, Array]:
    """Return the foci of the objects in `spans`, in order of label.

    An object that lies in one slice of a 3D frame is searched in that slice.

    Returns
    -------
    dict
        ``label``; the position in array indices; ``amplitude``, the peak above the glow;
        ``brightness``, all of its light; ``sigma`` in pixels; and its ``significance``.
    """
    shape = (1, *channel.shape)[-3:]
    low, high = (
        np.pad(ends, ((3 - channel.ndim, 0), (0, 0))).T for ends in (spans.low, spans.high)
    )
    margins = np.where(high > low, _MARGIN, (0, _MARGIN, _MARGIN))
    starts, stops = np.maximum(low - margins, 0), np.minimum(high + margins + 1, shape)
    # Only the part of the frame that is needed is converted, which keeps an edit quick.
    corner = starts.min(axis=0, initial=max(shape))
    box = tuple(map(slice, corner, stops.max(axis=0, initial=0)))
    image = np.array(channel.reshape(shape)[box], np.float32, order="C")
    if invalid is not None:
        image[invalid.reshape(shape)[box]] = np.nan
    labels = np.array(spans.frame.reshape(shape)[box], order="C")
    aspect = spacing[-1] / spacing[0]
    found = [
        _foci_of(image, labels, label, start, stop, aspect)
        for label, start, stop in zip(
            spans.labels.tolist(),
            np.ascontiguousarray(starts - corner),
            np.ascontiguousarray(stops - corner),
            strict=True,
        )
    ]
    owners = np.repeat(np.arange(len(found)), [len(spots) for spots in found])
    spots = np.concatenate([np.empty((0, SPOT_SIZE)), *found])
    points = spots[:, [Z, Y, X]] + starts[owners]
    depth = np.where((high > low)[owners, 0], math.sqrt(2 * math.pi) * spots[:, AXIAL_SIGMA], 1)
    return {
        "label": spans.labels[owners].astype(np.int64),
        **{axis: points[:, "zyx".index(axis)] for axis in "zyx"[-channel.ndim :]},
        "amplitude": spots[:, AMPLITUDE],
        "brightness": spots[:, AMPLITUDE] * 2 * math.pi * spots[:, SIGMA] ** 2 * depth,
        "sigma": spots[:, SIGMA],
        "significance": spots[:, SIGNIFICANCE],
    }


@compiled
def _foci_of(
    image: Array, labels: Array, label: int, start: Array, stop: Array, aspect: float
) -> Array:
    """Return one object's foci, a row each, in the coordinates of its crop."""
    shape = (stop[0] - start[0], stop[1] - start[1], stop[2] - start[2])
    own, others, left = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    for z in range(shape[0]):
        for y in range(shape[1]):
            for x in range(shape[2]):
                at = (z + start[0], y + start[1], x + start[2])
                own[z, y, x] = labels[at] == label
                others[z, y, x] = labels[at] != label and labels[at] != 0
                left[z, y, x] = image[at]
    inner = _valid_voxels(own, left)
    spots = np.zeros((len(inner) // _ROOM, SPOT_SIZE))
    if len(spots) == 0:
        return spots
    width, voxel_noise = _width(own), _voxel_noise(left, inner)
    sigma = min(max(_SOUGHT_SIGMA * width, _SOUGHT_LIMITS[0]), _SOUGHT_LIMITS[1])
    widest = min(max(_WIDEST_SIGMA * width, _WIDEST_LIMITS[0]), _WIDEST_LIMITS[1])
    # A microscope blurs about 2.5 times as far along Z.
    axial = min(max(2.5 * sigma * aspect, 0.8), 1.6)
    # The share of one voxel's noise that is left in the contrast, and a tenth more, because the
    # bright middle of a cell is noisier than its average.
    gain = 0.2 / sigma / (math.sqrt(3.3 * axial) if shape[0] > 1 else 1)
    weights, used, patterns = glow_model(left, own, others, width, aspect, voxel_noise)
    glow_error = _GLOW_ERROR * take_glow(left, used, patterns)
    count = int(np.int64(0))  # Given a literal 0, numba would compile each helper twice.
    for turn in range(_ROUNDS + 1):
        contrast = _contrast(left, sigma, axial)
        # At first the foci themselves make up much of the texture.
        texture = _texture(contrast, inner) * (1.0 if turn else 0.4)
        noise = math.hypot(max(texture, gain * voxel_noise), glow_error)
        if turn == _ROUNDS:
            break
        known = count
        count = _add_peaks(contrast, left, weights, _CANDIDATE * noise, spots, count, sigma, axial)
        count = _split(left, weights, spots, known, count, _STRETCHED * noise / gain, sigma)
        if count == known and (turn > 1 or (turn and not count)):
            break
        for _ in range(2):
            take_glow(left, used, patterns)
            for spot in spots[:count]:
                add_spot(left, weights, spot, 1.0)
                fit_spot(left, weights, spot, sigma, 1.2 * widest)
                add_spot(left, weights, spot, -1.0)
        count = _drop_faint(left, weights, spots, count, _CANDIDATE * noise, sigma, axial)
        take_glow(left, used, patterns)
    if count:
        # Spots that are no foci are texture after all.
        count = _drop_faint(left, weights, spots, count, _SIGNIFICANT * noise, sigma, axial)
        take_glow(left, used, patterns)
        texture = _texture(_contrast(left, sigma, axial), inner)
        texture *= 1 + _SMOOTHED_VOXELS * count / len(inner)
        noise = math.hypot(max(texture, gain * voxel_noise), glow_error)
    kept, sharp = 0, max(_SHARP_SIGMA[0] * width, _SHARP_SIGMA[1])
    for spot in spots[:count]:
        spot[SIGNIFICANCE] = _evidence(spot, weights, sigma, axial) / noise
        clear = spot[SIGNIFICANCE] > _SIGNIFICANT * max(spot[SIGMA] / sharp, 1.0) ** 2
        if clear and _HOT_SIGMA < spot[SIGMA] < widest and _belongs(spot, own, others):
            copy_spot(spot, spots[kept])
            kept += 1
    return spots[:kept].copy()


@compiled
def _valid_voxels(own: Array, image: Array) -> Array:
    """Return the flat indices of the object's voxels that have a value."""
    inside, values = own.reshape(-1), image.reshape(-1)
    valid, count = np.zeros(own.size, np.int64), 0
    for at in range(own.size):
        if inside[at] and math.isfinite(values[at]):
            valid[count], count = at, count + 1
    return valid[:count]


@compiled
def _voxel_noise(image: Array, inner: Array) -> float:
    """Estimate the noise from second differences along both axes, which a smooth glow lacks."""
    values, row, total, count = image.reshape(-1), image.shape[2], 0.0, 0
    for at in inner:
        if row < at < image.size - row - 1:
            rough = 0.0
            for middle, factor in ((at - row, 1), (at, -2), (at + row, 1)):
                rough += factor * (values[middle - 1] - 2 * values[middle] + values[middle + 1])
            if math.isfinite(rough):
                total, count = total + abs(rough), count + 1
    return math.sqrt(math.pi / 2) / 6 * total / max(count, 1) + 1e-60


@compiled
def _width(own: Array) -> float:
    """Return about the object's width in pixels, from its area and outline in each slice."""
    area = edges = 0.0
    for z in range(own.shape[0]):
        for y in range(1, own.shape[1]):
            for x in range(1, own.shape[2]):
                area += own[z, y, x]
                edges += abs(own[z, y, x] - own[z, y - 1, x]) + abs(own[z, y, x] - own[z, y, x - 1])
    return max(3.3 * area / max(edges, 1.0), 2.0)


@compiled
def _contrast(image: Array, sigma: float, axial: float) -> Array:
    """Return the image blurred to the sought size, less the same blurred to twice that size."""
    near = blurred(image, sigma, axial)
    flat, far = near.reshape(-1), blurred(near, 3**0.5 * sigma, 3**0.5 * axial).reshape(-1)
    for at in range(len(flat)):
        flat[at] -= far[at]
    return near


@compiled
def _spot_contrast(spot: Array, sigma: float, axial: float, solid: bool) -> float:
    """Return what `_contrast` gives at the middle of a spot of amplitude 1."""
    near = far = 1.0
    across = (spot[SIGMA], sigma)
    for own, sought in (across, across, (spot[AXIAL_SIGMA], axial * solid)):
        near *= own / math.hypot(own, sought)
        far *= own / math.hypot(own, 2 * sought)
    return near - far


@compiled
def _evidence(spot: Array, weights: Array, sigma: float, axial: float) -> float:
    """Return a spot's contrast, times the mean weight of the nine pixels at its middle."""
    depth, height, width = weights.shape
    z, row, column, total = round(spot[Z]), round(spot[Y]), round(spot[X]), 0.0
    for y in range(max(row - 1, 0), min(row + 2, height)):
        for x in range(max(column - 1, 0), min(column + 2, width)):
            total += weights[z, y, x] if 0 <= z < depth else 0.0
    return float(spot[AMPLITUDE] * _spot_contrast(spot, sigma, axial, depth > 1) * total / 9)


@compiled
def _texture(contrast: Array, inner: Array) -> float:
    """Return the deviation of the contrast in the object, with outliers cut off at 2.5 times it."""
    flat, stride, spread = contrast.reshape(-1), len(inner) // _SAMPLE + 1, np.inf
    for _ in range(5):
        total = count = 0.0
        for i in range(0, len(inner), stride):
            total, count = total + min(abs(flat[inner[i]]), 2.5 * spread) ** 2, count + 1
        spread = math.sqrt(total / count)
    return spread


@compiled
def _add_peaks(
    contrast: Array,
    left: Array,
    weights: Array,
    least: float,
    spots: Array,
    count: int,
    sigma: float,
    axial: float,
) -> int:
    """Take a spot out of `left` at each peak above `least`. Returns the new number of spots."""
    depth, height, width = contrast.shape
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                value = contrast[z, y, x]
                if value <= least or not weights[z, y, x] or count == len(spots):
                    continue
                top = True
                for k in range(max(z - 1, 0), min(z + 2, depth)):
                    for j in range(max(y - 1, 0), min(y + 2, height)):
                        for i in range(max(x - 1, 0), min(x + 2, width)):
                            top &= contrast[k, j, i] <= value
                if top:
                    spot = spots[count]
                    spot[Z], spot[Y], spot[X], spot[SIGMA], spot[AXIAL_SIGMA] = (
                        z,
                        y,
                        x,
                        sigma,
                        axial,
                    )
                    spot[AMPLITUDE] = value / _spot_contrast(spot, sigma, axial, depth > 1)
                    add_spot(left, weights, spot, -1.0)
                    count += 1
    return count


@compiled
def _split(
    left: Array, weights: Array, spots: Array, fitted: int, count: int, least: float, sigma: float
) -> int:
    """Replace each of the first `fitted` spots by two, if it is stretched by more than `least`."""
    for k in range(fitted):
        size, angle = stretch(left, weights, spots[k])
        if size > least and spots[k, SIGMA] > 1.15 * sigma and count < len(spots):
            add_spot(left, weights, spots[k], 1.0)
            away = 0.9 * spots[k, SIGMA]
            spots[k, SIGMA] *= 0.7
            copy_spot(spots[k], spots[count])
            for half, side in ((k, away), (count, -away)):
                spots[half, Y] += side * math.sin(angle)
                spots[half, X] += side * math.cos(angle)
                add_spot(left, weights, spots[half], -1.0)
            count += 1
    return count


@compiled
def _drop_faint(
    left: Array, weights: Array, spots: Array, count: int, least: float, sigma: float, axial: float
) -> int:
    """Give back the spots that came out faint, or on top of another. Returns how many stay."""
    kept = 0
    for k in range(count):
        spot = spots[k]
        stays = _evidence(spot, weights, sigma, axial) > least
        for other in spots[:kept]:
            apart = math.hypot(spot[Y] - other[Y], spot[X] - other[X]) / (
                spot[SIGMA] + other[SIGMA]
            )
            deep = (spot[Z] - other[Z]) / (spot[AXIAL_SIGMA] + other[AXIAL_SIGMA])
            stays &= math.hypot(apart, deep) > 0.8
        if stays:
            copy_spot(spot, spots[kept])
            kept += 1
        else:
            add_spot(left, weights, spot, 1.0)
    return kept


@compiled
def _belongs(spot: Array, own: Array, others: Array) -> bool:
    """Tell whether the nearest outlined voxel, within one and a half, is the object's own."""
    nearest, ours = 1.5**2, False
    z0, y0, x0 = round(spot[Z]), round(spot[Y]), round(spot[X])
    for z in range(max(z0 - 1, 0), min(z0 + 2, own.shape[0])):
        for y in range(max(y0 - 1, 0), min(y0 + 2, own.shape[1])):
            for x in range(max(x0 - 1, 0), min(x0 + 2, own.shape[2])):
                away = (z - spot[Z]) ** 2 + (y - spot[Y]) ** 2 + (x - spot[X]) ** 2
                if away < nearest and (own[z, y, x] or others[z, y, x]):
                    nearest, ours = away, own[z, y, x] > 0
    return ours
