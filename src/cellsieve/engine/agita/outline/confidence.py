"""The probability that an outline is right: that it overlaps a nucleus by over half their union.

It is a logistic regression on the evidence below. `training/fit_agita_confidence.py` fits it.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from cellsieve.engine.agita.features import Features
from cellsieve.engine.data.arrays import Array

WEIGHTS = Path(__file__).with_name("confidence.json")


def outline_evidence(
    scores: Array, features: Features, samples: Features, sample_score: float
) -> dict[str, Array]:
    """Return, by name, what speaks for or against each of a frame's outlines.

    Edge and SNR are relative to the samples'. Their absolute values tell mostly of the microscope,
    and a fit to those doubts every nucleus in an image that is blurrier than it has seen. Size
    counts only through the score: how much real nuclei vary differs too much between specimens.

    Parameters
    ----------
    scores, features
        Those of the outlines' candidates.
    samples
        The features of the accepted samples.
    sample_score
        The samples' median score.
    """
    return {
        "log_score": np.log1p(scores.clip(0)),
        "shortfall": np.minimum(scores - sample_score, 0),
        "median_edge": features.median_edge - np.median(samples.median_edge),
        "log_snr": features.log_snr - np.median(samples.log_snr),
    }


def confidence(evidence: Mapping[str, Array]) -> Array:
    """Return the probability that each outline is right."""
    fitted = _fitted()
    # The evidence is held to the range that the fit saw, so no odd value decides alone.
    terms = (t["weight"] * evidence[name].clip(*t["range"]) for name, t in fitted["terms"].items())
    return np.asarray(expit(fitted["intercept"] + sum(terms)))


@cache
def _fitted() -> dict[str, Any]:
    return dict(json.loads(WEIGHTS.read_text(encoding="utf-8")))
