"""What a nucleus with labelled histones looks like at each age, from 0 (birth) to 1 (division)."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Box, Mask

# Each phase ends at the given age. A cell is born when its mother's chromosomes part.
PHASE_ENDS = {
    "anaphase": 0.09,
    "telophase": 0.20,
    "interphase": 0.73,
    "prophase": 0.88,
    "metaphase": 1.0,
}
# Each phase's first and last look: the semi-axes along and across the spindle in interphase
# radii (their volumes are in the proportions that Gul-Mohammed et al. give for C. elegans),
# the brightness, how far the chromosomes have condensed, and the outline's raggedness.
_LOOKS = np.array(
    [
        [[0.35, 1.05, 2.3, 0.30, 0.07], [0.42, 0.90, 2.3, 0.25, 0.06]],
        [[0.56, 0.75, 2.1, 0.15, 0.04], [0.70, 0.76, 1.6, 0.08, 0.03]],
        [[0.84, 0.84, 1.1, 0.00, 0.02], [1.04, 0.98, 1.0, 0.00, 0.02]],
        [[1.08, 1.04, 1.1, 0.50, 0.02], [1.08, 1.08, 1.3, 0.85, 0.04]],
        [[0.50, 1.10, 2.1, 0.40, 0.07], [0.38, 1.16, 2.4, 0.30, 0.06]],
    ]
)
# The random field's side and grain, in its own samples; and its samples per nuclear radius.
_FIELD_SIDE = 96
_FIELD_GRAIN = 4.0
_OUTLINE_SCALE, _THREAD_SCALE, _SPECKLE_SCALE = 9.0, 17.0, 32.0
# How far chromosome arms stick out of a plate, in semi-axes.
_ARMS = 0.13
# No outline lies farther out than this many semi-axes.
_REACH = 1.25


def phase_index(age: Array) -> Array:
    """Return the place in `PHASE_ENDS` of the phase at each age."""
    return np.searchsorted(list(PHASE_ENDS.values())[:-1], age, side="right")


def looks(age: Array) -> Array:
    """Return a row of `_LOOKS`' values for each age."""
    phase, ends = phase_index(age), np.array([0, *PHASE_ENDS.values()])
    through = ((age - ends[phase]) / np.diff(ends)[phase])[:, None]
    return np.asarray(_LOOKS[phase, 0] * (1 - through) + _LOOKS[phase, 1] * through)


@dataclass(frozen=True)
class Nucleus:
    """One nucleus in one frame.

    Attributes
    ----------
    centre
        In voxels.
    axis, radius
        The spindle's direction, and the interphase radius in micrometres.
    look
        Its row of `looks`.
    seed
        Fixes its outline and texture, which it keeps from frame to frame.
    """

    centre: Array
    axis: Array
    radius: float
    look: Array
    seed: tuple[int, int]

    def draw(self, shape: tuple[int, ...], spacing: Array) -> tuple[Box, Mask]:
        """Return the nucleus's box in a frame, and its voxels there."""
        box, _, depth = self._locate(shape, spacing, np.zeros(len(shape)))
        # A ragged outline can leave a stray voxel beside the body.
        pieces, _ = ndimage.label(depth > 0)
        return box, pieces == 1 + np.bincount(pieces.ravel(), minlength=2)[1:].argmax()

    def shine(self, shape: tuple[int, ...], spacing: Array, blur: Array) -> tuple[Box, Array]:
        """Return a box of the frame and the nucleus's blurred light in it."""
        box, place, depth = self._locate(shape, spacing, 3 * blur)
        edge = spacing[-1] / (self.radius * self.look[0])
        light = np.clip(0.5 + depth / edge, 0, 1)
        lit = light > 0
        light[lit] *= self._texture(place[:, lit], depth[lit])
        return box, ndimage.gaussian_filter(light, blur, mode="constant", truncate=3)

    def _locate(
        self, shape: tuple[int, ...], spacing: Array, margin: Array
    ) -> tuple[Box, Array, Array]:
        """Return a box, its voxels' places in semi-axes, and their depth below the outline."""
        along, across = self.radius * self.look[:2]
        extent = _REACH * np.sqrt(across**2 + (along**2 - across**2) * self.axis**2) / spacing
        low = np.clip(np.floor(self.centre - extent - margin), 0, shape).astype(int)
        high = np.clip(np.ceil(self.centre + extent + margin) + 1, 0, shape).astype(int)
        box = tuple(map(slice, low, high))
        offsets = [(i - c) * s for i, c, s in zip(np.ogrid[box], self.centre, spacing, strict=True)]
        squeeze = np.eye(len(shape)) / across
        squeeze += np.outer(self.axis, self.axis) * (1 / along - 1 / across)
        place = np.array(
            [sum(np.float32(k * o) for k, o in zip(row, offsets, strict=True)) for row in squeeze]
        )
        depth = 1 - np.sqrt(np.einsum("i...,i...->...", place, place))
        near = np.abs(depth) < _REACH - 1
        ripple = self.look[4] * self._field(place[:, near], _OUTLINE_SCALE, 0)
        ripple += _ARMS * self._flatness * self._field(place[:, near], _THREAD_SCALE, 4)
        depth[near] += np.clip(ripple, -0.2, 0.2)
        return box, place, depth

    def _texture(self, place: Array, depth: Array) -> Array:
        _, _, brightness, condensed, _ = self.look
        rng = np.random.default_rng(self.seed)
        # Chromatin gathers under the envelope, and leaves the nucleoli dark.
        diffuse = 1 + 0.2 * self._field(place, _SPECKLE_SCALE, 1) + 0.15 * np.exp(-5 * depth)
        for _ in range(rng.integers(1, 3) if condensed == 0 else 0):
            spot, size = rng.uniform(-0.35, 0.35, (len(place), 1)), rng.uniform(0.22, 0.32)
            diffuse *= 1 - 0.7 * np.exp(-((np.square(place - spot).sum(axis=0) / size**2) ** 2))
        # Two random fields are both zero along winding threads.
        first, second = (self._field(place, _THREAD_SCALE, number) for number in (2, 3))
        threads = 4.0 * np.exp(-(first**2) / 0.22 - second**2 / 1.5)
        # A plate is densest along its middle, where the centromeres line up.
        midline = 1 + self._flatness * (0.9 * np.exp(-np.square(self.axis @ place) / 0.25) - 0.6)
        return np.asarray(brightness * midline * ((1 - condensed) * diffuse + condensed * threads))

    @property
    def _flatness(self) -> float:
        return float(max(1 - self.look[0] / self.look[1], 0))

    def _field(self, place: Array, scale: float, number: int) -> Array:
        """Read smooth noise of unit spread at each place, from this nucleus's part of the field."""
        origin = np.random.default_rng((*self.seed, number)).integers(_FIELD_SIDE, size=(3, 1))
        index = np.broadcast_to(origin, (3, place.shape[1])).copy()
        index[-len(place) :] += np.rint(place * scale).astype(int)
        return np.asarray(_random_field()[tuple(index % _FIELD_SIDE)])


@cache
def _random_field() -> Array:
    white = np.random.default_rng(0).standard_normal((_FIELD_SIDE,) * 3, np.float32)
    field = ndimage.gaussian_filter(white, _FIELD_GRAIN, mode="wrap", truncate=3)
    return np.asarray((field - field.mean()) / field.std())
