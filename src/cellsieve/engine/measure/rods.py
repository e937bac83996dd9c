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
# The most times that an axis is fitted: from a straight start, and from a winding cell's walk.
_FITS, _WINDING_FITS = 2, 4
# Below this, a node has too few others around it to fix a parabola, and the axis stays as it was.
_LEAST_DETERMINANT = 1e-3
# Cells are measured in batches of this many pixels, which stay in the processor's cache.
_BATCH_PIXELS = 50_000
# A node of an axis: its pixels' count and sums, its position, the direction of the segment that it
# starts, and the length of the axis up to it.
_FIELDS = "mass", "sum_place", "sum_y", "sum_x", "y", "x", "way_y", "way_x", "arc"
_NODE = np.dtype((np.record, [(name, float) for name in _FIELDS]))


def measure_rods(
    spans: Spans, spacing: tuple[float, ...], places: bool = False
) -> dict[str, Array]:
    """Return each 2D object's length, width, curvature, orientation and constriction depth.

    Lengths are in the units of `spacing`; orientation is in degrees, anticlockwise from X.
    With `places`, ``place`` is each pixel's distance along the axis from the cell's middle, in the
    order of `Spans.gather`.
    """
    pixel = math.sqrt(math.prod(spacing))
    measures, kept = [np.empty((5, 0))], [np.empty(0)]
    for batch in spans.batches(_BATCH_PIXELS):
        own, along = _measure(batch, spacing[0] / pixel)
        measures.append(own)
        kept += [along] * places
    length, width, curvature, angle, constriction = np.hstack(measures)
    return {
        "place": np.concatenate(kept) * pixel,
        "length": length * pixel,
        "width": width * pixel,
        "curvature": curvature / pixel,
        "orientation": 90 - (90 + np.degrees(angle)) % 180,
        "constriction": constriction,
    }


def _measure(spans: Spans, height: float) -> tuple[Array, Array]:
    """Return a column of measures per cell, and each pixel's place from its cell's middle.

    The unit of length is such that a pixel of the given height has the area 1.
    """
    sizes, count = spans.sizes, len(spans.sizes)
    # Cell `i` has the pixels from `bounds[i]` up to `bounds[i + 1]`. Unsigned indices are quicker.
    bounds = np.append(0, np.cumsum(sizes)).astype(np.uint64)
    ys, xs, along = np.empty((3, sizes.sum()))
    angle, major, minor = ellipses = np.empty((3, count))
    _lay_out(spans.bounds, spans.corners, spans.lengths, height, ys, xs, along, ellipses)
    winding = sizes < _WINDING_FILL * math.pi * major * minor
    for cell in np.flatnonzero(winding):
        own = slice(bounds[cell], bounds[cell + 1])
        along[own] = _steps_from_an_end(ys[own] / height, xs[own] * height)
    bendable = winding | (major > _BENDABLE_ELONGATION * minor)

    extent, curvature, turn = np.zeros((3, count))
    _rebase(np.arange(count), bounds, along, extent)
    bent = np.flatnonzero(bendable)
    for fit in range(1, _WINDING_FITS + 1):
        nodes = np.empty(int(extent.max()) + 3, _NODE)
        _follow_curves(bent, bounds, ys, xs, along, extent, nodes, curvature, turn)
        _rebase(bent, bounds, along, extent)
        bent = bent[(turn[bent] >= _STRAIGHT) & (winding[bent] | (fit < _FITS))]
        if not len(bent):
            break

    step = max(height, 1 / height)
    length, width, constriction = profile = np.empty((3, count))
    _read_profiles(bounds, along, extent, step, np.empty((3, int(extent.max()) + 4)), profile)
    # With no straight side to average along, the round-ended rod of the same area and elongation
    # is three times as precise. Its elongation rises by 0.9 per width of body.
    stubby, body = ~bendable & (sizes >= _LEAST_ROUND), (major / minor - 1) / 0.9
    width = np.where(stubby, np.sqrt(sizes / (math.pi / 4 + body)), width)
    length = np.where(stubby, width * (1 + body), length)
    return np.array([length, width, curvature, angle, constriction]), along


@compiled
def _lay_out(
    span_bounds: Array,
    corners: Array,
    lengths: Array,
    height: float,
    ys: Array,
    xs: Array,
    along: Array,
    ellipses: Array,
) -> None:
    """List the pixels, fit each cell's moment ellipse, and place the pixels on its long axis."""
    filled = np.uint64(0)
    for cell in range(len(span_bounds) - 1):
        first, start = span_bounds[cell], filled
        sy = sx = syy = sxx = sxy = 0.0
        for span in range(first, span_bounds[cell + 1]):
            y = (corners[0, span] - corners[0, first]) * height
            left = corners[1, span] - corners[1, first]
            for column in range(left, left + lengths[span]):
                x = column / height
                ys[filled], xs[filled] = y, x
                sy, sx, syy, sxx, sxy = sy + y, sx + x, syy + y * y, sxx + x * x, sxy + x * y
                filled += np.uint64(1)
        count = filled - start
        yy = (syy - sy * sy / count) / count + height * height / 12
        xx = (sxx - sx * sx / count) / count + 1 / (height * height) / 12
        xy = (sxy - sx * sy / count) / count
        angle, spread = math.atan2(2 * xy, xx - yy) / 2, math.hypot(xx - yy, 2 * xy)
        ellipses[0, cell] = angle
        ellipses[1, cell] = math.sqrt(2 * (xx + yy + spread))
        ellipses[2, cell] = math.sqrt(2 * (xx + yy - spread))
        sine, cosine = math.sin(angle), math.cos(angle)
        for i in range(start, filled):
            along[i] = ys[i] * sine + xs[i] * cosine


def _steps_from_an_end(rows: Array, columns: Array) -> Array:
    """Return each pixel's number of steps, through the cell, from one far end."""
    rows, columns = (np.rint(axis - axis.min()).astype(np.int64) + 1 for axis in (rows, columns))
    stride = columns.max() + 2
    pixels = rows * stride + columns
    steps, end = np.zeros(pixels[-1] + stride + 2, np.int64), pixels[len(pixels) // 2]
    # The pixel that is farthest from any other lies at an end.
    for _ in range(2):
        steps[pixels] = -1
        end = _flood(steps, stride, end, np.empty_like(pixels))
    return np.asarray(np.maximum(steps[pixels], 1))


@compiled
def _flood(steps: Array, stride: int, pixel: int, queue: Array) -> int:
    """Count the steps from `pixel` to each one that holds -1, and return the farthest."""
    queue[0], steps[pixel], head, tail = pixel, 1, 0, 1
    while head < tail:
        pixel = queue[head]
        head += 1
        for side in range(9):
            near = pixel + (side // 3 - 1) * stride + side % 3 - 1
            if steps[near] < 0:
                steps[near], queue[tail] = steps[pixel] + 1, near
                tail += 1
    return pixel


@compiled
def _rebase(cells: Array, bounds: Array, along: Array, extents: Array) -> None:
    """Make each cell's places start at zero, and note the last as its extent."""
    for cell in cells:
        low = high = along[bounds[cell]]
        for i in range(bounds[cell], bounds[cell + 1]):
            low, high = min(low, along[i]), max(high, along[i])
        for i in range(bounds[cell], bounds[cell + 1]):
            along[i] -= low
        extents[cell] = high - low


@compiled
def _follow_curves(
    cells: Array,
    bounds: Array,
    ys: Array,
    xs: Array,
    along: Array,
    extents: Array,
    nodes: Array,
    curvatures: Array,
    turns: Array,
) -> None:
    """Fit each cell's axis to its pixels' places, and move the places onto it.

    Notes the axis's mean curvature between the poles' caps, and its whole turn in radians.
    """
    for cell in cells:
        start, stop, extent = bounds[cell], bounds[cell + 1], extents[cell]
        width = (stop - start) / (extent + 1)
        last = max(round(extent / max(_NODE_STEP * width, 2.0)), 2)
        per_node = last / max(extent, 1.0)
        for k in range(last + 1):
            node = nodes[k]
            node.mass = node.sum_place = node.sum_y = node.sum_x = node.arc = 0.0
        for i in range(start, stop):
            place = along[i] * per_node
            node = nodes[np.uint64(place + 0.5)]
            node.mass += 1
            node.sum_place += place
            node.sum_y += ys[i]
            node.sum_x += xs[i]

        least = 1.0
        for k in range(last + 1):
            # A weighted parabola through the nearby nodes' centroids: a mean would cut corners.
            m0 = m1 = m2 = m3 = m4 = y0 = y1 = y2 = x0 = x1 = x2 = 0.0
            middle = min(max(k, min(2, last // 2)), max(last - 2, last // 2))
            for j in range(max(middle - _NODE_REACH, 0), min(middle + _NODE_REACH, last) + 1):
                node = nodes[j]
                u = node.sum_place / max(node.mass, 1.0) - k
                # The poles' tips lie along the tangent, and would flatten the curve.
                w = (_NODE_REACH + 1.0 - abs(j - middle)) * (1.0 if 0 < j < last else 0.05)
                m, y, x, uu = w * node.mass, w * node.sum_y, w * node.sum_x, u * u
                m0, m1, m2 = m0 + m, m1 + m * u, m2 + m * uu
                m3, m4 = m3 + m * u * uu, m4 + m * uu * uu
                y0, y1, y2 = y0 + y, y1 + y * u, y2 + y * uu
                x0, x1, x2 = x0 + x, x1 + x * u, x2 + x * uu
            c0, c1, c2 = m2 * m4 - m3 * m3, m2 * m3 - m1 * m4, m1 * m3 - m2 * m2
            determinant = c0 * m0 + c1 * m1 + c2 * m2
            least = min(least, determinant)
            nodes[k].y = (c0 * y0 + c1 * y1 + c2 * y2) / determinant
            nodes[k].x = (c0 * x0 + c1 * x1 + c2 * x2) / determinant
        curvatures[cell] = turns[cell] = inner_turn = inner_length = 0.0
        if least < _LEAST_DETERMINANT:
            continue

        for k in range(last):
            node, after = nodes[k], nodes[k + 1]
            dy, dx = after.y - node.y, after.x - node.x
            reach = max(math.sqrt(dy * dy + dx * dx), 1e-9)
            node.way_y, node.way_x, after.arc = dy / reach, dx / reach, node.arc + reach
            if k:
                before = nodes[k - 1]
                bend = math.hypot(node.way_y - before.way_y, node.way_x - before.way_x)
                turns[cell] += bend
                if last < 4 or 1 < k < last - 1:
                    inner_turn += bend
                    inner_length += (after.arc - before.arc) / 2
        curvatures[cell] = inner_turn / inner_length
        for i in range(start, stop):
            node = nodes[np.uint64(min(along[i] * per_node, last - 1.0))]
            along[i] = node.arc + ((ys[i] - node.y) * node.way_y + (xs[i] - node.x) * node.way_x)


@compiled
def _read_profiles(
    bounds: Array, along: Array, extents: Array, step: float, table: Array, out: Array
) -> None:
    """Fill `out` with lengths, widths and constriction depths, from the area at each `step`.

    The places are then counted from each cell's middle. `table` is room to work in.
    """
    area, widths, shoulders = 0, 1, 2
    for cell in range(len(extents)):
        start, stop, extent = bounds[cell], bounds[cell + 1], extents[cell]
        size = np.int64(extent / step) + 4
        for k in range(size):
            table[area, k] = 0.0
        for i in range(start, stop):
            place = along[i] / step + 1
            low = np.uint64(place)
            table[area, low] += 1 - (place - low)
            table[area, low + np.uint64(1)] += place - low
            along[i] -= extent / 2
        widest = 0.0
        for k in range(1, size - 1):
            # Smoothing removes aliasing between the pixel grid and the steps.
            width = (table[area, k - 1] + 2 * table[area, k] + table[area, k + 1]) / (4 * step)
            widest = max(widest, width)
            table[widths, k], table[shoulders, k] = width, widest
        length = extent + 2 * min(_POLE_GAP / widest ** (1 / 3), 0.5)
        half_body = max((length - widest) / 2, step / 2)
        depth = total = taken = beyond = 0.0
        for k in range(size - 2, 0, -1):
            width = table[widths, k]
            beyond = max(beyond, width)
            share = width / max(min(table[shoulders, k], beyond), 1e-9)
            if beyond > 0:
                depth = max(depth, 1 - share)
            if share > _NECK and abs((k - 1) * step - extent / 2) <= half_body:
                total, taken = total + width, taken + 1
        width = max(total / taken if taken else widest, (stop - start) / length)
        out[0, cell], out[1, cell], out[2, cell] = max(length, width), min(length, width), depth
