"""Telling the empty chunks that Zarr leaves out from those that a broken copy has lost."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.errors import InputError

MOST_CHUNKS = 100_000_000  # more are not counted, but taken to be there
CHUNKS_READ = 16  # at most, as evidence


def recorded_frames(levels: Sequence[Any], axes: str, name: str) -> Mask | None:
    """Refuse an image that has lost chunks. Return which frames are stored, if some are not.

    `levels` are the arrays of the pyramid from the finest down, with None for any that is absent.
    """
    finest, *coarser = levels
    stored = _stored_chunks(finest)
    if stored.all():
        return None
    if not stored.any():
        return np.array(False)
    times = np.asarray(stored.reshape(len(stored), -1).any(axis=1) if axes[0] == "T" else [True])
    lost = ~stored
    lost[np.flatnonzero(~times)] = False
    if any(level is None for level in coarser):
        damaged = True
    elif coarser and _stored_chunks(coarser[-1]).any():
        middles = (_middle(finest, coarser[0], chunk) for chunk in _some(~stored))
        damaged = not all(_is_fill(finest, pixels).all() for pixels in middles)
    else:
        damaged = bool(lost.any()) and not _has_empty_parts(finest, stored, lost)
    if damaged:
        raise InputError(
            f"{name} lacks {np.count_nonzero(~stored):,} of its {stored.size:,} chunks, where it "
            "does not seem to be empty: copy it again, or save it with its empty chunks"
        )
    return None if times.all() else times.repeat(_sides(finest)[0])[: finest.shape[0]]


def _sides(array: Any) -> Array:
    """Return the shape of the part of an array that one file holds."""
    return np.array(array.shards or array.chunks)


def _stored_chunks(array: Any) -> Mask:
    folder = Path(array.store.root, array.path)
    grid = (-(-np.array(array.shape) // _sides(array))).tolist()
    if math.prod(grid) > MOST_CHUNKS:
        return np.ones([1] * len(grid), bool)
    stored = np.zeros(grid, bool)
    for inner, _, names in os.walk(folder):
        # The place of a chunk is its path, as in 0.3.1 or c/0/3/1.
        before = Path(inner).relative_to(folder).parts
        for name in names:
            key = [part for part in (*before, *name.split(".")) if part != "c"]
            if len(key) == len(grid) and all(map(str.isdecimal, key)):
                with suppress(IndexError):
                    stored[tuple(map(int, key))] = True
    return stored


def _some(chunks: Mask) -> Array:
    places = np.argwhere(chunks)
    return places[:: math.ceil(len(places) / CHUNKS_READ) or 1]


def _middle(finest: Any, coarse: Any, chunk: Array) -> Array:
    """Return the pixels of a coarser level that stand for the middle of a chunk."""
    start = chunk * _sides(finest)
    size = np.minimum(_sides(finest), finest.shape - start)
    low, high = ((start + size * share) * coarse.shape / finest.shape for share in (0.25, 0.75))
    return np.asarray(coarse[tuple(map(slice, low.astype(int), np.ceil(high).astype(int)))])


def _has_empty_parts(array: Any, stored: Mask, absent: Mask) -> bool:
    """Tell whether stored chunks beside absent ones have an empty line, which noise never has."""
    for chunk in _some(stored & ndimage.binary_dilation(absent)):
        start = chunk * _sides(array)
        empty = _is_fill(array, array[tuple(map(slice, start, start + _sides(array)))])
        if empty.all(axis=-1).any() or empty.all(axis=-2).any():
            return True
    return False


def _is_fill(array: Any, pixels: Array) -> Mask:
    return np.asarray((pixels == (array.fill_value or 0)) | np.isnan(pixels))
