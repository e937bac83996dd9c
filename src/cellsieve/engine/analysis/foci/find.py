"""Finding the foci of each object, with no threshold to set.

An object's glow is fitted and taken away. Peaks of what is left are fitted as Gaussian spots, in
turn with the glow. A spot is a focus if it stands out from the object's own noise and texture. So
an object's foci depend only on the pixels and outlines around it.
"""

import math

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cellsieve.engine.analysis.foci import constants as c
from cellsieve.engine.analysis.foci.contrast import SpotFilter, texture, voxel_noise
from cellsieve.engine.analysis.foci.crops import Crops
from cellsieve.engine.analysis.foci.glow import Glow
from cellsieve.engine.analysis.foci.spots import (
    AMPLITUDE,
    AXIAL_SIGMA,
    CROP,
    PLACE,
    SIGMA,
    SPOT_SIZE,
    Canvas,
    X,
    Y,
)
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.measure.spans import Spans

# The objects' voxels that are searched at once, which bounds the memory.
_BATCH = 2**16


def find_foci(
    spans: Spans, channel: Array, invalid: Mask | None, spacing: tuple[float, ...]
) -> pd.DataFrame:
    """Return the foci of the objects in `spans`, in order of label.

    An object that lies in one slice of a 3D frame is searched in that slice.

    Returns
    -------
    pandas.DataFrame
        ``label``; the position in array indices; ``amplitude``, the peak above the glow;
        ``brightness``, all of its light; ``sigma`` in pixels; and its ``significance``.
    """
    pixels, aspect = channel.ravel(), spacing[-1] / spacing[0]
    names = ["label", *"zyx", "amplitude", "brightness", "sigma", "significance"]
    found = [_Search(batch, pixels, invalid, aspect).foci() for batch in spans.batches(_BATCH)]
    foci = pd.DataFrame(np.vstack([np.empty((0, len(names))), *found]), columns=names)
    return foci.astype({"label": np.int64}).drop(columns=["z"] * (channel.ndim == 2))


class _Search:
    """The search of a batch of objects. Its `spots` are taken out of its `canvas`."""

    def __init__(self, spans: Spans, pixels: Array, invalid: Mask | None, aspect: float) -> None:
        self.labels, self.crops = spans.labels, (crops := Crops.around(spans))
        at = crops.in_frame(spans.frame.shape)
        labels, image = spans.frame.ravel()[at], pixels[at].astype(np.float32)
        image[~np.isfinite(image) | (invalid is not None and invalid.ravel()[at])] = np.nan
        self.own, self.outlined = labels == crops.per_voxel(spans.labels), labels > 0
        inner = self.own & np.isfinite(image)
        self.inner, self.sizes = np.flatnonzero(inner), crops.total(inner)
        levels = crops.total(np.where(inner, image, 0)) / np.maximum(self.sizes, 1)
        image -= crops.per_voxel(levels.astype(np.float32))
        self.widths = _widths(crops, self.own)
        # In a flat image, rounding errors must not pass for foci.
        noise = voxel_noise(crops, image, inner) + 1e-6 * np.abs(levels) + 1e-30
        others = self.outlined & ~self.own
        self.glow = Glow(crops, image, self.own, others, self.widths, noise, aspect)
        weighted = np.where(self.glow.weights > 0, image * self.glow.weights, 0)
        self.canvas = Canvas.of(crops, weighted, self.glow.weights)
        self.filter = SpotFilter.of(crops, self.widths, aspect)
        self.least_texture = c.MIDDLE_NOISE * self.filter.gain * noise
        self.widest = np.clip(c.WIDEST_SIGMA * self.widths, *c.WIDEST_LIMITS)
        share = np.interp(self.sizes, c.SMALL_SIZES, (c.SMALL_SHARE, 1))
        self.candidate, self.significant = share * c.CANDIDATE, share * c.SIGNIFICANT
        self.spots = np.empty((0, SPOT_SIZE))

    @property
    def owners(self) -> Array:
        return self.spots[:, CROP].astype(int)

    def foci(self) -> Array:
        """Return a row for each focus, with the columns of `find_foci`."""
        noise = self._find_spots()
        # Spots that are no foci are texture after all.
        self._keep(self._contrasts() > (self.significant * noise)[self.owners])
        self.spots = self.spots[np.argsort(self.owners, kind="stable")]
        counts = np.bincount(self.owners, minlength=len(noise))
        self.glow.subtract(self.canvas.left, counts > 0)
        calmed = 1 + c.SMOOTHED_VOXELS * counts / np.maximum(self.sizes, 1)
        _, noise = self._contrast_and_noise(counts > 0, calmed)
        spots, owners = self.spots, self.owners
        amplitude, sigma = spots[:, AMPLITUDE], spots[:, SIGMA]
        significance = self._contrasts() / noise[owners]
        sharp = np.maximum(c.SHARP_SIGMA * self.widths, c.LEAST_SHARP_SIGMA)[owners]
        clear = significance > self.significant[owners] * np.maximum(sigma / sharp, 1) ** 2
        clear &= (sigma > c.HOT_SIGMA) & (sigma < self.widest[owners]) & self._in_own_object()
        depth = np.where(
            self.crops.solid[owners], math.sqrt(2 * math.pi) * spots[:, AXIAL_SIGMA], 1
        )
        places = spots[:, PLACE] + self.crops.corners[owners]
        light = amplitude * 2 * math.pi * sigma**2 * depth
        columns = self.labels[owners], places, amplitude, light, sigma, significance
        return np.asarray(np.column_stack(columns)[clear])

    def _find_spots(self) -> Array:
        """Add and fit spots until an object shows no more. Returns each object's noise."""
        active, noise = self.sizes >= c.LEAST_VOXELS, np.zeros(len(self.sizes))
        self.glow.subtract(self.canvas.left, active)
        for turn in range(c.ROUNDS):
            contrast, now = self._contrast_and_noise(active, 1.0 if turn else c.FIRST_TEXTURE)
            noise[active] = now[active]
            peaks = self._peaks(contrast, np.where(active, self.candidate * noise, np.inf))
            self.canvas.add(peaks, -1.0)
            halves = self._split(np.where(active, c.STRETCHED * noise / self.filter.gain, np.inf))
            new = np.vstack([peaks, halves])
            active = np.bincount(new[:, CROP].astype(int), minlength=len(noise)) > 0
            if not active.any():
                break
            self.spots = np.vstack([self.spots, new])
            self._fit(active)
            self._keep(
                (self._contrasts() > (self.candidate * noise)[self.owners]) & self._distinct()
            )
            self.glow.subtract(self.canvas.left, active)
        return noise

    def _contrast_and_noise(self, active: Mask, factor: Array | float) -> tuple[Array, Array]:
        """Return the contrast that is left, and its deviation if the texture is times `factor`."""
        crops = self.crops.only(active)
        contrast = self.filter.contrast(crops, self.canvas.left)
        rough = np.maximum(factor * texture(crops, contrast, self.inner), self.least_texture)
        return contrast, np.hypot(rough, c.GLOW_ERROR * self.glow.heights)

    def _peaks(self, contrast: Array, least: Array) -> Array:
        """Return a spot of the sought size for each peak that is higher than its crop's `least`."""
        at = np.flatnonzero(contrast > self.crops.per_voxel(least.astype(np.float32)))
        at = at[self.glow.weights[at] > 0]
        owners, places = self.crops.locate(at)
        top = contrast[self.crops.neighbours(owners, places)[0]].max(axis=1) <= contrast[at]
        spots, owners = np.empty((top.sum(), SPOT_SIZE)), owners[top]
        sigma, axial = (
            self.filter.sigma[owners],
            np.maximum(self.filter.axial[owners], c.LEAST_SIGMA),
        )
        spots[:, AMPLITUDE] = contrast[at[top]] / self.filter.response(owners, sigma, axial)
        spots[:, PLACE], spots[:, CROP] = places[top], owners
        spots[:, SIGMA], spots[:, AXIAL_SIGMA] = sigma, axial
        return spots

    def _split(self, least: Array) -> Array:
        """Halve the spots that are stretched by more than `least`, and return the second halves."""
        (stretches, angles), owners = self.canvas.stretches(self.spots), self.owners
        broad = self.spots[:, SIGMA] > c.BROAD * self.filter.sigma[owners]
        two = broad & (stretches > least[owners])
        wholes, step = self.spots[two], np.zeros((two.sum(), SPOT_SIZE))
        self.canvas.add(wholes, 1.0)
        step[:, Y], step[:, X] = np.sin(angles[two]), np.cos(angles[two])
        step *= c.HALF_OFFSET * wholes[:, [SIGMA]]
        wholes[:, SIGMA] *= c.HALF_SIGMA
        self.spots[two] = wholes + step
        self.canvas.add(np.vstack([wholes + step, wholes - step]), -1.0)
        return np.asarray(wholes - step)

    def _fit(self, active: Mask) -> None:
        spots = self.spots[refitted := active[self.owners]]
        for _ in range(2):
            self.glow.subtract(self.canvas.left, active)
            # A fit may pass the widest sigma of a focus, so that a patch shows as one.
            self.canvas.fit(spots, self.filter.sigma, 1.2 * self.widest)
        self.spots[refitted] = spots

    def _keep(self, kept: Mask) -> None:
        self.canvas.add(self.spots[~kept], 1.0)
        self.spots = self.spots[kept]

    def _contrasts(self) -> Array:
        """Return each spot's contrast, times the mean weight of the voxels at its middle."""
        response = self.filter.response(self.owners, *self.spots[:, [SIGMA, AXIAL_SIGMA]].T)
        around, _ = self.crops.neighbours(self.owners, self.spots[:, PLACE])
        return np.asarray(self.spots[:, AMPLITUDE] * response * self.glow.weights[around].mean(1))

    def _distinct(self) -> Mask:
        """Mark the spots that lie on no earlier one."""
        spots, reach = self.spots, 2 * c.SAME_SPOT * self.spots[:, SIGMA].max()
        points = np.column_stack([spots[:, [Y, X]], 2 * reach * spots[:, CROP]])
        first, second = KDTree(points).query_pairs(reach, output_type="ndarray").T
        sigmas = (spots[first] + spots[second])[:, [AXIAL_SIGMA, SIGMA, SIGMA]]
        apart = np.linalg.norm((spots[first] - spots[second])[:, PLACE] / sigmas, axis=1)
        return ~np.isin(np.arange(len(spots)), second[apart <= c.SAME_SPOT])

    def _in_own_object(self) -> Mask:
        """Mark the spots whose nearest outlined voxel is close, and their own object's."""
        around, offsets = self.crops.neighbours(self.owners, self.spots[:, PLACE])
        away = np.where(self.outlined[around], np.linalg.norm(offsets, axis=2), np.inf)
        nearest = around[np.arange(len(around)), away.argmin(axis=1)]
        return np.asarray(self.own[nearest] & (away.min(axis=1) < c.OWN_REACH))


def _widths(crops: Crops, own: Mask) -> Array:
    """Return about each object's width in pixels, from its area and outline in each slice."""
    inside = own.astype(np.float32)
    edges = sum(crops.total(np.abs(crops.filtered(inside, [-1, 1, 0], axis))) for axis in (1, 2))
    # The factor suits a rod that is a few times as long as wide.
    return np.asarray(np.maximum(3.3 * crops.total(own) / np.maximum(edges, 1), 2))
