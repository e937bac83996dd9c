"""Making room among a method's labels for what a user has outlined or deleted."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Labels, Mask
from cellsieve.engine.edit.masks import depth, outlines, pieces

# A new object loses its deleted voxels if they are over this share of it. With fewer, the user
# deleted a fragment of something that has now been found whole.
DELETED_SHARE = 0.5
# What is left of a new object is a neighbour if it has over these shares of that object's voxels
# and of its thickness. Anything less is a rim, where two outlines of one object disagree.
LEAST_SIZE_SHARE, LEAST_DEPTH_SHARE = 0.25, 0.5
# An object that keeps less than this share of its voxels is doubtful.
INTACT_SHARE = 0.8


def give_way(
    labels: Labels, taken: Mask, cleared: Mask, spacing: tuple[float, ...], sliced: bool
) -> tuple[Array, Array]:
    """Take the user's voxels out of `labels`, and number what is left from 1, in place.

    `taken` voxels are the user's whatever lies there; `cleared` ones are those of deleted objects.
    Returns each object's former label, and the share of that object's voxels that it has.
    """
    count = int(labels.max())
    sources, shares = list(range(count + 1)), [1.0] * (count + 1)
    for label, outline in outlines(labels, np.unique(labels[taken | cleared])):
        box, own = outline.box, outline.mask
        rest = own & ~taken[box]
        if (rest & cleared[box]).sum() > DELETED_SHARE * rest.sum():
            rest &= ~cleared[box]
        if rest.sum() < own.sum():
            labels[box][own], shares[label] = 0, 0.0
            for piece in _sound_pieces(rest, own, spacing, sliced):
                labels[box][piece] = len(sources)
                sources.append(label)
                shares.append(piece.sum() / own.sum())
    left = np.flatnonzero(shares)
    numbers = np.zeros(len(shares), np.uint32)
    numbers[left] = np.arange(len(left))
    inside = labels > 0
    labels[inside] = numbers[labels[inside]]
    return np.array(sources)[left[1:]], np.array(shares)[left[1:]]


def remaining_rows(rows: pd.DataFrame, sources: Array, shares: Array) -> pd.DataFrame:
    """Return the rows of what `give_way` left. An object is less sure the more it has lost."""
    rows = rows.iloc[sources - 1]
    return rows.assign(
        confidence=rows["confidence"] * shares, doubtful=rows["doubtful"] | (shares < INTACT_SHARE)
    )


def _sound_pieces(rest: Mask, whole: Mask, spacing: tuple[float, ...], sliced: bool) -> list[Mask]:
    if rest.sum() <= LEAST_SIZE_SHARE * whole.sum():
        return []
    large = [part for part in pieces(rest, sliced) if part.sum() > LEAST_SIZE_SHARE * whole.sum()]
    least = LEAST_DEPTH_SHARE * depth(whole, spacing).max() if large else 0
    return [part for part in large if depth(part, spacing).max() > least]
