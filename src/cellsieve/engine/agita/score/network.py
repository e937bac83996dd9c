"""The fixed part of the score: small networks that judge a candidate beside the samples.

They have learnt from many kinds of nucleus which differences from the samples matter. A plate of
chromosomes is unlike any clicked interphase and still one object; half a nucleus is not.
`training/fit_agita_score.py` fits them.
"""

import json
from dataclasses import fields
from functools import cache
from pathlib import Path

import numpy as np

from cellsieve.engine.agita.features import Features
from cellsieve.engine.agita.score.size_prior import SizePrior
from cellsieve.engine.data.arrays import Array

WEIGHTS = Path(__file__).with_name("network.json")
# Radius and SNR depend on the units and the pixel size, so only their differences are given.
_RELATIVE_ONLY = ("log_radius", "log_snr")
# The features that are also given as differences from the samples' median.
_COMPARED = (
    "log_brightness",
    "log_snr",
    "elongation",
    "tallness",
    "pedestal",
    "fit_error",
    "valley_depth",
    "weak_edge",
    "median_edge",
    "sharpness",
)


def network_inputs(features: Features, samples: Features, size: SizePrior, offsets: Array) -> Array:
    """Return a row for each candidate, given how far its log radius is from the typical one."""
    own = [getattr(features, f.name) for f in fields(features) if f.name not in _RELATIVE_ONLY]
    usual = np.median([getattr(samples, name) for name in _COMPARED], axis=1)
    compared = [getattr(features, name) - at for name, at in zip(_COMPARED, usual, strict=True)]
    unusual = offsets - offsets.clip(*size.class_offsets)
    dimmer = np.minimum(features.log_brightness - samples.log_brightness.min(), 0)
    setting = np.tile([size.ndim, size.spread], (len(offsets), 1))
    columns = [*own, *compared, offsets, unusual, unusual / size.spread, dimmer, setting]
    return np.column_stack(columns).astype(np.float32)


def log_odds(inputs: Array) -> Array:
    """Return the log odds that each candidate is one whole nucleus."""
    (low, high), networks = _fitted()
    # Inputs are held to the range that the fit saw, so no odd value decides alone.
    held = inputs.clip(low, high)
    return np.asarray(np.mean([_output(layers, held) for layers in networks], axis=0), float)


def _output(layers: list[Array], inputs: Array) -> Array:
    # One small product per candidate: a large one wakes BLAS threads, which fight the frames' own.
    values = inputs[:, None]
    for layer in layers[:-1]:
        values = np.maximum(values @ layer[:-1] + layer[-1], 0)
    return np.asarray((values @ layers[-1][:-1] + layers[-1][-1])[:, 0, 0])


@cache
def _fitted() -> tuple[Array, list[list[Array]]]:
    """Return the inputs' limits, and each network's layers: weights, with biases as a last row."""
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    networks = [[np.array(layer, np.float32) for layer in each] for each in stored["networks"]]
    return np.array(stored["limits"], np.float32), networks
