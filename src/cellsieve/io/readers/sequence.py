"""A movie stored as one file per time point."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.errors import InputError
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.stored import Stored


def read_sequence(files: Sequence[Path], read_file: Callable[[Path], Stored]) -> Stored:
    """Join files, already in order, along a new first axis."""
    _check_one_counter(files)
    first = read_file(files[0])
    sizes = list(zip(first.axes, first.data.shape, strict=True))
    if dict(sizes).get("T", 1) > 1:
        raise InputError(f"{files[0].name} is a movie itself, not one time point")

    def read_time_point(position: tuple[int, ...]) -> Array:
        file = files[position[0]]
        data = read_file(file).data
        if (data.shape, data.dtype) != (first.data.shape, first.data.dtype):
            raise InputError(
                f"{file.name} ({data.shape}, {data.dtype}) does not match {files[0].name} "
                f"({first.data.shape}, {first.data.dtype}), so they are not one movie"
            )
        return np.asarray(data[...])

    shape = (len(files), *(size for axis, size in sizes if axis != "T"))
    data = BlockArray(files[0].parent.name, shape, first.data.dtype, 1, read_time_point)
    return replace(first, data=data, axes="T" + first.axes.replace("T", ""))


def _check_one_counter(files: Sequence[Path]) -> None:
    """Refuse a mixture, such as two channels or positions, that would be shuffled into time."""
    first = re.split(r"(\d+)", str(files[0]))
    counters: set[int] = set()
    for file in files[1:]:
        parts = re.split(r"(\d+)", str(file))
        if same_words := parts[::2] == first[::2]:
            counters |= {place for place, part in enumerate(parts) if part != first[place]}
        if not same_words or len(counters) > 1:
            raise InputError(
                f"{files[0].name} and {file.name} are not time points of one movie, whose names "
                "differ in one number only: choose the files with a pattern such as 't*_c1.tif'"
            )
