"""Burnt-in scale bars, lettering and saturated blocks: one value, with an edge no lens gives."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Box, Mask
from cellsieve.engine.data.invalid.hot_pixels import RAREST, SKIRT, WIDEST_CLUSTER
from cellsieve.engine.data.invalid.slices import Slices

LEAST_AREA = WIDEST_CLUSTER**2  # px: a smaller patch is a hot cluster, or chance
LEAST_CONTRAST = 0.15  # of the slice's range: a value nearer to the background is no ink
GROUND_PROBES = 1000  # pixels: enough for a steady median
BAR_RUN = 16  # px: a bar is exactly level this far, and noise is not
BAR_FILL = 0.97  # of its bounding box is filled by a bar, even in a JPEG
BAR_ELONGATION = 4  # a bar is at least this many times as long as it is thick
LETTER_HEIGHTS = (7, 200)  # px
FEWEST_LETTERS = 3  # on one baseline make a caption, such as "5 um" or "0:15"
LETTER_SOLIDITY = 0.8  # of its convex hull: most letters fill less, and cells more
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
    for ink in {*extremes, *_bar_levels(plane, ground, least)}:
        if abs(ink - ground) <= least:
            continue
        inked = plane == ink
        if np.count_nonzero(inked) > LEAST_AREA and _has_hard_edges(plane, inked, ink, ground):
            inked &= ~known
            if np.count_nonzero(inked) < RAREST * plane.size:
                yield from _level_patches(plane, inked, known, least)
                yield from _bars_and_captions(plane, inked, known, (ink + ground) / 2, ink > ground)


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


def _level_patches(plane: Array, inked: Mask, known: Mask, least: float) -> Iterator[Mask]:
    """Yield the patches of ink that lift no pixel beside them, if any of those is wide."""
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(inked.view(np.uint8))

    def sharp(chosen: Mask) -> list[int]:
        return [
            number
            for number in (1 + np.flatnonzero(chosen)).tolist()
            for box in [_around(boxes[number])]
            if _is_sharp(plane[box], patches[box] == number, ~(inked[box] | known[box]), 1, least)
        ]

    wide = boxes[1:, cv2.CC_STAT_AREA] > LEAST_AREA
    if marks := sharp(wide):
        yield np.isin(patches, marks + sharp(~wide))


def _bars_and_captions(
    plane: Array, inked: Mask, known: Mask, halfway: float, bright: bool
) -> Iterator[Mask]:
    """Yield marks that are known by their shape, since smoothing or JPEG has left them uneven."""
    near = (plane > halfway if bright else plane < halfway) & ~known
    count, patches, boxes, _ = cv2.connectedComponentsWithStats(near.view(np.uint8))
    width, height, area = boxes[:, 2:].T
    has_ink = np.bincount(patches[inked], minlength=count) > 0

    def is_sharp(number: int, reach: int) -> bool:
        box = _around(boxes[number])
        return _is_sharp(plane[box], patches[box] == number, ~(near[box] | known[box]), reach, 0)

    long = np.maximum(width, height) >= np.maximum(BAR_ELONGATION * boxes[:, 2:4].min(1), BAR_RUN)
    bars = np.flatnonzero(has_ink & long & (area >= BAR_FILL * width * height)).tolist()
    marks = [n for n in bars if is_sharp(n, 1) and not _is_level(plane, patches, boxes, n)]
    sized = (height >= LETTER_HEIGHTS[0]) & (height <= LETTER_HEIGHTS[1]) & (width <= 3 * height)
    for line in _baselines(boxes, np.flatnonzero(has_ink & sized)):
        letters = [n for n in line if _is_letter(patches, boxes, n) and is_sharp(n, SMOOTHING)]
        if len(letters) >= FEWEST_LETTERS - 1:
            marks += _caption(boxes, letters)
    if marks:
        square = np.ones((2 * SMOOTHING + 1,) * 2, np.uint8)
        yield cv2.dilate(np.isin(patches, marks).view(np.uint8), square).view(bool)


def _baselines(boxes: Array, numbers: Array) -> Iterator[list[int]]:
    """Group the patches that stand side by side, to a pixel, as the letters of a caption do."""
    lines: list[list[int]] = []
    left, top, width, height = boxes[:, :4].T
    right, bottom = left + width, top + height
    by_bottom: dict[int, list[list[int]]] = {}
    for number in numbers[np.argsort(left[numbers])].tolist():
        level = (line for row in range(-1, 2) for line in by_bottom.get(bottom[number] + row, ()))
        reach = left[number] - 2 * height[number]
        if line := next((line for line in level if right[line[-1]] >= reach), None):
            line.append(number)
        else:
            lines.append([number])
            by_bottom.setdefault(bottom[number], []).append(lines[-1])
    return (line for line in lines if len(line) >= FEWEST_LETTERS)


def _caption(boxes: Array, letters: list[int]) -> list[int]:
    """Return the letters with their dots, their signs, and those that hang below the line."""
    starts, stops = boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]
    margin = np.array([2, 0.5]) * boxes[letters, 3].max()
    within = (starts >= starts[letters].min(0) - margin) & (stops <= stops[letters].max(0) + margin)
    return [int(number) + 1 for number in np.flatnonzero(within[1:].all(axis=1))]


def _is_level(plane: Array, patches: Array, boxes: Array, number: int) -> bool:
    box = _around(boxes[number])
    return bool(np.ptp(plane[box][patches[box] == number]) == 0)


def _is_letter(patches: Array, boxes: Array, number: int) -> bool:
    own = patches[_around(boxes[number])] == number
    hull = cv2.convexHull(cv2.findNonZero(own.view(np.uint8)))
    filled = cv2.fillConvexPoly(np.zeros(own.shape, np.uint8), hull, (1,))
    return bool(own.sum() < LETTER_SOLIDITY * filled.sum())


def _around(box: Array) -> Box:
    x, y, width, height, _ = box
    return np.s_[
        max(y - SURROUND, 0) : y + height + SURROUND, max(x - SURROUND, 0) : x + width + SURROUND
    ]


def _is_sharp(values: Array, own: Mask, valid: Mask, reach: int, least: float) -> bool:
    """Tell whether a patch stands `least` from its background, which begins `reach` from it."""
    steps = cv2.distanceTransform((~own).view(np.uint8), cv2.DIST_L1, 3)
    beside, around = values[valid & (steps == reach)], values[valid & (steps == SURROUND)]
    if not (beside.size and around.size):
        return False
    base = float(np.median(around))
    height = abs(float(np.median(values[own])) - base)
    return height > least and abs(float(np.median(beside)) - base) < SKIRT * height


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
