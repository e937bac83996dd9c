"""A training folder: ``images/NAME.*`` with ``masks/NAME.*``."""

from collections.abc import Callable
from pathlib import Path

from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.training.masks import MaskedImage
from cellsieve.io.image_paths import IMAGE_SUFFIXES, find_images
from cellsieve.io.images import open_labels

_FORMATS = " ".join(IMAGE_SUFFIXES)


def read_training_folder(folder: Path, open_stack: Callable[[Path], Stack]) -> list[MaskedImage]:
    """Pair each image with the mask of the same name, reading the pixels of neither."""
    images, masks = _by_name(folder, "images"), _by_name(folder, "masks")
    for files, others, partner in ((images, masks, "mask"), (masks, images, "image")):
        if alone := [name for name in files if name not in others]:
            more = f" Nor do {len(alone) - 1} more." if len(alone) > 1 else ""
            raise InputError(
                f"{_place(files[alone[0]])} has no {partner}: {partner}s/ needs a file named "
                f"{alone[0]}, with one of the endings {_FORMATS}.{more}"
            )
    return [
        # A mask's axes are those of its image, whatever its own file says.
        MaskedImage(
            open_stack(images[name]),
            open_labels(Source(path=str(mask)), guess_axes=True).data,
            _place(mask),
        )
        for name, mask in masks.items()
    ]


def _by_name(folder: Path, kind: str) -> dict[str, Path]:
    inner = [path for path in folder.iterdir() if path.name.casefold() == kind and path.is_dir()]
    if not inner:
        raise InputError(
            f"{folder} has no folder named {kind}: a training folder holds images/NAME.* and "
            "masks/NAME.*"
        )
    files: dict[str, Path] = {}
    for path in find_images(max(inner)):
        if (first := files.setdefault(path.stem.removesuffix(".ome"), path)) != path:
            raise InputError(f"{_place(first)} and {_place(path)} have the same name: keep one")
    if not files:
        raise InputError(f"{max(inner)} holds no file with one of the endings {_FORMATS}")
    return files


def _place(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"
