"""PNG, grey or colour, at 8 or 16 bits."""

import struct
from pathlib import Path

import imagecodecs
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.stored import Stored, check_scene

_HAS_COLOUR = 2


def read(path: Path, scene: int) -> Stored:
    check_scene(scene, 1)
    with path.open("rb") as file:
        mark, width, height, bits, kind = struct.unpack(">12x4sIIBB", file.read(26))
    if mark != b"IHDR":
        raise ValueError("it has no PNG header")
    rgb = bool(kind & _HAS_COLOUR)

    def decode(_: tuple[int, ...]) -> Array:
        samples = np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))
        return samples[..., : 3 if rgb else 1]

    shape = (height, width, 3) if rgb else (height, width)
    data = BlockArray(path.name, shape, np.uint16 if bits == 16 else np.uint8, 0, decode)
    return Stored(data, "YXC" if rgb else "YX", rgb=rgb)
