"""Features: how much each candidate looks like one whole nucleus."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import directions, in_batches
from cellsieve.engine.agita.geometry.rays import RayProfiles, nan_mean, nan_quantiles
from cellsieve.engine.agita.preprocess import FrameStats, PreparedFrame
from cellsieve.engine.data.arrays import Array


@dataclass(frozen=True, eq=False)
class Features:
    """One row per candidate in each array. None changes with the image's gain or offset.

    Attributes
    ----------
    log_radius
        Of the ball of the same size, in the frame's units.
    elongation, flatness
        Logs of the ratio between the two longest axes, and between the two shortest.
    log_brightness, log_snr
        Logs of the contrast over that of the frame's objects, and over the noise.
    pedestal
        The share of its height above the background that its surroundings also have. It is high
        for a bright spot inside a nucleus.
    fit_error
        The mean distance of the edges from the ellipsoid, in radii.
    valley_depth
        How far rays rise on their way out, as they do from the valley between two nuclei.
    cut_off
        The share of rays that leave the image.
    weakest_edge, weak_edge, median_edge
        Quantiles of the rays' falls in brightness across the surface.
    tallness
        Log of its extent along Z over that across; 0 in 2D.
    edgeless, raggedness
        The share of rays with no edge, and the others' mean distance from the ellipsoid.
    sharpness
        The share of the typical ray's fall that lies right at the surface.
    waist, neck_valley
        Those of its `neck`.
    is_half, pair_waist, pair_valley
        Whether it is a half of another candidate, and then those of that one's neck.
    lopsidedness
        How much brighter one side is than the other, as in a merger of unlike nuclei.
    profile
        Columns for the mean and the standard deviation over rays, at several distances.
    rim
        Columns for quantiles over rays of the brightness just inside it, and of that around it.
    """

    log_radius: Array
    elongation: Array
    flatness: Array
    log_brightness: Array
    log_snr: Array
    pedestal: Array
    fit_error: Array
    valley_depth: Array
    cut_off: Array
    weakest_edge: Array
    weak_edge: Array
    median_edge: Array
    tallness: Array
    edgeless: Array
    raggedness: Array
    sharpness: Array
    waist: Array
    neck_valley: Array
    is_half: Array
    pair_waist: Array
    pair_valley: Array
    lopsidedness: Array
    profile: Array
    rim: Array

    @classmethod
    def joined(cls, parts: Sequence["Features"]) -> "Features":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __getitem__(self, index: Array | slice) -> "Features":
        return Features(*(getattr(self, field.name)[index] for field in fields(self)))


def features(frame: PreparedFrame, candidates: RayProfiles) -> Features:
    """Describe a frame's candidates."""
    batches = in_batches(len(candidates.shapes))
    return Features.joined([describe(candidates[batch], frame.stats) for batch in batches])


def describe(rays: RayProfiles, stats: FrameStats) -> Features:
    """Describe candidates by their rays, relative to the statistics of their frame."""
    contrast, (inner, outer) = rays.contrast, c.EDGE_STEPS
    low, height = (a[:, None, None].astype(np.float32) for a in (rays.outside, contrast))
    values = ((rays.values - low) / height).clip(*c.PROFILE_RANGE)
    beyond = np.where(np.isnan(values[:, :, outer]), values[:, :, outer - 1], values[:, :, outer])
    falls = np.minimum(values[:, :, inner], c.EDGE_CEILING) - beyond
    weakest_edge, weak_edge, median_edge = nan_quantiles(falls, c.EDGE_QUANTILES).T
    lengths = np.log(np.linalg.svd(rays.shapes.axes, compute_uv=False))
    raised = rays.outside - stats.background
    distances, _, whole_falls = rays.fit_edges
    seen, edged = ~np.isnan(values[:, :, c.STEPS_PER_RADIUS + 1]), whole_falls > 0
    misses = abs(distances - 1)
    before, after = (values[:, :, step] for step in c.SHARPNESS_STEPS)
    steepness = (before - after) * height[:, 0] / np.where(edged, whole_falls, np.nan)
    body = np.nan_to_num(values[:, :, c.BODY_STEPS[1]], nan=1)
    reach, unit = np.log(rays.shapes.reach), directions(rays.shapes.ndim)
    return Features(
        log_radius=np.log(rays.shapes.radii),
        elongation=lengths[:, 0] - lengths[:, 1],
        flatness=lengths[:, -2] - lengths[:, -1],
        log_brightness=np.log(contrast / np.maximum(stats.contrast, contrast / c.MAX_BRIGHTNESS)),
        log_snr=np.log(contrast / np.maximum(stats.noise, contrast / c.MAX_SNR)),
        pedestal=raised / (contrast + abs(raised)),
        fit_error=nan_mean(np.where(seen, np.where(edged, misses, c.NO_EDGE_ERROR), np.nan)),
        valley_depth=_valley_depth(values),
        cut_off=np.isnan(values[:, :, outer]).mean(axis=1),
        weakest_edge=weakest_edge,
        weak_edge=weak_edge,
        median_edge=median_edge,
        tallness=(reach[:, 0] - reach[:, 1:].mean(axis=1)) * (rays.shapes.ndim == 3),
        edgeless=nan_mean(np.where(seen, ~edged, np.nan)),
        raggedness=nan_mean(np.where(edged, misses, np.nan)),
        sharpness=nan_quantiles(steepness, [0.5])[:, 0],
        waist=rays.neck.waist,
        neck_valley=rays.neck.valley,
        is_half=rays.seams.any(axis=1).astype(float),
        pair_waist=rays.necks[:, 0],
        pair_valley=rays.necks[:, 1],
        lopsidedness=np.linalg.norm(np.einsum("nr,ra->na", body, unit) / len(unit), axis=1),
        profile=_profile(values),
        rim=np.hstack([nan_quantiles(values[:, :, k], c.RIM_QUANTILES) for k in c.RIM_STEPS]),
    )


def _valley_depth(values: Array) -> Array:
    inwards = values.T[c.STEPS_PER_RADIUS - 1 :: -1].copy()
    highest_ahead = depths = np.zeros(inwards.shape[1:], np.float32)
    for step in inwards:
        highest_ahead = np.fmax(highest_ahead, step)
        depths = np.fmax(depths, highest_ahead - step)
    return nan_mean(depths, 0)


def _profile(values: Array) -> Array:
    steps = values.T[list(c.PROFILE_STEPS)]
    means = nan_mean(steps)
    spreads = np.sqrt(np.maximum(nan_mean(steps * steps) - means**2, 0))
    return np.stack([means, spreads], axis=1).reshape(2 * len(steps), -1).T


def wholeness(features: Features) -> Array:
    """Return log odds, up to a constant, that each candidate is neither a part nor a merger.

    Unlike the score it needs no samples, so it can judge the candidates for a first click.
    """
    return np.asarray(
        c.WEAK_EDGE_WEIGHT * features.weak_edge
        + c.FIT_ERROR_WEIGHT * features.fit_error
        + c.VALLEY_WEIGHT * features.valley_depth
        + c.ELONGATION_WEIGHT * features.elongation
        + c.CUT_OFF_WEIGHT * features.cut_off
    )
