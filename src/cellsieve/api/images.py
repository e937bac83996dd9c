"""Arrays and files as calibrated images."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

import numpy as np

from cellsieve.api.docstrings import describes_options
from cellsieve.engine.data.arrays import Array, LazyArray
from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.settings import validated
from cellsieve.io import images
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.sequence import joined
from cellsieve.io.readers.stored import UNKNOWN, Stored

if TYPE_CHECKING:  # `info` does not wait for pandas to load.
    from cellsieve.engine.data.result import Result

PathLike: TypeAlias = str | os.PathLike[str]
Image: TypeAlias = PathLike | LazyArray | list[Any] | tuple[Any, ...] | Stack
VoxelSize: TypeAlias = float | Sequence[float]


class Info(TypedDict):
    sizes: dict[str, int]
    voxel_um: list[float] | None
    interval_s: float | None
    dtype: str
    scenes: int
    scene: int
    channel_names: list[str]
    times_s: list[float] | None
    missing: list[int]
    channel_shifts: list[list[float] | None]


@describes_options()
def open_image(
    image: Image,
    *,
    axes: str | None = None,
    channel: int | str | None = None,
    channel_names: Sequence[str] | None = None,
    align_channels: bool | None = None,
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
        A file, a folder or pattern with a file per time point and channel, an array, a list with
        an array for each channel, or a `Stack`.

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
    reading = _reading_among(locals())
    if isinstance(image, str | os.PathLike):
        return images.open_image(validated(Source, {"path": os.fspath(image), **reading}))
    source = validated(Source, {"path": "", **reading})
    if isinstance(image, Stack):
        return image if source == Source(path="") else _corrected(image, source)
    if isinstance(image, list | tuple):
        return images.build_stack(
            _listed(image, source.axes), source.model_copy(update={"axes": None}), "image"
        )
    return images.build_stack(_array(image, source.axes), source, "image")


def open_labels(labels: Image, axes: str | None = None) -> Stack:
    """Open a label image, of which a palette or grey picture gives one number for each pixel."""
    if isinstance(labels, str | os.PathLike):
        return images.open_labels(validated(Source, {"path": os.fspath(labels), "axes": axes}))
    return open_image(np.asarray(labels) if isinstance(labels, list | tuple) else labels, axes=axes)


def lazy_labels(result: "Result") -> LazyArray:
    """Return a result's labels as an array that unpacks only the frames that are read from it."""
    geometry = result.run.geometry

    def plane(position: tuple[int, ...]) -> Array:
        at = dict(zip(geometry.axes, position, strict=False))
        return np.asarray(result.movie.frame(at.get("T", 0))[at.get("Z", ...)])

    return BlockArray(result.run.name, geometry.shape, np.uint32, len(geometry.axes) - 2, plane)


def _reading_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name in Source.model_fields}


def _corrected(stack: Stack, changes: Source) -> Stack:
    known = stack.source or Source(
        path="", channel=stack.channel, align_channels=stack.align_channels
    )
    source = Source(**known.model_dump() | changes.model_dump(exclude={"path"}, exclude_none=True))
    return images.build_stack(images.as_stored(stack), source, stack.name)


def _array(image: Any, axes: str | None) -> Stored:
    if not hasattr(image, "shape") or len(image.shape) < 2:
        raise InputError(
            "an image is a path, an array of at least two dimensions, or a list of such arrays"
        )
    *leading, last = image.shape
    rgb = len(leading) > 1 and last in (3, 4) and (axes or "YXC").upper()[-1] in "CS"
    plane = "YXC" if rgb else "YX"
    return Stored(image, plane.rjust(len(image.shape), UNKNOWN), rgb=rgb)


def _listed(arrays: Sequence[Any], axes: str | None) -> Stored:
    """Join arrays as channels, or along the first of `axes` if those name the list's axis too."""
    if not arrays:
        raise InputError("the list holds no image")
    along, inner = "C", axes
    if axes and len(axes) == len(_array(arrays[0], None).axes) + 1:
        along, inner = axes[0].upper(), axes[1:]
    parts = [images.as_stored(open_image(_array(a, inner).data, axes=inner)) for a in arrays]
    names: dict[tuple[int, ...], str] = {(n,): f"array {n} of the list" for n in range(len(parts))}
    return joined({along: len(parts)}, names, lambda place: parts[place[0]])


@describes_options()
def info(
    image: Image,
    *,
    axes: str | None = None,
    channel: int | str | None = None,
    channel_names: Sequence[str] | None = None,
    align_channels: bool | None = None,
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
        pixels' ``dtype``, the number of ``scenes`` in the file and which ``scene`` this is, the
        ``channel_names``, each frame's time stamp (``times_s``) and the ``missing`` frames. With
        `align_channels`, which reads a few frames, the ``channel_shifts`` in pixels.

    Examples
    --------
    >>> import cellsieve
    >>> facts = cellsieve.info("sample_data/embryo.tif")
    >>> list(facts["sizes"]), facts["dtype"]
    (['T', 'Z', 'Y', 'X'], 'uint8')
    """
    stack = open_image(image, **_reading_among(locals()))
    return Info(
        sizes=stack.sizes,
        voxel_um=list(stack.voxel_um) if stack.voxel_um else None,
        interval_s=stack.interval_s,
        dtype=str(stack.data.dtype),
        scenes=images.scene_count(Path(stack.source.path)) if stack.source else 1,
        scene=(stack.source and stack.source.scene) or 0,
        channel_names=list(stack.channel_names),
        times_s=list(stack.times_s) if stack.times_s else None,
        missing=list(stack.missing),
        channel_shifts=[list(shift) if shift else None for shift in stack.shifts],
    )
