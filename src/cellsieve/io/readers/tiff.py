"""TIFF in its kinds: plain, ImageJ, OME, BigTIFF and LSM."""

import math
import struct
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from cellsieve.engine.data.arrays import Array
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.stored import UNKNOWN, Stored, check_scene
from cellsieve.io.readers.tiff_calibration import tiff_steps


def read(path: Path, scene: int) -> Stored:
    with ExitStack() as on_failure:
        tiff: Any = on_failure.enter_context(tifffile.TiffFile(path))
        _check_whole(tiff)
        scenes = [series for series in tiff.series if not series.keyframe.is_reduced]
        if _written_plane_by_plane(scenes):
            scenes = [_joined(scenes)]
        check_scene(scene, len(scenes))
        series = scenes[scene]
        axes, rgb = _axes(series)
        steps = tiff_steps(tiff, series.keyframe, scene)
        stored = Stored(_pixels(path, tiff, series), axes, steps, rgb, len(scenes))
        on_failure.pop_all()
        return stored


def _check_whole(tiff: Any) -> None:
    """Refuse a cut-off file, which tifffile would open as a shorter or flatter image."""
    kind = tiff.series[0].kind
    if (tiff.is_imagej or tiff.is_shaped) and kind in ("generic", "uniform"):
        raise ValueError("its planes do not match its header")
    if kind in ("generic", "uniform"):
        tiff.filehandle.seek(tiff.pages.next_page_offset)
        link = tiff.filehandle.read(tiff.tiff.offsetsize)
        if struct.unpack(tiff.tiff.offsetformat, link)[0]:
            raise ValueError("its last planes are missing")


def _written_plane_by_plane(scenes: list[Any]) -> bool:
    """Tell whether a script appended the planes of one stack, which makes each a series."""
    alike = {(series.kind, series.axes, series.shape, series.dtype) for series in scenes}
    return len(scenes) > 1 and len(alike) == 1 and next(iter(alike))[:2] == ("shaped", "YX")


def _joined(planes: list[Any]) -> Any:
    pages = [series.keyframe for series in planes]
    return tifffile.TiffPageSeries(pages, (len(pages), *planes[0].shape), planes[0].dtype, "IYX")


def _axes(series: Any) -> tuple[str, bool]:
    axes = series.axes.upper()
    # tifffile stores any axis of length 3 or 4 as colour unless it is told otherwise.
    if "S" in axes and "C" not in axes and (axes.endswith("S") or series.kind != "shaped"):
        rgb = series.keyframe.samplesperpixel >= 3 and series.keyframe.photometric in (2, 6)
        axes = axes.replace("S", "C")
    else:
        rgb = False
    return "".join(axis if axis in "TZCYX" else UNKNOWN for axis in axes), rgb


def _pixels(path: Path, tiff: Any, series: Any) -> BlockArray:
    shape, page_size, start = tuple(series.shape), series.keyframe.size, series.dataoffset
    leading = next(axis for axis in range(len(shape)) if math.prod(shape[axis:]) == page_size)
    stored_type = np.dtype(series.dtype).newbyteorder(tiff.byteorder)
    if start is not None and start + series.nbytes > tiff.filehandle.size:
        raise ValueError("its last planes are missing")

    def read_page(position: tuple[int, ...]) -> Array:
        number = int(np.ravel_multi_index(position, shape[:leading])) if leading else 0
        # ImageJ lists only the first page of a large file; the rest follow it without a gap.
        if start is not None:
            tiff.filehandle.seek(start + number * page_size * stored_type.itemsize)
            return np.asarray(tiff.filehandle.read_array(stored_type, page_size))
        page = series[number]
        if page is None or _end(page) > page.parent.filehandle.size:
            raise ValueError(f"plane {number} is missing")
        return np.asarray(tiff.asarray(key=number, series=series))

    return BlockArray(path.name, shape, series.dtype, leading, read_page, tiff.close)


def _end(page: Any) -> int:
    return int(max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))))
