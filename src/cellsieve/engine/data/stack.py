"""The calibrated, lazy image."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from cellsieve.engine.channels.names import channel_number, listing
from cellsieve.engine.data.arrays import Array, LazyArray
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.limits import require_within_limits
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError

# For each channel, pixels along each axis of a frame; None where no shift could be measured.
Shifts: TypeAlias = tuple[tuple[float, ...] | None, ...]
# The shifts are measured on this many frames, or on fewer if they exceed this many voxels.
ALIGNED_FRAMES, ALIGNED_VOXELS = 4, 2**26


@dataclass(frozen=True, eq=False)
class Stack:
    """An image of any size, read one frame at a time. `open_image` makes one.

    Attributes
    ----------
    data
        The pixels, as an array that is read only where it is indexed.
    axes
        One letter of ``TZCYX`` for each axis of `data`.
    voxel_um
        The voxel's micrometres along Z (if there is one), Y and X; None without calibration.
    interval_s
        The typical seconds between frames, where it is known.
    channel
        The channel to segment, counted from 0. Needed when there are several.
    rgb
        The channels are the colours of a picture; their mean is segmented unless one is chosen.
    source
        The file that it was opened from, if any.
    times_s
        When each frame was taken, in seconds from the first; None if the file has no time stamps.
    missing
        The frames that a numbered series of files lacks. They are empty and keep their numbers.
    channel_names
        One for each channel; empty if they have no names.
    align_channels
        Each channel is moved onto the segmented one, by its `shifts`.
    known_shifts
        The `shifts`, where an earlier run has measured them.
    """

    data: LazyArray
    axes: str
    voxel_um: tuple[float, ...] | None = None
    interval_s: float | None = None
    channel: int | None = None
    rgb: bool = False
    name: str = "image"
    source: Source | None = None
    times_s: tuple[float, ...] | None = None
    missing: tuple[int, ...] = ()
    channel_names: tuple[str, ...] = ()
    align_channels: bool = False
    known_shifts: Shifts = ()

    def __post_init__(self) -> None:
        shape, spatial = tuple(self.data.shape), "".join(a for a in self.axes if a in "ZYX")
        if len(self.axes) != len(shape):
            raise InputError(f"axes {self.axes!r} do not fit an image of shape {shape}")
        if len(set(self.axes) & set("TZCYX")) != len(self.axes) or spatial not in ("YX", "ZYX"):
            raise InputError(
                f"axes {self.axes!r} must be distinct letters of TZCYX, with Z before Y before X"
            )
        if "T" in self.axes.partition("Y")[2]:
            raise InputError(f"axes {self.axes!r} have time after Y: move it to the front")
        if 0 in shape:
            raise InputError(f"the image is empty: its shape is {shape}")
        require_within_limits(zip(self.axes, shape, strict=True))
        if np.dtype(self.data.dtype).kind not in "buif":
            raise InputError(f"pixels of type {self.data.dtype} are not brightness values")
        if self.voxel_um is not None and (
            len(self.voxel_um) != len(spatial) or not all(0 < v < math.inf for v in self.voxel_um)
        ):
            raise InputError(
                f"the voxel size {self.voxel_um} must be one positive number for each of {spatial}"
            )
        if len(self.channel_names) not in (0, self.channel_count):
            raise InputError(
                f"the image has {self.channel_count} channels, "
                f"but {len(self.channel_names)} names were given"
            )
        if self.channel is not None:
            self.channel_number(self.channel)

    @property
    def sizes(self) -> dict[str, int]:
        """The length of each axis, by its letter."""
        return dict(zip(self.axes, map(int, self.data.shape), strict=True))

    @property
    def channel_count(self) -> int:
        return self.sizes.get("C", 1)

    @cached_property
    def geometry(self) -> Geometry:
        sizes = {axis: size for axis, size in self.sizes.items() if axis != "C"}
        return Geometry(
            axes="".join(sizes),
            shape=tuple(sizes.values()),
            voxel_um=self.voxel_um,
            interval_s=self.interval_s,
            times_s=self.times_s,
            missing=self.missing,
        )

    @cached_property
    def shifts(self) -> Shifts:
        """How far each channel lies from the segmented one; empty unless they are aligned."""
        if self.known_shifts or not self.align_channels or self.channel_count == 1:
            return self.known_shifts
        from cellsieve.engine.channels.shift import measure_shifts

        if (reference := self.segmented_channel()) is None:
            raise InputError("to align the colours, choose the one to segment with --channel")
        present, voxels = self.geometry.present_frames, math.prod(self.geometry.frame_shape)
        count = min(ALIGNED_FRAMES, max(ALIGNED_VOXELS // voxels, 1), len(present))
        # From the last frame back, because colonies and embryos grow.
        times = [present[round(place)] for place in np.linspace(len(present) - 1, 0, count)]
        return tuple(measure_shifts(map(self._channels, times), reference))

    def channel_number(self, channel: int | str) -> int:
        """Return the number of a channel that is given by its number or its name."""
        return channel_number(channel, self.channel_names, self.channel_count)

    def segmented_channel(self) -> int | None:
        """Return the channel to segment, or None for the mean of a colour picture."""
        if self.channel is not None or self.rgb:
            return self.channel
        if self.channel_count > 1:
            choices = listing(self.channel_names) or f"0 to {self.channel_count - 1}"
            raise InputError(
                f"the image has {self.channel_count} channels: choose the one to segment "
                f"with --channel ({choices})"
            )
        return 0

    def frame(self, t: int = 0) -> Frame:
        """Read one time point.

        Parameters
        ----------
        t
            The frame's number, from 0.

        Returns
        -------
        Frame
            Its ``channels`` hold an array for each channel, and ``image`` the one to segment.
        """
        self.segmented_channel()  # A missing choice is reported before any pixel is read.
        if not 0 <= t < self.geometry.frame_count:
            raise InputError(f"there is no frame {t}: the image has {self.geometry.frame_count}")
        channels = self._channels(t)
        if self.shifts:
            from cellsieve.engine.channels.shift import shifted_back

            channels = tuple(map(shifted_back, channels, (shift or () for shift in self.shifts)))
        return self.frame_of(t, channels)

    def frame_of(self, t: int, channels: tuple[Array, ...]) -> Frame:
        """Describe time point `t`, whose pixels have been read."""
        geometry = self.geometry
        return Frame(
            channels=channels,
            spacing=geometry.spacing,
            unit=geometry.unit,
            channel=self.segmented_channel(),
            t=t,
            progress=t / max(geometry.frame_count - 1, 1),
            name=self.name,
            time_s=geometry.time_s(t),
            channel_names=self.channel_names,
        )

    def _channels(self, t: int) -> tuple[Array, ...]:
        """Read the channels of a time point as they are stored."""
        index = dict(zip(self.geometry.axes, self.geometry.frame_index(t), strict=True))
        pixels = np.asarray(self.data[tuple(index.get(axis, slice(None)) for axis in self.axes)])
        kept = [axis for axis in self.axes if axis in self.geometry.frame_axes + "C"]
        return tuple(np.moveaxis(pixels, kept.index("C"), 0)) if "C" in kept else (pixels,)
