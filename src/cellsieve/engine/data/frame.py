"""One time point of an image: the unit of work for every method."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.geometry import Unit
from cellsieve.engine.data.pixels import prepared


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
    channel_names
        One for each channel; empty if they have no names.
    """

    channels: tuple[Array, ...]
    spacing: tuple[float, ...]
    unit: Unit = "px"
    channel: int | None = 0
    t: int = 0
    progress: float = 0.0
    name: str = "image"
    channel_names: tuple[str, ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.channels[0].shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @cached_property
    def image(self) -> NDArray[np.float32]:
        """The pixels to segment: finite, contiguous and starting at zero, whatever was stored."""
        if self.channel is None:
            return prepared(np.mean(self.channels[:3], axis=0))
        return prepared(self.channels[self.channel])

    def plane(self, z: int) -> "Frame":
        """Return one slice of a 3D frame as a 2D frame."""
        return replace(
            self, channels=tuple(channel[z] for channel in self.channels), spacing=self.spacing[1:]
        )
