"""The diffuse light of one object, which foci stand on.

A cell that glows is itself a blob, and its poles look like foci. So its glow is fitted first, as a
sum of smooth patterns made from its outline. All arrays here are ZYX crops, with one slice in 2D.
"""

import math

import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array

# Two blurs of the outline make the patterns: one softens it as a microscope would, and the other
# rounds it into a dome. Each is a sigma in object widths, and its most in pixels.
_EDGE_BLUR, _DOME_BLUR = (0.08, 2.5), (0.2, 3.5)
# Voxels outside the object are fitted while its softened outline is above this.
_FRINGE = 0.05
# An outline is off by about this many voxels, so the glow's steep edge counts less in every fit.
_OUTLINE_ERROR = 0.18
_PATTERNS = 15


@compiled
def blurred(image: Array, sigma: float, axial_sigma: float) -> Array:
    """Return a Gaussian blur, taking everything beyond the crop as zero."""
    depth, height, width = image.shape
    flat = _blurred_along(image.reshape(-1), height * depth, width, 1, sigma)
    flat = _blurred_along(flat, depth, height, width, sigma)
    if depth > 1:
        flat = _blurred_along(flat, 1, depth, height * width, axial_sigma)
    return flat.reshape(image.shape)


@compiled
def _blurred_along(flat: Array, before: int, size: int, after: int, sigma: float) -> Array:
    """Blur the middle axis of a flattened array of shape (before, size, after)."""
    out, reach, total = np.zeros(len(flat)), int(2.7 * sigma + 0.5), 0.0
    for shift in range(-reach, reach + 1):
        total += math.exp(-0.5 * (shift / sigma) ** 2)
    for shift in range(-min(reach, size - 1), min(reach, size - 1) + 1):
        weight = math.exp(-0.5 * (shift / sigma) ** 2) / total
        for block in range(before):
            target = np.uint64((block * size + max(-shift, 0)) * after)
            source = np.uint64((block * size + max(shift, 0)) * after)
            for i in range(np.uint64((size - abs(shift)) * after)):
                out[target + i] += weight * flat[source + i]
    return out


@compiled
def glow_model(
    image: Array, own: Array, others: Array, width: float, aspect: float, noise: float
) -> tuple[Array, Array, Array]:
    """Prepare to fit an object's glow, and multiply `image` by the weights.

    Parameters
    ----------
    own, others
        1 in the object, and in its neighbours.
    width, aspect, noise
        The object's width in pixels, a pixel's size over a slice's, and the noise of one voxel.

    Returns
    -------
    tuple
        Each voxel's weight; the flat indices of those that have any; and orthonormal patterns over
        these, a row each.
    """
    soft = blurred(own, min(_EDGE_BLUR[0] * width, _EDGE_BLUR[1]), 1.0)
    dome_blur = min(_DOME_BLUR[0] * width, _DOME_BLUR[1])
    dome = blurred(soft, dome_blur, max(dome_blur * aspect, 1.0)).reshape(-1)
    near = blurred(others, 2.0, 1.0).reshape(-1)
    edge, values, foreign = soft.reshape(-1), image.reshape(-1), others.reshape(-1)
    used, count, e1, e2, v1, ev = np.zeros(own.size, np.int64), 0, 0.0, 0.0, 0.0, 0.0
    for at in range(own.size):
        if edge[at] > _FRINGE and not foreign[at] and math.isfinite(values[at]):
            used[count], count = at, count + 1
            e1, e2 = e1 + edge[at], e2 + edge[at] ** 2
            v1, ev = v1 + values[at], ev + edge[at] * values[at]
        else:
            values[at] = 0
    height = (ev - e1 * v1 / count) / (e2 - e1 * e1 / count + 1e-9)
    row, last = own.shape[2], own.size - 1
    plane, solid = own.shape[1] * row, own.shape[0] > 1
    weights, patterns = np.zeros(own.size), np.zeros((_PATTERNS, count))
    for i in range(count):
        at = used[i]
        z, y, x, e, d, n = at // plane, at % plane // row, at % row, edge[at], dome[at], near[at]
        dz = (edge[min(at + plane, last)] - edge[max(at - plane, 0)]) / 2 * solid
        dy = (edge[min(at + row, last)] - edge[max(at - row, 0)]) / 2
        dx = (edge[min(at + 1, last)] - edge[max(at - 1, 0)]) / 2
        doubt = _OUTLINE_ERROR * height / noise
        weights[at] = weight = 1 / math.sqrt(1 + doubt**2 * (dz * dz + dy * dy + dx * dx))
        values[at] *= weight
        # The glow's level and shape; a slope across it; a shift of the outline; the neighbours.
        terms = (1.0, e, d, e * e, e * d, d * d, e**3, d * y, d * x, d * z, dy, dx, dz, n, n * n)
        for k in range(_PATTERNS):
            patterns[k, i] = terms[k] * weight
    return weights.reshape(own.shape), used[:count], _orthonormal(patterns)


@compiled
def take_glow(image: Array, used: Array, patterns: Array) -> float:
    """Subtract the fitted glow from a weighted image, and return the range of that glow."""
    flat, values = image.reshape(-1), np.zeros(len(used))
    for i in range(len(used)):
        values[i] = flat[used[i]]
    _take_out(patterns, values)
    low, high = np.inf, -np.inf
    for i in range(len(used)):
        # The first pattern is the weights, scaled. Dividing by it leaves out the camera's offset.
        glow = (flat[used[i]] - values[i]) / patterns[0, i] / math.sqrt(len(used))
        low, high, flat[used[i]] = min(low, glow), max(high, glow), values[i]
    # In a flat image, rounding errors must not pass for foci.
    return float(high - low + 1e-6 * abs(high))


@compiled
def _orthonormal(patterns: Array) -> Array:
    kept = 0
    for k in range(_PATTERNS):
        pattern = patterns[k]
        before = _dot(pattern, pattern)
        if before > 0:
            _take_out(patterns[:kept], pattern)
            left = _dot(pattern, pattern)
            # A pattern that the earlier ones already describe would add only rounding errors.
            if left > 1e-10 * before:
                scale = 1 / math.sqrt(left)
                for i in range(len(pattern)):
                    patterns[kept, i] = pattern[i] * scale
                kept += 1
    return patterns[:kept]


@compiled
def _take_out(patterns: Array, values: Array) -> None:
    """Subtract from `values` their least-squares fit by orthonormal `patterns`."""
    for k in range(len(patterns)):
        pattern = patterns[k]
        share = _dot(pattern, values)
        for i in range(len(values)):
            values[i] -= share * pattern[i]


@compiled
def _dot(one: Array, other: Array) -> float:
    total = 0.0
    for i in range(len(one)):
        total += one[i] * other[i]
    return total
