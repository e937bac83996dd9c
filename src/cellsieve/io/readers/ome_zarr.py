"""OME-Zarr at full resolution. The images of a collection or plate are its scenes."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.limits import require_within_limits
from cellsieve.engine.errors import InputError
from cellsieve.io.image_paths import FileState
from cellsieve.io.readers.blocks import decoding
from cellsieve.io.readers.stored import UNKNOWN, Stored, check_scene
from cellsieve.io.readers.units import step
from cellsieve.io.readers.zarr_chunks import recorded_frames

_AXIS_TYPES = {"time": "T", "channel": "C"}


def holds_image(path: Path) -> bool:
    """Tell OME-Zarr from any other Zarr, or from a folder that only has the name."""
    try:
        return bool(image_folders(path))
    except (OSError, ValueError):
        return False


def read(path: Path, scene: int) -> Stored:
    images = image_folders(path)
    if not images:
        raise InputError(f"{path.name} holds no OME-Zarr image")
    check_scene(scene, len(images))
    image = zarr.open_group(images[scene], mode="r")
    pyramid = _metadata(image)["multiscales"][0]
    finest = pyramid["datasets"][0]
    array: Any = image[finest["path"]]
    # Early versions of the format give bare names, or imply all five axes.
    described = [{"name": a} if isinstance(a, str) else a for a in pyramid.get("axes", "tczyx")]
    letters = [_AXIS_TYPES.get(axis.get("type", ""), axis["name"].upper()) for axis in described]
    scale = [1.0] * len(letters)
    for owner in (finest, pyramid):
        for transform in owner.get("coordinateTransformations", ()):
            if transform["type"] == "scale":
                scale = [a * b for a, b in zip(scale, transform["scale"], strict=True)]
    steps = {
        letter: step(letter, size, axis.get("unit"))
        for letter, size, axis in zip(letters, scale, described, strict=True)
    }
    axes = "".join(letter if letter in set("TZCYX") else UNKNOWN for letter in letters)
    shown = _metadata(image).get("omero", {}).get("channels", ())
    names = [channel.get("label") for channel in shown]
    require_within_limits(zip(axes, array.shape, strict=True))
    levels = [image.get(level["path"]) for level in pyramid["datasets"]]
    recorded = recorded_frames(levels, axes, path.name)
    stored = Stored(data := _Chunks(path.name, array), axes, steps, labels=data)
    if recorded is not None and not recorded.any():
        # Labels may well be empty. Of an image, only the description has been copied.
        recorded, data = None, _Chunks(path.name, array, absent=True)
    return replace(stored, data=data, scenes=len(images), channel_names=names, recorded=recorded)


class _Chunks:
    """A Zarr array that names its file when a chunk cannot be decoded."""

    def __init__(self, name: str, array: Any, *, absent: bool = False) -> None:
        self._name, self._array, self._absent = name, array, absent
        self.shape, self.dtype, self.ndim = array.shape, array.dtype, array.ndim

    def __getitem__(self, index: Any) -> Array:
        with decoding(self._name):
            if self._absent:
                raise ValueError("none of its chunks is stored")
            return np.asarray(self._array[index])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[...], dtype)


def _metadata(group: zarr.Group) -> Any:
    return group.attrs.get("ome", group.attrs)


def image_folders(path: Path) -> tuple[Path, ...]:
    """List the folder of each scene. A plate has thousands, so it is walked once for them all."""
    return _image_folders(path, tuple(map(FileState.of, [path, *path.iterdir()])))


@lru_cache(maxsize=8)
def _image_folders(path: Path, _states: tuple[FileState, ...]) -> tuple[Path, ...]:
    root = zarr.open(path, mode="r")
    return tuple(path / each.path for each in _images(root)) if isinstance(root, zarr.Group) else ()


def _images(group: zarr.Group) -> list[zarr.Group]:
    if "multiscales" in _metadata(group):
        return [group]
    members = sorted(group.groups(), key=lambda member: (len(member[0]), member[0]))
    return [image for _, member in members for image in _images(member)]
