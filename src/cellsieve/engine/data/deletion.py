"""A place that a user emptied, which the labels alone would forget."""

import base64
import math
import zlib
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt

from cellsieve.engine.data.arrays import Box, Mask
from cellsieve.engine.data.geometry import Geometry

DeletionKind = Literal["object", "erased", "point"]


class Deletion(BaseModel):
    """Voxels of one frame in which a rerun must find nothing.

    Attributes
    ----------
    kind
        ``object`` for a whole object, and ``erased`` for a stroke of the eraser. ``point`` is the
        centre of an object that another program erased, so that its outline is not known.
    origin, shape, bits
        A box of the frame, and its mask at one bit per voxel, compressed, as base64.
    brightness
        The mean of each channel in the mask, by which the image is known again; may be empty.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    t: NonNegativeInt
    kind: DeletionKind
    origin: tuple[NonNegativeInt, ...]
    shape: tuple[PositiveInt, ...]
    bits: str
    brightness: tuple[float, ...] = ()

    @classmethod
    def of(
        cls, t: int, kind: DeletionKind, box: Box, mask: Mask, brightness: tuple[float, ...] = ()
    ) -> "Deletion":
        return cls(
            t=t,
            kind=kind,
            origin=tuple(side.start for side in box),
            shape=mask.shape,
            bits=base64.b64encode(zlib.compress(np.packbits(mask).tobytes())).decode(),
            brightness=brightness,
        )

    @property
    def box(self) -> Box:
        return tuple(slice(at, at + n) for at, n in zip(self.origin, self.shape, strict=True))

    @property
    def mask(self) -> Mask:
        size = math.prod(self.shape)
        packed = zlib.decompressobj().decompress(base64.b64decode(self.bits), -(-size // 8))
        bits = np.unpackbits(np.frombuffer(packed, np.uint8))[:size]
        return bits.astype(bool).reshape(self.shape)

    def is_sound(self, geometry: Geometry) -> bool:
        """Tell whether this lies inside an image of `geometry`, and its mask can be read."""
        try:
            sides = zip(self.box, geometry.frame_shape, strict=True)
            inside = self.t < geometry.frame_count and all(s.stop <= n for s, n in sides)
            return inside and bool(self.mask.any())
        except (ValueError, zlib.error):
            return False
