"""Length, width and bend along a cell's medial axis.

The axis is a principal curve: each pixel gets a place along the curve, the curve is redrawn
through the middle of the pixels at each place, and so on. The width at a place is the area per
unit of length there. Every pixel counts, which is what makes the results finer than a pixel.
"""

import math

import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.measure.spans import Spans

# A cell's area over that of its moment ellipse. Below this it may be bent back on itself, so its
# pixels are first ordered by their distance, within the cell, from one end.
_WINDING_FILL = 0.7
# Long over short radius. A rounder cell is given a straight axis.
_BENDABLE_ELONGATION = 1.5
# A cell with fewer pixels is too coarse to be measured as a round-ended rod.
_LEAST_ROUND = 10
# The distance between the curve's nodes, in cell widths: short enough to follow a hairpin.
_NODE_STEP = 0.5
# Nodes on either side that each node is fitted to: two widths, which evens out ragged outlines.
_NODE_REACH = 4
# An axis that turns by less than this many radians needs no second fit.
_STRAIGHT = 0.1
# A round pole ends this many pixels, over the cube root of its width, past its last pixel centre.
_POLE_GAP = 0.6
# A place narrower than this share of the cell on both sides is a neck, left out of the width.
_NECK = 0.88


def measure_rods(
    spans: Spans, spacing: tuple[float, ...], places: bool = False
) -> dict[str, Array]:
    """Return each 2D object's length, width, curvature, orientation and constriction depth.

    Lengths are in the units of `spacing`; orientation is in degrees, anticlockwise from X.
    With `places`, ``place`` is each pixel's distance along the axis from the cell's middle, in the
    order of `Spans.gather`.
    """
    pixel = math.sqrt(math.prod(spacing))
    out = np.zeros((5, len(spans.labels)))
    points = np.empty((3, spans.sizes.max(initial=0)))
    kept, height = np.empty(spans.sizes.sum() * places), spacing[0] / pixel
    _measure_all(spans.bounds, spans.corners, spans.lengths, height, points, out, kept)
    return {
        "place": kept * pixel,
        "length": out[0] * pixel,
        "width": out[1] * pixel,
        "curvature": out[2] / pixel,
        "orientation": 90 - (90 + np.degrees(out[3])) % 180,
        "constriction": out[4],
    }


@compiled
def _measure_all(
    bounds: Array,
    corners: Array,
    lengths: Array,
    height: float,
    points: Array,
    out: Array,
    kept: Array,
) -> None:
    """Fill a column of `out` per cell, in units of a pixel of area 1 and the given height.

    The pixels' places go into `kept`, unless that is empty.
    """
    filled = 0
    for cell in range(len(bounds) - 1):
        first, count = bounds[cell], 0
        ys, xs = points[0], points[1]
        sy = sx = syy = sxx = sxy = 0.0
        for span in range(first, bounds[cell + 1]):
            y = (corners[0, span] - corners[0, first]) * height
            for step in range(lengths[span]):
                x = (corners[1, span] - corners[1, first] + step) / height
                ys[np.uint64(count)], xs[np.uint64(count)] = y, x
                sy, sx, syy, sxx, sxy = sy + y, sx + x, syy + y * y, sxx + x * x, sxy + x * y
                count += 1
        ys, xs, along = ys[:count], xs[:count], points[2, :count]
        yy = (syy - sy * sy / count) / count + height**2 / 12
        xx = (sxx - sx * sx / count) / count + 1 / height**2 / 12
        xy = (sxy - sx * sy / count) / count
        angle, spread = math.atan2(2 * xy, xx - yy) / 2, math.hypot(xx - yy, 2 * xy)
        major, minor = math.sqrt(2 * (xx + yy + spread)), math.sqrt(2 * (xx + yy - spread))
        winding = count < _WINDING_FILL * math.pi * major * minor
        if winding:
            _walk(ys, xs, height, along)
        else:
            sine, cosine = math.sin(angle), math.cos(angle)
            for i in range(count):
                along[i] = ys[i] * sine + xs[i] * cosine
        extent, curvature = _rebase(along), 0.0
        bendable = winding or major > _BENDABLE_ELONGATION * minor
        if bendable:
            for _ in range(4 if winding else 2):
                curvature, turn = _follow_curve(ys, xs, along, extent)
                extent = _rebase(along)
                if turn < _STRAIGHT:
                    break
        for i in range(count if len(kept) else 0):
            kept[filled + i] = along[i] - extent / 2
        filled += count
        length, width, constriction = _read_profile(along, extent, max(height, 1 / height))
        if not bendable and count >= _LEAST_ROUND:
            # With no straight side to average along, the round-ended rod of the same area and
            # elongation is three times as precise. Its elongation rises by 0.9 per width of body.
            body = (major / minor - 1) / 0.9
            width = math.sqrt(count / (math.pi / 4 + body))
            length = width * (1 + body)
        out[0, cell], out[1, cell], out[2, cell] = length, width, curvature
        out[3, cell], out[4, cell] = angle, constriction


@compiled
def _rebase(along: Array) -> float:
    """Make the places start at zero, and return the last."""
    low = high = along[0]
    for i in range(len(along)):
        low, high = min(low, along[i]), max(high, along[i])
    for i in range(len(along)):
        along[i] -= low
    return float(high - low)


@compiled
def _walk(ys: Array, xs: Array, height: float, along: Array) -> None:
    """Set each pixel's place to its number of steps, through the cell, from one far end."""
    count, left, right = len(ys), 0, 0
    for i in range(count):
        left, right = min(left, round(xs[i] * height)), max(right, round(xs[i] * height))
    stride = right - left + 3
    cells, queue = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for i in range(count):
        cells[i] = (round(ys[i] / height) + 1) * stride + round(xs[i] * height) - left + 1
    steps = np.zeros(cells[-1] + stride + 2, np.int64)
    end = cells[count // 2]
    for _ in range(2):
        for i in range(count):
            steps[cells[i]] = -1
        queue[0], steps[end], head, tail = end, 1, 0, 1
        while head < tail:
            end = queue[head]
            head += 1
            for row in range(end - stride, end + stride + 1, stride):
                for near in range(row - 1, row + 2):
                    if steps[near] < 0:
                        steps[near], queue[tail] = steps[end] + 1, near
                        tail += 1
    for i in range(count):
        along[i] = max(steps[cells[i]], 1)


@compiled
def _follow_curve(ys: Array, xs: Array, along: Array, extent: float) -> tuple[float, float]:
    """Fit the axis to the pixels' places, and move the places onto it.

    Returns the axis's mean curvature between the poles' caps, and its whole turn in radians.
    """
    width = len(ys) / (extent + 1)
    last = max(round(extent / max(_NODE_STEP * width, 2.0)), 2)
    per_node = last / max(extent, 1.0)
    # Per node: its pixels' count and sums of place, y and x; then the node's y and x, the
    # direction and length of the segment that it starts, and the length of the axis up to it.
    table = np.zeros((10, last + 1))
    mass, places, sum_y, sum_x = table[0], table[1], table[2], table[3]
    node_y, node_x, way_y, way_x = table[4], table[5], table[6], table[7]
    reach, arc = table[8], table[9]
    for i in range(len(ys)):
        place = along[i] * per_node
        node = np.uint64(place + 0.5)
        mass[node] += 1
        places[node] += place
        sum_y[node] += ys[i]
        sum_x[node] += xs[i]
    for k in range(last + 1):
        # A weighted parabola through the nearby nodes' centroids: a mean would cut corners.
        m0 = m1 = m2 = m3 = m4 = y0 = y1 = y2 = x0 = x1 = x2 = 0.0
        middle = min(max(k, min(2, last // 2)), max(last - 2, last // 2))
        for j in range(max(middle - _NODE_REACH, 0), min(middle + _NODE_REACH, last) + 1):
            u, w = places[j] / max(mass[j], 1.0) - k, _NODE_REACH + 1.0 - abs(j - middle)
            # The poles' tips lie along the tangent, and would flatten the curve.
            w *= 0.05 if j == 0 or j == last else 1.0
            m, y, x, uu = w * mass[j], w * sum_y[j], w * sum_x[j], u * u
            m0, m1, m2, m3, m4 = m0 + m, m1 + m * u, m2 + m * uu, m3 + m * u * uu, m4 + m * uu * uu
            y0, y1, y2, x0, x1, x2 = (
                y0 + y,
                y1 + y * u,
                y2 + y * uu,
                x0 + x,
                x1 + x * u,
                x2 + x * uu,
            )
        c0, c1, c2 = m2 * m4 - m3 * m3, m2 * m3 - m1 * m4, m1 * m3 - m2 * m2
        determinant = c0 * m0 + c1 * m1 + c2 * m2
        if determinant < 1e-3:
            return 0.0, 0.0
        node_y[k] = (c0 * y0 + c1 * y1 + c2 * y2) / determinant
        node_x[k] = (c0 * x0 + c1 * x1 + c2 * x2) / determinant
    turn = inner_turn = inner_length = 0.0
    for k in range(last):
        dy, dx = node_y[k + 1] - node_y[k], node_x[k + 1] - node_x[k]
        reach[k] = max(math.sqrt(dy * dy + dx * dx), 1e-9)
        way_y[k], way_x[k], arc[k + 1] = dy / reach[k], dx / reach[k], arc[k] + reach[k]
        if k:
            bend = math.sqrt((way_y[k] - way_y[k - 1]) ** 2 + (way_x[k] - way_x[k - 1]) ** 2)
            turn += bend
            if last < 4 or 1 < k < last - 1:
                inner_turn += bend
                inner_length += (reach[k] + reach[k - 1]) / 2
    for i in range(len(ys)):
        k = min(int(along[i] * per_node), last - 1)
        ahead = (ys[i] - node_y[k]) * way_y[k] + (xs[i] - node_x[k]) * way_x[k]
        along[i] = arc[k] + ahead
    return inner_turn / inner_length, turn


@compiled
def _read_profile(along: Array, extent: float, step: float) -> tuple[float, float, float]:
    """Return length, width and constriction depth from the area at each `step` along the axis."""
    size = int(extent / step) + 4
    table = np.zeros((3, size))
    area, widths, shoulders = table[0], table[1], table[2]
    for i in range(len(along)):
        place = along[i] / step + 1
        low = np.uint64(place)
        area[low] += 1 - (place - low)
        area[low + np.uint64(1)] += place - low
    widest = 0.0
    for k in range(1, size - 1):
        # Smoothing removes aliasing between the pixel grid and the steps.
        widths[k] = (area[k - 1] + 2 * area[k] + area[k + 1]) / (4 * step)
        widest = shoulders[k] = max(widest, widths[k])
    gap = min(_POLE_GAP / widest ** (1 / 3), 0.5)
    length = extent + 2 * gap
    half_body = max((length - widest) / 2, step / 2)
    depth = total = taken = beyond = 0.0
    for k in range(size - 2, 0, -1):
        beyond = max(beyond, widths[k])
        share = widths[k] / max(min(shoulders[k], beyond), 1e-9)
        if beyond > 0:
            depth = max(depth, 1 - share)
        if share > _NECK and abs((k - 1) * step - extent / 2) <= half_body:
            total, taken = total + widths[k], taken + 1
    width = max(total / taken if taken else widest, len(along) / length)
    return max(length, width), min(length, width), depth
