"""Nikon ND2. Stage positions are scenes."""

from pathlib import Path
from typing import Any

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.stored import UNKNOWN, Stored, check_scene, format_library
from cellsieve.io.readers.units import step


def read(path: Path, scene: int) -> Stored:
    file = format_library("nd2").ND2File(path)
    loops = {axis: size for axis, size in file.sizes.items() if axis not in "CYXS"}
    scenes = loops.get("P", 1)
    sizes = {axis: size for axis, size in file.sizes.items() if axis != "P"}
    leading = [axis for axis in loops if axis != "P"]

    def read_frame(position: tuple[int, ...]) -> Array:
        at = dict(zip(leading, position, strict=True), P=scene)
        number = np.ravel_multi_index([at[a] for a in loops], list(loops.values())) if loops else 0
        return np.array(file.read_frame(int(number)))

    shape = tuple(sizes.values())
    data = BlockArray(path.name, shape, file.dtype, len(leading), read_frame, file.close)
    check_scene(scene, scenes)
    steps = {"T": step("T", _period_ms(file.experiment), "ms")}
    if file.is_legacy or file.metadata.channels[0].volume.axesCalibrated[0]:
        steps |= {a: step(a, size, "um") for a, size in zip("XYZ", file.voxel_size(), strict=True)}
    rgb = "S" in sizes and "C" not in sizes
    axes = "".join(a if a in "TZCYX" else "C" if a == "S" and rgb else UNKNOWN for a in sizes)
    return Stored(data, axes, steps, rgb, scenes)


def _period_ms(experiment: list[Any]) -> float | None:
    """Return the time between frames, if the whole experiment has one."""
    periods = {
        period.periodMs or period.periodDiff.avg
        for loop in experiment
        if loop.type.endswith("TimeLoop")
        for period in getattr(loop.parameters, "periods", [loop.parameters])
    }
    return float(periods.pop()) if len(periods) == 1 else None
