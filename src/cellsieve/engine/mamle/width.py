"""The cell width, and in bright field the polarity, estimated from the image."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.foreground import TINY
from cellsieve.engine.mamle.optics import NARROWEST, WIDTH
from cellsieve.engine.mamle.scene import Scene
from cellsieve.engine.mamle.settings import MamleSettings, Modality
from cellsieve.engine.mamle.shape import votes
from cellsieve.engine.mamle.survey import weighted_median

WINDOW = 30  # cell widths: the side of the busiest part of the image, which is all that is tried
BLOCK = 16  # px: the side of the blocks in which busyness is judged
RARE, RARE_WEIGHT = 2.0, 20.0  # a block this many times busier than most counts as this many
FEWEST_CELLS = 0.1  # clusters inside the image and of the width tried: less is shading
SETTLED = 0.06  # a width that moves by less than this share is final
MOST_STEPS = 6
COLLAPSE = 0.7  # of the support: a step that leaves less has gone astray...
CLEAR = 0.2  # ...if this much was clear cells before it; if not, there were none to lose
TOLERANCE = 0.3  # of the log width: how far from the scale tried a cluster still speaks for it
FILLS = 0.85, 0.98  # of its moment ellipse: from a clump, which hardly counts, to a clear cell
KINK_COST = 0.3  # of a cluster's log support, for each pixel of kink
# The power of the width in the support. At 2 it would be the area covered, and a colony seen from
# afar would win as one fine blob; at 0 it would be the count, and a nucleus's speckles might.
COARSENESS = 0.3


class Estimate(NamedTuple):
    """A cell's width and area in the image's pixels, a polarity, and the evidence for them.

    `clear` is the share of the foreground that is in clear cells of the width tried.
    """

    width: float
    area: float
    polarity: float
    support: float
    clear: float


def estimate_width(
    image: Array, modality: Modality, polarities: Sequence[float], guess: float | None = None
) -> Estimate | None:
    """Refine `guess`, or the best of widths an octave apart; None if nothing is there."""
    busy = _busy_blocks(image)
    # At half the working width, membranes and bright field's fringes would pass for thin cells.
    first = -1 if modality in ("fluorescence", "phase") else 0
    last = max(int(np.log2(min(image.shape) / (2.5 * WIDTH))), 0)
    widths = [guess] if guess else WIDTH * 2.0 ** np.arange(first, last + 1)
    settings = MamleSettings(modality=modality)

    def settled(polarity: float) -> Estimate:
        trials = [(_measure(image, busy, settings, width, polarity), width) for width in widths]
        best, tried = max(trials, key=lambda trial: trial[0].support)
        first_support = best.support
        for _ in range(MOST_STEPS):
            if not best.support or abs(best.width / tried - 1) < SETTLED:
                break
            after = _measure(image, busy, settings, best.width, polarity)
            collapsed = after.support < COLLAPSE * max(best.support, first_support)
            if collapsed and best.width < tried and best.clear > CLEAR:
                # Noise eats into cells more at each finer scale, so they would shrink to nothing.
                # It is a last resort, and must not outweigh a polarity that did settle.
                return best._replace(width=float(tried), support=after.support + TINY)
            best, tried = after, best.width
        return best

    # Each polarity is judged at its own width: off it, halos can look as good as cells.
    best = max(map(settled, polarities), key=lambda estimate: estimate.support)
    return best if best.support else None


def _measure(
    image: Array, busy: Array, settings: MamleSettings, width: float, polarity: float
) -> Estimate:
    """Segment a window as if cells were `width` wide, and see how wide they come out."""
    window, share = _busiest_window(image, busy, WINDOW * width)
    scene = Scene(window, settings, {"cell_width": width, "polarity": polarity}, only_plain=True)
    looks = scene.looks
    ratios = looks.width / (scene.optics.core * WIDTH)
    weights = votes(looks, scene.candidates.plain)
    found = max(width * weighted_median(ratios, weights), NARROWEST)
    area = weighted_median(looks.area, weights) * (width / WIDTH) ** 2
    fitting = (1 - looks.border) ** 4 * np.exp(-((np.log(ratios) / TOLERANCE) ** 2) / 2)
    if fitting.sum() < FEWEST_CELLS:
        return Estimate(found, area, polarity, 0.0, 0.0)
    regular = np.interp(looks.fill, FILLS, (0.01, 1)) * np.exp(-KINK_COST * looks.kink)
    clear = float(np.average(fitting * regular, weights=looks.area))
    support = np.sum(fitting * regular * looks.ridge * looks.crispness * looks.area**1.5) / share
    return Estimate(found, area, polarity, float(support) * width**COARSENESS, clear)


def _busy_blocks(image: Array) -> Array:
    """Weigh the blocks by whether their brightness varies more than the background's."""
    shape = tuple(max(side // BLOCK, 1) for side in image.shape)
    means, squares = filters.resized(image, shape), filters.resized(image * image, shape)
    spread = np.sqrt(np.maximum(squares - means**2, 0))
    roots = np.sqrt(spread)
    busy = roots >= min(filters.otsu(roots), roots.max())
    # In a nearly empty field Otsu's threshold only halves the noise.
    return np.asarray(busy + RARE_WEIGHT * (spread > RARE * np.median(spread)), np.float32)


def _busiest_window(image: Array, busy: Array, side: float) -> tuple[Array, float]:
    """Return the square with the greatest weight of blocks, and its share of the whole."""
    blocks = [min(int(side / BLOCK), count) for count in busy.shape]
    sums = cv2.integral(busy)
    rows, columns = blocks
    counts = sums[rows:, columns:] - sums[:-rows, columns:]
    counts -= sums[rows:, :-columns] - sums[:-rows, :-columns]
    corner = np.unravel_index(counts.argmax(), counts.shape)
    box = tuple(
        slice(start * pixels // count, (start + length) * pixels // count)
        for start, length, pixels, count in zip(
            corner, blocks, image.shape, busy.shape, strict=True
        )
    )
    return np.ascontiguousarray(image[box]), float(counts.max() / sums[-1, -1])
