"""Which files are images, and which of them a folder or a pattern stands for."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from natsort import natsorted

from cellsieve.engine.errors import InputError

LOSSY = (".jpg", ".jpeg")
# The module of `readers` for each ending.
READERS = {
    **dict.fromkeys((".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk", ".ome"), "tiff.reader"),
    **dict.fromkeys((".png", *LOSSY, ".bmp"), "picture"),
    ".zarr": "ome_zarr",
    ".nd2": "nd2",
    ".czi": "czi",
    ".lif": "lif",
}
IMAGE_SUFFIXES = tuple(READERS)


class FileState(NamedTuple):
    """A file or folder, with what changes whenever it is written to."""

    path: Path
    size: int
    times: tuple[int, int]

    @classmethod
    def of(cls, path: Path) -> "FileState":
        stat = path.stat()
        return cls(path, stat.st_size, (stat.st_mtime_ns, stat.st_ctime_ns))


def is_image(path: Path) -> bool:
    # Hidden files include the "._name.tif" that macOS leaves beside each image on shared drives.
    return path.suffix.lower() in READERS and not path.name.startswith(".")


def find_images(folder: Path) -> list[Path]:
    """List the images directly in a folder, in the order that people number them."""
    return _originals(folder.iterdir())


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
        files = _originals(map(Path, glob.glob(pattern)))  # noqa: PTH207
    if not files:
        raise InputError(f"{path}: no images there")
    return files


def image_name(path: Path) -> str:
    """Return the name that an image's results go by."""
    if not is_sequence(path):
        return path.stem
    return path.name if path.is_dir() else re.sub(r"[*?]", "", path.stem) or path.parent.name


def _originals(paths: Iterable[Path]) -> list[Path]:
    """Sort the images, less companion files and the previews that microscopes save beside them."""
    images = [path for path in paths if is_image(path) and path.suffix.lower() != ".ome"]
    exact = {path.with_suffix("") for path in images if path.suffix.lower() not in LOSSY}

    def is_preview(path: Path) -> bool:
        lossy_copy = path.suffix.lower() in LOSSY and path.with_suffix("") in exact
        return lossy_copy or bool(re.search(r"_w\d.*_thumb", path.stem, re.IGNORECASE))

    return natsorted((path for path in images if not is_preview(path)), key=str)
