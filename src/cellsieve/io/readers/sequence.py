"""One image from several: a file for each time point, channel or slice, or a list of arrays."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from cellsieve.engine.data.arrays import Array, LazyArray
from cellsieve.engine.data.limits import require_within_limits
from cellsieve.engine.errors import InputError
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.file_names import arranged
from cellsieve.io.readers.stored import UNKNOWN, Stored, check_scene

Place = tuple[int, ...]
ReadFile = Callable[[Path, int], Stored]

# Files that stay open, so that reading a frame plane by plane opens each of its files once.
OPEN_FILES = 16
_NOUNS = {"T": "time point", "Z": "slice", "C": "channel"}


def read_sequence(files: Sequence[Path], scene: int, read_file: ReadFile) -> Stored:
    """Join files along the axes that their names count. Positions in the names are scenes."""
    sizes, placed, names = arranged(files)
    require_within_limits(sizes.items())
    if positions := sizes.pop("P", 0):
        check_scene(scene, positions)
        placed = {place[1:]: file for place, file in placed.items() if place[0] == scene}
    inner_scene = 0 if positions else scene
    read = lru_cache(OPEN_FILES)(lambda place: read_file(placed[place], inner_scene))
    stored = joined(sizes, {place: file.name for place, file in placed.items()}, read)
    # The first channel and slice of each time point say when it was taken.
    stamps = [math.nan] * sizes.get("T", 0)
    if stamps and np.isfinite(read(min(placed)).stamps).any():
        for place, file in placed.items():
            if not any(place[1:]):
                stamps[place[0]] = _stamp(read_file, file, inner_scene, file.stat().st_mtime_ns)
    return replace(
        stored,
        scenes=positions or stored.scenes,
        stamps=stamps or stored.stamps,
        channel_names=names if any(names) else stored.channel_names,
    )


def joined(
    sizes: Mapping[str, int], names: Mapping[Place, str], read: Callable[[Place], Stored]
) -> Stored:
    """Join parts along new first axes of `sizes`. `names` lists the places that have a part."""
    start = min(names)
    # Each channel may have a pixel type and a name of its own.
    channels = {place[-1] if "C" in sizes else 0: place for place in sorted(names, reverse=True)}
    samples = {channel: read(place) for channel, place in sorted(channels.items())}
    first = read(start)
    inner = _inner_axes(first, sizes, names[start])
    kept = [n for n, axis in enumerate(inner) if axis]

    def checked(place: Place) -> LazyArray:
        data, like = read(place).data, samples[place[-1] if "C" in sizes else 0].data
        if (data.shape, data.dtype) != (first.data.shape, like.dtype):
            raise InputError(
                f"{names[place]} ({data.shape}, {data.dtype}) does not match {names[start]} "
                f"({first.data.shape}, {first.data.dtype}), so they are not one image"
            )
        return data

    def read_block(position: Place) -> Array:
        within = dict(zip(kept, position[len(sizes) :], strict=False))
        index = tuple(within.get(n, slice(None) if axis else 0) for n, axis in enumerate(inner))
        return np.asarray(checked(position[: len(sizes)])[index])

    for place in channels.values():
        checked(place)
    recorded = np.zeros(list(sizes.values()), bool)
    recorded[tuple(np.transpose(list(names)))] = True
    shape = (*sizes.values(), *(first.data.shape[n] for n in kept))
    dtype = np.result_type(*(sample.data.dtype for sample in samples.values()))
    # Whole planes, or whole pages where a file keeps more than a plane together.
    planes = getattr(first.data, "leading", first.axes.index("Y"))
    leading = len(sizes) + sum(n < planes for n in kept)
    own_names = [next(iter(each.channel_names), None) for each in samples.values()]
    return Stored(
        BlockArray(names[start], shape, dtype, leading, read_block),
        "".join(sizes) + "".join(inner),
        first.steps,
        first.rgb,
        first.scenes,
        first.stamps,
        own_names if "C" in sizes else first.channel_names,
        recorded,
    )


def _inner_axes(first: Stored, sizes: Mapping[str, int], name: str) -> list[str]:
    """Return a part's axes, with "" for those of length 1 that the new axes take the place of."""
    for axis, size in zip(first.axes, first.data.shape, strict=True):
        if axis in sizes and size > 1:
            noun = _NOUNS[axis]
            raise InputError(
                f"{name} is to be one {noun} of an image, but has {size} {noun}s itself"
            )
    return [
        "" if size == 1 and axis in (*sizes, UNKNOWN) else axis
        for axis, size in zip(first.axes, first.data.shape, strict=True)
    ]


@lru_cache(maxsize=2**16)
def _stamp(read_file: ReadFile, file: Path, scene: int, _modified: int) -> float:
    """Return a file's time stamp. It is remembered, since the docks open an image many times."""
    return next(iter(read_file(file, scene).stamps), math.nan)
