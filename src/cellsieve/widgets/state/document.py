"""An open result, with its selection, its brush strokes and whether it is saved."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from psygnal import Signal

from cellsieve.engine.data.arrays import Array, Box, Labels
from cellsieve.engine.data.result import FrameResult, Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.review import review_queue
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import radii

if TYPE_CHECKING:
    from cellsieve.engine.edit.editor import Editor

# While frames arrive, the table and plots are brought up to date no more often than this.
REFRESH_S = 2.0


class Document:
    """The one copy of a result that the layers, the table and the plots all show.

    Edits change `result` on a worker; `refresh` then publishes them on the viewer's thread.

    Attributes
    ----------
    objects
        The table as of the last `refresh`.
    shown
        The result with that table, for reading while later edits are made.
    seeds
        The voxels that were clicked in the one selected object. Two or more seed its split.
    stack
        The image; None if it could not be found.
    folder
        Where the result was opened from or last saved.
    visited
        The labels that the review has gone to.
    running
        Frames are still arriving, so nothing may be edited.
    edited_frames
        The frames whose labels the last edit changed.
    corrected_at
        When it was last corrected, or else opened, by `time.monotonic`.
    """

    changed = Signal()
    frame_added = Signal(int)
    selected = Signal()

    def __init__(self, result: Result, stack: Stack | None, folder: Path | None = None) -> None:
        self.start(result, stack, folder)

    def start(self, result: Result, stack: Stack | None, folder: Path | None = None) -> None:
        self.result, self.stack, self.folder = result, stack, folder
        self.running = self.slow_to_repeat = False
        self.corrected_at = time.monotonic()
        self.selection: tuple[int, ...] = ()
        self.seeds: tuple[tuple[int, ...], ...] = ()
        self.edited_frames: tuple[int, ...] = ()
        self._reasons: pd.Series[str] | None = None
        self.visited: set[int] = set()
        self._saved = result.objects if folder else None
        self._editor: Editor | None = None
        self._paint_buffers: dict[int, tuple[Labels, Labels]] = {}
        self._painted: set[int] = set()
        self.refresh()
        self.selected.emit()

    @property
    def class_names(self) -> list[str]:
        return [kind.name for kind in self.result.run.classes]

    @property
    def reasons(self) -> "pd.Series[str]":
        """Why each object of the review queue is in it, by label and gravest first."""
        if self._reasons is None:
            self._reasons = review_queue(self.objects).set_index("label")["reason"]
        return self._reasons

    @property
    def unsaved(self) -> bool:
        return self.objects is not self._saved

    @property
    def needs_keeping(self) -> bool:
        """Whether closing it now would lose corrections, or a run that is slow to repeat."""
        edited = self.can_undo or (self.can_redo and self.folder is not None)
        return (edited or self.slow_to_repeat) and self.result.objects is not self._saved

    @property
    def can_undo(self) -> bool:
        return self._editor is not None and self._editor.can_undo

    @property
    def can_redo(self) -> bool:
        return self._editor is not None and self._editor.can_redo

    def editor(self) -> "Editor":
        from cellsieve.engine.edit.editor import Editor

        if self.stack is None:
            raise InputError(f"corrections are measured on the image: open {self.result.run.name}")
        if self._editor is None:
            self._editor = Editor(self.result, self.stack)
            self._editor.changed.connect(self._on_edit)
        return self._editor

    def _on_edit(self, frames: tuple[int, ...]) -> None:
        self.corrected_at, self.edited_frames = time.monotonic(), frames

    def mark_saved(self, objects: pd.DataFrame, folder: Path) -> None:
        self._saved, self.folder = objects, folder

    def refresh(self) -> None:
        self.shown = self.result.view()
        self.objects = self.shown.objects
        self._reasons = None
        self.labels = self.objects["label"].to_numpy(np.int64)
        self._refreshed = time.monotonic()
        self._class_numbers = np.zeros(1, np.uint8)
        self._number_classes(self.objects, self.labels)
        if not self._painted:
            self._paint_buffers.clear()
        self.selection, self.seeds = self._present(self.selection), ()
        self.changed.emit()

    def add(self, frame: FrameResult) -> None:
        """Add a frame that a run has finished."""
        first = self.result.reserve_labels(0)
        self.result.add(frame)
        self._number_classes(frame.objects, frame.objects["label"].to_numpy(np.int64) + first)
        self.frame_added.emit(frame.t)
        if not self.running or time.monotonic() - self._refreshed > REFRESH_S:
            self.running = True
            self.refresh()

    def finish(self) -> None:
        self.running = False
        self.refresh()

    @property
    def drawn_seeds(self) -> tuple[tuple[int, ...], ...]:
        """The seeds, unless there is only the click that selected the object."""
        return self.seeds if len(self.seeds) > 1 else ()

    def select(self, labels: Iterable[int] | Array, seeds: Iterable[tuple[int, ...]] = ()) -> None:
        """Select those of `labels` that are objects."""
        selection = self._present(labels)
        chosen = selection, tuple(seeds) if len(selection) == 1 else ()
        if chosen != (self.selection, self.seeds):
            self.selection, self.seeds = chosen
            self.selected.emit()

    def _present(self, labels: Iterable[int] | Array) -> tuple[int, ...]:
        wanted = pd.unique(np.fromiter(labels, np.int64))
        return tuple(wanted[np.isin(wanted, self.labels)].tolist())

    def toggle(self, label: int) -> None:
        others = [other for other in self.selection if other != label]
        self.select(others if label in self.selection else [*others, label])

    def row(self, label: int) -> pd.Series:
        return self.objects.iloc[int(np.argmax(self.labels == label))]

    def radius(self, label: int) -> float:
        return float(radii(self.objects[self.labels == label], self.result.run.geometry)[0])

    def frame(self, t: int) -> Labels:
        """Return a frame's labels, with any strokes that are still being measured."""
        return self._paint_buffers[t][1] if t in self._paint_buffers else self.result.movie.frame(t)

    def crop(self, t: int, box: Box) -> Labels:
        """Return part of `frame`. Only that part is unpacked."""
        if t in self._paint_buffers:
            return self.frame(t)[box]
        return np.asarray(self.result.movie.lazy_frame(t)[box])

    def plane(self, t: int, z: int) -> Labels:
        return np.asarray(self.crop(t, np.s_[z : z + 1,])[0])

    def along(self, t: int, voxels: Array) -> Labels:
        """Return the label at each row of `voxels`."""
        low, high = voxels.min(axis=0), voxels.max(axis=0) + 1
        return np.asarray(self.crop(t, tuple(map(slice, low, high)))[*(voxels - low).T])

    def of_class(self, place: int, labels: Array) -> Array:
        """Return `labels` with only the objects of one class."""
        # Only the filled voxels are looked up: most of a volume is empty.
        kept, filled = np.zeros(labels.shape, labels.dtype), labels != 0
        some = labels[filled]
        kept[filled] = some * (self._class_numbers.take(some, mode="clip") == place + 1)
        return kept

    def paintable_frame(self, t: int) -> Labels:
        """Return a frame to paint on. The paint reaches the result through `take_strokes`."""
        if t not in self._paint_buffers:
            before = self.result.movie.frame(t)
            self._paint_buffers[t] = before, before.copy()
        self._painted.add(t)
        return self._paint_buffers[t][1]

    def take_strokes(self) -> dict[int, tuple[Labels, Labels]]:
        """Return each frame painted since the last call, as it was then and as it is now."""
        strokes = {
            t: (self._paint_buffers[t][0], self._paint_buffers[t][1].copy()) for t in self._painted
        }
        self._paint_buffers |= {
            t: (after, self._paint_buffers[t][1]) for t, (_, after) in strokes.items()
        }
        self._painted.clear()
        return strokes

    def _number_classes(self, objects: pd.DataFrame, labels: Array) -> None:
        """Extend the look-up table from label to class. Larger labels clip to its last entry, 0."""
        missing = int(labels.max(initial=0)) + 2 - len(self._class_numbers)
        self._class_numbers = np.pad(self._class_numbers, (0, max(missing, 0)))
        places = pd.Index(self.class_names).get_indexer(pd.Index(objects["class"]))
        self._class_numbers[labels] = places + 1
