"""Whether a sample or box was cut from a frame.

Names do not tell: files are renamed, and other images get the same name. The pixels do.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Box
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.sample import Sample

# Standard deviations by which equal pixels may differ: rounding, and far less than any noise.
TOLERANCE = 1e-3
# Pixels compared first. They rule out nearly every other frame, at almost no cost.
PROBES = 24


@dataclass(frozen=True, eq=False)
class Footprint:
    """The pixels of a sample or box, and where in a frame they lay."""

    example: Sample | FinishedBox
    box: Box
    probes: tuple[Array, ...]
    probed: Array

    @classmethod
    def of(cls, example: Sample | FinishedBox) -> "Footprint":
        if isinstance(example, Sample):
            box, own = example.outline.box, example.mask
        else:
            box, own = example.frame_crop, example.frame_labels >= 0
        places = np.flatnonzero(own)
        places = places[np.linspace(0, len(places) - 1, PROBES).astype(int)]
        probes = np.unravel_index(places, own.shape)
        return cls(example, box, probes, _standard(example.crop.take(places)))

    def seen_from(self, frame: Frame) -> "Footprint":
        """Return the footprint with its box relative to `frame`, which may be a window."""
        if not any(frame.corner) or len(self.box) != frame.ndim:
            return self
        pairs = zip(self.box, frame.corner, strict=True)
        return replace(self, box=tuple(slice(s.start - at, s.stop - at) for s, at in pairs))

    def is_in(self, frame: Frame) -> bool:
        """Tell whether `frame` has these pixels in this place, at any gain and offset."""
        return self._fits(frame) and self._matches(frame.image[self.box], frame)

    def is_in_part(self, frame: Frame) -> bool:
        """Tell the same of a frame that is too large for its `image` to be made."""
        return self._fits(frame) and self._matches(frame.window(self.box).image, frame)

    def _fits(self, frame: Frame) -> bool:
        sides = zip(self.box, frame.shape, strict=False)
        return len(self.box) == frame.ndim and all(s.start >= 0 and s.stop <= n for s, n in sides)

    def _matches(self, here: Array, frame: Frame) -> bool:
        example = self.example
        if abs(_standard(here[self.probes]) - self.probed).max() > TOLERANCE:
            return False
        stored = example.crop.reshape(here.shape)
        if isinstance(example, Sample):
            # Further from its outline, a sample may hold only the averages of pixels.
            exact = ndimage.maximum_filter(example.mask, 3, axes=(-2, -1))
            stored, here = stored[exact], here[exact]
        if np.ptp(stored) == 0 and (example.image, example.t) != (frame.name, frame.t):
            return False  # Blank pixels are the same in any image, so only the name is left.
        return bool(abs(_standard(here) - _standard(stored)).max() <= TOLERANCE)


def _standard(values: Array) -> Array:
    centred = values.astype(float).ravel()
    centred -= centred.mean()
    return np.asarray(centred / (centred.std() or 1))
