"""Burnt-in scale bars and lettering, and saturated or hot patches: edges that no lens gives."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.invalid.captions import BAR_RUN, SMOOTHING, bars_and_captions
from cellsieve.engine.data.invalid.edges import SURROUND, around, is_sharp, surroundings
from cellsieve.engine.data.invalid.hot_pixels import RAREST, SKIRT, WIDEST_CLUSTER
from cellsieve.engine.data.invalid.slices import Slices

LEAST_AREA = WIDEST_CLUSTER**2  # px: a smaller patch is a hot cluster, or chance
LEAST_CONTRAST = 0.15  # of the slice's range: a value nearer to the background is no ink
GLARE = 3.0  # times the range of the common values, by which a hot patch lies above them
WIDEST_HOT_PATCH = 12  # px a side
HOT_SKIRT = 0.02  # of a hot patch's lowest height: the sharpest real focus lifts its rim by more
GROUND_PROBES = 1000  # pixels: enough for a steady median
# Of the way from background to ink, at which shapes are cut out: one level holds thin strokes
# together, and the other parts a mark from the cells under it.
MARK_LEVELS = (0.5, 0.85)
HARD_EDGE = 0.7  # of the way from ink to background is covered within `SMOOTHING` pixels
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
        hot = (plane > np.float64(glaring)) & ~known
        if _hard_edges(plane, hot, ground, 1, 1 - SKIRT) >= WIDEST_CLUSTER:
            yield from _hot_patches(plane, hot, known)
    for ink in {*extremes, *_bar_levels(plane, ground, least)}:
        if abs(ink - ground) <= least:
            continue
        inked = (plane == ink) & ~known
        sparse = LEAST_AREA < np.count_nonzero(inked) < RAREST * plane.size
        if sparse and _hard_edges(plane, inked, ground, SMOOTHING, HARD_EDGE) > LEAST_AREA:
            yield from _level_patches(plane, inked, known, least)
            for share in MARK_LEVELS:
                level = ground + share * (ink - ground)
                near = plane > level if ink > ground else plane < level
                yield from bars_and_captions(near, plane, inked, known)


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


def _hard_edges(plane: Array, marked: Mask, ground: float, reach: int, share: float) -> int:
    """Count, quickly, where marked pixels fall by a `share` of their height within `reach`."""
    flat, places = plane.ravel(), np.flatnonzero(marked)
    beside = flat.take(places + np.c_[[reach, reach * plane.shape[1]]], mode="clip")
    with np.errstate(invalid="ignore"):  # Infinities have no height.
        left = (beside.astype(float) - ground) / (flat[places].astype(float) - ground)
    return int(np.count_nonzero(left < 1 - share))


def _hot_patches(plane: Array, glaring: Mask, known: Mask) -> Iterator[Mask]:
    """Yield the patches too wide for `hot_pixels` whose dimmest pixel lifts none beside it."""
    # Outlines, because numbering the patches of a large mosaic would take four bytes a pixel.
    outlines, _ = cv2.findContours(
        glaring.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    hot, objects = [], -math.inf
    for x, y, width, height in map(cv2.boundingRect, outlines):
        box, inner = (
            around(np.array([x, y, width, height, 0])),
            np.s_[y : y + height, x : x + width],
        )
        values = plane[inner][glaring[inner]]
        if max(width, height) > WIDEST_HOT_PATCH:
            objects = max(objects, float(values.max()))
        elif len(values) > WIDEST_CLUSTER:
            base, beside = surroundings(plane[box], glaring[box], ~(glaring[box] | known[box]))
            if abs(beside - base) < HOT_SKIRT * (float(values.min()) - base):
                hot.append((inner, base + (float(np.median(values)) - base) / GLARE))
    # In a sparse field the objects glare too, and drawn ones are sharp. A hot patch outshines them.
    if boxes := [inner for inner, level in hot if level > objects]:
        mask = np.zeros_like(glaring)
        for inner in boxes:
            mask[inner] = glaring[inner]
        yield mask


def _level_patches(plane: Array, inked: Mask, known: Mask, least: float) -> Iterator[Mask]:
    """Yield the patches of ink that lift no pixel beside them, if any of those is wide."""
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(inked.view(np.uint8))

    def sharp(chosen: Mask) -> list[int]:
        return [
            number
            for number in (1 + np.flatnonzero(chosen)).tolist()
            for box in [around(boxes[number])]
            if is_sharp(plane[box], patches[box] == number, ~(inked[box] | known[box]), least)
        ]

    wide = boxes[1:, cv2.CC_STAT_AREA] > LEAST_AREA
    if marks := sharp(wide):
        yield np.isin(patches, marks + sharp(~wide))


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
