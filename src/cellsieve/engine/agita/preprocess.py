"""Preprocess: measure the frame's brightness and noise, which nuclei are compared with."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import cv2
import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.cache import cached_per_frame


@dataclass(frozen=True)
class FrameStats:
    """Statistics of a whole frame. Features relative to them do not change with gain or fading.

    Attributes
    ----------
    background
        The brightness where there is no object.
    contrast
        The height of the typical object above `background`.
    noise
        The standard deviation of one pixel.
    object_width
        The typical width of the foreground, in the frame's units.
    slices
        The frame's size along its first axis.
    """

    background: float
    contrast: float
    noise: float
    object_width: float
    slices: float

    @classmethod
    def of(cls, image: Array, spacing: tuple[float, ...]) -> "FrameStats":
        planes = image.reshape(-1, *image.shape[-2:])
        patch = min(c.STATS_PATCH, *image.shape[-2:])
        high, wide = (size // patch for size in image.shape[-2:])
        planes = planes[:, : high * patch, : wide * patch]
        means = np.array(
            [cv2.resize(p, (wide, high), interpolation=cv2.INTER_AREA) for p in planes]
        )
        stride = math.ceil(math.sqrt(means.size / c.STATS_PROBES))
        background = np.quantile(means[:, ::stride, ::stride], c.BACKGROUND_QUANTILE)
        means -= background
        # Start from half of a nearly brightest patch, and refine to the foreground's median.
        rank = min(means.size // 20, c.BRIGHTEST_SKIPPED) + 1
        contrast = np.partition(means, -rank, axis=None)[-rank] / 2
        for _ in range(2):
            foreground = means >= c.FOREGROUND_LEVEL * contrast
            contrast = np.median(means[foreground])
        rims = sum(np.count_nonzero(np.diff(foreground, axis=axis)) for axis in (1, 2))
        object_width = 4 * np.count_nonzero(foreground) / (rims + 1) * patch * spacing[-1]
        # Interpolation spreads noise over several pixels, where only the coarse estimate sees it.
        noise = max(
            _noise(planes, 4, c.FINE_NOISE_QUANTILE),
            _noise(means, 2, c.COARSE_NOISE_QUANTILE) * patch,
        )
        if object_width < c.NARROW_OBJECTS * spacing[-1]:
            # Both estimates take a crowd of such objects for noise, unlike these two.
            darkest = _darkest_noise(means[:, ::stride, ::stride]) * patch
            finest = _noise(planes, 2, c.FINE_NOISE_QUANTILE)
            noise = min(noise, max(finest, c.DARKEST_NOISE_MARGIN * darkest))
        if patch < c.STATS_PATCH:  # The image is too thin for either estimate.
            noise = float(image.std())
        elif not noise:  # Photons are so sparse that nearly all differences are 0.
            noise = float(np.diff(planes[:, ::stride], 2).std() / math.sqrt(6))
        return cls(float(background), float(contrast), noise, float(object_width), len(image))


def _noise(planes: Array, side: int, share: float) -> float:
    """Estimate a pixel's noise with a chequerboard of four squares, which cancels any slope."""
    high, wide = (size // side for size in planes.shape[1:])
    if not high * wide:
        return 0.0
    stride = math.ceil(math.sqrt(len(planes) * high * wide / c.STATS_PROBES))
    boards = planes[:, : high * side, : wide * side].reshape(len(planes), high, side, wide, side)
    signs = np.repeat([1, -1], side // 2)
    sums = np.einsum("zyixj,i,j->zyx", boards[:, ::stride, :, ::stride], signs, signs)
    return float(np.quantile(abs(sums), share) / side / NormalDist().inv_cdf((1 + share) / 2))


def _darkest_noise(means: Array) -> float:
    """Estimate the patches' noise from the spread of the darkest, which hold no object."""
    low, high = np.quantile(means, c.DARKEST_QUANTILES)
    first, second = map(NormalDist().inv_cdf, c.DARKEST_QUANTILES)
    return float((high - low) / (second - first))


@dataclass(frozen=True, eq=False)
class PreparedFrame:
    """A frame as the default's stages read it. `progress` is its place in the movie, 0 to 1."""

    image: PhysicalImage
    stats: FrameStats
    progress: float


def preprocess(frame: Frame) -> PreparedFrame:
    """Place a frame in physical space, and measure it."""
    image = PhysicalImage.of(frame.image, frame.spacing, frame.corner)
    return PreparedFrame(image, frame_stats(frame), frame.progress)


@cached_per_frame
def frame_stats(frame: Frame) -> FrameStats:
    """Measure a frame once, however often it is clicked. A tile has its whole frame's."""
    if frame.statistics:
        return FrameStats(**frame.statistics)
    if math.prod(frame.shape) > c.TILE_VOXELS:
        stats = FrameStats.of(frame.overview(c.TILE_VOXELS).image, frame.spacing)
        return replace(stats, slices=frame.shape[0])
    return FrameStats.of(frame.image, frame.spacing)
