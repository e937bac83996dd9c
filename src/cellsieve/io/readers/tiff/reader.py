"""A TIFF's scenes and pixels, in however many files they lie."""

import math
import struct
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tifffile

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.limits import require_within_limits
from cellsieve.engine.errors import InputError
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.gaps import until_stopped
from cellsieve.io.readers.stored import (
    UNKNOWN,
    Stored,
    check_scene,
    known_axes,
    with_colours_as_channels,
)
from cellsieve.io.readers.tiff import ome
from cellsieve.io.readers.tiff.metadata import tiff_facts
from cellsieve.io.readers.times import first_of_each_time

# The kinds of series that list their planes in an index, which may have gaps or name other files.
_INDEXED = ("ome", "mmstack", "ndtiff")
# As Micro-Manager spells them, and ImageJ in lower case.
_SIZE_KEYS = {"T": "Frames", "Z": "Slices", "C": "Channels", "P": "Positions"}


class _Scene(NamedTuple):
    """A series, or one stage position of it. `numbers` holds the page at each place."""

    series: Any
    axes: str
    shape: tuple[int, ...]
    numbers: Array

    def pages(self) -> list[Any]:
        """List the pages of an indexed series, with None for those that are not there."""
        if self.series.kind not in _INDEXED:
            return []
        pages = (self.series[number] for number in self.numbers.ravel().tolist())
        return [page if page is not None and any(page.databytecounts) else None for page in pages]

    def files(self) -> list[Path]:
        paths = (page.parent.filehandle.path for page in self.pages() if page is not None)
        return list(map(Path, dict.fromkeys(paths)))


def read(path: Path, scene: int) -> Stored:
    with ExitStack() as on_failure:
        tiff: Any = on_failure.enter_context(ome.open_described(path))
        _check_header(tiff)
        scenes = [each for series in _series(tiff) for each in _positions(series)]
        check_scene(scene, len(scenes))
        chosen, pages = scenes[scene], scenes[scene].pages()
        axes, rgb = _axes(chosen)
        recorded = (
            np.reshape([p is not None for p in pages], chosen.numbers.shape) if pages else None
        )
        if recorded is not None and not recorded.all() and chosen.series.kind == "ome":
            _check_last_link(tiff)
        with _opened(firsts := _first_pages(chosen, pages)):
            facts = tiff_facts(tiff, chosen.series, firsts)
        files = [each.files() for each in scenes]
        if tiff.is_mmstack:
            _check_continued(path, [file for each in files for file in each])
        stored = Stored(
            _pixels(path, tiff, chosen, recorded),
            axes,
            rgb=rgb,
            scenes=len(scenes),
            recorded=recorded,
            scene_files=files if all(files) else (),
            **facts,
        )
        on_failure.pop_all()
    # What a set of OME files lacks was lost, and must show; in any other, it was never taken.
    if chosen.series.kind != "ome" or len(files[scene]) == 1:
        stored = until_stopped(stored, path.name)
    return with_colours_as_channels(stored, path.name)


def _check_header(tiff: Any) -> None:
    """Refuse sizes for which tifffile would list billions of planes."""
    if tiff.is_mmstack:
        summary = tiff.micromanager_metadata.get("Summary", {})
        require_within_limits((a, int(summary.get(k, 1))) for a, k in _SIZE_KEYS.items())
    elif tiff.is_ome:
        ome.description(tiff)
    elif tiff.is_imagej:
        sizes = tiff.imagej_metadata
        require_within_limits((a, int(sizes.get(k.lower(), 1))) for a, k in _SIZE_KEYS.items())


def _check_continued(path: Path, found: list[Path]) -> None:
    """Refuse a Micro-Manager stack that goes on in a file which tifffile did not find."""
    rest = path.with_name(path.name.replace(".ome.", "_1.ome."))
    if "_MMStack" in path.name and rest != path and rest.exists() and rest.resolve() not in found:
        raise InputError(
            f"{path.name} goes on in {rest.name}, which cannot be joined to it: give both the "
            "names that Micro-Manager gave them, in a folder whose path has no square brackets"
        )


def _series(tiff: Any) -> list[Any]:
    """Return the file's images. A cut-off file, which tifffile would shorten, is refused."""
    found = [series for series in tiff.series if not series.keyframe.is_reduced]
    first = found[0]
    if first.kind in ("generic", "uniform"):
        _check_last_link(tiff)
        if tiff.is_imagej or tiff.is_shaped:
            _check_saved_again(tiff)
    elif _lacks_planes(tiff, first) and len(found) == 1:
        _check_saved_again(tiff)
        return [_joined(list(tiff.pages))]
    if _written_plane_by_plane(found):
        return [_joined([series.keyframe for series in found])]
    return found


def _lacks_planes(tiff: Any, series: Any) -> bool:
    """Tell whether the header describes a stack, and the file holds only a part of it."""
    if series.kind == "ome":
        return len(series) > 1 and sum(page is not None for page in series) == len(tiff.pages) == 1
    if series.kind not in ("imagej", "shaped"):
        return False
    if series.dataoffset is not None:
        return bool(series.dataoffset + series.nbytes > tiff.filehandle.size)
    return bool(len(tiff.pages) * series.keyframe.size < series.size)


def _check_saved_again(tiff: Any) -> None:
    """Refuse a file that does not match its header, unless it is whole in itself.

    Programs that save a part of a stack, such as Pillow, copy the header of all of it.
    """
    _check_last_link(tiff)
    page = tiff.pages.first
    # Large ImageJ stacks list only their first page, and the other planes follow it.
    if (
        len(tiff.pages) == 1
        and not tiff.is_ome
        and page.offset < _end(page) < tiff.filehandle.size - 16
    ):
        raise ValueError("its planes do not match its header")


def _check_last_link(tiff: Any) -> None:
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    link = tiff.filehandle.read(tiff.tiff.offsetsize)
    if struct.unpack(tiff.tiff.offsetformat, link)[0]:
        raise ValueError("its last planes are missing")


def _written_plane_by_plane(scenes: list[Any]) -> bool:
    """Tell whether a script appended the planes of one stack, which makes each a series."""
    alike = {(series.kind, series.axes, series.shape, series.dtype) for series in scenes}
    return len(scenes) > 1 and len(alike) == 1 and next(iter(alike))[:2] == ("shaped", "YX")


def _joined(pages: list[Any]) -> Any:
    first = pages[0].keyframe
    return tifffile.TiffPageSeries(pages, (len(pages), *first.shape), first.dtype, "I" + first.axes)


def _positions(series: Any) -> list[_Scene]:
    """Split a series at its stage positions: R, J and K for Micro-Manager, P and M for LSM."""
    axes, shape = series.axes.upper(), tuple(series.shape)
    require_within_limits(zip(axes, shape, strict=True))
    leading = next(n for n in range(len(shape)) if math.prod(shape[n:]) == series.keyframe.size)
    numbers = np.arange(math.prod(shape[:leading])).reshape(shape[:leading])
    letters = {"mmstack": "R", "ndtiff": "RJK", "lsm": "PM"}.get(series.kind, "")
    moved = [place for place, axis in enumerate(axes) if axis in letters]
    numbers = np.moveaxis(numbers, moved, range(len(moved)))
    axes = "".join(axis for axis in axes if axis not in letters)
    shape = numbers.shape[len(moved) :] + shape[leading:]
    places = np.ndindex(numbers.shape[: len(moved)])
    scenes = [_Scene(series, axes, shape, np.asarray(numbers[place])) for place in places]
    return [scene for scene in scenes if series.kind not in _INDEXED or scene.files()]


def _axes(scene: _Scene) -> tuple[str, bool]:
    axes, page = known_axes(scene.axes), scene.series.keyframe
    # tifffile stores any axis of length 3 or 4 as colour unless it is told otherwise.
    if scene.series.kind == "shaped" and ("C" in axes or not axes.endswith("S")):
        axes = axes.replace("S", UNKNOWN)
    return axes, "S" in axes and page.samplesperpixel >= 3 and page.photometric in (2, 6)


def _first_pages(scene: _Scene, pages: list[Any]) -> list[Any]:
    """Return the first page of each time point of Micro-Manager's, which stamps every page."""
    if scene.series.kind not in ("mmstack", "ndtiff"):
        return []
    places = np.arange(len(pages)).reshape(scene.numbers.shape)
    return [pages[place] for place in first_of_each_time(places, scene.axes)]


def _pixels(path: Path, tiff: Any, scene: _Scene, recorded: Mask | None) -> BlockArray:
    series, first = scene.series, scene.series.keyframe
    start = None if series.kind in _INDEXED else series.dataoffset
    stored_type = np.dtype(series.dtype).newbyteorder(tiff.byteorder)
    if start is not None and start + series.nbytes > tiff.filehandle.size:
        raise ValueError("its last planes are missing")

    def read_page(position: tuple[int, ...]) -> Array:
        number = int(scene.numbers[position])
        # ImageJ lists only the first page of a large file; the rest follow it without a gap.
        if start is not None:
            tiff.filehandle.seek(start + number * first.size * stored_type.itemsize)
            return np.asarray(tiff.filehandle.read_array(stored_type, first.size))
        page = series[number] if recorded is None or recorded[position] else None
        if page is None or not 0 < _end(page) <= page.parent.filehandle.size:
            raise ValueError(f"plane {number} is missing")
        with _opened([page]):
            return np.asarray(page.asarray())

    leading = scene.numbers.ndim
    return BlockArray(path.name, scene.shape, series.dtype, leading, read_page, tiff.close)


@contextmanager
def _opened(pages: Iterable[Any]) -> Iterator[None]:
    """Open the files that hold these pages. tifffile keeps all but the first of a set closed."""
    with ExitStack() as stack:
        for file in {page.parent.filehandle for page in pages if page is not None}:
            if file.closed:
                file.open()
                stack.callback(file.close)
        yield


def _end(page: Any) -> int:
    return int(max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))))
