"""What a whole frame says about brightness, noise and size, for its nuclei to be compared with."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.cache import cached_per_frame

# Statistics are taken on means of this many pixels a side, which hide noise and hot pixels.
_PATCH = 4
# Enough patches for a steady quantile.
_PROBES = 30_000
# Foreground is what exceeds this share of its own median brightness.
_FOREGROUND = 0.4


@dataclass(frozen=True)
class Lighting:
    """A frame's own yardsticks, which follow its gain, its fading and its nuclei's shrinking.

    Attributes
    ----------
    floor
        The dark level.
    bright
        The height of the typical object above `floor`.
    noise
        The standard deviation of one pixel.
    grain
        The typical width of the foreground, in the frame's units.
    slices
        The frame's size along its first axis.
    """

    floor: float
    bright: float
    noise: float
    grain: float
    slices: float

    @classmethod
    def of(cls, image: Array, spacing: tuple[float, ...]) -> "Lighting":
        planes = image.reshape(-1, *image.shape[-2:])
        patch = min(_PATCH, *image.shape[-2:])
        high, wide = (size // patch for size in image.shape[-2:])
        planes = planes[:, : high * patch, : wide * patch]
        means = np.array(
            [cv2.resize(p, (wide, high), interpolation=cv2.INTER_AREA) for p in planes]
        )
        stride = math.ceil(math.sqrt(means.size / _PROBES))
        floor = np.quantile(means[:, ::stride, ::stride], 0.05)
        means -= floor
        # Begun well below the very brightest patches, lest a speck of dirt set the scale.
        rank = min(means.size // 20, 100) + 1
        bright = np.partition(means, -rank, axis=None)[-rank] / 2
        for _ in range(2):
            foreground = means >= _FOREGROUND * bright
            bright = np.median(means[foreground])
        rims = sum(np.count_nonzero(np.diff(foreground, axis=axis)) for axis in (1, 2))
        grain = 4 * np.count_nonzero(foreground) / (rims + 1) * patch * spacing[-1]
        # Noise that interpolation has spread over pixels shows only on the wider board. That one
        # also sees nuclei, so it is read at a low quantile; sparse photons need a high one.
        noise = max(_noise(planes, 4, 0.9), _noise(means, 2, 0.3) * patch)
        if patch < _PATCH:  # Too thin for a board, and for telling a nucleus from noise.
            noise = float(image.std())
        return cls(float(floor), float(bright), noise, float(grain), len(image))


def _noise(planes: Array, side: int, share: float) -> float:
    """Estimate a pixel's noise with a chequerboard of four squares, which cancels any slope."""
    high, wide = (size // side for size in planes.shape[1:])
    if not high * wide:
        return 0.0
    stride = math.ceil(math.sqrt(len(planes) * high * wide / _PROBES))
    boards = planes[:, : high * side, : wide * side].reshape(len(planes), high, side, wide, side)
    signs = np.repeat([1, -1], side // 2)
    sums = np.einsum("zyixj,i,j->zyx", boards[:, ::stride, :, ::stride], signs, signs)
    return float(np.quantile(abs(sums), share) / side / NormalDist().inv_cdf((1 + share) / 2))


@cached_per_frame
def lighting_of(frame: Frame) -> Lighting:
    """Measure a frame once, however often it is clicked."""
    return Lighting.of(frame.image, frame.spacing)
