"""A small perceptron that corrects the network's maps, fitted in a moment to a user's outlines."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.constants import (
    PIXEL_BATCH,
    PIXEL_DECAY,
    PIXEL_HIDDEN,
    PIXEL_RATE,
    PIXEL_STEPS,
)
from cellsieve.engine.mamle.preprocess.maps import Maps
from cellsieve.engine.mamle.teach.odds import probability
from cellsieve.engine.mamle.teach.pixel_features import feature_pyramid, logits, weighted_planes

SEED = 0
LOSS_WEIGHTS = np.array([1, 3, 2], np.float32)  # of foreground, depth and contact


class PixelRows(NamedTuple):
    """For some pixels: their features, of which the first three are `logits`, and the truth.

    The truth is the foreground, depth and contact, or NaN where one of them is not known.
    """

    features: Array
    truth: Array


@dataclass(frozen=True, eq=False)
class PixelModel:
    """One hidden layer, whose output is added to the network's logits.

    Attributes
    ----------
    trust
        The factor on those logits, which falls where the network is wrong.
    blend
        The share of the taught maps in the result; the rest is the network's own.
    """

    hidden_weights: Array
    hidden_bias: Array
    weights: Array
    bias: Array
    trust: Array
    blend: float = 1.0

    def __call__(self, maps: Maps) -> Maps:
        """Return the maps as taught."""
        return blended(maps, self.predict(maps), self.blend)

    def predict(self, maps: Maps) -> Array:
        """Return the taught foreground, depth and contact."""
        hidden = weighted_planes(feature_pyramid(maps), self.hidden_weights)
        hidden += self.hidden_bias[:, None, None]
        change = np.tensordot(self.weights.T, np.maximum(hidden, 0, out=hidden), 1)
        # Each pixel is judged alone, and a little smoothing makes neighbours agree.
        change = np.array([filters.smooth(plane, 0.6) for plane in change])
        return probability(
            change + self.bias[:, None, None] + self.trust[:, None, None] * logits(maps)
        )


def blended(maps: Maps, taught: Array, blend: float) -> Maps:
    """Mix taught foreground, depth and contact into the network's."""
    own = np.array([maps.foreground, maps.depth, maps.contact])
    foreground, depth, contact = own + blend * (taught - own)
    return replace(maps, foreground=foreground, depth=depth, contact=contact)


def fit_pixel_model(rows: PixelRows) -> PixelModel:
    """Minimise the cross-entropy by Adam, starting from a model that changes nothing."""
    rng, count = np.random.default_rng(SEED), rows.features.shape[1]
    mean, spread = rows.features[::7].mean(axis=0), rows.features[::7].std(axis=0) + 0.05
    inputs, shipped = (rows.features - mean) / spread, rows.features[:, :3].copy()
    first = rng.normal(0, count**-0.5, (count, PIXEL_HIDDEN))
    start = first, np.zeros(PIXEL_HIDDEN), np.zeros((PIXEL_HIDDEN, 3)), np.zeros(3), np.ones(3)
    values = [part.astype(np.float32) for part in start]
    moments = [(np.zeros_like(part), np.zeros_like(part)) for part in values]
    hidden_weights, hidden_bias, weights, bias, trust = values
    truth, counts = np.nan_to_num(rows.truth), np.isfinite(rows.truth) * LOSS_WEIGHTS / PIXEL_BATCH
    for step in range(1, PIXEL_STEPS + 1):
        batch = rng.integers(len(inputs), size=PIXEL_BATCH)
        given, before = inputs[batch], shipped[batch]
        hidden = np.maximum(given @ hidden_weights + hidden_bias, 0)
        error = probability(hidden @ weights + bias + trust * before) - truth[batch]
        error *= counts[batch]
        back = (error @ weights.T) * (hidden > 0)
        gradients = (
            given.T @ back,
            back.sum(0),
            hidden.T @ error,
            error.sum(0),
            (error * before).sum(0),
        )
        rate = PIXEL_RATE * min(step / 10, 1) * (1 - step / (PIXEL_STEPS + 1))
        for value, gradient, (average, square) in zip(values, gradients, moments, strict=True):
            average += 0.1 * (gradient - average)
            square += 0.01 * (gradient * gradient - square)
            value -= rate * average / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        for matrix in (hidden_weights, weights):
            matrix *= 1 - rate * PIXEL_DECAY
    scaled = hidden_weights / spread[:, None]
    return PixelModel(scaled, hidden_bias - mean @ scaled, weights, bias, trust)
