"""Score: the log odds that a candidate is one whole nucleus like the user's."""

from dataclasses import dataclass

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.features import Features
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.preprocess import PreparedFrame
from cellsieve.engine.agita.score_correction import ScoreCorrection
from cellsieve.engine.agita.select import best_disjoint
from cellsieve.engine.agita.size_prior import SizePrior
from cellsieve.engine.agita.teach.sizes import within
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.training.forest import Forest


@dataclass(frozen=True, eq=False)
class CandidateScorer:
    """What the samples say of a good candidate.

    Attributes
    ----------
    forest
        Tells accepted nuclei from their parts, from merged nuclei and from rejections.
    threshold
        The `wholeness` at which a candidate is as likely right as wrong.
    min_log_brightness, min_log_snr, max_pedestal
        Candidates beyond these limits are penalised.
    log_brightness
        The samples' median.
    correction
        Puts right the samples that all the rest gets wrong.
    """

    forest: Forest
    threshold: float
    min_log_brightness: float
    min_log_snr: float
    max_pedestal: float
    log_brightness: float
    size: SizePrior
    correction: ScoreCorrection | None = None


def score(
    frame: PreparedFrame, candidates: RayProfiles, features: Features, *, scorer: CandidateScorer
) -> Array:
    """Return each candidate's log odds; those above 0 are worth keeping."""
    scores, size = _without_size(features, scorer), scorer.size
    typical = _typical_log_radius(frame, candidates, features, scores, size)
    scores = _with_size(scores, features, scorer, typical, frame.progress)
    return scores if scorer.correction is None else scores + scorer.correction.of(features)


def uncorrected_scores(features: Features, progress: Array, scorer: CandidateScorer) -> Array:
    """Score candidates around samples, whose frames are known only by their `progress`."""
    scores, size = _without_size(features, scorer), scorer.size
    for moment in np.unique(progress):
        then, typical = progress == moment, size.at_start + size.trend * moment
        scores[then] = _with_size(scores[then], features[then], scorer, typical, moment)
    return scores


def _with_size(
    scores: Array, features: Features, scorer: CandidateScorer, typical: float, progress: float
) -> Array:
    """Penalise candidates for being far from the `typical` log radius."""
    size, offset = scorer.size, features.log_radius - typical
    deviations = (offset - offset.clip(*size.class_offsets)) / size.spread
    too_small = np.maximum(-1 - deviations, 0)
    too_dim = np.maximum(scorer.log_brightness - features.log_brightness, 0)
    penalty = deviations**2 / 2 + c.SMALL_AND_DIM_PENALTY * (too_small * too_dim)
    # A typed range overrides all that was learnt about size.
    ranges = size.typed(progress)
    fits, typed = within(features.log_radius, ranges), np.isfinite(ranges[:, 1])
    scores = scores - np.where(fits[:, typed].any(axis=1), 0, penalty)
    return np.where(fits.any(axis=1), scores, -np.inf)


def wholeness(features: Features) -> Array:
    """Return log odds, up to a constant, that each candidate is neither a part nor a merger."""
    return np.asarray(
        c.WEAK_EDGE_WEIGHT * features.weak_edge
        + c.FIT_ERROR_WEIGHT * features.fit_error
        + c.VALLEY_WEIGHT * features.valley_depth
        + c.ELONGATION_WEIGHT * features.elongation
        + c.CUT_OFF_WEIGHT * features.cut_off
    )


def forest_rows(features: Features) -> Array:
    """Return the features that the forest sees.

    Radius, brightness and SNR are left out. They have penalties of their own, which also hold for
    values that no sample has.
    """
    return np.column_stack(
        [
            features.elongation,
            features.flatness,
            features.pedestal,
            features.fit_error,
            features.valley_depth,
            features.cut_off,
            features.weakest_edge,
            features.weak_edge,
            features.median_edge,
            features.profile,
            wholeness(features),
        ]
    )


def _without_size(features: Features, scorer: CandidateScorer) -> Array:
    vote = scorer.forest.probabilities(forest_rows(features))[:, 1]
    forest_odds = np.log((vote + c.FOREST_SMOOTHING) / (1 + c.FOREST_SMOOTHING - vote))
    return np.asarray(
        wholeness(features)
        - scorer.threshold
        + c.FOREST_WEIGHT * forest_odds
        - c.DIM_PENALTY * np.maximum(scorer.min_log_brightness - features.log_brightness, 0)
        - c.LOW_SNR_PENALTY * np.maximum(scorer.min_log_snr - features.log_snr, 0)
        - c.PEDESTAL_PENALTY * np.maximum(features.pedestal - scorer.max_pedestal, 0)
    )


def _typical_log_radius(
    frame: PreparedFrame,
    candidates: RayProfiles,
    features: Features,
    scores: Array,
    size: SizePrior,
) -> float:
    """Combine the size expected at this time point with that of the frame's confident nuclei.

    The expectation alone is wrong for a movie that starts later or runs longer than the samples'.
    """
    radii = features.log_radius
    deviations = (radii - radii.clip(*size.usual)) / size.spread
    margins = scores - deviations**2 / 2
    margins = np.where(features.cut_off < c.CONFIDENT_CUT_OFF, margins, 0)
    confident = best_disjoint(candidates.shapes, margins)
    expected = [size.at_start + size.trend * frame.progress] * c.EXPECTED_SIZE_WEIGHT
    return float(np.median([*expected, *radii[confident]]))
