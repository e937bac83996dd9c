"""Opening an image of any supported format, lazily, with the user's corrections."""

import glob
import re
from importlib import import_module
from pathlib import Path

from natsort import natsorted

from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.io.readers.blocks import decoding
from cellsieve.io.readers.sequence import read_sequence
from cellsieve.io.readers.stored import UNKNOWN, Stored

_READERS = {
    **dict.fromkeys((".tif", ".tiff", ".btf", ".tf8", ".lsm"), "tiff"),
    ".png": "png",
    ".zarr": "ome_zarr",
    ".nd2": "nd2",
    ".czi": "czi",
    ".lif": "lif",
}
IMAGE_SUFFIXES = tuple(_READERS)


class UnknownAxesError(InputError):
    """The image does not say what one of its axes is."""


def is_image(path: Path) -> bool:
    # Hidden files include the "._name.tif" that macOS leaves beside each image on shared drives.
    return path.suffix.lower() in _READERS and not path.name.startswith(".")


def find_images(folder: Path) -> list[Path]:
    """List the images directly in a folder, in the order that people number them."""
    return natsorted(filter(is_image, folder.iterdir()), key=str)


def is_sequence(path: Path) -> bool:
    """Tell whether `path` stands for several files: a pattern, or a folder of images."""
    if path.exists():
        return path.is_dir() and path.suffix.lower() != ".zarr"
    return bool(re.search(r"[*?]", str(path)))


def image_files(path: Path) -> list[Path]:
    """List the files, or OME-Zarr folders, that make up the image at `path`."""
    if not is_sequence(path):
        if not path.exists():
            raise InputError(f"{path}: no such file")
        return [path]
    if path.is_dir():
        files = find_images(path)
    else:
        pattern = str(path).replace("[", "[[]")
        files = natsorted(filter(is_image, map(Path, glob.glob(pattern))), key=str)  # noqa: PTH207
    if not files:
        raise InputError(f"{path}: no images there")
    return files


def image_name(path: Path) -> str:
    """Return the name that an image's results go by."""
    if not is_sequence(path):
        return path.stem
    return path.name if path.is_dir() else re.sub(r"[*?]", "", path.stem) or path.parent.name


def scene_count(path: Path) -> int:
    return _read_file(image_files(path)[0], 0).scenes


def open_image(source: Source, *, guess_axes: bool = False) -> Stack:
    """Open an image without reading its pixels.

    Parameters
    ----------
    guess_axes
        Name the axes that the file leaves open instead of raising `UnknownAxesError`: good
        enough to show the image, not to measure it.
    """
    path, scene = Path(source.path).absolute(), source.scene or 0
    files = image_files(path)
    if is_sequence(path):
        stored = read_sequence(files, lambda file: _read_file(file, scene))
    else:
        stored = _read_file(path, scene)
    source = source.model_copy(update={"path": str(path)})
    try:
        return build_stack(stored, source, image_name(path), guess_axes=guess_axes)
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from error


def build_stack(stored: Stored, source: Source, name: str, *, guess_axes: bool = False) -> Stack:
    """Combine the file's metadata with the user's values, which take precedence."""
    axes = source.axes.upper().replace("S", "C") if source.axes else _named(stored, guess_axes)
    sizes = dict(zip(axes, stored.data.shape, strict=False))
    steps = dict(stored.steps)
    if source.voxel_um is not None:
        given = source.voxel_um * 2 if len(source.voxel_um) == 1 else source.voxel_um
        steps |= zip("XYZ", reversed(given), strict=False)
        if sizes.get("Z", 1) > 1 and not steps.get("Z"):
            raise InputError("the image has slices, so --voxel-size needs three numbers: Z,Y,X")
    if sizes.get("Z") == 1:
        steps["Z"] = steps.get("Z") or steps.get("Y")
    voxel = [steps.get(axis) for axis in "ZYX" if axis in axes]
    known = tuple(size for size in voxel if size)
    return Stack(
        stored.data,
        axes,
        voxel_um=known if len(known) == len(voxel) else None,
        interval_s=(source.interval_s or steps.get("T")) if "T" in axes else None,
        channel=source.channel,
        rgb=stored.rgb and axes.find("C") == stored.axes.find("C"),
        name=name,
        source=source if source.path else None,
    )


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


def _read_file(path: Path, scene: int) -> Stored:
    if path.suffix.lower() not in _READERS:
        raise InputError(f"{path.name} is not one of these formats: {' '.join(IMAGE_SUFFIXES)}")
    reader = import_module(f"cellsieve.io.readers.{_READERS[path.suffix.lower()]}")
    with decoding(path.name):
        stored: Stored = reader.read(path, scene)
    return stored
