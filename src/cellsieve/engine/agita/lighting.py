"""What a whole frame says about brightness, noise and size, for its nuclei to be compared with."""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from cellsieve.engine.arrays import Array
from cellsieve.engine.frame import Frame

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
        # A chequerboard of four squares cancels any slope, and sees noise that spans two pixels.
        signs = np.sign(np.arange(patch) - (patch - 1) / 2)
        patches = planes.reshape(len(planes), high, patch, wide, patch)[:, ::stride, :, ::stride]
        chequer = signs @ (patches @ signs).swapaxes(2, 3)[..., None] / patch
        noise = np.quantile(np.abs(chequer), 0.9) / 1.645
        return cls(float(floor), float(bright), float(noise), float(grain), len(image))


_MEASURED: WeakKeyDictionary[Frame, Lighting] = WeakKeyDictionary()


def lighting_of(frame: Frame) -> Lighting:
    """Measure a frame once, however often it is clicked."""
    if frame not in _MEASURED:
        _MEASURED[frame] = Lighting.of(frame.image, frame.spacing)
    return _MEASURED[frame]
