"""Laying a user's objects and deletions over a frame that was segmented anew."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Labels, Mask
from cellsieve.engine.data.deletion import Deletion
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import FrameResult, Run
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.edit.give_way import give_way, remaining_rows
from cellsieve.engine.edit.marks import OBJECT_MARKS
from cellsieve.engine.given.declaration import GIVEN_LABEL
from cellsieve.engine.lineage.columns import marked
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of


def overlaid(
    found: FrameResult, kept: FrameResult, deleted: Sequence[Deletion], frame: Frame, run: Run
) -> FrameResult:
    """Return `found` with the user's `kept` objects in place of those that they cover."""
    method, labels = method_of(run.settings), found.labels.unpack(frame.shape)
    theirs = kept.labels.unpack(frame.shape)
    kept_rows = _in_classes_of_run(kept.objects, found.objects, _covered(theirs, labels), run)
    sliced = method.slice_by_slice and frame.ndim == 3
    left = give_way(labels, theirs > 0, _cleared(labels, deleted), frame.spacing, sliced)
    rows = remaining_rows(found.objects, *left)
    labels[theirs > 0] = theirs[theirs > 0] + np.uint32(len(rows))
    parts = [part for part in (rows, kept_rows) if len(part)] or [rows]
    table = pd.concat(parts, ignore_index=True).reindex(columns=found.objects.columns)
    measures = measure_objects(frame, labels, method.measurements)
    table = table.assign(**{str(name): values for name, values in measures.items()})
    return FrameResult(found.t, Runs.pack(labels), table)


def _cleared(labels: Labels, deleted: Sequence[Deletion]) -> Mask:
    """Return the voxels that a user deleted, and those of any object at a deleted point."""
    cleared = np.zeros(labels.shape, bool)
    for deletion in deleted:
        if deletion.kind != "point":
            cleared[deletion.box] |= deletion.mask
        elif label := labels[deletion.origin]:
            cleared |= labels == label
    return cleared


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
    rows[GIVEN_LABEL] = kept.get(GIVEN_LABEL, 0)
    votes = [name for name in found.columns if name.startswith("p_")]
    if known.all() and set(votes) == {name for name in kept.columns if name.startswith("p_")}:
        return rows.join(kept[votes])
    return rows.assign(**{name: (classes == name[2:]).astype(float) for name in votes})
