"""From a click to the engine's outlines, with the frame and sampler kept for the next click."""

from functools import lru_cache
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline

if TYPE_CHECKING:
    from cellsieve.engine.pipeline import Sampler

# Along a ray, brightness is averaged over this many voxels, so that one hot pixel is not picked.
RAY_SMOOTHING = 5


class Samplers:
    """Keeps the latest frame and its sampler. Slow: call it from workers."""

    def __init__(self) -> None:
        self._read = lru_cache(maxsize=1)(Stack.frame)
        self._reading = Lock()
        self._latest: tuple[Frame, Model, Sampler] | None = None

    def frame(self, stack: Stack, t: int) -> Frame:
        with self._reading:
            return self._read(stack, t)

    def sampler(self, stack: Stack, t: int, model: Model) -> "Sampler":
        from cellsieve.engine.methods import method_of

        frame = self.frame(stack, t)
        if self._latest is None or self._latest[0] is not frame or self._latest[1] is not model:
            self._latest = frame, model, method_of(model.settings).sampler(frame, model)
        return self._latest[2]


def seen_point(frame: Frame, ray: Array) -> tuple[int, ...]:
    """Return the voxel of a ray that the 3D view shows: the brightest."""
    brightness = np.convolve(frame.image[tuple(ray.T)], np.bartlett(RAY_SMOOTHING + 2)[1:-1])
    place = brightness[RAY_SMOOTHING // 2 :][: len(ray)].argmax()
    return tuple(ray[place].tolist())


def outline_of(mask: Array) -> Outline | None:
    """Return a frame's non-zero voxels in their box; None if there are none."""
    voxels = np.unravel_index(np.flatnonzero(mask.astype(bool)), mask.shape)
    if not len(voxels[0]):
        return None
    box = tuple(slice(int(along.min()), int(along.max()) + 1) for along in voxels)
    return Outline(box, mask[box].astype(bool))


def point_in(outline: Outline, near: tuple[int, ...] | None = None) -> tuple[int, ...]:
    """Return the voxel of an outline that is nearest to `near`, or to its centre."""
    voxels = np.argwhere(outline.mask) + [side.start for side in outline.box]
    offsets = voxels - (voxels.mean(axis=0) if near is None else near)
    return tuple(voxels[np.square(offsets).sum(axis=1).argmin()].tolist())
