"""Scale bars and lettering, known by their shape."""

from collections.abc import Iterator

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.invalid.edges import SURROUND, around, is_sharp

BAR_RUN = 16  # px: a bar is exactly level this far, and noise is not
BAR_FILL = 0.97  # of its bounding box is filled by a bar, even in a JPEG
BAR_ELONGATION = 4  # a bar is at least this many times as long as it is thick
LETTER_HEIGHTS = (7, 200)  # px
FEWEST_LETTERS = 3  # of one height make a caption, such as "0:15"; one fewer will do by a bar
CAPTION_LENGTH = 5  # heights of a letter: a caption goes on this far, as from a number to its unit
CAPTION_REACH = 0.75  # lengths of a bar: its caption lies this near
STROKE_AREA = 0.25  # of a letter's height squared: a dot, a 1 or an l covers less
LETTER_SOLIDITY = 0.8  # of its convex hull: most letters fill less, and cells more
EVEN_GROUND = 0.5  # of a letter's contrast: most of the pixels around it differ by less
SMOOTHING = 2  # px by which smoothed lettering and JPEG spread a mark


def bars_and_captions(near: Mask, plane: Array, inked: Mask, known: Mask) -> Iterator[Mask]:
    """Yield marks that are known by their shape, since smoothing or JPEG has left them uneven.

    `near` marks the pixels that are near the ink in value.
    """
    count, patches, boxes, _ = cv2.connectedComponentsWithStats((near & ~known).view(np.uint8))
    width, height, area = boxes[:, 2:].T

    def is_bar(number: int) -> bool:
        box = around(boxes[number])
        return is_sharp(plane[box], patches[box] == number, ~(near[box] | known[box]), 0)

    def is_letter(number: int) -> bool:
        box = around(boxes[number])
        return _is_letter(plane[box], patches[box] == number, ~(near[box] | known[box]))

    long = width >= np.maximum(BAR_ELONGATION * height, BAR_RUN)
    straight = np.flatnonzero(long & (area >= BAR_FILL * width * height)).tolist()
    bars = [number for number in straight if number and is_bar(number)]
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
            small = area < STROKE_AREA * tall**2
            small &= _beside(boxes, letters, np.array([1, 0.5]) * tall)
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
