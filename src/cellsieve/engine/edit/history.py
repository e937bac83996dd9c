"""Undo and redo. An edit is remembered by the voxels and rows that it changed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Box, Labels
from cellsieve.engine.data.deletion import Deletion
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.edit.marks import MARKS
from cellsieve.engine.lineage.columns import marked
from cellsieve.engine.lineage.links import rebuild_lineage

# These follow from `parent_label`. One edit can renumber every track, so they are not stored.
_REBUILT = ["track_id", "flag"]


class Patch(NamedTuple):
    """The labels in one box of one frame."""

    t: int
    box: Box
    runs: Runs

    @property
    def labels(self) -> Labels:
        return self.runs.unpack(tuple(side.stop - side.start for side in self.box))


class TableChange(NamedTuple):
    """Rows to put in, by label, and the labels and columns to take out."""

    rows: pd.DataFrame
    dropped_labels: Array
    dropped_columns: list[str]

    @classmethod
    def between(cls, old: pd.DataFrame, new: pd.DataFrame) -> "TableChange":
        """Return the change that turns `old` into `new`."""
        places = pd.Index(old["label"]).get_indexer(pd.Index(new["label"]))
        differs, shared = places < 0, np.flatnonzero(places >= 0)
        known = _with_columns_of(old, new)
        for name in new.columns.difference(_REBUILT if "parent_label" in old else []):
            before, after = known[name].array[places[shared]], new[name].array[shared]
            differs[shared] |= _unequal(pd.Series(before), pd.Series(after))
        gone = old["label"][~old["label"].isin(new["label"])]
        return cls(new[differs].copy(), gone.to_numpy(), list(old.columns.difference(new.columns)))

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.drop(columns=self.dropped_columns, errors="ignore")
        return with_rows(table, self.rows, self.dropped_labels)


class Step(NamedTuple):
    """The changes that undo an edit, or redo it.

    Attributes
    ----------
    deleted
        The run's whole record of deletions.
    """

    patches: tuple[Patch, ...]
    table: TableChange
    deleted: tuple[Deletion, ...]


class History:
    """Puts edits into `result`, and takes them back. `refresh` redoes what follows from them."""

    def __init__(self, result: Result, refresh: Callable[[Result], None]) -> None:
        self._result, self._refresh = result, refresh
        self.done: list[Step] = []
        self.undone: list[Step] = []

    def commit(
        self, table: pd.DataFrame, patches: Sequence[Patch], deleted: Sequence[Deletion]
    ) -> None:
        self.done.append(self._swap(table, patches, (*self._result.run.deleted, *deleted)))
        self.undone.clear()

    def undo(self) -> tuple[int, ...]:
        """Take back the last edit, and return the frames whose labels changed."""
        return self._replay(self.done, self.undone)

    def redo(self) -> tuple[int, ...]:
        return self._replay(self.undone, self.done)

    def _replay(self, source: list[Step], target: list[Step]) -> tuple[int, ...]:
        step, result = source[-1], self._result
        table = rebuild_lineage(step.table.apply(result.objects), result.run.geometry)
        target.append(self._swap(table, step.patches, step.deleted))
        return tuple(patch.t for patch in source.pop().patches)

    def _swap(
        self, table: pd.DataFrame, patches: Sequence[Patch], deleted: tuple[Deletion, ...]
    ) -> Step:
        """Put a table, patches and deletions into the result, and return the way back."""
        result, replaced = self._result, []
        back = TableChange.between(table, result.objects)
        for patch in patches:
            labels = result.movie.frame(patch.t).copy()
            replaced.append(patch._replace(runs=Runs.pack(labels[patch.box])))
            labels[patch.box] = patch.labels
            result.movie.set_frame(patch.t, labels)
        result.objects = table
        self._refresh(result)
        step = Step(tuple(replaced), back, result.run.deleted)
        result.run = result.run.model_copy(update={"edited": True, "deleted": deleted})
        return step


def with_rows(table: pd.DataFrame, rows: pd.DataFrame, dropped: Array) -> pd.DataFrame:
    """Return `table`, in order of label, with `rows` in place of or beside its own."""
    kept = table[~table["label"].isin(np.append(dropped, rows["label"]).astype(np.int64))]
    kept, rows = _with_columns_of(kept, rows), _with_columns_of(rows, kept)
    filled = [part for part in (rows, kept) if len(part)] or [rows]
    joined = pd.concat(filled).sort_values("label", kind="stable", ignore_index=True)
    # Rows of frames that were added after an edit have no value in its yes-or-no columns.
    return joined.assign(**{name: marked(joined, name) for name in MARKS if name in joined})


def _with_columns_of(table: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Add the columns that only `other` has, blank and of the same type."""
    blanks = {}
    for name in other.columns.difference(table.columns, sort=False):
        dtype = other[name].dtype
        plain = isinstance(dtype, np.dtype) and dtype.kind in "biu"
        values = np.zeros(len(table), int) if plain else np.full(len(table), None)
        blanks[name] = pd.Series(values, table.index).astype(dtype)
    return table.assign(**blanks)


def _unequal(one: "pd.Series[float]", other: "pd.Series[float]") -> Array:
    """Compare two columns, taking missing values as equal to each other."""
    unequal = (one != other).to_numpy(bool, na_value=True, copy=True)
    suspects = np.flatnonzero(unequal)
    unequal[suspects] = (one.iloc[suspects].notna() | other.iloc[suspects].notna()).to_numpy()
    return unequal
