"""What a movie or a stack shares, learnt from its fullest frames."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.mamle.calibration.survey import FrameStats, survey, survey_near
from cellsieve.engine.mamle.constants import (
    MOST_PLANES,
    NARROWEST,
    SLICES,
    SURE_READING,
    SURVEYED_PLANES,
)
from cellsieve.engine.mamle.preset import Refine
from cellsieve.engine.mamle.shape import weighted_median


def planes(frame: Frame) -> Array:
    """Return a frame's image as a stack of one or more slices."""
    return frame.image.reshape(-1, *frame.shape[-2:])


def trial_images(stack: Stack) -> Iterator[Array]:
    """Yield 2D images from all over a stack, the last frame first, because colonies grow."""
    present = stack.geometry.present_frames
    for place in _spread(len(present), MOST_PLANES):
        slices = planes(stack.frame(present[place]))
        yield from (slices[z] for z in sharpest_first(slices)[:SLICES])


def sharpest_first(slices: Array) -> list[int]:
    """Order the slices of a frame by their contrast, which is greatest in focus."""
    return list(np.argsort(-slices.std(axis=(1, 2))).tolist()) if len(slices) > 1 else [0]


def calibrate(
    images: Iterable[Array], given_width: float | None = None, refine: Refine = None
) -> dict[str, float]:
    """Return the median of what the first few images with cells say.

    The entries are ``cell_width``, ``brightness_range``, ``polarity``, ``familiarity`` and those
    of the `ShapePrior`. There are none if no image shows a cell.
    """
    found: list[FrameStats] = []
    for image in images:
        if min(image.shape) < NARROWEST:
            continue
        # Once an image has been read surely, the others need only be measured at its scale.
        sure = next((stats.cell_width for stats in found if stats.familiarity > SURE_READING), None)
        stats = survey_near(image, sure, refine) if sure else survey(image, given_width, refine)
        found += [stats] if stats else []
        if len(found) == SURVEYED_PLANES:
            break
    if not found:
        return {}
    rows = [
        {
            "cell_width": round(stats.cell_width, 1),
            **stats.prior.entries(),
            "brightness_range": stats.brightness_range,
            "polarity": stats.polarity,
            "familiarity": round(stats.familiarity, 2),
        }
        for stats in found
    ]
    weights = np.array([stats.familiarity * math.sqrt(stats.support) for stats in found])
    return {name: weighted_median(np.array([r[name] for r in rows]), weights) for name in rows[0]}


def _spread(count: int, most: int) -> list[int]:
    """Return up to `most` indices below `count`, each far from those before it."""
    golden = (np.sqrt(5) - 1) / 2
    places = (1 - np.arange(most) * golden) % 1
    return list(dict.fromkeys([count - 1, *(int(place * count) for place in places[1:]), 0]))
