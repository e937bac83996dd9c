"""How a layer's axes map to the engine's frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.geometry import Geometry


@dataclass(frozen=True)
class AxisLayout:
    """The axes and shape of an image layer, which every layer made from it shares.

    Derived layers keep the image's channel axis. napari aligns axes from the right, so without
    it their time axis would follow the channel slider.
    """

    axes: str
    shape: tuple[int, ...]

    @cached_property
    def geometry(self) -> Geometry:
        """The uncalibrated geometry of these axes, without the channel axis."""
        sizes = {
            axis: size for axis, size in zip(self.axes, self.shape, strict=True) if axis != "C"
        }
        return Geometry(axes="".join(sizes), shape=tuple(sizes.values()))

    def frame_of(self, coordinates: Sequence[float] | Array) -> int:
        """Return the frame nearest to a position in the layer's data."""
        t = round(coordinates[self.axes.index("T")]) if "T" in self.axes else 0
        return min(max(int(t), 0), self.geometry.frame_count - 1)

    def points_of(self, coordinates: Array) -> Array:
        """Convert rows of layer coordinates to voxels of a frame, dropping those outside it."""
        voxels = np.rint(coordinates).astype(int)
        inside = ((voxels >= 0) & (voxels < self.shape)).all(axis=1)
        return voxels[inside][:, [self.axes.index(axis) for axis in self.geometry.frame_axes]]

    def coordinates(self, t: int | Array, points: Sequence[Sequence[float]] | Array) -> Array:
        """Convert rows of points in frames `t` to layer coordinates."""
        frame_axes = self.geometry.frame_axes
        along = np.reshape(np.asarray(points, float), (-1, len(frame_axes)))
        columns = {"T": t, **dict(zip(frame_axes, along.T, strict=True))}
        coordinates = np.zeros((len(along), len(self.axes)))
        for place, axis in enumerate(self.axes):
            coordinates[:, place] = columns.get(axis, 0)
        return coordinates


def calibration(geometry: Geometry) -> dict[str, Any]:
    """Return the keywords that give a layer a geometry's axis names, scale and units."""
    steps = dict.fromkeys(geometry.axes, (1.0, "pixel"))
    if geometry.voxel_um:
        steps |= {a: (v, "um") for a, v in zip("XYZ", geometry.voxel_um[::-1], strict=False)}
    if geometry.interval_s:
        steps["T"] = (geometry.interval_s, "s")
    return {
        "axis_labels": tuple(geometry.axes),
        "scale": tuple(steps[axis][0] for axis in geometry.axes),
        "units": tuple(steps[axis][1] for axis in geometry.axes),
    }
