"""OME-Zarr at full resolution. The images of a collection or plate are its scenes."""

from pathlib import Path
from typing import Any

import zarr

from cellsieve.engine.errors import InputError
from cellsieve.io.readers.stored import UNKNOWN, Stored, check_scene
from cellsieve.io.readers.units import step

_AXIS_TYPES = {"time": "T", "channel": "C"}


def read(path: Path, scene: int) -> Stored:
    root = zarr.open(path, mode="r")
    images = _images(root) if isinstance(root, zarr.Group) else []
    if not images:
        raise InputError(f"{path.name} holds no OME-Zarr image")
    check_scene(scene, len(images))
    pyramid = _metadata(images[scene])["multiscales"][0]
    finest = pyramid["datasets"][0]
    array: Any = images[scene][finest["path"]]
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
    return Stored(array, axes, steps, scenes=len(images))


def _metadata(group: zarr.Group) -> Any:
    return group.attrs.get("ome", group.attrs)


def _images(group: zarr.Group) -> list[zarr.Group]:
    if "multiscales" in _metadata(group):
        return [group]
    members = sorted(group.groups(), key=lambda member: (len(member[0]), member[0]))
    return [image for _, member in members for image in _images(member)]
