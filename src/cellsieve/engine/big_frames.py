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

from cellsieve.engine.data.arrays import Box, Labels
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
SLAB_VOXELS = 2**22  # of the joined labels are unpacked at a time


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
    table[list("zyx"[-window.ndim :])] += np.array(window.corner)
    return FrameResult(frame.t, runs, table)


def joined(tiles: Sequence[Tile], parts: Iterable[FrameResult]) -> FrameResult:
    """Put the measured objects of all tiles together, numbered from 1."""
    placed, tables = [], list[pd.DataFrame]()
    for tile, part in zip(tiles, parts, strict=True):
        t, runs, table = part.shifted(sum(map(len, tables)))
        placed.append(_placed(tile, runs))
        tables.append(table)
    length, *others = (side.stop for side in tiles[-1].share)
    step, across = -(-SLAB_VOXELS // math.prod(others)), [slice(0, size) for size in others]
    slabs = [
        Runs.pack(_painted((slice(at, min(at + step, length)), *across), placed))
        for at in range(0, length, step)
    ]
    placed.clear()
    runs = Runs(*map(np.concatenate, zip(*slabs, strict=True)))
    filled = [table for table in tables if len(table)] or tables[:1]
    return FrameResult(t, runs, pd.concat(filled, ignore_index=True))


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
