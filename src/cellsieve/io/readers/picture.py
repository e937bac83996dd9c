"""PNG, JPEG and BMP: one grey or colour picture, with no calibration."""

import struct
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import BmpImagePlugin, JpegImagePlugin, PngImagePlugin

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.limits import require_within_limits
from cellsieve.engine.errors import InputError
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.stored import Stored, check_scene

# By the first two bytes, since pictures are often saved under another format's ending. These
# classes, unlike `Image.open`, take a mosaic of any size.
_FORMATS: dict[bytes, Any] = {
    b"\x89P": PngImagePlugin.PngImageFile,
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
}
# Entries in a look-up table, which colours a grey image for display.
_TABLE_LENGTH = 256


def read(path: Path, scene: int) -> Stored:
    check_scene(scene, 1)
    with path.open("rb") as file:
        start = file.read(25)
    if (kind := _FORMATS.get(start[:2])) is None:
        raise ValueError("it is no PNG, JPEG or BMP picture")
    png, bits = kind is PngImagePlugin.PngImageFile, 8
    if png:
        width, height, bits = struct.unpack(">16xIIB", start)
        require_within_limits([("Y", height), ("X", width)])
    with kind(path) as picture:
        plane, mode = picture.size[::-1], picture.mode
        if png and getattr(picture, "n_frames", 1) > 1:
            raise InputError(f"{path.name} is an animation: save it as a TIFF movie")
    # Pillow calls 16-bit grey with transparency RGBA, and would narrow 16-bit colour to 8 bits.
    rgb = mode not in ("1", "L", "LA", "I", "I;16")

    def colours(_: tuple[int, ...]) -> Array:
        if png:
            samples = np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))
            return np.broadcast_to(samples[..., : 3 if rgb and samples.shape[2] > 2 else 1], shaped)
        with kind(path) as picture:
            return np.asarray(picture.convert("RGB" if rgb else "L"))

    def indices(_: tuple[int, ...]) -> Array:
        with kind(path) as picture:
            return _with_background_zero(picture)

    shaped = (*plane, 3 if rgb else 1)
    dtype = np.uint16 if bits == 16 else np.uint8
    return Stored(
        BlockArray(path.name, shaped if rgb else plane, dtype, 0, colours),
        "YXC" if rgb else "YX",
        rgb=rgb,
        labels=BlockArray(path.name, plane, np.uint8, 0, indices) if mode == "P" else None,
    )


def _with_background_zero(picture: Any) -> Array:
    """Return a picture's palette indices, as labels.

    Index 0 is the background, unless a program that shrinks pictures has shortened and sorted
    the palette. A black that is the commonest colour then is.
    """
    indices, palette = np.array(picture), np.reshape(picture.getpalette(), (-1, 3))
    commonest = int(np.argmax(picture.histogram()))
    if len(palette) < _TABLE_LENGTH and palette[0].any() and not palette[commonest].any():
        swapped = np.arange(_TABLE_LENGTH, dtype=np.uint8)
        swapped[[0, commonest]] = commonest, 0
        return np.asarray(swapped[indices])
    return indices
