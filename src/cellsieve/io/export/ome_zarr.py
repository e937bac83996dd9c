"""Labels as an OME-Zarr 0.5 label image."""

import math
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from cellsieve.engine.data.result import Result
from cellsieve.io.atomic import atomic_path

# In pixels: 4 MB of labels, which a viewer fetches at once without a pause.
CHUNK_SIDE = 1024
SLAB_VOXELS = 2**24  # are unpacked at a time


def write_ome_zarr(result: Result, path: Path) -> None:
    geometry = result.run.geometry
    order = [axis for axis in "TZYX" if axis in geometry.axes]
    steps: dict[str, Any] = dict(zip("XYZ", reversed(geometry.voxel_um or ()), strict=False))
    steps["T"] = geometry.interval_s
    axes = [
        {"name": axis.lower(), "type": "time" if axis == "T" else "space"}
        | ({"unit": "second" if axis == "T" else "micrometer"} if steps.get(axis) else {})
        for axis in order
    ]
    scale = {"type": "scale", "scale": [steps.get(axis) or 1.0 for axis in order]}
    pyramid = {
        "name": result.run.name,
        "axes": axes,
        "datasets": [{"path": "0", "coordinateTransformations": [scale]}],
    }
    metadata = {"version": "0.5", "multiscales": [pyramid], "image-label": {}}
    with atomic_path(path) as draft:
        array = zarr.create_group(draft, attributes={"ome": metadata}).create_array(
            "0",
            shape=tuple(map(geometry.size, order)),
            chunks=tuple(min(geometry.size(a), CHUNK_SIDE) if a in "YX" else 1 for a in order),
            dtype="uint32",
            dimension_names=[axis.lower() for axis in order],
        )
        # Several slices at a time, whose chunks Zarr then writes side by side.
        depth = -(-SLAB_VOXELS // math.prod(array.shape[-2:]))
        for t in range(geometry.frame_count):
            slices, z = result.movie.slices(t), 0
            while slab := list(islice(slices, depth)):
                at: dict[str, Any] = {"T": t, "Z": slice(z, z := z + len(slab))}
                array[*(at[a] for a in order[:-2]), ...] = (
                    np.stack(slab) if "Z" in order else slab[0]
                )
