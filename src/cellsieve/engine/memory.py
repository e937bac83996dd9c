"""How much memory a frame takes to process, known from the image's header."""

import math

import numpy as np
import psutil

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.methods import method_of
from cellsieve.engine.settings import Settings

# For each voxel of a frame in tiles: its packed labels and faults, and the table of its objects.
PACKED_BYTES = 0.5


def frame_bytes(stack: Stack, settings: Settings) -> int:
    """Return the memory that processing one frame needs."""
    stored: int = stack.channel_count * np.dtype(stack.data.dtype).itemsize
    method, voxels = method_of(settings), math.prod(stack.geometry.frame_shape)
    working = voxels * method.bytes_per_voxel(settings)
    if (tiled := method.tiled_bytes(settings)) is not None:
        working = min(working, tiled + int(voxels * PACKED_BYTES))
    return voxels * stored + working


def tile_bytes(settings: Settings) -> int:
    """Return the memory that one tile needs, of the two in hand; 0 if the method has no tiles."""
    return (method_of(settings).tiled_bytes(settings) or 0) // 2


def tile_count(stack: Stack, settings: Settings) -> int:
    """Return about how many tiles a frame has; 0 if it takes no more memory whole."""
    whole = math.prod(stack.geometry.frame_shape) * method_of(settings).bytes_per_voxel(settings)
    tile = tile_bytes(settings)
    return whole // tile if 0 < 2 * tile < whole else 0


def require_memory(stack: Stack, settings: Settings) -> None:
    """Refuse, without reading a pixel, a frame that this machine cannot hold."""
    needed, present = frame_bytes(stack, settings), psutil.virtual_memory().total
    if needed > present:
        shape = " x ".join(map(str, stack.geometry.frame_shape))
        raise InputError(
            f"a frame of {shape} needs about {needed / 1e9:.1f} GB of memory, and this machine "
            f"has {present / 1e9:.1f} GB: crop or bin the image, or use a larger machine"
        )


def free_bytes() -> int:
    return max(int(psutil.virtual_memory().available), 1)
