"""GEFF, the graph exchange format of tracking tools: a node per object and an edge per link."""

from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from geff.core_io import write_arrays
from geff_spec import Axis, GeffMetadata, RelatedObject

from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.columns import require_lineage
from cellsieve.engine.lineage.family_trees import parent_rows, roots
from cellsieve.io.atomic import atomic_path
from cellsieve.io.export.ome_zarr import write_ome_zarr

LABELS = "labels.ome.zarr"


def write_geff(result: Result, path: str | PathLike[str]) -> None:
    """Write a tracked result's graph, with every column and the labels, into a new folder.

    A node's id is its label. Positions are array indices, and the axes carry the calibration.
    """
    objects = result.objects
    require_lineage(objects)
    parents, labels = parent_rows(objects), objects["label"].to_numpy(np.uint64)
    founders = objects["track_id"].to_numpy(np.int64)[roots(parents)[0]]
    table = objects.drop(columns="parent_label").assign(lineage_id=founders)
    # Each property is a folder, and class names are part of some.
    properties = {quote(str(name), safe=" "): _property(table[name]) for name in table}
    metadata = GeffMetadata(
        directed=True,
        axes=_axes(result.run.geometry),
        node_props_metadata={},
        edge_props_metadata={},
        track_node_props={"tracklet": "track_id", "lineage": "lineage_id"},
        related_objects=[RelatedObject(type="labels", path=f"{LABELS}/0", node_prop="label")],
    )
    edges = np.column_stack([labels[parents], labels])[parents >= 0]
    with atomic_path(Path(path)) as folder:
        write_arrays(folder, labels, properties, edges, {}, metadata)
        write_ome_zarr(result, folder / LABELS)


def _property(column: "pd.Series[Any]") -> Any:
    missing = column.isna().to_numpy()
    if column.dtype.kind in "biuf":
        values = column.to_numpy(column.dtype.type, na_value=0)
    else:
        values = np.array(column.fillna("").tolist(), str)
    return {"values": values, "missing": missing if missing.any() else None}


def _axes(geometry: Geometry) -> list[Axis]:
    time = Axis(name="t", type="time", unit="frame")
    if geometry.interval_s:
        time = time.model_copy(update={"scale": geometry.interval_s, "scaled_unit": "second"})
    space = [
        Axis(name=name, type="space", unit="pixel", scale=step, scaled_unit="micrometer")
        if geometry.voxel_um
        else Axis(name=name, type="space", unit="pixel")
        for name, step in zip(geometry.frame_axes.lower(), geometry.spacing, strict=True)
    ]
    return [time, *space]
