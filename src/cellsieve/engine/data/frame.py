"""One time point of an image: the unit of work for every method."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellsieve.engine.data.arrays import Array, Box, Index, Mask, full_index
from cellsieve.engine.data.geometry import Unit
from cellsieve.engine.data.invalid.faults import Faults, faults_of
from cellsieve.engine.data.invalid.filling import prepared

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
    origin
        For a `window`: where it starts in its whole frame.
    statistics
        For a tile: what the method measured on the whole frame.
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
    origin: tuple[int, ...] = ()
    statistics: Mapping[str, float] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.channels[0].shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @cached_property
    def image(self) -> NDArray[np.float32]:
        """The pixels to segment: finite, contiguous and starting at zero, whatever was stored."""
        return prepared(self._pixels(self.channel), self.faults(self.channel))

    @property
    def corner(self) -> tuple[int, ...]:
        """Where a `window` starts in its whole frame; zeros for any other frame."""
        return self.origin or (0,) * self.ndim

    @property
    def blank(self) -> Mask | None:
        """Where `image` shows nothing, as in a filled border or a blank slice; None if nowhere."""
        return self.faults(self.channel).blank

    def invalid(self, channel: int) -> Mask | None:
        """Return the pixels of a channel that are not the specimen; None if all are.

        They are NaN and infinities, filled borders, blank slices, and hot or dead pixels.
        """
        return self.faults(channel).invalid

    def plane(self, z: int) -> "Frame":
        """Return one slice of a 3D frame as a 2D frame."""
        return replace(
            self, channels=tuple(channel[z] for channel in self.channels), spacing=self.spacing[1:]
        )

    def window(self, box: Box) -> "Frame":
        """Return a box of the frame. Its image and invalid pixels are as they are in the whole."""
        starts = zip(self.corner, box, strict=True)
        return self._part(box, tuple(at + side.start for at, side in starts))

    def overview(self, voxels: int) -> "Frame":
        """Return about so many voxels: slices from all over a 3D frame, or bands of a 2D one."""
        every = -(-math.prod(self.shape) // voxels)
        bands = np.arange(self.shape[0]) // (1 if self.ndim == 3 else OVERVIEW_BAND)
        return self._part((np.flatnonzero(bands % every == bands[-1] // 2 % every),), ())

    def faults(self, channel: int | None) -> Faults:
        """Search a channel, or the mean of the colours, once."""
        if channel not in self._faults:
            colours = self.channels[:3] if channel is None else ()
            self._faults[channel] = faults_of(self._pixels(channel), colours)
        return self._faults[channel]

    def all_faults(self) -> dict[int | None, Faults]:
        """Return the faults of each channel, and of what is segmented."""
        return {each: self.faults(each) for each in (self.channel, *range(len(self.channels)))}

    def with_faults(self, faults: Mapping[int | None, Faults], **changes: Any) -> "Frame":
        """Return a changed copy that need not be searched for its faults."""
        frame = replace(self, **changes)
        frame._faults.update(faults)
        return frame

    def _part(self, index: Index, origin: tuple[int, ...]) -> "Frame":
        faults = {channel: found.part(index) for channel, found in self.all_faults().items()}
        channels = tuple(channel[index] for channel in self.channels)
        return self.with_faults(faults, channels=channels, origin=origin)

    def _pixels(self, channel: int | None) -> Array:
        return np.mean(self.channels[:3], axis=0) if channel is None else self.channels[channel]

    @cached_property
    def _faults(self) -> dict[int | None, Faults]:
        return {}


class LazyImage:
    """A frame's `image`, of which only the part that an index picks is made."""

    dtype = np.dtype(np.float32)

    def __init__(self, frame: Frame) -> None:
        self._frame, self.shape = frame, frame.shape

    def __getitem__(self, index: Any) -> Array:
        parts = full_index(index, len(self.shape))
        picked = [range(size)[part] for size, part in zip(self.shape, parts, strict=True)]
        box = (slice(p.start, p.stop) if isinstance(p, range) else slice(p, p + 1) for p in picked)
        steps = (slice(None, None, p.step) if isinstance(p, range) else 0 for p in picked)
        return self._frame.window(tuple(box)).image[tuple(steps)]
