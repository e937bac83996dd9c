"""The columns that say what a user did to an object."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Mask
from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.columns import is_tracked, marked

# Links and flags are not among these, because they need a tracked table.
OBJECT_MARKS = ("checked", "outline_by_user", "class_by_user")
MARKS = (*OBJECT_MARKS, "link_by_user", "flag_checked")


def has_mark(objects: pd.DataFrame) -> Mask:
    """Return the rows that a user has corrected, linked or checked."""
    return np.asarray(np.any([marked(objects, name) for name in MARKS], axis=0))


def vouched_for(objects: pd.DataFrame) -> Mask:
    """Return the rows that can teach: those that a user corrected, classed or checked."""
    return marked(objects, "checked") | marked(objects, "class_by_user")


def can_teach(result: Result) -> bool:
    """Tell whether a result has corrections that would make samples."""
    deleted = any(deletion.kind == "object" for deletion in result.run.deleted)
    return deleted or bool(vouched_for(result.objects).any())


def with_version_1_marks(objects: pd.DataFrame) -> pd.DataFrame:
    """Mark the corrected objects of an edited table of format version 1.

    That format showed a correction only by a confidence of exactly 1.
    """
    corrected = (objects["confidence"] == 1).to_numpy(bool)
    return objects.assign(checked=corrected, outline_by_user=corrected)


def kept_by_reruns(objects: pd.DataFrame) -> Mask:
    """Return the rows that have a mark, and the parents that a user linked them to."""
    if not is_tracked(objects):
        return has_mark(objects)
    parents = objects["parent_label"][marked(objects, "link_by_user")].dropna()
    return has_mark(objects) | objects["label"].isin(parents).to_numpy(bool)


def count_corrections(result: Result) -> int:
    """Count the objects that have a mark, and those that were deleted."""
    deleted = sum(deletion.kind != "erased" for deletion in result.run.deleted)
    # Strokes of the eraser go with the object that they trimmed, unless nothing of it is left.
    return int(has_mark(result.objects).sum()) + deleted or len(result.run.deleted)
