"""A result's lineage in the form that a Tracks layer takes."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from napari.layers import Tracks

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.lineage.columns import is_tracked, radii
from cellsieve.engine.lineage.family_trees import track_table
from cellsieve.widgets.layers.axis_layout import AxisLayout
from cellsieve.widgets.layers.colours import ON_TOP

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


def track_data(objects: pd.DataFrame, layout: AxisLayout) -> TrackData | None:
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


def tracks_layer(data: TrackData, name: str) -> Tracks:
    look = {"tail_length": TAIL_FRAMES, "blending": ON_TOP}
    return Tracks(data.vertices, graph=data.graph, name=name, **look)


def near_slice(objects: pd.DataFrame, geometry: Geometry, t: int, sliced: dict[str, int]) -> Array:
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
