"""Nikon ND2. Stage positions are scenes."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.limits import require_within_limits
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.gaps import until_stopped
from cellsieve.io.readers.stored import (
    Stored,
    check_scene,
    format_library,
    known_axes,
    with_colours_as_channels,
)
from cellsieve.io.readers.times import first_of_each_time
from cellsieve.io.readers.units import step

_SECONDS_A_DAY = 86400


def read(path: Path, scene: int) -> Stored:
    file = format_library("nd2").ND2File(path)
    try:
        stored = _scene(file, path.name, scene)
    except BaseException:
        file.close()
        raise
    return with_colours_as_channels(until_stopped(stored, path.name), path.name)


def _scene(file: Any, name: str, scene: int) -> Stored:
    require_within_limits(file.sizes.items())
    loops = {axis: size for axis, size in file.sizes.items() if axis not in "CYXS"}
    # Of a legacy time lapse with several phases, the library counts only one phase.
    if next(iter(loops), "") == "T":
        each = math.prod(loops.values()) // loops["T"]
        loops["T"] = max(loops["T"], file.attributes.sequenceCount // each)
        require_within_limits(loops.items())
    check_scene(scene, loops.get("P", 1))
    # The number under which the file keeps each frame of this scene.
    numbers = np.arange(math.prod(loops.values())).reshape(list(loops.values()))
    numbers = np.asarray(numbers[tuple(scene if axis == "P" else slice(None) for axis in loops)])
    # `file.sizes` calls the samples of a picture channels unless there are exactly three.
    header, samples = file.attributes, file.components_per_channel
    plane = {"C": header.channelCount or 1, "Y": header.heightPx, "X": header.widthPx, "S": samples}
    sizes = loops | {axis: size for axis, size in plane.items() if size > 1 or axis in "YX"}
    scenes = sizes.pop("P", 1)

    def read_frame(position: tuple[int, ...]) -> Array:
        frame = file.read_frame(int(numbers[position]))
        # For a frame that is not there the library makes zeros; real ones are read-only views.
        if not file.is_legacy and frame.flags.writeable and not frame.any():
            raise ValueError(f"frame {numbers[position]} is missing")
        return np.array(frame)

    channels, axes = file.metadata.channels or [], known_axes(list(sizes))
    firsts = first_of_each_time(numbers, axes).tolist()
    return Stored(
        BlockArray(name, tuple(sizes.values()), file.dtype, numbers.ndim, read_frame, file.close),
        axes,
        _steps(file.experiment, channels),
        rgb=samples >= 3,
        scenes=scenes,
        stamps=[_stamp(file, number, "T" in axes) for number in firsts],
        channel_names=[channel.channel.name for channel in channels],
        recorded=np.asarray(numbers < header.sequenceCount),
    )


def _stamp(file: Any, number: int, movie: bool) -> float:
    """Return when a frame was taken: since the movie began, or by the calendar for a still."""
    if number >= file.attributes.sequenceCount:
        return math.nan
    try:
        frame = file.frame_metadata(number)
        if file.is_legacy:
            since_ms, day = frame["TimeMSec"], frame["TimeAbsolute"]
        else:
            time = frame.channels[0].time
            since_ms, day = time.relativeTimeMs, time.absoluteJulianDayNumber
    except LookupError:  # The file has no stamps, or too few.
        return math.nan
    return float(since_ms / 1000 if movie else day * _SECONDS_A_DAY)


def _steps(experiment: list[Any], channels: list[Any]) -> dict[str, float | None]:
    """Return the calibration. `ND2File.voxel_size` would give 1 um for what is not calibrated."""
    periods = {
        period.periodDiff.avg or period.periodMs
        for loop in experiment
        if loop.type.endswith("TimeLoop")
        for period in getattr(loop.parameters, "periods", [loop.parameters])
    }
    steps = {"T": step("T", periods.pop(), "ms") if len(periods) == 1 else None}
    if channels and (volume := channels[0].volume).axesCalibrated[0]:
        steps |= {a: step(a, n, "um") for a, n in zip("XY", volume.axesCalibration, strict=False)}
    for loop in experiment:
        if loop.type == "ZStackLoop":
            steps["Z"] = step("Z", abs(loop.parameters.stepUm), "um")
    return steps
