"""The pixel model, fitted and then blended with the network as far as cross-validation supports."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.calibration.survey import first_prior
from cellsieve.engine.mamle.constants import (
    BLEND_MARGIN,
    BLENDS,
    FOLDS,
    PIXEL_ROWS,
    PRESUMED_WEIGHT,
    VIEW_SCALES,
)
from cellsieve.engine.mamle.features import features
from cellsieve.engine.mamle.preprocess.maps import Maps, preprocess
from cellsieve.engine.mamle.preprocess.scale import zoom_for
from cellsieve.engine.mamle.propose.hierarchy import propose
from cellsieve.engine.mamle.regions import true_maps
from cellsieve.engine.mamle.score import score
from cellsieve.engine.mamle.select import select
from cellsieve.engine.mamle.teach.patches import Patch
from cellsieve.engine.mamle.teach.pixel_features import feature_pyramid, features_at
from cellsieve.engine.mamle.teach.pixel_model import (
    PixelModel,
    PixelRows,
    blended,
    fit_pixel_model,
)
from cellsieve.engine.score import Score
from cellsieve.engine.score import score as compare


class Validated(NamedTuple):
    """The pixel model, or None if it does not help; and the held-out scores without it and with."""

    model: PixelModel | None
    untaught: Score
    taught: Score


def validated_pixel_model(patches: Sequence[Patch], division: float) -> Validated:
    """Try each of the `BLENDS` on patches that the model was not fitted to."""
    if len(patches) < FOLDS:
        return Validated(None, Score(), Score())
    # A patch counts by the root of its judged area, so that a large box does not drown the rest.
    shares = np.sqrt(
        [np.count_nonzero(patch.labels >= 0) / patch.cell_width**2 for patch in patches]
    )
    counts = (PIXEL_ROWS * shares / shares.sum()).astype(int)
    maps = [preprocess(patch.image, zoom_for(patch.cell_width), patch.floor) for patch in patches]
    rows = [_rows(*each, seed) for seed, each in enumerate(zip(patches, maps, counts, strict=True))]
    scores = dict.fromkeys(BLENDS, Score())
    for fold in range(FOLDS):
        model = _fitted([part for k, part in enumerate(rows) if k % FOLDS != fold])
        for patch, own in zip(patches[fold::FOLDS], maps[fold::FOLDS], strict=True):
            taught = model.predict(own)
            for blend in scores:
                scores[blend] += _scored(patch, blended(own, taught, blend), division)

    def merit(blend: float) -> float:
        """F1 and the outlines' closeness, less what so few objects could gain by luck."""
        result = scores[blend]
        luck = BLEND_MARGIN * math.sqrt(blend / max(result.true, 1))
        return result.f1 * (1 + result.mean_iou) / 2 - luck

    best = max(scores, key=merit)
    return Validated(replace(_fitted(rows), blend=best) if best else None, scores[0], scores[best])


def _fitted(rows: Sequence[PixelRows]) -> PixelModel:
    return fit_pixel_model(PixelRows(*map(np.concatenate, zip(*rows, strict=True))))


def _rows(patch: Patch, upright: Maps, count: int, seed: int) -> PixelRows:
    """Draw pixels from a patch as it is, and turned and at other scales."""
    rng, parts = np.random.default_rng(seed), []
    weights = (patch.labels >= 0) + PRESUMED_WEIGHT * (
        0 if patch.presumed is None else patch.presumed
    )
    for turns, factor in enumerate(VIEW_SCALES):
        image, labels, chances = (
            np.ascontiguousarray(np.rot90(plane, turns), np.float32)
            for plane in (patch.image, patch.labels, weights)
        )
        zoom = zoom_for(patch.cell_width, factor)
        maps = preprocess(image, zoom, patch.floor) if turns else upright
        labels, chances = (_resampled(plane, maps) for plane in (labels, chances))
        total = np.cumsum(chances, dtype=float)
        picks = np.searchsorted(total, rng.random(count // len(VIEW_SCALES) + 1) * total[-1])
        rows, columns = np.unravel_index(picks, labels.shape)
        truth = true_maps(np.maximum(labels, 0).astype(np.int32))[1]
        # An outline's neighbour may be a cell that was not judged.
        unjudged = (labels < 0) & (chances == 0)
        truth[2, filters.morphed(unjudged, cv2.MORPH_DILATE, filters.square(3))] = np.nan
        truth[1, np.isin(labels, patch.cut)] = np.nan
        parts.append((features_at(feature_pyramid(maps), rows, columns), truth[:, rows, columns].T))
    return PixelRows(*map(np.concatenate, zip(*parts, strict=True)))


def _scored(patch: Patch, maps: Maps, division: float) -> Score:
    """Segment a patch's maps, and compare what lies mostly in its judged part."""
    candidates = propose(maps)
    prior = first_prior(maps, candidates, patch.cell_width)
    scores = score(maps, candidates, features(maps, candidates, patch.cell_width, prior), division)
    found = candidates.painted(select(candidates, scores))[candidates.fragments]
    truth = _resampled(patch.whole, maps)
    judged = np.bincount(found.ravel(), truth.ravel() >= 0) > np.bincount(found.ravel()) / 2
    return compare(np.maximum(truth, 0), found * judged[found])


def _resampled(plane: Array, maps: Maps) -> Array:
    """Take a plane of a patch to the working scale, without mixing its values."""
    rows, columns = (
        np.minimum(((np.arange(count) + 0.5) / float(maps.zoom)).astype(int), side - 1)
        for count, side in zip(maps.depth.shape, plane.shape, strict=True)
    )
    return np.asarray(plane[np.ix_(rows, columns)])
