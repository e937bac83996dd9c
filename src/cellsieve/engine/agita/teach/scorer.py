"""Learn from the samples what a good candidate looks like."""

from dataclasses import replace

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.features import Features
from cellsieve.engine.agita.geometry.ellipsoids import radius_of
from cellsieve.engine.agita.score.correction import ScoreCorrection
from cellsieve.engine.agita.score.odds import CandidateScorer, uncorrected_scores
from cellsieve.engine.agita.score.size_prior import SizePrior
from cellsieve.engine.agita.teach.labelled_candidates import labelled_candidates, sample_features
from cellsieve.engine.agita.teach.sizes import SizeRanges
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.training.model import Model

# A normal distribution's standard deviation, over its median absolute deviation.
_DEVIATION_PER_MAD = 1.48


def learn_scorer(model: Model, sensitivity: float) -> CandidateScorer:
    """Learn what a model's samples are like, and correct the score where it gets them wrong."""
    scorer = uncorrected_scorer(model)
    # The correction is learnt first, or it would undo the sensitivity.
    correction = _learn_correction(model, scorer)
    # The search ignores outliers among the samples, except those that the correction is for.
    radii = np.append(scorer.size.extremes, correction.raised_log_radii)
    return replace(
        scorer,
        size=replace(scorer.size, extremes=np.array([radii.min(), radii.max()])),
        correction=correction,
        lift=c.SENSITIVITY_RANGE * (sensitivity - 0.5),
    )


def uncorrected_scorer(model: Model) -> CandidateScorer:
    """Return a scorer that knows only what the accepted samples are like."""
    own = sample_features(model.accepted)
    return CandidateScorer(samples=own, size=_learn_size(model, own.log_radius))


def sample_score(model: Model, scorer: CandidateScorer) -> float:
    """Return the median score of the accepted samples, before any correction."""
    progress = np.array([sample.progress for sample in model.accepted])
    return float(np.median(uncorrected_scores(scorer.samples, progress, scorer)))


def _learn_correction(model: Model, scorer: CandidateScorer) -> ScoreCorrection:
    """Make each accepted nucleus beat its parts and mergers, and each rejection fail."""
    labelled = [labelled_candidates(sample) for sample in model.samples]
    features = Features.joined([each.features for each in labelled])
    counts = [len(each.right) for each in labelled]
    owners, firsts = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts
    progress = np.array([sample.progress for sample in model.samples])[owners]
    accepted = np.array([sample.class_name is not None for sample in model.samples])[owners]
    right = np.concatenate([each.right for each in labelled])
    scores = uncorrected_scores(features, progress, scorer)
    # A sample is found if the best candidate that is it has no clearly better rival.
    best = np.lexsort((-scores, ~right, owners))[firsts]
    rival = np.maximum.reduceat(np.where(right, 0, scores), firsts)
    found = scores[best] > np.maximum(rival - c.CLEAR_LEAD, c.FOUND_ODDS)
    leader = np.where(found, best, firsts)
    raised = accepted & (np.arange(len(owners)) == leader[owners])
    margins = c.TAUGHT_MARGIN - c.DEEP_MARGIN * np.minimum(scores[firsts], 0)
    floors = np.where(found, c.FOUND_ODDS, margins)[owners]
    own = np.maximum(scores[leader], c.TAUGHT_MARGIN)[owners]
    merged = np.concatenate([each.merged for each in labelled])
    ceilings = np.where(
        accepted, np.where(merged, -c.FOUND_ODDS, c.RIVAL_SHARE * own), -c.TAUGHT_MARGIN
    )
    shortfalls = np.where(raised, floors - scores, scores - ceilings)
    faithful = np.array([each.faithful for each in labelled])[owners]
    used = (raised | (right != accepted)) & faithful & np.isfinite(scores)
    return ScoreCorrection.learn(features[used], shortfalls[used], np.where(raised, 1, -1)[used])


def _learn_size(model: Model, log_radii: Array) -> SizePrior:
    samples, ranges = model.accepted, SizeRanges.learn(model)
    ndim = samples[0].mask.ndim
    trend = ranges.trend / ndim
    at_start = log_radii - trend * np.array([sample.progress for sample in samples])
    median = float(np.median(at_start))
    names = np.array([sample.class_name for sample in samples])
    by_class = np.array([np.median(at_start[names == name]) for name in names])
    spread = _DEVIATION_PER_MAD * np.median(abs(at_start - by_class))
    drawn = radius_of(np.array([sample.size for sample in samples]), ndim)
    return SizePrior(
        ranges=ranges,
        ndim=ndim,
        at_start=median,
        trend=trend,
        class_offsets=(by_class.min() - median, by_class.max() - median),
        spread=np.hypot(spread, c.MIN_SIZE_SPREAD + c.FEW_SAMPLES_SPREAD / len(samples)),
        usual=np.quantile(log_radii, c.USUAL_SIZE_QUANTILES),
        extremes=np.quantile(log_radii, c.SEARCH_QUANTILES),
        outline_offset=np.median(np.log(drawn) - log_radii),
    )
