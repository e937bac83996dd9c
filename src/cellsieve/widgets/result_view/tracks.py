"""A result's lineage as a Tracks layer."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from napari.layers import Tracks

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.columns import is_tracked, radii
from cellsieve.engine.lineage.family_trees import track_table
from cellsieve.widgets.layers.axis_layout import AxisLayout
from cellsieve.widgets.layers.canvas import current_frame, sliced_axes
from cellsieve.widgets.layers.colours import ON_TOP
from cellsieve.widgets.result_view.group import TRACKS, LayerGroup

TAIL_FRAMES = 10
# A track is drawn in the slices that are within this many of its cell's radii.
NEAR_RADII = 1.0


class TrackData(NamedTuple):
    """Rows of track and position, and each track's mother.

    Attributes
    ----------
    rows
        Each vertex's row in the object table.
    """

    vertices: Array
    graph: dict[int, list[int]]
    rows: Array

    def is_in(self, layer: Tracks) -> bool:
        return np.array_equal(self.vertices, layer.data) and self.graph == layer.graph


class TracksLayer:
    """Has a `layer` while the result is tracked. Each track has its cell's colour."""

    def __init__(self, group: LayerGroup, layout: AxisLayout) -> None:
        self._group, self._layout = group, layout
        self._geometry = layout.geometry
        self.layer: Tracks | None = None
        self._rows, self._colours = pd.DataFrame(), np.empty((0, 3))

    def show(self, result: Result, colours: Array) -> Iterator[None]:
        """Show the tracks in steps. `colours` has a row for each object."""
        if (data := _track_data(result.objects, self._layout)) is None:
            old, self.layer = self.layer, None
            self._group.remove(old)
            return
        yield
        if self.layer is None:
            layer = Tracks(
                data.vertices, graph=data.graph, tail_length=TAIL_FRAMES, blending=ON_TOP
            )
            yield
            self.layer = self._group.add(layer, "tracks", TRACKS)
        elif not data.is_in(self.layer):
            self.layer.data, self.layer.graph = data.vertices, data.graph
        self._geometry = result.run.geometry
        self._rows, self._colours = result.objects.iloc[data.rows], colours[data.rows]
        self.colour()

    def follow_sliders(self) -> None:
        if "Z" in self._layout.axes:
            self.colour()

    def colour(self) -> None:
        """Colour the tracks, and make those far from the slice transparent."""
        viewer, rows = self._group.viewer, self._rows
        if viewer is None or self.layer is None:
            return
        where = viewer, self._group.layers[0], self._layout
        near, sliced = np.ones(len(rows)), sliced_axes(*where)
        if sliced:
            near = _near_slice(rows, self._geometry, current_frame(*where), sliced)
        # The lines from mothers to daughters cannot be hidden one by one.
        if self.layer.display_graph == bool(sliced):
            self.layer.display_graph = not sliced
        self.layer.track_colors = np.column_stack([self._colours, near])


def _track_data(objects: pd.DataFrame, layout: AxisLayout) -> TrackData | None:
    """Return the tracks; None if there are none, or if a Tracks layer cannot show these axes."""
    from_time = layout.axes[layout.axes.find("T") :]
    if objects.empty or not is_tracked(objects) or from_time not in ("TYX", "TZYX", "TCYX"):
        return None
    times, ids = objects["t"].to_numpy(float), objects["track_id"].to_numpy(float)
    points = objects[list(layout.geometry.frame_axes.lower())].to_numpy(float)
    vertices = np.column_stack([ids, layout.coordinates(times, points)[:, -len(from_time) :]])
    mothers = track_table(objects)["parent_track"]
    mothers = mothers[mothers > 0]
    graph = dict(zip(mothers.index.tolist(), mothers.to_numpy()[:, None].tolist(), strict=True))
    rows = np.lexsort((times, ids))
    return TrackData(vertices[rows], graph, rows)


def _near_slice(objects: pd.DataFrame, geometry: Geometry, t: int, sliced: dict[str, int]) -> Array:
    """Return the rows of the tracks whose cell, as last seen by frame `t`, is near a slice.

    `sliced` gives the slice's place along each axis that is not on show.
    """
    recent = objects[objects["t"].between(t - TAIL_FRAMES, t)]
    cells = recent.sort_values("t").drop_duplicates("track_id", keep="last")
    for axis, place in sliced.items():
        step = geometry.spacing[geometry.frame_axes.index(axis)]
        reach = np.maximum(NEAR_RADII * radii(cells, geometry) / step, 0.5)
        cells = cells[(cells[axis.lower()] - place).abs() <= reach]
    return objects["track_id"].isin(cells["track_id"]).to_numpy()
