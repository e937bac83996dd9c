"""Features: how much each candidate looks like one whole nucleus."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from cellsieve.engine.agita import constants as c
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
    profile
        Columns for the mean and the standard deviation over rays, at several distances.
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
    profile: Array

    @classmethod
    def joined(cls, parts: Sequence["Features"]) -> "Features":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __getitem__(self, index: Array | slice) -> "Features":
        return Features(*(getattr(self, field.name)[index] for field in fields(self)))


def features(frame: PreparedFrame, candidates: RayProfiles) -> Features:
    """Describe a frame's candidates."""
    return describe(candidates, frame.stats)


def describe(rays: RayProfiles, stats: FrameStats) -> Features:
    """Describe candidates by their rays, relative to the statistics of their frame."""
    contrast, (inner, outer) = rays.contrast, c.EDGE_STEPS
    low, height = (a[:, None, None].astype(np.float32) for a in (rays.outside, contrast))
    values = (rays.values - low) / height
    beyond = (rays.beyond(outer) - low[:, 0]) / height[:, 0]
    falls = np.minimum(values[:, :, inner], c.EDGE_CEILING) - beyond
    weakest_edge, weak_edge, median_edge = nan_quantiles(falls, c.EDGE_QUANTILES).T
    lengths = np.log(np.linalg.svd(rays.shapes.axes, compute_uv=False))
    raised = rays.outside - stats.background
    return Features(
        log_radius=np.log(rays.shapes.radii),
        elongation=lengths[:, 0] - lengths[:, 1],
        flatness=lengths[:, -2] - lengths[:, -1],
        log_brightness=np.log(contrast / np.maximum(stats.contrast, contrast / c.MAX_BRIGHTNESS)),
        log_snr=np.log(contrast / np.maximum(stats.noise, contrast / c.MAX_SNR)),
        pedestal=raised / (contrast + abs(raised)),
        fit_error=_fit_error(rays),
        valley_depth=_valley_depth(values),
        cut_off=np.isnan(values[:, :, outer]).mean(axis=1),
        weakest_edge=weakest_edge,
        weak_edge=weak_edge,
        median_edge=median_edge,
        profile=_profile(values),
    )


def _fit_error(rays: RayProfiles) -> Array:
    distances, _, falls = rays.edges(c.FIT_LEVEL)
    errors = np.where(falls > 0, abs(distances - 1), c.NO_EDGE_ERROR)
    errors[np.isnan(rays.values[:, :, c.STEPS_PER_RADIUS + 1])] = np.nan
    return nan_mean(errors)


def _valley_depth(values: Array) -> Array:
    highest_ahead = depths = np.zeros(values.shape[:2], np.float32)
    for step in reversed(range(c.STEPS_PER_RADIUS)):
        highest_ahead = np.fmax(highest_ahead, values[:, :, step])
        depths = np.fmax(depths, highest_ahead - values[:, :, step])
    return nan_mean(depths)


def _profile(values: Array) -> Array:
    columns = []
    for step in c.PROFILE_STEPS:
        mean = nan_mean(values[:, :, step])
        columns += [mean, np.sqrt(nan_mean((values[:, :, step] - mean[:, None]) ** 2))]
    return np.column_stack(columns)
