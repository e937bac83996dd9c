"""A result's lineage in the form that a Tracks layer takes."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from napari.layers import Tracks

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.lineage.columns import is_tracked
from cellsieve.engine.lineage.family_trees import track_table
from cellsieve.widgets.layers.axis_layout import AxisLayout

TAIL_FRAMES = 10


class TrackData(NamedTuple):
    """Rows of track and position, and each track's mother."""

    vertices: Array
    graph: dict[int, list[int]]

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
    return TrackData(vertices[np.lexsort((times, ids))], graph)


def tracks_layer(data: TrackData, name: str) -> Tracks:
    return Tracks(
        data.vertices, graph=data.graph, name=name, tail_length=TAIL_FRAMES, colormap="hsv"
    )
