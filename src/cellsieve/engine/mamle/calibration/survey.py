"""The cells of one image, measured in its busiest part."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.calibration.width import likely_widths
from cellsieve.engine.mamle.calibration.windows import busiest_windows
from cellsieve.engine.mamle.constants import (
    CHANCE_FAMILIARITY,
    CONTRAST_FLOOR,
    FAMILIAR,
    NARROWEST,
    OTHER_MAGNIFICATIONS,
    SAME_WIDTH,
    SURE_CELL,
    SURVEY_WINDOW,
    SURVEY_WINDOWS,
    TAUGHT_ADVANTAGE,
    TYPED_ADVANTAGE,
)
from cellsieve.engine.mamle.features import features
from cellsieve.engine.mamle.preprocess.contrast import brightness_range
from cellsieve.engine.mamle.preprocess.maps import Maps
from cellsieve.engine.mamle.preprocess.scale import zoom_for
from cellsieve.engine.mamle.preset import Parameters, Refine, maps_of
from cellsieve.engine.mamle.propose.graph import BORDER, DEPTH
from cellsieve.engine.mamle.propose.hierarchy import CandidateSet, propose
from cellsieve.engine.mamle.regions import AREA, cell_widths, edge_distance
from cellsieve.engine.mamle.score import score
from cellsieve.engine.mamle.select import plain_cut, select
from cellsieve.engine.mamle.shape import ShapePrior, weighted_median

CUT_OFF = 0.1  # how much a cell that the window cuts counts, beside a whole one


@dataclass(frozen=True)
class FrameStats:
    """What one image says of its cells. Lengths are in its own pixels.

    Attributes
    ----------
    polarity
        1 if cells are brighter than what lies just outside them, or else -1.
    familiarity
        The mean confidence over all that the network takes for cells; what is left out counts 0.
    support
        About the number of sure cells that were measured.
    """

    cell_width: float
    prior: ShapePrior
    brightness_range: float
    polarity: float
    familiarity: float
    support: float

    @property
    def merit(self) -> float:
        """How well this reading of an image explains it, to compare it with another."""
        return float(self.familiarity**2 * self.support**0.25)


def survey(
    image: Array, typed_width: float | None = None, refine: Refine = None
) -> FrameStats | None:
    """Find the scale of an image's cells, and measure them; None if it shows none.

    A typed width says which objects are meant. It gives way only if they are clearly not there.
    """
    extent = brightness_range(image)
    guesses = likely_widths(image, extent)
    if refine and typed_width:
        guesses += [typed_width * factor for factor in OTHER_MAGNIFICATIONS]
    readings = filter(None, (_settled(image, extent, width, refine) for width in guesses))
    best = max(readings, key=lambda stats: stats.merit, default=None)
    if typed_width is None or (best and same_width(best.cell_width, typed_width)):
        return best
    typed = _settled(image, extent, typed_width, refine)
    if typed is None or (best and same_width(best.cell_width, typed.cell_width)):
        return best
    advantage = TAUGHT_ADVANTAGE if refine else TYPED_ADVANTAGE
    return best if best and best.merit > advantage * typed.merit else typed


def survey_near(image: Array, width: float, refine: Refine) -> FrameStats | None:
    """Measure an image's cells, which are known to be about so wide."""
    return _survey_at(image, brightness_range(image), width, refine)


def _survey_at(image: Array, extent: float, cell_width: float, refine: Refine) -> FrameStats | None:
    """Measure cells as if they were `cell_width` wide, in the busiest window that is not dirt."""
    windows = busiest_windows(image, extent, zoom_for(cell_width), SURVEY_WINDOW, SURVEY_WINDOWS)
    given = Parameters(cell_width, CONTRAST_FLOOR * extent, refine=refine)
    readings = []
    for window in windows:
        if stats := _measured(maps_of(image[window], given), extent, cell_width):
            readings.append(stats)
            if stats.familiarity > FAMILIAR:
                break
    return max(readings, key=lambda stats: stats.merit, default=None)


def _measured(maps: Maps, extent: float, cell_width: float) -> FrameStats | None:
    candidates = propose(maps)
    prior = first_prior(maps, candidates, cell_width)
    scores = score(maps, candidates, features(maps, candidates, cell_width, prior))
    chosen = select(candidates, scores)
    sums, sure = candidates.sums[chosen], scores[chosen]
    # Shading can pass for one or two huge cells, which the border always cuts.
    if np.where(sums[:, BORDER] > 0, 0.4, 1) @ (sure > SURE_CELL) < 1:
        return None
    familiarity = float(sure @ sums[:, AREA] / np.count_nonzero(candidates.fragments))
    if familiarity < CHANCE_FAMILIARITY:
        return None
    labels = candidates.painted(chosen)[candidates.fragments]
    weights = sure**2 * np.where(sums[:, BORDER] > 0, CUT_OFF, 1)
    width = weighted_median(cell_widths(labels, edge_distance(labels))[1:], weights)
    inside = labels > 0
    rim = filters.morphed(inside, cv2.MORPH_DILATE, filters.square(width / 2)) & ~inside
    brighter = not rim.any() or maps.contrast[inside].mean() > maps.contrast[rim].mean()
    return FrameStats(
        cell_width=max(width / float(maps.zoom), NARROWEST),
        prior=ShapePrior.fit(sums, weights, width),
        brightness_range=extent,
        polarity=1.0 if brighter else -1.0,
        familiarity=familiarity,
        support=float(np.sum(sure**2)),
    )


def first_prior(maps: Maps, candidates: CandidateSet, cell_width: float) -> ShapePrior:
    """Learn the shape from the cells that the boundaries alone give; faint ones count little."""
    cells, unit = plain_cut(candidates), cell_width * float(maps.zoom)
    sums = candidates.sums[cells]
    weights = np.minimum(sums[:, DEPTH], unit**2 / 3) * candidates.peaks[cells] ** 4
    return ShapePrior.fit(sums, weights * np.where(sums[:, BORDER] > 0, CUT_OFF, 1), unit)


def _settled(image: Array, extent: float, width: float, refine: Refine) -> FrameStats | None:
    """Survey again if the width that was measured calls for another zoom than the one assumed.

    What counts as one cell shifts with the zoom, so the shape is learnt at the one that a run uses.
    """
    stats = _survey_at(image, extent, width, refine)
    if stats is None or zoom_for(stats.cell_width) == zoom_for(width):
        return stats
    again = _survey_at(image, extent, stats.cell_width, refine) or stats
    # Where the first reading bore its guess out, a second that contradicts it is the odd one.
    odd = same_width(stats.cell_width, width) and not same_width(again.cell_width, stats.cell_width)
    return stats if odd else again


def same_width(first: float, second: float) -> bool:
    """Tell whether two widths are close enough to mean the same objects."""
    return abs(math.log(first / second)) < math.log(SAME_WIDTH)
