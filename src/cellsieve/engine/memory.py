"""How much memory a frame takes to process, known from the image's header."""

import math
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import psutil

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.methods import method_of
from cellsieve.engine.settings import Settings

# For each voxel of a frame in tiles: its packed labels and faults, and the table of its objects.
PACKED_BYTES = 0.5
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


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
    needed, present = frame_bytes(stack, settings), min(psutil.virtual_memory().total, _job_limit())
    if needed > present:
        shape = " x ".join(map(str, stack.geometry.frame_shape))
        raise InputError(
            f"a frame of {shape} needs about {needed / 1e9:.1f} GB of memory, and this machine "
            f"has {present / 1e9:.1f} GB: crop or bin the image, or use a larger machine"
        )


def free_bytes() -> int:
    return max(int(min(psutil.virtual_memory().available, _job_limit())), 1)


@cache
def _job_limit() -> float:
    """Return the memory that a container or a cluster's job may take. psutil sees the machine's."""
    limits = [math.inf]
    with suppress(OSError):  # Only Linux has control groups.
        for line in _OWN_GROUPS.read_text().splitlines():
            group = Path(line.split(":", 2)[-1].lstrip("/"))
            for each in group, *group.parents:
                for file in each / "memory.max", "memory" / each / "memory.limit_in_bytes":
                    with suppress(OSError, ValueError):
                        limits.append(int((_GROUPS / file).read_text()))
    return min(limits)
