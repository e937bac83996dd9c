"""``labels.tif``: a compressed uint32 OME-TIFF, written and read a frame at a time."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import imagecodecs
import numpy as np
import tifffile

from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.label_movie import LabelMovie
from cellsieve.engine.data.runs import PackedLabels, Runs
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.io.images import open_labels

# Labels compress more than tenfold, so below this many voxels a file stays under TIFF's 4 GB.
BIGTIFF_VOXELS = 2**31
# A larger frame is packed slice by slice as it is read, which is slower but holds no 256 MB array.
LARGE_FRAME_VOXELS = 2**26
# Strips of a megabyte, and enough of them at a time to keep a few threads busy.
STRIP_PIXELS, STRIPS_AT_ONCE, COMPRESSING_THREADS = 2**18, 32, 4
# A fixed identifier, so that the same labels always make the same bytes.
_UUID = "00000000-0000-0000-0000-000000000000"

LabelReader: TypeAlias = Callable[[Path, Geometry], LabelMovie]


def write_labels(path: Path, geometry: Geometry, frame: Callable[[int], Labels | Runs]) -> None:
    """Write the labels that `frame` gives for each time point."""
    rows, columns = geometry.size("Y"), geometry.size("X")
    strip_rows = min(max(STRIP_PIXELS // columns, 1), rows)

    @lru_cache(maxsize=1)
    def planes(t: int) -> Callable[[int], Labels]:
        labels, shape = frame(t), (geometry.size("Z"), rows, columns)
        if isinstance(labels, Runs):  # A large frame is never unpacked whole.
            return PackedLabels(labels, shape).__getitem__
        return labels.reshape(shape).__getitem__

    def strips() -> Iterator[Labels]:
        for position in np.ndindex(geometry.shape[:-2]):
            at = dict(zip(geometry.axes, position, strict=False))
            plane = planes(at.get("T", 0))(at.get("Z", 0))
            yield from (plane[top : top + strip_rows] for top in range(0, rows, strip_rows))

    calibration: dict[str, Any] = {}
    if geometry.voxel_um:
        per_cm = [1e4 / size for size in geometry.voxel_um[:-3:-1]]
        calibration = {"resolution": per_cm, "resolutionunit": "CENTIMETER"}
    # The OME description serves Fiji; tifffile's own, after it, keeps axes of length one.
    tifffile.imwrite(
        path,
        _compressed(strips()),
        shape=geometry.shape,
        dtype="<u4",
        bigtiff=math.prod(geometry.shape) > BIGTIFF_VOXELS,
        photometric="minisblack",
        compression="zlib",
        rowsperstrip=strip_rows,
        description=_ome_description(geometry),
        metadata={"axes": geometry.axes},
        **calibration,
    )


def read_labels(path: Path, geometry: Geometry) -> LabelMovie:
    data = open_labels(Source(path=str(path)), guess_axes=True).data
    if [n for n in data.shape if n > 1] != [n for n in geometry.shape if n > 1]:
        raise InputError(f"{path} has shape {data.shape}, but its image has {geometry.shape}")
    # A program that saved the file again may have dropped its axes of length one.
    long = iter(axis for axis in geometry.axes if geometry.size(axis) > 1)
    axes = [next(long) if size > 1 else "" for size in data.shape]

    def read(t: int, z: int | slice = slice(None)) -> Array:
        return np.asarray(data[tuple({"T": t, "Z": z}.get(axis, slice(None)) for axis in axes)])

    def read_packed(t: int) -> Runs:
        return Runs.of_slabs(read(t, z) for z in range(geometry.size("Z")))

    large = math.prod(geometry.frame_shape) > LARGE_FRAME_VOXELS
    return LabelMovie(geometry, read_packed if large else read)


def on_demand() -> LabelReader:
    """Return a reader whose labels are opened when they are used, and only one file at a time.

    A system lets a program hold as few as 256 files, and an experiment may have more results.
    """
    opened = lru_cache(maxsize=1)(read_labels)
    return lambda path, geometry: LabelMovie(geometry, lambda t: opened(path, geometry).as_held(t))


def _compressed(strips: Iterator[Labels]) -> Iterator[bytes]:
    with ThreadPoolExecutor(COMPRESSING_THREADS) as pool:
        while batch := list(islice(strips, STRIPS_AT_ONCE)):
            # Starting a thread takes longer than compressing one small picture.
            yield from (pool.map if len(batch) > 1 else map)(_deflated, batch)


def _deflated(strip: Labels) -> bytes:
    pixels: Any = np.ascontiguousarray(strip, "<u4")
    return bytes(imagecodecs.zlibng_encode(pixels, level=2))


def _ome_description(geometry: Geometry) -> str:
    spatial = [axis for axis in geometry.axes if axis != "T"]
    steps: dict[str, Any] = {
        f"PhysicalSize{axis}": size
        for axis, size in zip(spatial, geometry.voxel_um or (), strict=False)
    }
    if geometry.interval_s:
        steps["TimeIncrement"] = geometry.interval_s
    planes = (
        geometry.size("T") * geometry.size("Z"),
        1,
        1,
        geometry.size("Y"),
        geometry.size("X"),
        1,
    )
    xml = tifffile.OmeXml(UUID=_UUID)
    xml.addimage("uint32", geometry.shape, planes, axes=geometry.axes, **steps)
    return xml.tostring()
