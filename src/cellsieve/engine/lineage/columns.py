"""Reading the object table's columns, in any unit and after any edit."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.errors import InputError


def is_tracked(objects: pd.DataFrame) -> bool:
    return "parent_label" in objects


def require_lineage(objects: pd.DataFrame) -> None:
    if not is_tracked(objects):
        raise InputError("these results have no lineage yet: track them first")


def require_time_points(geometry: Geometry, name: str) -> None:
    """Refuse to track a still image, which is often a movie whose frames pass for slices."""
    if geometry.frame_count == 1:
        remedy = "For a movie with a file per time point, pass its folder with --sequence"
        if geometry.size("Z") > 1:
            remedy = f"If its {geometry.size('Z')} slices are time points, say so"
        raise InputError(
            f"{name} has the axes {geometry.axes} and one time point, so there is nothing to "
            f"track. {remedy}; --axes (axes= in Python) names the axes, as in --axes TYX"
        )


def marked(objects: pd.DataFrame, column: str) -> Mask:
    """Return a yes-or-no column; no where the column or a value is missing."""
    if column not in objects:
        return np.zeros(len(objects), bool)
    values = objects[column] if objects[column].dtype == bool else objects[column].astype("boolean")
    return np.array(values.to_numpy(bool, na_value=False))


def size_column(geometry: Geometry, objects: pd.DataFrame) -> str:
    """Name the column of volumes, or of areas where the objects are flat."""
    volume = f"volume_{geometry.unit}3"
    return volume if volume in objects else f"area_{geometry.unit}2"


def positions(objects: pd.DataFrame, geometry: Geometry) -> Array:
    """Return the centroids in the geometry's unit."""
    indices = [objects[axis].to_numpy(float) for axis in geometry.frame_axes.lower()]
    return np.asarray(np.column_stack(indices) * geometry.spacing)


def radii(objects: pd.DataFrame, geometry: Geometry) -> Array:
    """Return the radius of a ball, or a disc, of each object's size."""
    column = size_column(geometry, objects)
    sizes = objects[column].to_numpy(float)
    if column.startswith("volume"):
        return np.asarray(np.cbrt(sizes * 3 / (4 * np.pi)))
    return np.asarray(np.sqrt(sizes / np.pi))


def rows_by_frame(objects: pd.DataFrame) -> dict[int, Array]:
    """Return the row numbers of each frame that has objects, in order of time and label."""
    times = objects["t"].to_numpy(np.int64)
    order = np.lexsort((objects["label"].to_numpy(np.int64), times))
    frames, starts = np.unique(times[order], return_index=True)
    return dict(zip(frames.tolist(), np.split(order, starts)[1:], strict=True))
