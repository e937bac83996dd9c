"""Small pictures of the selection: from three sides, and in the frames before and after it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Box
from cellsieve.engine.data.display.overlay import rgb
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.masks import box_around, outlines
from cellsieve.engine.lineage.columns import is_tracked
from cellsieve.widgets.result_view.colours import identity_of, object_colours
from cellsieve.widgets.result_view.selection import SELECTION_COLOURS

# The strip reaches this many frames before and after.
STRIP_FRAMES = 2
# The pixels across a picture.
SIDE_PX, STRIP_PX = 180, 80
# A picture is this many times as wide as the selection is long, which shows its neighbours too.
FIELD = 1.9
# Up to this many selected objects are framed together, as the parts of a split. Of more, the last.
MOST_FRAMED = 4
# The share of a picture's pixels that its contrast cuts off at each end.
SATURATED = 0.002
# Other objects' outlines are this opaque, so that the selection's stands out.
OTHERS_OPACITY = 0.55


class CloseUp(NamedTuple):
    """A square section of one frame, with square pixels.

    Attributes
    ----------
    places
        The frame's coordinates at each pixel, one plane for each axis.
    """

    t: int
    title: str
    places: Array
    pixels: Array

    def voxel_at(self, down: float, across: float) -> Array:
        """Return the voxel at shares of the picture's height and width."""
        row, column = (np.array([down, across]) * len(self.pixels)).astype(int)
        return np.asarray(np.rint(self.places[:, row, column]), int)

    def shares_of(self, voxel: Sequence[int]) -> Array:
        """Return how far down and across a voxel lies, as if it were in the section."""
        offsets = np.square(np.moveaxis(self.places, 0, -1) - voxel).sum(axis=-1)
        return np.asarray(np.add(divmod(offsets.argmin(), len(offsets)), 0.5) / len(offsets))


class CloseUps(NamedTuple):
    """The sides of the selection, and a strip with None beyond the ends of the movie."""

    sides: list[CloseUp]
    strip: list[CloseUp | None]


def close_ups(result: Result, stack: Stack | None, selection: Sequence[int]) -> CloseUps:
    """Picture the last of the selected objects. The strip follows its lineage."""
    objects, geometry = result.objects, result.run.geometry
    t = int(objects["t"][objects["label"] == selection[-1]].iloc[0])
    framed = objects[objects["label"].isin(selection) & (objects["t"] == t)]
    if len(framed) > MOST_FRAMED:
        framed = framed[framed["label"] == selection[-1]]
    boxes = [each.box for _, each in outlines(result.movie.frame(t), framed["label"].to_numpy())]
    ends = np.array([[(side.start, side.stop) for side in box] for box in boxes])
    width = FIELD * (np.ptp(ends, axis=(0, 2)) * geometry.spacing).max()
    camera, axes = _Camera(result, stack, selection, width), geometry.frame_axes
    strip = {}
    for step in (-1, 1) if geometry.frame_count > 1 else ():
        kin, centre = framed, camera.centre_of(framed)
        for frame in range(t + step, t + step * (STRIP_FRAMES + 1), step):
            if 0 <= frame < geometry.frame_count:
                if len(here := _kin_in(objects, kin, frame, step)):
                    kin, centre = here, camera.centre_of(here)
                strip[frame] = camera.section(frame, centre, "YX", STRIP_PX, here["label"])
    # This frame is read last, so that it stays at hand for the viewer.
    centre, planes = camera.centre_of(framed), ("YX", "YZ", "ZX") if len(axes) == 3 else ("YX",)
    sides = [camera.section(t, centre, plane, SIDE_PX) for plane in planes]
    strip[t] = camera.section(t, centre, "YX", STRIP_PX)
    frames = range(t - STRIP_FRAMES, t + STRIP_FRAMES + 1) if geometry.frame_count > 1 else ()
    return CloseUps(sides, [strip.get(frame) for frame in frames])


def _kin_in(objects: pd.DataFrame, kin: pd.DataFrame, t: int, step: int) -> pd.DataFrame:
    """Return the children of `kin` in frame `t`, or with a `step` of -1 the parents."""
    here = objects[objects["t"] == t]
    if not is_tracked(objects):
        return here[:0]
    ours, theirs = ("label", "parent_label")[::step]
    return here[here[theirs].isin(kin[ours].dropna())]


class _Camera:
    """Takes sections `width` across, in the result's unit, and draws the outlines on them."""

    def __init__(
        self, result: Result, stack: Stack | None, selection: Sequence[int], width: float
    ) -> None:
        self._result, self._stack, self._selection, self._width = result, stack, selection, width
        self._geometry = result.run.geometry
        self._colours = object_colours(result, identity_of(result.objects))

    def centre_of(self, rows: pd.DataFrame) -> Array:
        return np.asarray(
            rows[list(self._geometry.frame_axes.lower())].to_numpy(float).mean(axis=0)
        )

    def section(
        self, t: int, centre: Array, plane: str, size: int, kin: Sequence[int] | pd.Series = ()
    ) -> CloseUp:
        geometry = self._geometry
        shape, offsets = geometry.frame_shape, ((np.arange(size) + 0.5) / size - 0.5) * self._width
        places = np.zeros((len(shape), size, size)) + np.rint(centre)[:, None, None]
        for name, along in zip(plane, (offsets[:, None], offsets), strict=True):
            axis = geometry.frame_axes.index(name)
            places[axis] += along / geometry.spacing[axis]
        voxels = np.rint(places).astype(int)
        inside = ((voxels.T >= 0) & (shape > voxels.T)).all(axis=-1).T
        labels, grey = np.zeros((size, size), np.uint32), np.zeros((size, size))
        labels[inside] = self._result.movie.frame(t)[*voxels[:, inside]]
        if self._stack is not None:
            box = box_around(voxels.min(axis=(1, 2)), voxels.max(axis=(1, 2)), shape)
            within = (places[:, inside].T - [side.start for side in box]).T
            values = ndimage.map_coordinates(self._read(t, box), within, order=1, mode="nearest")
            low, high = np.quantile(values, (SATURATED, 1 - SATURATED))
            grey[inside] = np.clip((values - low) / (high - low or 1), 0, 1)
        title = plane[::-1].lower() if size == SIDE_PX else str(t)
        return CloseUp(t, title, places, self._outlined(grey, labels, list(kin)))

    def _read(self, t: int, box: Box) -> Array:
        """Read one box of the segmented channel, and not the whole frame."""
        assert self._stack is not None
        stack, geometry, channel = self._stack, self._geometry, self._result.run.channel
        index = {"T": t, "Z": 0, "C": slice(0, 3) if channel is None else channel}
        index |= zip(geometry.frame_axes, box, strict=True)
        pixels = np.asarray(stack.data[tuple(index[axis] for axis in stack.axes)], np.float32)
        kept = [axis for axis in stack.axes if isinstance(index[axis], slice)]
        return np.nan_to_num(
            pixels.mean(kept.index("C")) if "C" in kept else pixels, posinf=0, neginf=0
        )

    def _outlined(self, grey: Array, labels: Array, kin: list[int]) -> Array:
        picture = np.dstack([grey] * 3)
        edges = labels * (ndimage.minimum_filter(labels, 3) != ndimage.maximum_filter(labels, 3))
        rows = pd.Index(self._result.objects["label"]).get_indexer(pd.Index(edges[edges > 0]))
        picture[edges > 0] += OTHERS_OPACITY * (self._colours[rows] - picture[edges > 0])
        present = set(np.unique(edges).tolist())
        marked = [label for label in dict.fromkeys([*kin, *self._selection]) if label in present]
        for turn, label in enumerate(marked):
            picture[edges == label] = rgb(SELECTION_COLOURS[turn % len(SELECTION_COLOURS)])
        return np.asarray(255 * picture, np.uint8)
