"""A correction to any number of frames, while it is being worked out."""

from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.deletion import Deletion, DeletionKind
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import Result
from cellsieve.engine.edit import masks, rows
from cellsieve.engine.edit.history import Patch, with_rows
from cellsieve.engine.edit.operations import relinking
from cellsieve.engine.edit.operations.cuts import cut
from cellsieve.engine.edit.operations.frame_edit import FrameEdit
from cellsieve.engine.edit.same_image import brightness
from cellsieve.engine.errors import InputError
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of
from cellsieve.engine.training.outline import Outline


class MovieEdit:
    """The table, patches and deletions that are to go into a result, which is not changed yet.

    Each frame's labels can be changed once.
    """

    def __init__(self, result: Result, frame_at: Callable[[int], Frame]) -> None:
        self._table, self.geometry = result.objects, result.run.geometry
        self.patches: list[Patch] = []
        self.deleted: list[Deletion] = []
        self._result, self._frame_at = result, frame_at
        # Each frame's new rows wait here, with the frame of each label that they replace, so that
        # an edit along a track copies the whole table once and not in every frame.
        self._waiting: dict[int, pd.DataFrame] = {}
        self._frame_of: dict[int, int] = {}

    @property
    def table(self) -> pd.DataFrame:
        if self._waiting:
            filled = [part for part in self._waiting.values() if len(part)] or [self._table[:0]]
            self.table = with_rows(self._table, pd.concat(filled), np.array([*self._frame_of]))
        return self._table

    @table.setter
    def table(self, table: pd.DataFrame) -> None:
        self._table, self._waiting, self._frame_of = table, {}, {}

    def rows(self, labels: Iterable[int]) -> pd.DataFrame:
        """Return the rows of one or more objects, or refuse a label that is none."""
        wanted = set(labels)
        frames = {self._frame_of.get(label) for label in wanted} or {None}
        t = frames.pop()
        table = self.table if frames else self._table if t is None else self._waiting[t]
        found = table[table["label"].isin(wanted)]
        if missing := wanted - set(found["label"]):
            raise InputError(f"there is no object {min(missing)}")
        if not wanted:
            raise InputError("choose an object first")
        return found

    def replace_rows(self, new: pd.DataFrame) -> None:
        self.table = with_rows(self.table, new, np.array([]))

    def merge(self, labels: Iterable[int]) -> int:
        parts = self.rows(labels)
        if len(parts) < 2 or parts["t"].nunique() > 1:
            raise InputError("choose two or more objects in the same frame to merge")
        edit = FrameEdit(self._result, int(parts["t"].iloc[0]))
        box = edit.box_of(parts["label"])
        crop = edit.labels[box]
        if edit.sliced and len(crop) > 1:
            raise InputError("these cells lie in different slices")
        parts = parts.iloc[np.argsort([-np.count_nonzero(crop == n) for n in parts["label"]])]
        kept = int(parts["label"].iloc[0])
        whole = masks.bridged(np.isin(crop, parts["label"]), crop == 0, self.geometry.spacing)
        edit.set(box, whole, kept)
        self._measure(edit, [kept])
        self.table = relinking.after_merge(self.table, kept, parts)
        return kept

    def cut(
        self, label: int, points: Sequence[Sequence[float]] | Array = (), *, snap: bool = False
    ) -> list[int]:
        """Cut an object, leaving the links alone. Returns the parts in the order of `points`.

        With `snap`, a point outside the object stands for the nearest voxel in it.
        """
        edit = FrameEdit(self._result, int(self.rows([label])["t"].iloc[0]))
        box, run = edit.box_of([label], margin=1), self._result.run
        mask, frame = edit.labels[box] == label, self._frame_at(edit.t)
        corner = np.array([side.start for side in box])
        if snap:
            inside = np.argwhere(mask) + corner
            steps = (inside - np.asarray(points)[:, None]) * frame.spacing
            points = inside[np.square(steps).sum(axis=2).argmin(axis=1)]
        voxels = edit.voxels(np.rint(points).astype(int).T).T if len(points) else ()
        if any(edit.labels[*voxel] != label for voxel in voxels):
            raise InputError(f"every point must lie in object {label}")
        seeds = list(dict.fromkeys(tuple(voxel - corner) for voxel in voxels))
        if len(seeds) == 1 or np.count_nonzero(mask) < 2 or (snap and len(seeds) < len(points)):
            raise InputError("a split needs two different points in the object")
        interior = method_of(run.settings).interior(frame, box, run.learnt)
        pieces = cut(mask, frame.image[box], frame.spacing, seeds, interior)
        largest = max(pieces, key=np.count_nonzero)
        parts = [label if piece is largest else edit.create(box, piece, label) for piece in pieces]
        self._measure(edit, parts)
        return parts

    def split(self, label: int, points: Sequence[Sequence[float]] = ()) -> list[int]:
        parts = self.cut(label, points)
        self.table = relinking.after_split(self.table, label, parts, self.geometry)
        return parts

    def delete(self, labels: Iterable[int]) -> None:
        doomed = self.rows(labels)
        for t in doomed["t"].unique().tolist():
            edit, group = FrameEdit(self._result, t), doomed["label"][doomed["t"] == t]
            for _, outline in masks.outlines(edit.before, group.to_numpy()):
                edit.set(outline.box, outline.mask, 0)
                self._record_deletion(t, "object", outline)
            self._take(edit, self._new_rows(edit, ()) if "neighbours" in doomed else doomed[:0])

    def add(self, t: int, outline: Outline, class_name: str | None) -> int:
        edit = FrameEdit(self._result, self._frame_at(t).t)
        crop = edit.labels[outline.box]
        if crop.shape != outline.mask.shape:
            raise InputError("the outline reaches outside the frame")
        free = masks.pieces(outline.mask & (crop == 0), edit.sliced)
        if not free:
            raise InputError("there is already an object here")
        label = edit.draw(outline.box, free[0])
        self._measure(edit, [label], class_name)
        self.table = relinking.after_adding(self.table, [label], self.geometry)
        return label

    def paint(
        self,
        t: int,
        labels: Array | int,
        voxels: Sequence[Array] | None,
        class_name: str | None,
        brushed: dict[tuple[int, int], list[int]],
    ) -> list[int]:
        """Take in strokes. `brushed` remembers the objects that each frame and value extends."""
        edit = FrameEdit(self._result, self._frame_at(t).t)
        places, values = edit.strokes(labels, voxels)
        if len(values) == 0:
            return []
        corrected = set(edit.before[*places[:, values == 0]].tolist())
        for value in np.unique(values).tolist():
            extendable = brushed.setdefault((t, value), [value])
            corrected.update(edit.paint(places[:, values == value], value, extendable))
        broken = edit.separate()
        corrected.update(piece for label in corrected & set(broken) for piece in broken[label])
        self._measure(edit, corrected, class_name)
        for label, parts in broken.items():
            self.table = relinking.after_split(self.table, label, parts, self.geometry)
        painted = sorted(self.table["label"][self.table["label"].isin(corrected)].tolist())
        drawn = set(painted) & set(edit.drawn)
        self.table = relinking.after_adding(self.table, drawn, self.geometry)
        if (erased := edit.erased()).mask.any():
            self._record_deletion(t, "erased", erased)
        return painted

    def _record_deletion(self, t: int, kind: DeletionKind, outline: Outline) -> None:
        box, mask = outline.box, outline.mask
        means = brightness(self._frame_at(t), box, mask)
        self.deleted.append(Deletion.of(t, kind, box, mask, means))

    def _measure(
        self, edit: FrameEdit, corrected: Collection[int], class_name: str | None = None
    ) -> None:
        self._take(edit, self._new_rows(edit, corrected, class_name))

    def _take(self, edit: FrameEdit, new: pd.DataFrame) -> None:
        self._waiting[edit.t] = new
        self._frame_of |= dict.fromkeys([*edit.changed_labels().tolist(), *new["label"]], edit.t)
        self.patches.append(edit.patch())

    def _new_rows(
        self, edit: FrameEdit, corrected: Collection[int], class_name: str | None = None
    ) -> pd.DataFrame:
        """Measure what an edit changed."""
        run, table = self._result.run, self._table
        stale = edit.labels_nearby() if "neighbours" in table else edit.changed_labels()
        measures = measure_objects(
            self._frame_at(edit.t), edit.labels, method_of(run.settings).measurements, stale
        )
        new = rows.inherited_rows(table, measures, edit.sources, run.classes[0].name)
        new = rows.outlined(rows.checked(new, corrected), edit.changed_labels())
        if class_name is None:
            return new
        drawn = new[new["label"].isin(edit.drawn)]
        return with_rows(new, rows.classified(drawn, class_name), np.array([]))
