"""Arrays and files as calibrated images."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias, TypedDict

from cellsieve.api.docstrings import describes_options
from cellsieve.engine.data.arrays import LazyArray
from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.settings import validated
from cellsieve.io import images
from cellsieve.io.readers.stored import UNKNOWN, Stored

PathLike: TypeAlias = str | os.PathLike[str]
Image: TypeAlias = PathLike | LazyArray | Stack
VoxelSize: TypeAlias = float | Sequence[float]


class Info(TypedDict):
    sizes: dict[str, int]
    voxel_um: list[float] | None
    interval_s: float | None
    dtype: str
    scenes: int


@describes_options()
def open_image(
    image: Image,
    *,
    axes: str | None = None,
    channel: int | None = None,
    scene: int | None = None,
    voxel_um: VoxelSize | None = None,
    interval_s: float | None = None,
) -> Stack:
    """Open an image without reading its pixels.

    The keywords say what an array cannot, or override what a file says. An array needs `axes`
    unless it is a single grey or colour picture.

    Parameters
    ----------
    image
        A file, a folder or pattern with a file per time point, an array, or a `Stack`.

    Returns
    -------
    Stack
        The lazy image, with its axes and calibration.

    Examples
    --------
    >>> import cellsieve
    >>> import numpy as np
    >>> stack = cellsieve.open_image(np.zeros((5, 64, 64)), axes="TYX", voxel_um=0.06)
    >>> stack.voxel_um
    (0.06, 0.06)
    >>> stack.frame(2).shape
    (64, 64)
    """
    reading = {
        "axes": axes,
        "channel": channel,
        "scene": scene,
        "voxel_um": voxel_um,
        "interval_s": interval_s,
    }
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


@describes_options()
def info(
    image: Image,
    *,
    axes: str | None = None,
    channel: int | None = None,
    scene: int | None = None,
    voxel_um: VoxelSize | None = None,
    interval_s: float | None = None,
) -> Info:
    """Say how an image is understood, without reading its pixels.

    Parameters
    ----------
    image
        A file, a folder or pattern with a file per time point, an array, or a `Stack`.

    Returns
    -------
    dict
        The ``sizes`` of the axes, ``voxel_um`` and ``interval_s`` (None where unknown), the
        pixels' ``dtype``, and the number of ``scenes`` in the file.

    Examples
    --------
    >>> import cellsieve
    >>> facts = cellsieve.info("sample_data/embryo.tif")
    >>> list(facts["sizes"]), facts["dtype"]
    (['T', 'Z', 'Y', 'X'], 'uint8')
    """
    stack = open_image(
        image, axes=axes, channel=channel, scene=scene, voxel_um=voxel_um, interval_s=interval_s
    )
    return Info(
        sizes=stack.sizes,
        voxel_um=list(stack.voxel_um) if stack.voxel_um else None,
        interval_s=stack.interval_s,
        dtype=str(stack.data.dtype),
        scenes=images.scene_count(Path(stack.source.path)) if stack.source else 1,
    )
