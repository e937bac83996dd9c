"""Arrays and files as calibrated images."""

import os
from pathlib import Path
from typing import TypeAlias, TypedDict, Unpack

from cellsieve.engine.data.arrays import LazyArray
from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.settings import validated
from cellsieve.io import images
from cellsieve.io.readers.stored import UNKNOWN, Stored

PathLike: TypeAlias = str | os.PathLike[str]
Image: TypeAlias = PathLike | LazyArray | Stack


class Reading(TypedDict, total=False):
    """What an array cannot say about itself, or a file says wrongly."""

    axes: str | None
    channel: int | None
    scene: int | None
    voxel_um: tuple[float, ...] | None
    interval_s: float | None


class Info(TypedDict):
    sizes: dict[str, int]
    voxel_um: list[float] | None
    interval_s: float | None
    dtype: str
    scenes: int


def open_image(image: Image, **reading: Unpack[Reading]) -> Stack:
    """Open a file, a folder or pattern of time points, or an array, without reading pixels.

    An array of more than two dimensions needs `axes`, such as ``"TZYX"``.
    """
    if isinstance(image, str | os.PathLike):
        return images.open_image(validated(Source, {"path": os.fspath(image), **reading}))
    source = validated(Source, {"path": "", **reading})
    if isinstance(image, Stack):
        if source == Source(path=""):
            return image
        steps = dict(zip("XYZ", reversed(image.voxel_um or ()), strict=False), T=image.interval_s)
        stored = Stored(image.data, image.axes, steps, image.rgb)
        known = (image.source or Source(path="", channel=image.channel)).model_dump()
        source = Source(**known | source.model_dump(exclude={"path"}, exclude_none=True))
        return images.build_stack(stored, source, image.name)
    if not hasattr(image, "shape") or len(image.shape) < 2:
        raise InputError("an image is a path, or an array of at least two dimensions")
    *leading, last = image.shape
    rgb = len(leading) > 1 and last in (3, 4) and (source.axes or "YXC").upper()[-1] in "CS"
    plane = "YXC" if rgb else "YX"
    stored = Stored(image, plane.rjust(len(image.shape), UNKNOWN), rgb=rgb)
    return images.build_stack(stored, source, "image")


def info(image: Image, **reading: Unpack[Reading]) -> Info:
    """Say how an image is understood: the size of each axis, and the calibration."""
    stack = open_image(image, **reading)
    return Info(
        sizes=stack.sizes,
        voxel_um=list(stack.voxel_um) if stack.voxel_um else None,
        interval_s=stack.interval_s,
        dtype=str(stack.data.dtype),
        scenes=images.scene_count(Path(stack.source.path)) if stack.source else 1,
    )
