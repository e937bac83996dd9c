"""Nuclei with labelled histones, drawn as labels and as a fluorescence microscope shows them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.simulate.chromatin import Nucleus
from cellsieve.simulate.simulation import expose

# Photons in a voxel of an interphase nucleus at the start, and in the cytoplasm.
_PHOTONS, _CYTOPLASM = 160.0, 10.0


@dataclass(frozen=True, eq=False)
class HistoneMovie:
    """All that is needed to draw any frame. The arrays from `times` on have a row per object.

    Attributes
    ----------
    blur
        The point spread function's sigma along each axis, in voxels.
    shell
        The semi-axes of the ellipsoid whose cytoplasm glows.
    """

    seed: int
    shape: tuple[int, ...]
    spacing: Array
    blur: Array
    shell: Array
    middles: Array
    signal: Array
    depth_loss: float
    noise: float
    times: Array
    cells: Array
    centres: Array
    axes: Array
    radii: Array
    looks: Array

    def labels(self, t: int) -> Labels:
        labels = np.zeros(self.shape, np.uint32)
        owned = np.zeros(self.shape, np.float32)
        for row, nucleus in self._nuclei(t):
            box, mask = nucleus.draw(self.shape, self.spacing)
            # Where nuclei overlap, the nearer centre wins.
            voxels = np.argwhere(mask) + [side.start for side in box]
            claim = 1 / (1 + np.square((voxels - nucleus.centre) * self.spacing).sum(axis=1))
            won = claim > owned[*voxels.T]
            labels[*voxels[won].T], owned[*voxels[won].T] = row + 1, claim[won]
        # However coarse the voxels, a nucleus has one.
        rows = np.flatnonzero(self.times == t)
        labels[*np.rint(self.centres[rows]).astype(int).T] = rows + 1
        return labels

    def render(self, t: int) -> Array:
        light = np.zeros(self.shape, np.float32)
        for _, nucleus in self._nuclei(t):
            box, glow = nucleus.shine(self.shape, self.spacing, self.blur)
            light[box] += _PHOTONS * glow
        *depth, down, right = (
            np.square((np.arange(size) - middle) * step / semi_axis, dtype=np.float32)
            for size, middle, step, semi_axis in zip(
                self.shape, self.middles[t], self.spacing, self.shell, strict=True
            )
        )
        heights, inside = depth[0] if depth else [0.0], 1 - down[:, None] - right
        rng = np.random.default_rng((self.seed, t))
        counts = np.empty((len(heights), *inside.shape), np.uint16)
        for z, plane in enumerate(light.reshape(counts.shape)):
            plane += _CYTOPLASM * np.clip(5 * (inside - heights[z]) + 0.5, 0, 1)
            plane *= float(self.signal[t] * (1 - self.depth_loss) ** (z / len(heights)))
            counts[z] = expose(plane, self.noise, rng)
        return counts.reshape(self.shape)

    def _nuclei(self, t: int) -> Iterator[tuple[int, Nucleus]]:
        for row in range(*np.searchsorted(self.times, [t, t + 1])):
            seed = self.seed, int(self.cells[row])
            centre, axis, radius = self.centres[row], self.axes[row], self.radii[row]
            yield row, Nucleus(centre, axis, radius, self.looks[row], seed)
