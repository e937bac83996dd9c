"""A frame too large to process at once: segmented and measured tile by tile, with no seams.

Each tile first claims the objects whose centres lie in its share. Then each gives way to the
claims of earlier tiles, and measures what it has left. Within either round no tile waits for
another, so they can run in any order and anywhere. A tile's objects are a `FrameResult` of its
window. No array of the whole frame's size is made beside its stored pixels.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Box, Labels, Mask
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import FrameResult
from cellsieve.engine.data.runs import PackedLabels, Runs
from cellsieve.engine.edit.give_way import give_way, remaining_rows
from cellsieve.engine.measure.spans import Spans
from cellsieve.engine.measure.table import object_table
from cellsieve.engine.pipeline import Measurements
from cellsieve.engine.predictions import Segmentation
from cellsieve.engine.tiles import Tile, overlap, shape_of, within

# Of a tile's margin. Two tiles may put a centre on either side of their seam, so each claims this
# much more than its share.
SHARE_SLACK = 0.15
# Voxels before a share's first, where it begins. No centre lies exactly there, so two tiles that
# round a centre differently still agree.
_SEAM = 1 / math.e
SLAB_VOXELS = 2**19  # of the joined labels are unpacked at a time


def claimed(found: Segmentation, tile: Tile, t: int) -> FrameResult:
    """Keep the objects of a window that its tile answers for."""
    own = np.ones(len(found.predictions), bool)
    centres = Spans.of(found.labels).centroids
    for places, side, length in zip(centres, tile.inner, found.labels.shape, strict=True):
        own &= places >= side.start * (1 - SHARE_SLACK) - 0.5
        own &= places < side.stop + SHARE_SLACK * (length - side.stop)
    rows = found.predictions[own].reset_index(drop=True)
    return FrameResult(t, Runs.pack(found.labels).only(own), rows)


def measured(
    frame: Frame,
    tiles: Sequence[Tile],
    number: int,
    claims: Callable[[int], FrameResult],
    kind: Measurements,
) -> FrameResult:
    """Measure what is left of one tile's objects. `claims` gives those of any tile, by number."""
    box, own = tiles[number].window, claims(number)
    window, labels = frame.window(box), own.labels.unpack(shape_of(box))

    def covered(numbers: range) -> Labels:
        near = (n for n in numbers if overlap(box, tiles[n].window))
        return _painted(box, (_placed(tiles[n], claims(n).labels) for n in near))

    taken = covered(range(number)) > 0
    left = give_way(labels, taken, np.zeros(taken.shape, bool), window.spacing, sliced=False)
    rows = remaining_rows(own.objects, *left)
    runs = Runs.pack(labels)
    # The other tiles' objects must not pass for background.
    labels[(taken | (covered(range(number + 1, len(tiles))) > 0)) & (labels == 0)] = len(rows) + 1
    table = object_table(window, Segmentation(labels, rows), kind, np.arange(len(rows)) + 1)
    return FrameResult(frame.t, runs, _moved(table, box))


def cropped(found: FrameResult, labels: PackedLabels, box: Box) -> tuple[FrameResult, Mask]:
    """Return the objects that reach into a box of a frame, and mark which those are."""
    runs = Runs.pack(labels[box])
    present = np.isin(np.arange(len(found.objects)) + 1, runs.values)
    return FrameResult(found.t, runs.only(present), found.objects[present]), present


def share_of(found: FrameResult, tile: Tile) -> FrameResult:
    """Keep those objects of a window, measured in it, whose centres lie in its tile's share."""
    table = _moved(found.objects, tile.window)
    own = np.ones(len(table), bool)
    for axis, side in zip("zyx"[-len(tile.share) :], tile.share, strict=True):
        own &= table[axis].between(side.start - _SEAM, side.stop - _SEAM, inclusive="left")
    rows = table[own].assign(label=np.arange(own.sum()) + 1)
    return FrameResult(found.t, found.labels.only(own), rows)


def joined(tiles: Sequence[Tile], parts: Iterable[FrameResult]) -> FrameResult:
    """Put the measured objects of all tiles together, numbered from 1."""
    placed, tables = [], list[pd.DataFrame]()
    for tile, part in zip(tiles, parts, strict=True):
        t, runs, table = part.shifted(sum(map(len, tables)))
        placed.append(_placed(tile, runs))
        tables.append(table)
    length, *others = (side.stop for side in tiles[-1].share)
    step, across = -(-SLAB_VOXELS // math.prod(others)), [slice(0, size) for size in others]
    slabs = ((slice(at, min(at + step, length)), *across) for at in range(0, length, step))
    runs = Runs.of_slabs(_painted(slab, placed) for slab in slabs)
    filled = [table for table in tables if len(table)] or tables[:1]
    return FrameResult(t, runs, pd.concat(filled, ignore_index=True))


def _moved(table: pd.DataFrame, window: Box) -> pd.DataFrame:
    """Turn places in a window into places in its frame."""
    sides = zip("zyx"[-len(window) :], window, strict=True)
    return table.assign(**{axis: table[axis] + side.start for axis, side in sides})


def _placed(tile: Tile, runs: Runs) -> tuple[Box, PackedLabels]:
    return tile.window, PackedLabels(runs, shape_of(tile.window))


def _painted(box: Box, placed: Iterable[tuple[Box, PackedLabels]]) -> Labels:
    """Return the labels that some windows have in a box of the frame."""
    painted = np.zeros(shape_of(box), np.uint32)
    for window, labels in placed:
        if common := overlap(box, window):
            here = painted[within(common, box)]
            np.maximum(here, labels[within(common, window)], out=here)
    return painted
