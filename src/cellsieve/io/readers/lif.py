"""Leica LIF. Each image, and each tile of a mosaic, is a scene."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.limits import require_within_limits
from cellsieve.engine.errors import InputError
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.stored import (
    Stored,
    check_scene,
    format_library,
    known_axes,
    with_colours_as_channels,
)
from cellsieve.io.readers.units import step


def read(path: Path, scene: int) -> Stored:
    file = format_library("liffile").LifFile(path)
    for image in file.images:
        require_within_limits([(a if a == "T" else "?", image.sizes.get(a, 1)) for a in "TM"])
    scenes = [(image, tile) for image in file.images for tile in range(image.sizes.get("M", 1))]
    check_scene(scene, len(scenes))
    image, tile = scenes[scene]
    require_within_limits(image.sizes.items())
    sizes = {axis: size for axis, size in image.sizes.items() if axis != "M"}
    leading = list(sizes)[: -3 if "S" in sizes else -2]
    at_tile = {"M": tile} if "M" in image.sizes else {}

    def read_frame(position: tuple[int, ...]) -> Array:
        if image.is_flim:
            raise InputError(f"scene {scene} of {path.name} is raw FLIM data, not an image")
        return np.asarray(image.frame(**dict(zip(leading, position, strict=True)), **at_tile))

    shape = tuple(sizes.values())
    data = BlockArray(path.name, shape, image.dtype, len(leading), read_frame, file.close)
    # The picture of an xz scan is upright: its rows, which are Y here, run along the stage's z.
    names = {"Z": "Y", "Y": "Z"} if "Z" in sizes and "Z" not in leading else {}
    steps = {
        names.get(axis, axis): step(axis, abs(at[1] - at[0]), "s" if axis == "T" else "m")
        for axis, at in image.coords.items()
        if axis in set("TZYX") and len(at) > 1
    }
    stored = Stored(
        data,
        known_axes([names.get(axis, axis) for axis in sizes]),
        steps,
        rgb="S" in sizes,
        scenes=len(scenes),
        stamps=_stamps(image, [a for a in image.sizes if a in leading or a == "M"], tile),
        channel_names=_channel_names(image.xml_element, sizes.get("C", 1)),
    )
    return with_colours_as_channels(stored, path.name)


def _stamps(image: Any, leading: list[str], tile: int) -> list[float]:
    """Return the stamp of each time point's first plane. The file has one for every plane."""
    stamps, shape = image.timestamps, [image.sizes[axis] for axis in leading]
    if stamps is None or len(stamps) != math.prod(shape):
        return []
    first = tuple(slice(None) if axis == "T" else tile if axis == "M" else 0 for axis in leading)
    since_1970 = np.reshape(stamps, shape)[first] - np.datetime64(0, "ms")
    return list(np.atleast_1d(since_1970 / np.timedelta64(1, "s")))


def _channel_names(element: Any, count: int) -> list[str]:
    """Return the dyes, wherever this kind of microscope notes them, or else the display colours."""
    image = element.find("Data/Image")
    channels = image.findall("ImageDescription/Channels/ChannelDescription")
    bands = image.findall("Attachment/ATLConfocalSettingDefinition/Spectro/MultiBand")
    # The channels of a sequential scan need not be in the order of their detectors.
    sequential = image.find(".//LDM_Block_Sequential") is not None
    for names in (
        [each.findtext("ChannelProperty[Key='DyeName']/Value") for each in channels],
        [each.get("UserDefName") for each in image.iterfind(".//WideFieldChannelInfo")],
        [each.get("DyeName") for each in bands if each.get("DyeName") and not sequential],
        [each.get("LUTName") for each in channels],
    ):
        if len(names) == count and all(names):
            return [name.removeprefix("Leica/") for name in names]
    return []
