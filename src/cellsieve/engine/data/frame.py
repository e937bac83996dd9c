"""One time point of an image: the unit of work for every method."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cellsieve.engine.data.arrays import Array, Box, Index, Mask
from cellsieve.engine.data.geometry import Unit
from cellsieve.engine.data.invalid.faults import Faults, faults_of, prepared, valid_range

OVERVIEW_BAND = 64  # px: the height of the bands that stand for a large 2D frame


@dataclass(frozen=True, eq=False)
class Frame:
    """A YX or ZYX image in memory.

    Attributes
    ----------
    channels
        Every channel as it was stored, for measuring intensities.
    spacing
        The voxel's size along each axis, in `unit`.
    channel
        The channel to segment; None for the mean of a colour picture.
    progress
        The place in the movie, from 0 at the first frame to 1 at the last.
    time_s
        The seconds since the movie's first frame, if they are known.
    channel_names
        One for each channel; empty if they have no names.
    whole, place
        For a part of a larger frame: that frame, and the index that picks the part from it.
    """

    channels: tuple[Array, ...]
    spacing: tuple[float, ...]
    unit: Unit = "px"
    channel: int | None = 0
    t: int = 0
    progress: float = 0.0
    name: str = "image"
    time_s: float | None = None
    channel_names: tuple[str, ...] = ()
    whole: "Frame | None" = None
    place: Index = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.channels[0].shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @cached_property
    def image(self) -> NDArray[np.float32]:
        """The pixels to segment: finite, contiguous and starting at zero, whatever was stored."""
        span = None if self.whole is None else self.whole._span
        return prepared(self._pixels(self.channel), self._faults(self.channel), span)

    @property
    def corner(self) -> tuple[int, ...]:
        """Where a `window` starts in its whole frame; zeros for any other frame."""
        starts = [side.start for side in self.place if isinstance(side, slice)]
        return tuple(starts or [0] * self.ndim)

    @property
    def blank(self) -> Mask | None:
        """Where `image` shows nothing, as in a filled border or a blank slice; None if nowhere."""
        return self._faults(self.channel).blank

    def invalid(self, channel: int) -> Mask | None:
        """Return the pixels of a channel that are not the specimen; None if all are.

        They are NaN and infinities, filled borders, blank slices, and hot or dead pixels.
        """
        return self._faults(channel).invalid

    def plane(self, z: int) -> "Frame":
        """Return one slice of a 3D frame as a 2D frame."""
        return replace(
            self, channels=tuple(channel[z] for channel in self.channels), spacing=self.spacing[1:]
        )

    def window(self, box: Box) -> "Frame":
        """Return a box of the frame. Its image and invalid pixels are as they are in the whole."""
        return self._part(box)

    def overview(self, voxels: int) -> "Frame":
        """Return about so many voxels: slices from all over a 3D frame, or bands of a 2D one."""
        every = -(-math.prod(self.shape) // voxels)
        bands = np.arange(self.shape[0]) // (1 if self.ndim == 3 else OVERVIEW_BAND)
        return self._part((np.flatnonzero(bands % every == bands[-1] // 2 % every),))

    def _part(self, index: Index) -> "Frame":
        channels = tuple(channel[index] for channel in self.channels)
        return replace(self, channels=channels, whole=self, place=index)

    @cached_property
    def _span(self) -> Array:
        return valid_range(self._pixels(self.channel), self._faults(self.channel))

    def _pixels(self, channel: int | None) -> Array:
        return np.mean(self.channels[:3], axis=0) if channel is None else self.channels[channel]

    def _faults(self, channel: int | None) -> Faults:
        if channel not in self._found_faults:
            self._found_faults[channel] = (
                faults_of(self._pixels(channel))
                if self.whole is None
                else self.whole._faults(channel).part(self.place)
            )
        return self._found_faults[channel]

    @cached_property
    def _found_faults(self) -> dict[int | None, Faults]:
        return {}
