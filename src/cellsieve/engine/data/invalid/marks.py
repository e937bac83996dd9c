"""Burnt-in scale bars and lettering, and saturated or hot patches: edges that no lens gives."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Box, Mask
from cellsieve.engine.data.invalid.hot_pixels import RAREST, SKIRT, WIDEST_CLUSTER
from cellsieve.engine.data.invalid.slices import Slices

LEAST_AREA = WIDEST_CLUSTER**2  # px: a smaller patch is a hot cluster, or chance
LEAST_CONTRAST = 0.15  # of the slice's range: a value nearer to the background is no ink
GLARE = 3.0  # times the range of the common values, by which a hot patch lies above them
WIDEST_HOT_PATCH = 12  # px a side
HOT_SKIRT = 0.02  # of a hot patch's lowest height: the sharpest real focus lifts its rim by more
GROUND_PROBES = 1000  # pixels: enough for a steady median
BAR_RUN = 16  # px: a bar is exactly level this far, and noise is not
BAR_FILL = 0.97  # of its bounding box is filled by a bar, even in a JPEG
BAR_ELONGATION = 4  # a bar is at least this many times as long as it is thick
# Of the way from background to ink, at which shapes are cut out: one level holds thin strokes
# together, and the other parts a mark from the cells under it.
MARK_LEVELS = (0.5, 0.85)
LETTER_HEIGHTS = (7, 200)  # px
FEWEST_LETTERS = 3  # of one height make a caption, such as "0:15"; one fewer will do by a bar
CAPTION_LENGTH = 5  # heights of a letter: a caption goes on this far, as from a number to its unit
CAPTION_REACH = 0.75  # lengths of a bar: its caption lies this near
STROKE_AREA = 0.25  # of a letter's height squared: a dot, a 1 or an l covers less
LETTER_SOLIDITY = 0.8  # of its convex hull: most letters fill less, and cells more
EVEN_GROUND = 0.5  # of a letter's contrast: most of the pixels around it differ by less
SMOOTHING = 2  # px by which smoothed lettering and JPEG spread a mark
HARD_EDGE = 0.7  # of the way from ink to background is covered within those pixels
SURROUND = 4  # px: how far from a mark its background is read
LEVEL_SHARE = 0.5  # of the brighter pixels: in a drawing or a mask, more equal the next one
GRAIN = 5  # px: the side of the mean that tells a specimen from noise
# Of the pixels' range: that mean leaves noise about a fifth of it, and a specimen most of it.
SPECIMEN_RANGE = 0.4


def burnt_in_marks(slices: Slices, colours: Sequence[Array]) -> Iterator[tuple[int, Mask]]:
    """Yield each slice that has marks, in itself or in one of its `colours`, and their mask.

    Where nothing else is to be seen, they are taken for the objects of a drawn image.
    """
    layers = [slices, *map(Slices, colours)]

    def marks(z: int) -> Mask | None:
        known = slices.known(z)
        found = [mask for layer in layers for mask in _marks(layer, z, known)]
        return np.logical_or.reduce(found) if found else None

    waiting, real = list[int](), False
    for z, plane in enumerate(slices.planes):
        if (mask := marks(z)) is None:
            continue
        if real := real or _shows_specimen(plane, slices.known(z) | mask):
            yield z, mask
        else:
            waiting.append(z)
    yield from ((z, mask) for z in waiting if real and (mask := marks(z)) is not None)


def _marks(slices: Slices, z: int, known: Mask) -> Iterator[Mask]:
    """Yield the marks in each value that may be an ink: the extremes, and those of level bars."""
    plane, extremes = slices.planes[z], slices.extremes(z).tolist()
    step = math.isqrt(plane.size // GROUND_PROBES) | 1
    probes = np.sort(plane[::step, ::step][~known[::step, ::step]])
    if not probes.size or min(plane.shape) <= SURROUND:
        return
    ground, least = float(probes[len(probes) // 2]), LEAST_CONTRAST * (extremes[1] - extremes[0])
    rare = int(RAREST * len(probes))
    glaring = float(probes[-1 - rare]) + GLARE * (float(probes[-1 - rare]) - float(probes[rare]))
    if ground < glaring < extremes[1]:
        yield from _hot_patches(plane, (plane > np.float64(glaring)) & ~known, known)
    for ink in {*extremes, *_bar_levels(plane, ground, least)}:
        if abs(ink - ground) <= least:
            continue
        inked = (plane == ink) & ~known
        if LEAST_AREA < np.count_nonzero(inked) < RAREST * plane.size and _has_hard_edges(
            plane, inked, ink, ground
        ):
            yield from _level_patches(plane, inked, known, least)
            for share in MARK_LEVELS:
                level = ground + share * (ink - ground)
                near = plane > level if ink > ground else plane < level
                yield from _bars_and_captions(near, plane, inked, known)


def _bar_levels(plane: Array, ground: float, least: float) -> list[float]:
    """Return the values of long level runs. ImageJ's white is the display's, not the image's."""
    probes = plane[::2, :: BAR_RUN // 2].copy()
    middle = probes[:, 1:-1]
    level = (middle == probes[:, :-2]) & (middle == probes[:, 2:])
    level &= (middle > ground + least) | (middle < ground - least)
    rows, columns = np.divmod(np.flatnonzero(level), max(level.shape[1], 1))
    runs = plane[2 * rows[:, None], BAR_RUN // 2 * columns[:, None] + np.arange(BAR_RUN)]
    values = runs[(runs == runs[:, :1]).all(axis=1) & np.isfinite(runs[:, 0]), 0]
    # An enlarged or a drawn picture has level runs of many values, and a bar has the most.
    found, counts = np.unique(values, return_counts=True)
    return [found[counts.argmax()].item()] if len(found) else []


def _has_hard_edges(plane: Array, inked: Mask, ink: float, ground: float) -> bool:
    """Tell quickly whether the ink ever gives way to something like the background at once."""
    flat, places = plane.ravel(), np.flatnonzero(inked)
    steps = np.c_[[SMOOTHING, SMOOTHING * plane.shape[1]]]
    beside = flat.take(places + steps, mode="clip").astype(float)
    return int(np.count_nonzero((beside - ink) / (ground - ink) > HARD_EDGE)) > LEAST_AREA


def _hot_patches(plane: Array, glaring: Mask, known: Mask) -> Iterator[Mask]:
    """Yield the patches too wide for `hot_pixels` whose dimmest pixel lifts none beside it."""
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(glaring.view(np.uint8))
    small = (boxes[:, 2:4].max(axis=1) <= WIDEST_HOT_PATCH) & (boxes[:, 4] > WIDEST_CLUSTER)
    hot = []
    for number in np.flatnonzero(small).tolist():
        own = patches[box := _around(boxes[number])] == number
        base, beside = _surroundings(plane[box], own, ~(glaring[box] | known[box]))
        if abs(beside - base) < HOT_SKIRT * (float(plane[box][own].min()) - base):
            hot.append(number)
    if hot:
        yield np.isin(patches, hot)


def _level_patches(plane: Array, inked: Mask, known: Mask, least: float) -> Iterator[Mask]:
    """Yield the patches of ink that lift no pixel beside them, if any of those is wide."""
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(inked.view(np.uint8))

    def sharp(chosen: Mask) -> list[int]:
        return [
            number
            for number in (1 + np.flatnonzero(chosen)).tolist()
            for box in [_around(boxes[number])]
            if _is_sharp(plane[box], patches[box] == number, ~(inked[box] | known[box]), least)
        ]

    wide = boxes[1:, cv2.CC_STAT_AREA] > LEAST_AREA
    if marks := sharp(wide):
        yield np.isin(patches, marks + sharp(~wide))


def _bars_and_captions(near: Mask, plane: Array, inked: Mask, known: Mask) -> Iterator[Mask]:
    """Yield marks that are known by their shape, since smoothing or JPEG has left them uneven.

    `near` marks the pixels that are near the ink in value.
    """
    count, patches, boxes, _ = cv2.connectedComponentsWithStats((near & ~known).view(np.uint8))
    width, height, area = boxes[:, 2:].T

    def is_sharp(number: int) -> bool:
        box = _around(boxes[number])
        return _is_sharp(plane[box], patches[box] == number, ~(near[box] | known[box]), 0)

    def is_letter(number: int) -> bool:
        box = _around(boxes[number])
        return _is_letter(plane[box], patches[box] == number, ~(near[box] | known[box]))

    long = width >= np.maximum(BAR_ELONGATION * height, BAR_RUN)
    straight = np.flatnonzero(long & (area >= BAR_FILL * width * height)).tolist()
    bars = [number for number in straight if number and is_sharp(number)]
    sized = (height >= LETTER_HEIGHTS[0]) & (height <= LETTER_HEIGHTS[1]) & (width <= 3 * height)
    ink = np.bincount(patches[inked], minlength=count)
    marks = [bar for bar in bars if ink[bar] < area[bar]]  # A level one has spread nowhere.
    lines = [(line, FEWEST_LETTERS) for line in _lines(boxes, sized & (ink > 0))]
    for bar in bars:
        beside = sized & _beside(boxes, [bar], CAPTION_REACH * width[bar])
        lines.append((np.flatnonzero(beside & (height < width[bar])).tolist(), FEWEST_LETTERS - 1))
    for line, fewest in lines:
        if len(line) >= fewest and len(letters := list(filter(is_letter, line))) >= fewest:
            # With the letters of other heights, and with dots, signs and plain strokes.
            tall = height[letters].max()
            margin = np.array([CAPTION_LENGTH, 0.5]) * tall
            letters += filter(is_letter, np.flatnonzero(_beside(boxes, letters, margin)).tolist())
            small = _beside(boxes, letters, np.array([1, 0.5]) * tall) & (
                area < STROKE_AREA * tall**2
            )
            marks += letters + np.flatnonzero(small).tolist()
    if marks:
        square = np.ones((2 * SMOOTHING + 1,) * 2, np.uint8)
        yield cv2.dilate(np.isin(patches, marks).view(np.uint8), square).view(bool)


def _lines(boxes: Array, chosen: Mask) -> list[list[int]]:
    """Group the patches that stand side by side with the same top and foot, as digits do."""
    left, top, width, height, _ = boxes.T.tolist()
    lines: list[list[int]] = []
    latest: dict[tuple[int, int], list[int]] = {}
    for number in sorted(np.flatnonzero(chosen).tolist(), key=left.__getitem__):
        line = latest.get(rows := (top[number], height[number]))
        if not line or left[number] - left[line[-1]] - width[line[-1]] > height[number]:
            lines.append(line := [])
        line.append(number)
        latest[rows] = line
    return lines


def _beside(boxes: Array, numbers: list[int], margin: Array) -> Mask:
    """Mark the patches that lie within a margin, along X and Y, around some others."""
    starts, stops = boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]
    near = (starts >= starts[numbers].min(0) - margin) & (stops <= stops[numbers].max(0) + margin)
    return np.asarray(near.all(axis=1) & (np.arange(len(boxes)) > 0))


def _around(box: Array) -> Box:
    x, y, width, height, _ = box
    return np.s_[
        max(y - SURROUND, 0) : y + height + SURROUND, max(x - SURROUND, 0) : x + width + SURROUND
    ]


def _surroundings(values: Array, own: Mask, valid: Mask) -> tuple[float, float]:
    """Return the level a little way from a patch, and right beside it; NaN if none shows."""
    steps = cv2.distanceTransform((~own).view(np.uint8), cv2.DIST_L1, 3)
    base, beside = (np.sort(values[valid & (steps == step)]) for step in (SURROUND, 1))
    if not (base.size and beside.size):
        return math.nan, math.nan
    return float(base[len(base) // 2]), float(beside[len(beside) // 2])


def _is_sharp(values: Array, own: Mask, valid: Mask, least: float) -> bool:
    """Tell whether a patch stands `least` from its background, and lifts no pixel beside it."""
    base, beside = _surroundings(values, own, valid)
    height = abs(float(np.median(values[own])) - base)
    return height > least and abs(beside - base) < SKIRT * height


def _is_letter(values: Array, own: Mask, valid: Mask) -> bool:
    """Tell whether a patch is made of strokes, and stands on an even ground."""
    hull = cv2.convexHull(cv2.findNonZero(own.view(np.uint8)))
    if own.sum() >= LETTER_SOLIDITY * cv2.fillConvexPoly(np.zeros(own.shape), hull, (1,)).sum():
        return False
    steps = cv2.distanceTransform((~own).view(np.uint8), cv2.DIST_L1, 3)
    if not (ground := np.sort(values[valid & (steps >= SMOOTHING) & (steps <= SURROUND)])).size:
        return False
    low, base, high = ground[(np.array([0.15, 0.5, 0.85]) * len(ground)).astype(int)].tolist()
    return bool(high - low < EVEN_GROUND * abs(np.median(values[own]) - base))


def _shows_specimen(plane: Array, invalid: Mask) -> bool:
    filled = np.where(invalid, np.median(plane[~invalid]), plane).astype(float)
    bright = (filled > (filled.min() + filled.max()) / 2) & ~invalid
    level = (filled == np.roll(filled, 1, axis=1)) & (filled != np.median(filled))
    if (level & bright).sum() >= LEVEL_SHARE * bright.sum():
        return False
    smooth, raw = (
        np.ptp(np.quantile(image, [0.001, 0.999]))
        for image in (cv2.blur(filled, (GRAIN, GRAIN)), filled)
    )
    return bool(smooth > SPECIMEN_RANGE * raw)
