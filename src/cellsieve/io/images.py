"""Opening an image of any supported format, lazily, with the user's corrections."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from pathlib import Path

from natsort import natsorted

from cellsieve.engine.channels.names import channel_number, distinct_names
from cellsieve.engine.data.calibration import is_print_size
from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.training.masks import grey_values
from cellsieve.io.image_paths import (
    IMAGE_SUFFIXES,
    LOSSY,
    READERS,
    FileState,
    image_files,
    image_name,
    is_sequence,
)
from cellsieve.io.readers.blocks import BlockArray, decoding
from cellsieve.io.readers.gaps import WithGaps, missing_frames
from cellsieve.io.readers.sequence import read_sequence
from cellsieve.io.readers.stored import UNKNOWN, Stored
from cellsieve.io.readers.times import achieved_times, typical_step


class UnknownAxesError(InputError):
    """The image does not say what one of its axes is."""


def scene_count(path: Path) -> int:
    return len(scene_files(path))


def scene_files(path: Path) -> list[list[Path]]:
    """List the files that hold each scene of an image, which may name files other than its own."""
    count, files = _layout(path) if path.is_file() else _scenes_of(_read(path, 0))
    return [list(each) for each in files] or [[path]] * count


def all_files(path: Path, scene: int) -> list[Path]:
    """List the files and folders of an image, with those of its set that `path` does not name."""
    files = image_files(path)
    if files == [path] and path.suffix.lower() == ".zarr":
        from cellsieve.io.readers.ome_zarr import image_folders

        # Each image of a plate has a folder of its own.
        with suppress(InputError), decoding(path.name):
            return list(image_folders(path)[scene : scene + 1]) or files
    # Only a TIFF can name others. One that cannot be opened is reported when it is read.
    if READERS.get(files[0].suffix.lower()) == READERS[".tif"]:
        with suppress(InputError):
            members = [file for each in _layout(files[0])[1] for file in each]
            if members and members != files:
                return list(dict.fromkeys([*map(Path.resolve, files), *members]))
    return files


def _layout(file: Path) -> tuple[int, Sequence[Sequence[Path]]]:
    """Return `_scenes_of` a file. It is opened again only when it or its folder has changed."""
    return _remembered_layout(FileState.of(file), FileState.of(file.parent))


@lru_cache(maxsize=2**14)
def _remembered_layout(file: FileState, _folder: FileState) -> tuple[int, Sequence[Sequence[Path]]]:
    return _scenes_of(_read_file(file.path, 0))


def _scenes_of(stored: Stored) -> tuple[int, Sequence[Sequence[Path]]]:
    return stored.scenes, stored.scene_files


def open_image(source: Source, *, guess_axes: bool = False) -> Stack:
    """Open an image without reading its pixels.

    Parameters
    ----------
    guess_axes
        Name the axes that the file leaves open instead of raising `UnknownAxesError`: good
        enough to show the image, not to measure it.
    """
    return _open(source, guess_axes, labels=False)


def open_files(files: Sequence[Path]) -> tuple[Stack, bool]:
    """Open files that no path stands for as one image, and tell whether its axes are known."""
    stored = read_sequence(natsorted(files, key=str), 0, _read_file)
    stack = build_stack(stored, Source(path=""), files[0].parent.name, guess_axes=True)
    return stack, UNKNOWN not in stored.axes


def open_labels(source: Source, *, guess_axes: bool = False) -> Stack:
    """Open a label image: like `open_image`, but a picture gives one number for each pixel."""
    return _open(source, guess_axes, labels=True)


def _open(source: Source, guess_axes: bool, *, labels: bool) -> Stack:
    path, scene = Path(source.path).absolute(), source.scene
    stored = _read(path, scene or 0, labels)
    # One file of a set stands for the position that it holds, not for the set's first.
    if scene is None and len(stored.scene_files) > 1:
        first = image_files(path)[0].resolve()
        if own := next((n for n, files in enumerate(stored.scene_files) if first in files), 0):
            stored, scene = _read(path, own, labels), own
    source = source.model_copy(update={"path": str(path), "scene": scene})
    try:
        return build_stack(stored, source, image_name(path), guess_axes=guess_axes)
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from error


def build_stack(stored: Stored, source: Source, name: str, *, guess_axes: bool = False) -> Stack:
    """Combine the file's metadata with the user's values, which take precedence."""
    axes = source.axes.upper().replace("S", "C") if source.axes else _named(stored, guess_axes)
    # Checks the axes and sizes, on which all that follows relies.
    sizes = Stack(stored.data, axes).sizes
    unmoved = {axis: axes.find(axis) == stored.axes.find(axis) for axis in "TC"}
    count = sizes.get("C", 1)
    names = distinct_names(stored.channel_names if unmoved["C"] else (), count)
    names = _given_names(source.channel_names) if source.channel_names else names
    channel = None if source.channel is None else channel_number(source.channel, names, count)
    data, missing = stored.data, tuple[int, ...]()
    if stored.recorded is not None and not stored.recorded.all():
        data = WithGaps(name, data, axes, stored.recorded)
        missing = missing_frames(stored.recorded, axes, channel)
    interval, times = source.interval_s or stored.steps.get("T"), None
    if unmoved["T"] and not source.interval_s and len(stored.stamps) == sizes.get("T"):
        times = achieved_times(stored.stamps, missing)
    return Stack(
        data,
        axes,
        voxel_um=_voxel(stored, source, sizes),
        interval_s=typical_step(times) if times else interval if "T" in axes else None,
        channel=channel,
        rgb=stored.rgb and unmoved["C"],
        name=name,
        source=source.model_copy(update={"channel": channel}) if source.path else None,
        times_s=times,
        missing=missing,
        channel_names=names,
        align_channels=bool(source.align_channels),
    )


def as_stored(stack: Stack) -> Stored:
    """Describe an open image as a file would, so that it can be corrected once more."""
    steps = dict(zip("XYZ", reversed(stack.voxel_um or ()), strict=False), T=stack.interval_s)
    return Stored(
        stack.data,
        stack.axes,
        steps,
        stack.rgb,
        stamps=stack.times_s or (),
        channel_names=stack.channel_names,
        recorded=stack.data.recorded if isinstance(stack.data, WithGaps) else None,
    )


def _given_names(names: tuple[str, ...]) -> tuple[str, ...]:
    if distinct_names(names, len(names)) != names:
        raise InputError(f"each channel needs a name of its own, and these are {list(names)}")
    return names


def _voxel(stored: Stored, source: Source, sizes: dict[str, int]) -> tuple[float, ...] | None:
    """Return the voxel's size, if it is known along every spatial axis."""
    steps = dict(stored.steps)
    if (width := steps.get("X")) and is_print_size(width):
        steps = {}
    if source.voxel_um is not None:
        given = source.voxel_um * 2 if len(source.voxel_um) == 1 else source.voxel_um
        if len(given) == 3 and given[0] == given[1] < given[2] and given[2] != steps.get("X"):
            meant = ",".join(map(str, given[::-1]))
            raise InputError(f"--voxel-size is in the order Z,Y,X: did you mean {meant}?")
        steps |= zip("XYZ", reversed(given), strict=False)
        if sizes.get("Z", 1) > 1 and not steps.get("Z"):
            raise InputError("the image has slices, so --voxel-size needs three numbers: Z,Y,X")
    if sizes.get("Z") == 1:
        steps["Z"] = steps.get("Z") or steps.get("Y")
    voxel = [steps.get(axis) for axis in "ZYX" if axis in sizes]
    known = tuple(size for size in voxel if size)
    return known if len(known) == len(voxel) else None


def _named(stored: Stored, guess: bool) -> str:
    """Name the unknown axes. One of length 1 is the same image whatever it is called."""
    shape, axes = tuple(stored.data.shape), list(stored.axes)
    unknown = [place for place, axis in enumerate(axes) if axis == UNKNOWN]
    free = [axis for axis in "TZC" if axis not in axes]
    if len(unknown) > len(free):
        raise InputError(f"its shape {shape} has more axes than time, depth, channel, Y and X")
    for place in unknown:
        after_rows = "Y" in axes[:place] and "C" in free
        axes[place] = free.pop(free.index("C") if after_rows else 0)
    if not guess and any(shape[place] > 1 for place in unknown):
        raise UnknownAxesError(
            f"nothing says which axes of its shape {shape} are time (T), depth (Z) or channels "
            f"(C): name them with --axes (axes= in Python), for example {''.join(axes)}"
        )
    return "".join(axes)


def _read(path: Path, scene: int, labels: bool = False) -> Stored:
    files, read_file = image_files(path), _read_label_file if labels else _read_file
    if not is_sequence(path):
        return read_file(path, scene)
    # Among a microscope's own files, a JPEG is a snapshot and no time point.
    files = [file for file in files if file.suffix.lower() not in LOSSY] or files
    # Files that describe their whole set need not be placed by their names.
    first = read_file(files[0], 0)
    members = {files[0].resolve(), *(file for each in first.scene_files for file in each)}
    if (len(members) > 1 or "T" in first.axes) and members >= {file.resolve() for file in files}:
        return read_file(files[0], scene)
    return read_sequence(files, scene, read_file)


def _read_file(path: Path, scene: int) -> Stored:
    if path.suffix.lower() not in READERS:
        raise InputError(f"{path.name} is not one of these formats: {' '.join(IMAGE_SUFFIXES)}")
    reader = import_module(f"cellsieve.io.readers.{READERS[path.suffix.lower()]}")
    with decoding(path.name):
        stored: Stored = reader.read(path, scene)
    return stored


def _read_label_file(path: Path, scene: int) -> Stored:
    if path.suffix.lower() in LOSSY:
        raise InputError(
            f"{path.name}: JPEG changes the values of labels: save them as PNG or TIFF"
        )
    stored = _read_file(path, scene)
    if (labels := stored.labels) is not None:
        axes = stored.axes[: len(labels.shape)]
        return replace(stored, data=labels, axes=axes, rgb=False, recorded=None)
    if not (stored.rgb and stored.axes.endswith("C")):
        return stored
    colours, shape = stored.data, stored.data.shape[:-1]
    grey = BlockArray(
        path.name,
        shape,
        colours.dtype,
        len(shape) - 2,
        lambda at: grey_values(colours[at], path.name),
    )
    return replace(stored, data=grey, axes=stored.axes[:-1], rgb=False)
