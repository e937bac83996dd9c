"""A large image in overlapping tiles, and the labels of a 2D one joined without seams."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array, Box, Labels
from cellsieve.engine.data.runs import run_bounds
from cellsieve.engine.threads import Done, Piece, side_by_side

SHORTEST_SHARE = 3  # halos: shorter tiles would mostly repeat each other's work


class Tile(NamedTuple):
    """A window that is segmented, and the share of the image for which it answers."""

    window: Box
    share: Box

    @property
    def inner(self) -> Box:
        """The share, as a box of the window."""
        return within(self.share, self.window)


class Objects(NamedTuple):
    """Objects labelled 1 to n, each one connected piece, and a confidence for each."""

    labels: Labels
    confidence: Array


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple(side.stop - side.start for side in box)


def overlap(one: Box, other: Box) -> Box:
    """Return what two boxes have in common, or an empty tuple."""
    pairs = zip(one, other, strict=True)
    common = tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in pairs)
    return common if min(shape_of(common)) > 0 else ()


def within(part: Box, box: Box) -> Box:
    """Return a part of an image as a box of a larger part."""
    pairs = zip(part, box, strict=True)
    return tuple(slice(own.start - side.start, own.stop - side.start) for own, side in pairs)


def tiles_of(
    shape: tuple[int, ...], side: int | Array, halo: int | Array, step: int = 1
) -> list[Tile]:
    """Cover an image, row by row, with shares of at most `side`.

    Each window reaches at least `halo` past its share, and starts at a multiple of `step`.
    `side` and `halo` are one number, or one for each axis.
    """
    spans = []
    for length, most, margin in np.transpose(np.broadcast_arrays(shape, side, halo)).tolist():
        cuts = np.linspace(0, length, math.ceil(length / most) + 1).astype(int).tolist()
        spans.append(
            [
                (slice(max(a - margin, 0) // step * step, min(b + margin, length)), slice(a, b))
                for a, b in itertools.pairwise(cuts)
            ]
        )
    return [Tile(*zip(*sides, strict=True)) for sides in itertools.product(*spans)]


def tiles_within(shape: tuple[int, ...], voxels: float, halo: Array) -> list[Tile]:
    """Cover an image with few tiles whose windows hold at most `voxels`, if their halo allows."""
    counts = np.ones(len(shape), int)
    while True:
        sides = -(-np.array(shape) // counts)
        # The axis to cut next is the one on which the halo wastes the least.
        axis = (sides / halo).argmax()
        windows = sides + np.minimum(counts - 1, 2) * halo
        if windows.prod(dtype=float) <= voxels or sides[axis] <= SHORTEST_SHARE * halo[axis]:
            return tiles_of(shape, sides, halo)
        counts[axis] += 1


def segment_tiles(tiles: list[Tile], segment: Callable[[Tile], Objects]) -> Objects:
    """Segment each window, keep its share, and join the pieces that both sides call one object.

    An object may be of any length, since it is followed from seam to seam.
    """
    if len(tiles) == 1:
        return segment(tiles[0])
    from scipy.sparse import coo_array, csgraph
    from skimage.measure import label

    labels, count = np.zeros([side.stop for side in tiles[-1].share], np.uint32), 0
    pieces, links = [np.zeros((1, 3))], [np.empty((0, 2), int)]
    # For the seam that starts at a corner: the pixels before it whose object runs on across it.
    crossing: dict[tuple[int, ...], Array] = {}
    for tile, (found, confidence) in zip(tiles, two_at_a_time(tiles, segment), strict=True):
        own = found[tile.inner]
        numbered, new = label(own, connectivity=1, return_num=True)
        owners = np.zeros(new + 1, int)
        owners[numbered] = own
        areas = np.bincount(numbered.ravel())[1:], np.bincount(found.ravel())[owners[1:]]
        pieces.append(np.column_stack([*areas, confidence[owners[1:] - 1]]))
        labels[tile.share] = np.add(numbered, count, out=numbered, where=numbered > 0)
        count += new
        for axis, view in enumerate((found, found.T)):
            across, along = tile.inner[axis], tile.inner[1 - axis]
            share, placed = tile.share[axis], labels[tile.share].swapaxes(0, axis)
            corner = tile.share[1 - axis].start
            if share.start:
                after = placed[0] * (view[across.start, along] == view[across.start - 1, along])
                links.append(_agreed(crossing.pop((axis, share.start, corner)), after))
            if across.stop < len(view):
                runs_on = view[across.stop - 1, along] == view[across.stop, along]
                crossing[axis, share.stop, corner] = placed[-1] * runs_on
    pairs = np.concatenate(links)
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), (count + 1,) * 2)
    groups = csgraph.connected_components(graph, directed=False)[1]
    area, whole, confidence = np.concatenate(pieces).T
    total = np.bincount(groups, area)
    # Where two tiles disagree, one is left with a sliver of an object that the other has not seen.
    kept = np.bincount(groups, total[groups] > whole / 2) > 0
    numbers = (np.cumsum(kept) * kept).astype(np.uint32)[groups]
    for tile in tiles:
        labels[tile.share] = numbers[labels[tile.share]]
    return Objects(labels, np.bincount(groups, area * confidence)[kept] / total[kept])


def two_at_a_time(tiles: Sequence[Piece], work: Callable[[Piece], Done]) -> Iterator[Done]:
    """Work on the tiles in order. More at once would take more memory than they save time."""
    return side_by_side(work, tiles, 2)


def _agreed(before: Array, after: Array) -> Array:
    """Pair the pieces on the two sides of a seam, where they face each other for most of a run.

    Two tiles may put the line between neighbours a pixel apart, which must not join those two.
    """

    def run_lengths(*sides: Array) -> Array:
        lengths = np.diff(run_bounds(*sides))
        return np.repeat(lengths, lengths)

    most = run_lengths(before, after) > np.minimum(run_lengths(before), run_lengths(after)) / 2
    return np.column_stack([before, after])[most & (before > 0) & (after > 0)].astype(int)
