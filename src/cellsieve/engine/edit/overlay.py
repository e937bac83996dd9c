"""Laying a user's objects and deletions over a frame that was segmented anew."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Labels, Mask
from cellsieve.engine.data.deletion import Deletion
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import FrameResult, Run
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.edit.marks import OBJECT_MARKS
from cellsieve.engine.edit.masks import depth, outlines, pieces
from cellsieve.engine.lineage.columns import marked
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of

# A new object loses its deleted voxels if they are over this share of it. With fewer, the user
# deleted a fragment of something that has now been found whole.
DELETED_SHARE = 0.5
# What is left of a new object is a neighbour if it has over these shares of that object's voxels
# and of its thickness. Anything less is a rim, where two outlines of one object disagree.
LEAST_SIZE_SHARE, LEAST_DEPTH_SHARE = 0.25, 0.5
# An object that keeps less than this share of its voxels is doubtful.
INTACT_SHARE = 0.8


def overlaid(
    found: FrameResult, kept: FrameResult, deleted: Sequence[Deletion], frame: Frame, run: Run
) -> FrameResult:
    """Return `found` with the user's `kept` objects in place of those that they cover."""
    method, labels = method_of(run.settings), found.labels.unpack(frame.shape)
    theirs = kept.labels.unpack(frame.shape)
    kept_rows = _in_classes_of_run(kept.objects, found.objects, _covered(theirs, labels), run)
    sliced = method.slice_by_slice and frame.ndim == 3
    sources, shares = _give_way(labels, theirs > 0, deleted, frame.spacing, sliced)
    rows = found.objects.iloc[sources - 1]
    rows = rows.assign(
        confidence=rows["confidence"] * shares, doubtful=rows["doubtful"] | (shares < INTACT_SHARE)
    )
    labels[theirs > 0] = theirs[theirs > 0] + np.uint32(len(rows))
    parts = [part for part in (rows, kept_rows) if len(part)] or [rows]
    table = pd.concat(parts, ignore_index=True).reindex(columns=found.objects.columns)
    measures = measure_objects(frame, labels, method.measurements)
    table = table.assign(**{str(name): values for name, values in measures.items()})
    return FrameResult(found.t, Runs.pack(labels), table)


def _give_way(
    labels: Labels,
    taken: Mask,
    deleted: Sequence[Deletion],
    spacing: tuple[float, ...],
    sliced: bool,
) -> tuple[Array, Array]:
    """Take the user's voxels out of `labels`, and number what is left from 1, in place.

    Returns each object's former label, and the share of that object's voxels that it has.
    """
    count, cleared = int(labels.max()), np.zeros(labels.shape, bool)
    for deletion in deleted:
        if deletion.kind != "point":
            cleared[deletion.box] |= deletion.mask
        elif label := labels[deletion.origin]:
            cleared |= labels == label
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
    labels[...] = numbers[labels]
    return np.array(sources)[left[1:]], np.array(shares)[left[1:]]


def _sound_pieces(rest: Mask, whole: Mask, spacing: tuple[float, ...], sliced: bool) -> list[Mask]:
    large = [part for part in pieces(rest, sliced) if part.sum() > LEAST_SIZE_SHARE * whole.sum()]
    least = LEAST_DEPTH_SHARE * depth(whole, spacing).max() if large else 0
    return [part for part in large if depth(part, spacing).max() > least]


def _covered(theirs: Labels, labels: Labels) -> dict[int, int]:
    """Return the new label that each of the user's objects covers most of, where there is one."""
    both = (theirs > 0) & (labels > 0)
    pairs, sizes = np.unique(theirs[both].astype(np.int64) << 32 | labels[both], return_counts=True)
    return dict(divmod(pair, 2**32) for pair in pairs[np.argsort(sizes, kind="stable")].tolist())


def _in_classes_of_run(
    kept: pd.DataFrame, found: pd.DataFrame, covered: dict[int, int], run: Run
) -> pd.DataFrame:
    """Return the kept rows. One whose class the run lacks takes that of the object it covers."""
    names, new_classes = [kind.name for kind in run.classes], [run.classes[0].name, *found["class"]]
    known = kept["class"].isin(names).to_numpy()
    inherited = [new_classes[covered.get(label, 0)] for label in kept["label"]]
    classes = kept["class"].where(known, inherited).astype(str)
    rows = kept[["confidence", "doubtful", *OBJECT_MARKS]].assign(
        **{"class": classes}, class_by_user=marked(kept, "class_by_user") & known
    )
    votes = [name for name in found.columns if name.startswith("p_")]
    if known.all() and set(votes) == {name for name in kept.columns if name.startswith("p_")}:
        return rows.join(kept[votes])
    return rows.assign(**{name: (classes == name[2:]).astype(float) for name in votes})
