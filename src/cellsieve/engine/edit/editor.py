"""Corrections to a result, with undo. Labels, table and lineage agree after each of them."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd
from psygnal import Signal

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.deletion import Deletion, DeletionKind
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit import masks, rows, teaching
from cellsieve.engine.edit.frame_edit import FrameEdit
from cellsieve.engine.edit.history import Patch, Step, TableChange, with_rows
from cellsieve.engine.edit.marks import OBJECT_MARKS
from cellsieve.engine.edit.same_image import brightness
from cellsieve.engine.edit.source_image import as_measured
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import marked
from cellsieve.engine.lineage.links import rebuild_lineage
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline

# 1 if cells are brighter than the seams between them, -1 if darker, and 0 if that varies.
_POLARITY = {"fluorescence": 1, "phase": -1, "membrane": -1, "brightfield": 0}


class Editor:
    """Edits `result`, measuring on `stack`. An edit that is refused changes nothing.

    The table and the frames are replaced, never changed in place, so other threads may read
    them meanwhile. Edits themselves must run one at a time.

    Parameters
    ----------
    result
        The result to correct, which is changed in place.
    stack
        Its image, from `open_image`.

    Attributes
    ----------
    changed
        Emitted after each edit, undo and redo, with the frames whose labels changed.

    Examples
    --------
    >>> import cellsieve
    >>> colony = cellsieve.simulate_colony(seed=1, shape=(200, 200), cells=30)
    >>> editor = cellsieve.Editor(colony.truth, colony.stack)
    >>> editor.split(1)
    [1, 31]
    >>> editor.delete([2, 3])
    >>> editor.undo()
    >>> len(editor.result.objects)
    31
    >>> editor.check_frame(0)
    >>> len(editor.finished_frame(cellsieve.Model(settings=editor.result.run.settings), 0).boxes)
    1
    """

    changed = Signal(tuple)

    def __init__(self, result: Result, stack: Stack) -> None:
        self.result, self.stack = result, as_measured(stack, result)
        self._done: list[Step] = []
        self._undone: list[Step] = []
        self._brushed: dict[tuple[int, int], list[int]] = {}
        self._frame: Frame | None = None

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def merge(self, labels: Iterable[int]) -> int:
        """Join objects of one frame, filling gaps between them. Returns the largest's label."""
        parts = self._rows(labels)
        if len(parts) < 2 or parts["t"].nunique() > 1:
            raise InputError("choose two or more objects in the same frame to merge")
        edit = FrameEdit(self.result, int(parts["t"].iloc[0]))
        box = edit.box_of(parts["label"])
        crop = edit.labels[box]
        if edit.sliced and len(crop) > 1:
            raise InputError("these cells lie in different slices")
        parts = parts.iloc[np.argsort([-np.count_nonzero(crop == n) for n in parts["label"]])]
        kept, spacing = int(parts["label"].iloc[0]), self.result.run.geometry.spacing
        edit.set(box, masks.bridged(np.isin(crop, parts["label"]), crop == 0, spacing), kept)
        table = rows.relinked_after_merge(self._measured(edit, [kept]), kept, parts)
        self._commit(table, [edit.patch()])
        return kept

    def split(self, label: int, points: Sequence[Sequence[float]] = ()) -> list[int]:
        """Cut an object into one part per point, or without points in two at its neck.

        Returns the parts' labels. The largest comes first and keeps `label`.
        """
        edit = FrameEdit(self.result, int(self._rows([label])["t"].iloc[0]))
        box = edit.box_of([label], margin=1)
        mask, frame = edit.labels[box] == label, self._frame_at(edit.t)
        voxels = edit.voxels(np.rint(points).astype(int).T) if len(points) else np.empty((0, 0))
        if any(edit.labels[*voxel] != label for voxel in voxels.T):
            raise InputError(f"every point must lie in object {label}")
        seeds = list(dict.fromkeys(tuple(v - [side.start for side in box]) for v in voxels.T))
        if len(seeds) == 1 or np.count_nonzero(mask) < 2:
            raise InputError("a split needs two different points in the object")
        run = self.result.run
        measured = run.learnt.get("polarity", 1)
        polarity = _POLARITY.get(getattr(run.settings, "modality", ""), measured)
        _, *rest = masks.cut(mask, polarity * frame.image[box], frame.spacing, seeds)
        parts = [label, *(edit.create(box, part, label) for part in rest)]
        parts += [piece for broken in edit.separate().values() for piece in broken[1:]]
        table = rows.relinked_after_split(self._measured(edit, parts), label, parts, frame.spacing)
        self._commit(table, [edit.patch()])
        return parts

    def delete(self, labels: Iterable[int]) -> None:
        """Remove objects, from any frames."""
        doomed, patches, measured, deleted = self._rows(labels), [], [], []
        for t in doomed["t"].unique().tolist():
            edit, group = FrameEdit(self.result, t), doomed["label"][doomed["t"] == t]
            for _, outline in masks.outlines(edit.before, group.to_numpy()):
                edit.set(outline.box, outline.mask, 0)
                deleted.append(self._deletion(t, "object", outline))
            patches.append(edit.patch())
            if "neighbours" in doomed:
                measured.append(self._new_rows(edit, ()))
        new = pd.concat([part for part in measured if len(part)] or [doomed[:0]])
        table = with_rows(self.result.objects, new, doomed["label"].to_numpy())
        self._commit(table, patches, deleted)

    def add(self, t: int, outline: Outline, class_name: str | None = None) -> int:
        """Make an object of the largest piece of `outline` that is free, and return its label."""
        self._check_class(class_name)
        edit = FrameEdit(self.result, self._frame_at(t).t)
        crop = edit.labels[outline.box]
        if crop.shape != outline.mask.shape:
            raise InputError("the outline reaches outside the frame")
        free = masks.pieces(outline.mask & (crop == 0), edit.sliced)
        if not free:
            raise InputError("there is already an object here")
        label = edit.draw(outline.box, free[0])
        self._commit(self._measured(edit, [label], class_name), [edit.patch()])
        return label

    def reclassify(self, labels: Iterable[int], class_name: str) -> None:
        """Set the class of objects in any frames."""
        self._check_class(class_name)
        old = self._rows(labels)
        chosen = old["label"].tolist()
        new = rows.classified(rows.checked(old, chosen), class_name)
        self._commit(with_rows(self.result.objects, new, np.array([])), [])

    def check(self, labels: Iterable[int]) -> None:
        """Say that objects are right, in outline and class. Reruns keep them.

        Parameters
        ----------
        labels
            Objects in any frames. Their `confidence` stays as it is.
        """
        new = self._rows(labels).assign(checked=True, doubtful=False)
        if len(self.result.run.classes) > 1:
            new = new.assign(class_by_user=True)
        self._commit(with_rows(self.result.objects, new, np.array([])), [])

    def check_frame(self, t: int) -> None:
        """Check every object of frame `t`."""
        rows_here = teaching.objects_of_frame(self.result, t)
        if len(unchecked := rows_here["label"][~marked(rows_here, "checked")]):
            self.check(unchecked)

    def uncheck(self, labels: Iterable[int]) -> None:
        """Take the marks off objects, so that a rerun may replace their outlines and classes."""
        old = self._rows(labels)
        new = old.assign(
            doubtful=old["confidence"] < self.result.run.settings.doubtful_below,
            **{name: False for name in OBJECT_MARKS if name in old},
        )
        self._commit(with_rows(self.result.objects, new, np.array([])), [])

    def painted(
        self,
        t: int,
        labels: Array | int,
        voxels: Sequence[Array] | None = None,
        class_name: str | None = None,
    ) -> list[int]:
        """Take in brush strokes, and return the objects that were painted on or erased from.

        Paint that touches the object of its label extends it. Any other paint becomes a new
        object, which later strokes of the same label extend. An object cut in two becomes two.

        Parameters
        ----------
        labels, voxels
            The whole painted frame; or the new labels of `voxels`, one index array per axis.
        class_name
            The class of new objects; by default, that of the label they were painted with.
        """
        self._check_class(class_name)
        edit = FrameEdit(self.result, self._frame_at(t).t)
        places, values = edit.strokes(labels, voxels)
        if len(values) == 0:
            return []
        corrected = set(edit.before[*places[:, values == 0]].tolist())
        for value in np.unique(values).tolist():
            extendable = self._brushed.setdefault((t, value), [value])
            corrected.update(edit.paint(places[:, values == value], value, extendable))
        broken = edit.separate()
        corrected.update(piece for label in corrected & set(broken) for piece in broken[label])
        table = self._measured(edit, corrected, class_name)
        for label, parts in broken.items():
            table = rows.relinked_after_split(table, label, parts, self.result.run.geometry.spacing)
        erased = edit.erased()
        deleted = [self._deletion(t, "erased", erased)] if erased.mask.any() else []
        self._commit(table, [edit.patch()], deleted)
        return sorted(table["label"][table["label"].isin(corrected)].tolist())

    def replace_objects(self, table: pd.DataFrame) -> None:
        """Take a new table of the same objects, such as one with other links."""
        table, old = table.sort_values("label", ignore_index=True), self.result.objects
        if not np.array_equal(table[["label", "t"]], old[["label", "t"]].sort_values("label")):
            raise InputError("the new table must list the same objects, in the same frames")
        self._commit(table, [])

    def undo(self) -> None:
        """Take back the last edit, if there is one."""
        self._replay(self._done, self._undone)

    def redo(self) -> None:
        """Make the last undone edit again, if there is one."""
        self._replay(self._undone, self._done)

    def samples(self, model: Model) -> Model:
        """Return `model` with the corrections as samples, also saved ones. It never adds twice."""
        return teaching.with_corrections(model, self.result, self.stack)

    def finished_frame(self, model: Model, t: int) -> Model:
        """Return `model` with the checked frame `t` as a finished box, in place of earlier ones.

        The box teaches the background too, so no object may be missing from the frame.

        Parameters
        ----------
        model
            The model to add to. It is not changed.
        t
            A frame in which every object is checked, as after `check_frame`.

        Returns
        -------
        Model
            With the box, and with any of its classes that `model` lacked.
        """
        return teaching.with_frame(model, self.result, self._frame_at(t))

    def _rows(self, labels: Iterable[int]) -> pd.DataFrame:
        wanted, table = set(labels), self.result.objects
        found = table[table["label"].isin(wanted)]
        if missing := wanted - set(found["label"]):
            raise InputError(f"there is no object {min(missing)}")
        if not wanted:
            raise InputError("choose an object first")
        return found

    def _check_class(self, class_name: str | None) -> None:
        names = [known.name for known in self.result.run.classes]
        if class_name is not None and class_name not in names:
            raise InputError(f"there is no class {class_name!r}: choose from {', '.join(names)}")

    def _frame_at(self, t: int) -> Frame:
        if self._frame is None or self._frame.t != t:
            self._frame = self.stack.frame(t)
        return self._frame

    def _deletion(self, t: int, kind: DeletionKind, outline: Outline) -> Deletion:
        box, mask = outline.box, outline.mask
        return Deletion.of(t, kind, box, mask, brightness(self._frame_at(t), box, mask))

    def _new_rows(
        self, edit: FrameEdit, corrected: Collection[int], class_name: str | None = None
    ) -> pd.DataFrame:
        """Measure what an edit changed."""
        run, table = self.result.run, self.result.objects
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

    def _measured(
        self, edit: FrameEdit, corrected: Collection[int], class_name: str | None = None
    ) -> pd.DataFrame:
        new = self._new_rows(edit, corrected, class_name)
        return with_rows(self.result.objects, new, edit.changed_labels())

    def _commit(
        self, table: pd.DataFrame, patches: Sequence[Patch], deleted: Sequence[Deletion] = ()
    ) -> None:
        self._done.append(self._swap(table, patches, self.result.run.deleted + tuple(deleted)))
        self._undone.clear()
        self.changed.emit(tuple(patch.t for patch in patches))

    def _replay(self, source: list[Step], target: list[Step]) -> None:
        if source:
            step = source[-1]
            table = step.table.apply(self.result.objects)
            target.append(self._swap(table, step.patches, step.deleted))
            source.pop()
            self.changed.emit(tuple(patch.t for patch in step.patches))

    def _swap(
        self, table: pd.DataFrame, patches: Sequence[Patch], deleted: tuple[Deletion, ...]
    ) -> Step:
        """Put a table, patches and deletions into the result, and return the way back."""
        result, replaced = self.result, []
        table = rebuild_lineage(table, result.run.geometry)
        back = TableChange.between(table, result.objects)
        for patch in patches:
            labels = result.movie.frame(patch.t).copy()
            replaced.append(patch._replace(runs=Runs.pack(labels[patch.box])))
            labels[patch.box] = patch.labels
            result.movie.set_frame(patch.t, labels)
        result.objects = table
        step = Step(tuple(replaced), back, result.run.deleted)
        result.run = result.run.model_copy(update={"edited": True, "deleted": deleted})
        return step
