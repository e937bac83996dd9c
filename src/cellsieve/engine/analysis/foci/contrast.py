"""How far a spot stands out from its surroundings, and how far noise and texture do."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from cellsieve.engine.analysis.foci import constants as c
from cellsieve.engine.analysis.foci.crops import Crops
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Mask


class SpotFilter(NamedTuple):
    """A band-pass filter for each crop, tuned to spots of these sigmas. `axial` is 0 if flat."""

    sigma: Array
    axial: Array

    @classmethod
    def of(cls, crops: Crops, widths: Array, aspect: float) -> "SpotFilter":
        sigma = np.clip(c.SOUGHT_SIGMA * widths, *c.SOUGHT_LIMITS)
        return cls(sigma, crops.solid * np.clip(c.AXIAL_STRETCH * sigma * aspect, *c.AXIAL_LIMITS))

    def contrast(self, crops: Crops, image: Array) -> Array:
        total, done = np.zeros_like(image), 0
        for variance, weight in c.BLURS:
            more, done = math.sqrt(variance - done), variance
            image = crops.blurred(image, more * self.sigma, more * self.axial)
            total += weight * image
        return total

    def response(self, owners: Array, sigma: Array, axial: Array) -> Array:
        """Return the contrast at the middle of spots of these sigmas and an amplitude of 1."""
        across, deep = (self.sigma[owners] / sigma) ** 2, (self.axial[owners] / axial) ** 2
        return np.asarray(sum(w / (1 + v * across) / np.sqrt(1 + v * deep) for v, w in c.BLURS))

    @property
    def gain(self) -> Array:
        """The share of one voxel's noise that is left in the contrast."""
        power = np.zeros(len(self.sigma))
        for (one, weight), (other, by) in product(c.BLURS, repeat=2):
            area = 2 * math.pi * (one + other)
            depth = np.where(self.axial > 0, math.sqrt(area) * self.axial, 1)
            power += weight * by / (area * self.sigma**2 * depth)
        return np.sqrt(power)


def voxel_noise(crops: Crops, image: Array, inner: Mask) -> Array:
    """Estimate the noise from second differences along both axes, which a smooth glow lacks."""
    rough = crops.filtered(crops.filtered(image, [1, -2, 1], 2), [1, -2, 1], 1)
    counted = inner & np.isfinite(rough)
    means = crops.total(np.where(counted, np.abs(rough), 0)) / np.maximum(crops.total(counted), 1)
    # The filter multiplies the deviation by 6, and a mean absolute value is sqrt(2 / pi) of that.
    return np.asarray(means * math.sqrt(math.pi / 2) / 6)


def texture(crops: Crops, contrast: Array, inner: Array) -> Array:
    """Return the deviation of each active crop's contrast at the flat indices `inner`."""
    bounds = np.append(np.searchsorted(inner, crops.firsts), len(inner))
    spreads = np.where(crops.active, np.inf, 0.0)
    _cut_off_deviations(contrast, inner, bounds, spreads)
    return spreads


@compiled
def _cut_off_deviations(values: Array, inner: Array, bounds: Array, spreads: Array) -> None:
    """Shrink each spread above 0 to the values' root mean square, with outliers cut off."""
    for crop in range(len(spreads)):
        stride = (bounds[crop + 1] - bounds[crop]) // c.TEXTURE_SAMPLE + 1
        for _ in range(5 if spreads[crop] else 0):
            total, count, most = 0.0, 0, c.TEXTURE_CUTOFF * spreads[crop]
            for i in range(bounds[crop], bounds[crop + 1], stride):
                value = min(abs(values[inner[i]]), most)
                total, count = total + value * value, count + 1
            spreads[crop] = math.sqrt(total / max(count, 1))
