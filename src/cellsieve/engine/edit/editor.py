"""Corrections to a result, with undo. Labels, table and lineage agree after each of them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd
from psygnal import Signal

from cellsieve.engine.analysis.update import update_findings
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit import rows, teaching
from cellsieve.engine.edit.history import History
from cellsieve.engine.edit.marks import OBJECT_MARKS
from cellsieve.engine.edit.operations import through_time
from cellsieve.engine.edit.operations.movie_edit import MovieEdit
from cellsieve.engine.edit.review import with_flags_checked, with_new_flags_open
from cellsieve.engine.edit.source_image import as_measured
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import marked
from cellsieve.engine.lineage.links import rebuild_lineage
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline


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
        self._history = History(result, partial(update_findings, stack=self.stack))
        self._brushed: dict[tuple[int, int], list[int]] = {}
        self._frame: Frame | None = None

    @property
    def can_undo(self) -> bool:
        """Whether there is an edit to take back."""
        return bool(self._history.done)

    @property
    def can_redo(self) -> bool:
        """Whether there is an undone edit to make again."""
        return bool(self._history.undone)

    def merge(self, labels: Iterable[int], *, along_track: bool = False) -> int:
        """Join objects of one frame, filling gaps between them.

        Parameters
        ----------
        labels
            Two or more objects of one frame.
        along_track
            Also join their tracks in earlier and later frames, until they lie too far apart.

        Returns
        -------
        int
            The merged object's label, which is that of the largest.
        """
        with self._edit() as edit:
            merge = through_time.merge_along if along_track else MovieEdit.merge
            return merge(edit, list(labels))

    def split(
        self, label: int, points: Sequence[Sequence[float]] = (), *, along_track: bool = False
    ) -> list[int]:
        """Cut an object where its shape, the image and the method's own evidence suggest.

        Parameters
        ----------
        label
            The object to cut.
        points
            A voxel in each part, as (z,) y, x. Without any, the object is cut in two.
        along_track
            Also cut its track in earlier and later frames, for as long as that is the size of
            all the parts together. Each part gets a track of its own.

        Returns
        -------
        list of int
            The parts' labels in this frame. The largest comes first and keeps `label`.
        """
        with self._edit() as edit:
            split = through_time.split_along if along_track else MovieEdit.split
            return sorted(split(edit, label, points))  # New labels follow all the old ones.

    def delete(self, labels: Iterable[int], *, along_track: bool = False) -> None:
        """Remove objects.

        Parameters
        ----------
        labels
            Objects in any frames.
        along_track
            Remove their whole tracks, from birth to division.

        Returns
        -------
        None
        """
        with self._edit() as edit:
            edit.delete(through_time.tracks_of(edit, labels)["label"] if along_track else labels)

    def add(self, t: int, outline: Outline, class_name: str | None = None) -> int:
        """Make a new object. It joins a track that ends or begins beside it.

        Parameters
        ----------
        t
            The frame.
        outline
            Its voxels. Only the largest piece that no other object has is taken.
        class_name
            Its class; by default, the first.

        Returns
        -------
        int
            The new label.
        """
        self._check_class(class_name)
        with self._edit() as edit:
            return edit.add(t, outline, class_name)

    def reclassify(
        self, labels: Iterable[int], class_name: str, *, along_track: bool = False
    ) -> None:
        """Set the class of objects.

        Parameters
        ----------
        labels
            Objects in any frames.
        class_name
            One of the result's classes.
        along_track
            Set it for their whole tracks, from birth to division.

        Returns
        -------
        None
        """
        self._check_class(class_name)
        with self._edit() as edit:
            old = through_time.tracks_of(edit, labels) if along_track else edit.rows(labels)
            edit.replace_rows(rows.classified(rows.checked(old, old["label"].tolist()), class_name))

    def move_division(self, label: int, t: int) -> list[int]:
        """Move a division in time, by splitting the mother or merging the daughters in between.

        Parameters
        ----------
        label
            The mother or a daughter, in any frame. Where its track both begins and ends with a
            division, the one nearer to `t` moves.
        t
            The first frame in which there are to be two daughters.

        Returns
        -------
        list of int
            The daughters' labels in frame `t`.
        """
        with self._edit() as edit:
            return through_time.move_division(edit, label, t)

    def check(self, labels: Iterable[int]) -> None:
        """Say that objects are right. Reruns keep them, and they leave the `review_queue`.

        Parameters
        ----------
        labels
            Objects in any frames. Their `confidence` stays as it is.

        Returns
        -------
        None
        """
        with self._edit() as edit:
            edit.table = with_flags_checked(edit.table, labels := list(labels))
            new = edit.rows(labels).assign(checked=True, doubtful=False)
            several_classes = len(self.result.run.classes) > 1
            edit.replace_rows(new.assign(class_by_user=True) if several_classes else new)

    def check_frame(self, t: int) -> None:
        """Check every object of a frame that is not checked yet.

        Parameters
        ----------
        t
            The frame.

        Returns
        -------
        None
        """
        rows_here = teaching.objects_of_frame(self.result, t)
        if len(unchecked := rows_here["label"][~marked(rows_here, "checked")]):
            self.check(unchecked)

    def uncheck(self, labels: Iterable[int]) -> None:
        """Take the marks off objects, so that a rerun may replace their outlines and classes.

        Parameters
        ----------
        labels
            Objects in any frames.

        Returns
        -------
        None
        """
        with self._edit() as edit:
            old = edit.rows(labels)
            marks = {name: False for name in (*OBJECT_MARKS, "flag_checked") if name in old}
            doubtful = old["confidence"] < self.result.run.settings.doubtful_below
            edit.replace_rows(old.assign(doubtful=doubtful, **marks))

    def painted(
        self,
        t: int,
        labels: Array | int,
        voxels: Sequence[Array] | None = None,
        class_name: str | None = None,
    ) -> list[int]:
        """Take in brush strokes.

        Paint that touches the object of its label extends it. Any other paint becomes a new
        object, which later strokes of the same label extend. An object cut in two becomes two.

        Parameters
        ----------
        t
            The frame.
        labels, voxels
            The whole painted frame; or the new labels of `voxels`, one index array per axis.
        class_name
            The class of new objects; by default, that of the label they were painted with.

        Returns
        -------
        list of int
            The objects that were painted on or erased from.
        """
        self._check_class(class_name)
        edit = MovieEdit(self.result, self._frame_at)
        painted = edit.paint(t, labels, voxels, class_name, self._brushed)
        if edit.patches:
            self._commit(edit)
        return painted

    def replace_objects(self, table: pd.DataFrame) -> None:
        """Take a new table as one edit, such as one from `link` or `mark_division`.

        Parameters
        ----------
        table
            The same objects, in the same frames.

        Returns
        -------
        None
        """
        table, old = table.sort_values("label", ignore_index=True), self.result.objects
        if not np.array_equal(table[["label", "t"]], old[["label", "t"]].sort_values("label")):
            raise InputError("the new table must list the same objects, in the same frames")
        with self._edit() as edit:
            edit.table = table

    def undo(self) -> None:
        """Take back the last edit, if there is one, in all the frames that it changed.

        Returns
        -------
        None
        """
        if self.can_undo:
            self.changed.emit(self._history.undo())

    def redo(self) -> None:
        """Make the last undone edit again, if there is one.

        Returns
        -------
        None
        """
        if self.can_redo:
            self.changed.emit(self._history.redo())

    def samples(self, model: Model) -> Model:
        """Turn the corrections, also saved ones, into samples. None is added twice.

        Parameters
        ----------
        model
            The model to add to. It is not changed.

        Returns
        -------
        Model
            With a sample for each corrected or checked object, and a rejection for each deleted.
        """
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

    def _check_class(self, class_name: str | None) -> None:
        names = [known.name for known in self.result.run.classes]
        if class_name is not None and class_name not in names:
            raise InputError(f"there is no class {class_name!r}: choose from {', '.join(names)}")

    def _frame_at(self, t: int) -> Frame:
        if self._frame is None or self._frame.t != t:
            self._frame = self.stack.frame(t)
        return self._frame

    @contextmanager
    def _edit(self) -> Iterator[MovieEdit]:
        """Yield an edit to work out, and commit it unless that fails."""
        yield (edit := MovieEdit(self.result, self._frame_at))
        self._commit(edit)

    def _commit(self, edit: MovieEdit) -> None:
        table = with_new_flags_open(rebuild_lineage(edit.table, edit.geometry), self.result.objects)
        self._history.commit(table, edit.patches, edit.deleted)
        self.changed.emit(tuple(patch.t for patch in edit.patches))
