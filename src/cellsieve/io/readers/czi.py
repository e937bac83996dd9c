"""Zeiss CZI, with the tiles of each scene stitched."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.errors import InputError
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.stored import Stored, check_scene, format_library
from cellsieve.io.readers.units import step


def read(path: Path, scene: int) -> Stored:
    if sys.version_info >= (3, 14) and find_spec("pylibCZIrw") is None:
        raise InputError(
            f"{path.name}: the library for CZI files has no build for this Python; "
            "use Python 3.13, or save the image as OME-TIFF"
        )
    file = format_library("pylibCZIrw.czi").CziReader(str(path))
    scenes = sorted(file.scenes_bounding_rectangle) or [None]
    check_scene(scene, len(scenes))
    area = file.scenes_bounding_rectangle.get(scenes[scene], file.total_bounding_rectangle)
    bounds = file.total_bounding_box
    spans = {axis: range(*bounds[axis]) for axis in "TZC" if len(range(*bounds[axis])) > 1}
    rgb = file.pixel_types[0].startswith("Bgr") and "C" not in spans

    def read_plane(position: tuple[int, ...]) -> Array:
        plane = {axis: span[at] for (axis, span), at in zip(spans.items(), position, strict=True)}
        return np.asarray(file.read(plane=plane, scene=scenes[scene], roi=area))[..., ::-1]

    dtype = file.read(roi=(area.x, area.y, 1, 1)).dtype
    shape = (*map(len, spans.values()), area.h, area.w, *[3] * rgb)
    data = BlockArray(path.name, shape, dtype, len(spans), read_plane, file.close)
    metadata = file.metadata["ImageDocument"]["Metadata"]
    distances = _nested(metadata, "Scaling/Items/Distance") or []
    steps = {item["@Id"]: step(item["@Id"], item.get("Value"), "m") for item in distances}
    interval = _nested(metadata, "Information/Image/Dimensions/T/Positions/Interval/Increment")
    steps["T"] = step("T", interval, "s")
    return Stored(data, "".join(spans) + "YX" + "C" * rgb, steps, rgb, len(scenes))


def _nested(node: Any, path: str) -> Any:
    for key in path.split("/"):
        node = node.get(key) if isinstance(node, dict) else None
    return node
