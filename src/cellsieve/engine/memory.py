"""How much memory a frame takes to process, known from the image's header."""

import math

import numpy as np
import psutil

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle.optics import WIDTH
from cellsieve.engine.settings import Settings

# Working memory beyond the pixels themselves, by method and preset: measured peaks, rounded up.
BYTES_PER_VOXEL = {
    ("agita", "default"): 24,
    ("agita", "paper"): 80,
    ("mamle", "default"): 60,
    ("mamle", "paper"): 200,
}


def frame_bytes(stack: Stack, settings: Settings, cell_width: float | None = None) -> int:
    """Return the memory that processing one frame needs."""
    stored: int = stack.channel_count * np.dtype(stack.data.dtype).itemsize
    working = BYTES_PER_VOXEL[settings.method, settings.preset]
    if settings.method == "mamle" and settings.preset == "default":
        enlargement = max(WIDTH / (cell_width or settings.cell_width or WIDTH), 1)
        working = round(working * enlargement**2)
    return math.prod(stack.geometry.frame_shape) * (stored + working)


def require_memory(stack: Stack, settings: Settings, cell_width: float | None = None) -> None:
    """Refuse, without reading a pixel, a frame that this machine cannot hold."""
    needed, present = frame_bytes(stack, settings, cell_width), psutil.virtual_memory().total
    if needed > present:
        shape = " x ".join(map(str, stack.geometry.frame_shape))
        raise InputError(
            f"a frame of {shape} needs about {needed / 1e9:.1f} GB of memory, and this machine "
            f"has {present / 1e9:.1f} GB: crop or bin the image, or use a larger machine"
        )


def frames_that_fit(stack: Stack, settings: Settings) -> int:
    """Return how many frames can be worked on at once in the memory that is free; at least 1."""
    return max(int(psutil.virtual_memory().available) // frame_bytes(stack, settings), 1)
