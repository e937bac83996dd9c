"""Leica LIF. Each image, and each tile of a mosaic, is a scene."""

from pathlib import Path

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.stored import UNKNOWN, Stored, check_scene, format_library
from cellsieve.io.readers.units import step


def read(path: Path, scene: int) -> Stored:
    file = format_library("liffile").LifFile(path)
    scenes = [(image, tile) for image in file.images for tile in range(image.sizes.get("M", 1))]
    check_scene(scene, len(scenes))
    image, tile = scenes[scene]
    sizes = {axis: size for axis, size in image.sizes.items() if axis != "M"}
    rgb = "S" in sizes
    leading = list(sizes)[: -3 if rgb else -2]
    at_tile = {"M": tile} if "M" in image.sizes else {}

    def read_frame(position: tuple[int, ...]) -> Array:
        return np.asarray(image.frame(**dict(zip(leading, position, strict=True)), **at_tile))

    shape = tuple(sizes.values())
    data = BlockArray(path.name, shape, image.dtype, len(leading), read_frame, file.close)
    # The picture of an xz scan is upright: its rows, which are Y here, run along the stage's z.
    upright = "Z" in sizes and "Z" not in leading
    names = {"S": "C"} | ({"Z": "Y", "Y": "Z"} if upright else {})
    steps = {
        names.get(axis, axis): step(axis, abs(at[1] - at[0]), "s" if axis == "T" else "m")
        for axis, at in image.coords.items()
        if axis in set("TZYX") and len(at) > 1
    }
    axes = "".join(names.get(a, a if a in set("TZCYX") else UNKNOWN) for a in sizes)
    return Stored(data, axes, steps, rgb, len(scenes))
