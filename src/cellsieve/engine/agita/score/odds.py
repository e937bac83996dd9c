"""The score of each candidate: the network's odds, and what the samples and settings add."""

from dataclasses import dataclass

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.features import Features
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.preprocess import PreparedFrame
from cellsieve.engine.agita.score.correction import ScoreCorrection
from cellsieve.engine.agita.score.network import log_odds, network_inputs
from cellsieve.engine.agita.score.size_prior import SizePrior
from cellsieve.engine.agita.select import best_disjoint
from cellsieve.engine.agita.teach.sizes import within
from cellsieve.engine.data.arrays import Array


@dataclass(frozen=True, eq=False)
class CandidateScorer:
    """What the samples say of a good candidate.

    Attributes
    ----------
    samples
        The features of the accepted ones.
    correction
        Puts right the samples that the network gets wrong.
    lift
        The odds that the sensitivity adds.
    """

    samples: Features
    size: SizePrior
    correction: ScoreCorrection | None = None
    lift: float = 0.0


def score(
    frame: PreparedFrame, candidates: RayProfiles, features: Features, *, scorer: CandidateScorer
) -> Array:
    """Return each candidate's log odds; those above 0 are worth keeping."""
    size, radii = scorer.size, features.log_radius
    # The size expected at this time is wrong for a movie that starts later or runs longer than the
    # samples'. So the frame's confident nuclei, of any size that a sample has, have a say.
    rough = _odds(features, scorer, radii - radii.clip(*size.usual), frame.progress)
    confident = best_disjoint(candidates.shapes, rough * (features.cut_off < c.CONFIDENT_CUT_OFF))
    typical = size.typical(frame.progress, radii[confident])
    scores = _odds(features, scorer, radii - typical, frame.progress)
    scores = _within_typed_sizes(scores, features, size, frame.progress)
    return scores if scorer.correction is None else scores + scorer.correction.of(features)


def uncorrected_scores(features: Features, progress: Array, scorer: CandidateScorer) -> Array:
    """Score candidates around samples, whose frames are known only by their `progress`."""
    scores = np.zeros(len(progress))
    for moment in np.unique(progress):
        then = features[progress == moment]
        odds = _odds(then, scorer, then.log_radius - scorer.size.typical(moment), moment)
        scores[progress == moment] = _within_typed_sizes(odds, then, scorer.size, moment)
    return scores


def _odds(features: Features, scorer: CandidateScorer, offsets: Array, progress: float) -> Array:
    """Score candidates whose log radii lie at `offsets` from the typical one."""
    # A typed range overrides what was learnt about size.
    ranges = scorer.size.typed(progress)
    typed = within(features.log_radius, ranges)[:, np.isfinite(ranges[:, 1])].any(axis=1)
    offsets = np.where(typed, offsets.clip(-c.TYPED_OFFSET, c.TYPED_OFFSET), offsets)
    inputs = network_inputs(features, scorer.samples, scorer.size, offsets)
    least_snr = min(scorer.samples.log_snr.min() - c.SNR_ALLOWANCE, c.SUFFICIENT_SNR)
    # A smaller candidate averages over fewer pixels, so noise makes its like more easily.
    least_radius = np.log(scorer.size.searched_radii(progress)[0])
    smaller = np.minimum(features.log_radius - least_radius, 0) * scorer.size.ndim / 2
    noisy = c.LOW_SNR_PENALTY * np.maximum(least_snr - features.log_snr - smaller, 0)
    odds = log_odds(inputs) - noisy + scorer.lift + c.BENEFIT_OF_DOUBT
    # One that shows no surroundings at all cannot be told from its background.
    return np.where(features.cut_off < 1, odds, -c.MAX_CORRECTION)


def _within_typed_sizes(
    scores: Array, features: Features, size: SizePrior, progress: float
) -> Array:
    return np.where(within(features.log_radius, size.typed(progress)).any(axis=1), scores, -np.inf)
