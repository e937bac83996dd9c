"""The parts of an image in which objects are counted."""

import base64
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.errors import InputError

_PIXEL = np.dtype("<u2")


class Region(BaseModel):
    """A mask whose values number the regions, with 0 outside them.

    Attributes
    ----------
    axes
        Some of the image's axes. The mask is the same all along the others.
    pixels
        Little-endian uint16 in row-major order, compressed with zlib, in base64.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    axes: str
    shape: tuple[int, ...]
    pixels: str

    @classmethod
    def of(cls, mask: Array, geometry: Geometry) -> "Region":
        """Keep a mask that has the shape of a slice, of a frame, or of the whole image."""
        mask = np.squeeze(mask)
        whole = "".join(axis for axis in geometry.axes if geometry.size(axis) > 1)
        shapes = {tuple(map(geometry.size, a)): a for a in (whole, geometry.frame_axes, "YX")}
        if mask.shape not in shapes:
            raise InputError(
                f"the mask's shape is {mask.shape}, but it must be "
                + " or ".join(f"{shape} ({axes})" for shape, axes in shapes.items())
            )
        if mask.dtype.kind not in "buif" or (mask.dtype.kind == "f" and (mask % 1 != 0).any()):
            raise InputError("a mask must hold whole numbers, with 0 outside the regions")
        if mask.min() < 0 or mask.max() > np.iinfo(_PIXEL).max:
            raise InputError(f"a mask's values must be from 0 to {np.iinfo(_PIXEL).max}")
        if not mask.any():
            raise InputError("the mask is empty: no object could lie in it")
        if mask.min(initial=mask.max(), where=mask > 0) == mask.max():
            mask = mask > 0  # ImageJ's masks are 0 and 255.
        packed = base64.b64encode(zlib.compress(mask.astype(_PIXEL).tobytes())).decode()
        return cls(axes=shapes[mask.shape], shape=mask.shape, pixels=packed)

    @classmethod
    def within(cls, shapes: Sequence[Sequence[Array]], geometry: Geometry) -> "Region":
        """Make a region of each shape, which holds in every slice and frame.

        A shape is one or more rings of rows and columns; a ring within another is a hole.
        """
        if not shapes:
            raise InputError("there is no closed shape: draw a rectangle, an ellipse or a polygon")
        mask = np.zeros(geometry.frame_shape[-2:], np.uint16)
        for number, rings in enumerate(shapes, 1):
            mask[_filled(rings, mask.shape)] = number
        if not mask.any():
            raise InputError("the shapes lie outside the image")
        return cls.of(mask, geometry)

    @property
    def mask(self) -> Array:
        return _unpacked(self.pixels).reshape(self.shape)

    def is_sound(self, geometry: Geometry) -> bool:
        """Tell whether the mask can be read, and fits an image."""
        try:
            return self.mask.shape == tuple(map(geometry.size, self.axes))
        except (ValueError, zlib.error):
            return False

    def frame(self, t: int) -> Array:
        """Return the mask at a time point, as a slice or a volume."""
        return self.mask.take(t, axis=self.axes.index("T")) if "T" in self.axes else self.mask

    def numbers(self, objects: pd.DataFrame) -> Array:
        """Return the region in which each object's centroid lies; 0 for none."""
        places = objects.reindex(columns=list(self.axes.lower())).to_numpy(float)
        voxels = np.clip(np.rint(places).astype(np.intp), 0, np.subtract(self.shape, 1))
        return np.asarray(self.mask[tuple(voxels.T)], np.int64)


def _filled(rings: Sequence[Array], shape: tuple[int, ...]) -> Mask:
    """Return the pixels whose centres have an odd number of the rings' edges to their left.

    OpenCV would add every pixel that an edge touches, and scikit-image takes seconds.
    """
    crossings = np.zeros((shape[0], shape[1] + 1), bool)
    for ring in rings:
        for (y0, x0), (y1, x1) in zip(ring, np.roll(ring, 1, axis=0), strict=True):
            rows = np.arange(*np.ceil(np.clip(sorted((y0, y1)), 0, shape[0])).astype(int))
            across = np.ceil(x0 + (rows - y0) / ((y1 - y0) or 1) * (x1 - x0))
            crossings[rows, np.clip(across, 0, shape[1]).astype(int)] ^= True
    return np.asarray(np.logical_xor.accumulate(crossings, axis=1)[:, :-1])


@lru_cache(maxsize=4)
def _unpacked(pixels: str) -> Array:
    return np.frombuffer(zlib.decompress(base64.b64decode(pixels, validate=True)), _PIXEL)
