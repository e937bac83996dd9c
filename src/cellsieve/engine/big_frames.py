"""A frame too large to process at once: segmented and measured tile by tile, with no seams.

Each tile sees a margin around its share, and answers for the objects whose centres lie in that
share. No array of the whole frame's size is made beside its stored pixels.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Box
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import FrameResult
from cellsieve.engine.data.runs import PackedPlanes, Runs
from cellsieve.engine.edit.give_way import give_way, remaining_rows
from cellsieve.engine.measure.spans import Spans
from cellsieve.engine.measure.table import object_table
from cellsieve.engine.pipeline import Measurements
from cellsieve.engine.predictions import Segmentation
from cellsieve.engine.tiles import Tile, two_at_a_time

# Of a tile's margin. Two tiles may put a centre on either side of their seam, so each answers for
# this much more than its share, and the later one gives way.
SHARE_SLACK = 0.15


def process_in_tiles(
    frame: Frame,
    tiles: Sequence[Tile],
    segment: Callable[[Frame], list[Segmentation]],
    kind: Measurements,
) -> list[FrameResult]:
    """Return one result for each of the segmentations that `segment` gives of a window."""
    mosaics: list[_Mosaic] = []
    found = two_at_a_time(tiles, lambda tile: segment(frame.window(tile.window)))
    for tile, layers in zip(tiles, found, strict=True):
        mosaics = mosaics or [_Mosaic(frame, kind) for _ in layers]
        for mosaic in mosaics:
            mosaic.add(tile, layers.pop(0))
    return [mosaic.result() for mosaic in mosaics]


class _Mosaic:
    """The objects of the tiles so far, which are disjoint and numbered from 1."""

    def __init__(self, frame: Frame, kind: Measurements) -> None:
        self._frame, self._kind = frame, kind
        self._parts: list[tuple[Box, PackedPlanes]] = []
        self._tables: list[pd.DataFrame] = []

    def add(self, tile: Tile, found: Segmentation) -> None:
        """Take in, and measure, the objects of a window that its tile answers for."""
        labels, window = found.labels, self._frame.window(tile.window)
        taken = self._painted(tile.window, bool)
        left = give_way(labels, taken, np.zeros(taken.shape, bool), window.spacing, sliced=False)
        rows = remaining_rows(found.predictions, *left)
        centres, own = Spans.of(labels).centroids, np.ones(len(rows), bool)
        for places, side, length in zip(centres, tile.inner, labels.shape, strict=True):
            own &= places >= side.start * (1 - SHARE_SLACK) - 0.5
            own &= places < side.stop + SHARE_SLACK * (length - side.stop)
        # The other tiles' objects must not pass for background.
        labels[taken] = len(rows) + 1
        kept = np.flatnonzero(own) + 1
        table = object_table(window, Segmentation(labels, rows[own]), self._kind, only=kept)
        table[list("zyx"[-window.ndim :])] += np.array(window.corner)
        numbers = np.zeros(len(rows) + 2, np.uint32)
        table["label"] = sum(map(len, self._tables)) + 1 + np.arange(len(kept))
        numbers[kept] = table["label"]
        runs = Runs.pack(labels)
        runs = Runs(numbers[runs.values], runs.lengths).merged()
        self._parts.append((tile.window, PackedPlanes(runs, labels.shape)))
        self._tables.append(table)

    def result(self) -> FrameResult:
        """Join the tiles, one step along the first axis at a time."""
        length, *others = self._frame.shape
        across = tuple(slice(0, size) for size in others)
        parts = [
            Runs.pack(self._painted((slice(at, at + 1), *across), np.uint32))
            for at in range(length)
        ]
        self._parts.clear()
        runs = Runs(*map(np.concatenate, zip(*parts, strict=True)))
        parts.clear()
        filled = [table for table in self._tables if len(table)] or self._tables[:1]
        return FrameResult(self._frame.t, runs.merged(), pd.concat(filled, ignore_index=True))

    def _painted(self, box: Box, dtype: type) -> Array:
        """Return the labels so far in a box of the frame."""
        painted: Array = np.zeros([side.stop - side.start for side in box], dtype)
        for window, planes in self._parts:
            common = [
                range(max(a.start, b.start), min(a.stop, b.stop))
                for a, b in zip(box, window, strict=True)
            ]
            if all(common):
                here, (steps, *across) = _within(common, box), _within(common, window)
                part = planes.between(steps.start, steps.stop)[:, *across]
                np.copyto(painted[here], part, casting="unsafe", where=part > 0)
        return painted


def _within(ranges: Sequence[range], box: Box) -> Box:
    """Return a part of the frame as a box of another part."""
    pairs = zip(ranges, box, strict=True)
    return tuple(slice(own.start - side.start, own.stop - side.start) for own, side in pairs)
