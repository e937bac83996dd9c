"""What `train` is given, sorted into clicks and masked images."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from cellsieve.api.images import Image, PathLike, open_image
from cellsieve.engine.data.arrays import LazyArray
from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.training.clicks import Click
from cellsieve.engine.training.masks import MaskedImage
from cellsieve.io import images
from cellsieve.io.clicks_file import read_clicks
from cellsieve.io.training_folder import read_training_folder

Examples: TypeAlias = PathLike | Sequence[Click | tuple[Image, Image]]


def read_examples(
    examples: Examples, reading: Mapping[str, Any]
) -> tuple[list[Click], list[MaskedImage]]:
    """Open a clicks file, a training folder or a list, with the `reading` options."""

    def open_stack(image: Image) -> Stack:
        return open_image(image, **reading)

    if isinstance(examples, str | os.PathLike):
        if (path := Path(examples)).is_dir():
            return [], read_training_folder(path, open_stack)
        return read_clicks(path, open_stack), []
    clicks, masked = [], []
    for place, example in enumerate(examples):
        if isinstance(example, Click):
            clicks.append(example)
            continue
        if not isinstance(example, tuple | list) or len(example) != 2:
            raise InputError(
                f"item {place} is neither a Click nor a pair: give masks as [(image, mask), ...]"
            )
        image, mask = example
        stack = open_stack(image)
        if not isinstance(image, str | os.PathLike | Stack):
            # Boxes are told apart by their image's name, which an array lacks.
            stack = replace(stack, name=f"image {place}")
        masked.append(MaskedImage(stack, _pixels(mask), f"the mask of item {place}"))
    return clicks, masked


def _pixels(mask: Image) -> LazyArray:
    if isinstance(mask, str | os.PathLike):
        return images.open_labels(Source(path=os.fspath(mask)), guess_axes=True).data
    if isinstance(mask, Stack):
        return mask.data
    if isinstance(mask, list | tuple) or not hasattr(mask, "shape"):
        raise InputError("a mask is a path or an array")
    return mask
