"""Zeiss CZI, with the tiles of each scene stitched. Each view or phase is a scene of its own."""

import itertools
import struct
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.limits import require_within_limits
from cellsieve.engine.errors import InputError
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.gaps import until_stopped
from cellsieve.io.readers.stored import (
    Stored,
    check_scene,
    format_library,
    with_colours_as_channels,
)
from cellsieve.io.readers.times import seconds
from cellsieve.io.readers.units import step

# Blocks, views, illuminations, rotations and phases.
_VIEWS = "BVIRH"
_TYPES = {"Gray8": "u1", "Bgr24": "u1", "Gray16": "u2", "Bgr48": "u2"}
_DIMENSIONS = "Metadata/Information/Image/Dimensions/"


def read(path: Path, scene: int) -> Stored:
    if sys.version_info >= (3, 14) and find_spec("pylibCZIrw") is None:
        raise InputError(
            f"{path.name}: the library for CZI files has no build for this Python; "
            "use Python 3.13, or save the image as OME-TIFF"
        )
    file = format_library("pylibCZIrw.czi").CziReader(str(path))
    lengths = {axis: stop - start for axis, (start, stop) in file.total_bounding_box.items()}
    require_within_limits((axis, n) for axis, n in lengths.items() if axis not in "YX")
    blocks = _blocks(file)
    # A part that was cut from a longer movie keeps its numbers, which the library does not tell.
    starts = {axis: min((block.get(axis, 0) for block in blocks), default=0) for axis in lengths}
    spans = {a: range(starts[a], starts[a] + n) for a in "TZC" if (n := lengths[a]) > 1}
    areas = file.scenes_bounding_rectangle_no_pyramid
    views = {a: range(starts[a], starts[a] + n) for a in _VIEWS if (n := lengths.get(a, 1)) > 1}
    scenes = list(itertools.product(sorted(areas) or [None], *views.values()))
    check_scene(scene, len(scenes))
    position, *numbers = scenes[scene]
    view = dict(zip(views, numbers, strict=True))
    area = areas.get(position, file.total_bounding_rectangle_no_pyramid)

    recorded = np.full([len(span) for span in spans.values()], not blocks)
    for block in blocks:
        if block.get("S") == position and view.items() <= block.items():
            recorded[tuple(block.get(axis, span[0]) - span[0] for axis, span in spans.items())] = (
                True
            )
    types = [file.get_channel_pixel_type(starts["C"] + n) for n in range(lengths["C"])]
    rgb = any(kind.startswith("Bgr") for kind in types)
    plane = (area.h, area.w, 3 if rgb else 1)

    def read_plane(place: tuple[int, ...]) -> Array:
        if not recorded[place]:
            raise ValueError(f"the plane at {place} is missing")
        at = {axis: span[n] for (axis, span), n in zip(spans.items(), place, strict=True)}
        samples = file.read(plane=at | view, scene=position, roi=area)
        return np.broadcast_to(samples[..., ::-1], plane)

    dtype = np.result_type(*(_TYPES.get(kind, "f4") for kind in types))
    shape = (*recorded.shape, *plane[: 2 + rgb])
    metadata = ElementTree.fromstring(file.raw_metadata or "<ImageDocument/>")
    stored = Stored(
        BlockArray(path.name, shape, dtype, len(spans), read_plane, file.close),
        "".join(spans) + "YX" + "S" * rgb,
        _steps(metadata),
        rgb,
        len(scenes),
        stamps=_stamps(path, metadata, lengths["T"]),
        channel_names=[c.get("Name") for c in metadata.iterfind(_DIMENSIONS + "Channels/Channel")],
        recorded=recorded,
    )
    return with_colours_as_channels(until_stopped(stored, path.name), path.name)


def _blocks(file: Any) -> list[dict[str, int]]:
    """List the place of every tile in the file; none with a library before version 6."""
    places = []

    def note(_: int, block: Any) -> bool:
        places.append(block.coordinate.to_dict())
        return True

    if hasattr(file, "enumerate_subblocks"):
        file.enumerate_subblocks(note)
    return places


def _steps(metadata: ElementTree.Element) -> dict[str, float | None]:
    steps = {
        axis: step(axis, metadata.findtext(f"Metadata/Scaling/Items/*[@Id='{axis}']/Value"), "m")
        for axis in "ZYX"
    }
    increment = metadata.findtext(_DIMENSIONS + "T/Positions/Interval/Increment")
    return steps | {"T": step("T", increment, "s")}


def _stamps(path: Path, metadata: ElementTree.Element, count: int) -> list[float]:
    if count == 1:
        return [seconds(metadata.findtext(_DIMENSIONS + "T/StartTime"))]
    if len(attached := _attached_stamps(path)) == count:
        return attached
    offsets = metadata.findtext(_DIMENSIONS + "T/Positions/List/Offsets") or ""
    return list(map(float, offsets.split()))


def _attached_stamps(path: Path) -> list[float]:
    """Read the attachment of type CZTIMS, for which the library has no function."""
    with path.open("rb") as file:

        def unpack(layout: str, place: int) -> tuple[Any, ...]:
            file.seek(place)
            return struct.unpack(layout, file.read(struct.calcsize(layout)))

        # Each segment has 32 bytes of header, and 256 more before its entries or its data.
        try:
            (directory,) = unpack("<q", 104)
            for entry in range(unpack("<i", directory + 32)[0] if directory > 0 else 0):
                start, kind = unpack("<12xq20x8s", directory + 288 + 128 * entry)
                if kind.rstrip(b"\0") == b"CZTIMS":
                    (count,) = unpack("<4xi", start + 288)
                    return list(unpack(f"<{count}d", start + 296))
        except struct.error:  # The pixels are of use without their stamps.
            pass
    return []
