"""The buttons, keys and clicks that select and correct objects."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import QWidget

from cellsieve.engine.lineage.columns import marked
from cellsieve.engine.methods import teachable
from cellsieve.engine.training.model import Model
from cellsieve.widgets.controls.dock import CLASS_KEYS, Dock
from cellsieve.widgets.controls.elements import button, combo, fill, swatch
from cellsieve.widgets.controls.layouts import column, row
from cellsieve.widgets.layers.canvas import Hit
from cellsieve.widgets.layers.sampler_cache import SamplerCache
from cellsieve.widgets.result_view.view import ResultView
from cellsieve.widgets.wording import count

if TYPE_CHECKING:
    from cellsieve.engine.edit.editor import Editor


class CorrectionTools(QWidget):
    """Selects objects of `view`, and merges, splits, deletes, adds, classes and checks them."""

    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self._viewer, self._state, self._hint = dock.viewer, dock.state, dock.hint
        self.view: ResultView | None = None
        self._samplers = SamplerCache()
        # The selected label and the points clicked in it, which seed a split.
        self._seeds: tuple[int, list[tuple[int, ...]]] = (0, [])
        self.merge = button("Merge", "Make one object of the selected ones (M).", self._merge)
        self.split = button(
            "Split",
            "Cut the selected object at its neck (S), or between Shift-clicks in it.",
            self._split,
        )
        self.delete = button("Delete", "Remove the selected objects (Del).", self._delete)
        self.add = button(
            "Add", "Click missed objects to add them (A).", self._on_add, checkable=True
        )
        self.brush = button(
            "Brush",
            "Paint on the selected object, or a new one; E erases.",
            self._on_brush,
            checkable=True,
        )
        self.kind = combo("The class of the selected objects, and of added ones (keys 1 to 9).")
        self.kind.activated.connect(self._reclassify)
        self.check = button(
            "Checked",
            "Say that the selected objects are right, so that reruns keep them (C). "
            "Press it again to let reruns replace them.",
            lambda: self._check(self.check.isChecked()),
            checkable=True,
        )
        self.next = button(
            "Next doubtful", "Go to the least certain object that is not checked (N).", self._next
        )
        self.undo = button("Undo", "Take back the last correction (Ctrl+Z).", self._undo)
        self.redo = button("Redo", "Repeat what was undone (Ctrl+Shift+Z).", self._redo)
        self.setLayout(
            column(
                row(self.merge, self.split, self.delete, self.add, self.brush),
                row(self.kind, self.check, self.next, self.undo, self.redo),
            )
        )
        dock.bind(self.merge.click, "M")
        dock.bind(self.split.click, "S")
        dock.bind(self.delete.click, "Del", "Backspace")
        dock.bind(self.add.click, "A")
        dock.bind(partial(self._check, True), "C")
        dock.bind(self.next.click, "N")
        dock.bind(self._escape, "Esc")
        dock.bind(self._undo, QKeySequence.StandardKey.Undo)
        dock.bind(self._redo, "Ctrl+Shift+Z")
        for place, key in enumerate(CLASS_KEYS):
            dock.bind(partial(self._reclassify, place), key)

    def refresh(self) -> None:
        self.setEnabled(self.view is not None and not self.view.document.running)
        if self.view is None:
            return
        document = self.view.document
        selection, classes = document.selection, document.result.run.classes
        current = document.row(selection[-1])["class"] if selection else self.kind.currentText()
        fill(self.kind, document.class_names, current)
        for place, kind in enumerate(classes):
            self.kind.setItemIcon(place, swatch(kind.colour))
        self.merge.setEnabled(len(selection) > 1)
        self.split.setEnabled(len(selection) == 1)
        self.delete.setEnabled(bool(selection))
        self.check.setEnabled(bool(selection))
        checked = marked(document.objects, "checked")[np.isin(document.labels, selection)]
        self.check.setChecked(bool(selection) and bool(checked.all()))
        self.undo.setEnabled(document.can_undo)
        self.redo.setEnabled(document.can_redo)
        self.brush.setChecked(self.view.objects.mode in ("paint", "erase", "fill", "polygon"))

    def on_click(self, hit: Hit | None, *, shift: bool, control: bool) -> None:
        if self.view is None:
            return
        document = self.view.document
        if self.add.isChecked() and hit is not None:
            self._add(self.view, hit)
            return
        along = document.frame(hit.t)[tuple(hit.points.T)] if hit else np.zeros(0)
        if hit is None or not along.any():
            document.select(document.selection if shift or control else ())
            return
        label = int(along[along > 0][0])
        inside = hit.points[along == label]
        seed = tuple(inside[len(inside) // 2].tolist())
        again = shift and document.selection == (label,) and self._seeds[0] == label
        self._seeds = label, [*self._seeds[1], seed] if again else [seed]
        if control:
            document.toggle(label)
        else:
            document.select([*document.selection, label] if shift else [label])
        if again:
            self._hint.say(f"Split will make {len(self._seeds[1])} parts, one for each click.")

    def _apply(self, change: Callable[["Editor"], Any], done: str) -> None:
        """Make a change, and select the objects that it returns."""
        if (view := self.view) is None or view.document.running:
            return

        def show(made: int | list[int] | None) -> None:
            if made is not None:
                view.document.select(np.atleast_1d(made))
            self._hint.say(done)

        view.edits.apply(change, show)

    @property
    def _selection(self) -> tuple[int, ...]:
        return self.view.document.selection if self.view else ()

    def _merge(self) -> None:
        labels = self._selection
        self._apply(lambda editor: editor.merge(labels), f"Merged {count(len(labels), 'object')}.")

    def _split(self) -> None:
        (label,), (clicked, seeds) = self._selection, self._seeds
        points = seeds if clicked == label and len(seeds) > 1 else ()
        self._seeds = 0, []
        advice = "" if points else " For another cut: Undo, Shift-click each part, and Split."
        self._apply(lambda editor: editor.split(label, points), f"Split.{advice}")

    def _delete(self) -> None:
        labels = self._selection
        self._apply(
            lambda editor: editor.delete(labels), f"Deleted {count(len(labels), 'object')}."
        )

    def _reclassify(self, place: int) -> None:
        labels = self._selection
        if place < self.kind.count():
            self.kind.setCurrentIndex(place)
            name = self.kind.currentText()
            if labels:
                done = f"Classed {count(len(labels), 'object')} as “{name}”."
                self._apply(lambda editor: editor.reclassify(labels, name), done)

    def _check(self, checked: bool) -> None:
        labels = self._selection
        objects = count(len(labels), "object")
        if labels and checked:
            self._apply(lambda editor: editor.check(labels), f"Checked {objects}. N goes on.")
        elif labels:
            done = f"Unchecked {objects}: a rerun may replace the outline and the class."
            self._apply(lambda editor: editor.uncheck(labels), done)

    def _undo(self) -> None:
        if self.view and (self.view.document.can_undo or self.view.edits.busy):
            self._apply(lambda editor: editor.undo(), "Undone.")

    def _redo(self) -> None:
        if self.view and (self.view.document.can_redo or self.view.edits.busy):
            self._apply(lambda editor: editor.redo(), "Redone.")

    def _add(self, view: ResultView, hit: Hit) -> None:
        run, name = view.document.result.run, self.kind.currentText()
        settings = teachable(run.settings)
        trained = self._state.model_in_training(settings.method)
        model = trained.model if trained else Model(settings=settings, classes=run.classes)

        def add(editor: "Editor") -> int:
            _, proposal = self._samplers.propose(editor.stack, hit, model, name)
            return editor.add(hit.t, proposal.outline, name)

        self._apply(add, f"Added as “{name}”. Click the next one, or press Esc.")

    def _on_add(self) -> None:
        if self.view is not None and self.add.isChecked():
            self.view.objects.mode = "pan_zoom"
            self.view.document.select(())
            self._hint.say("Click each object that was missed. Esc ends adding.")

    def _on_brush(self) -> None:
        if (view := self.view) is None:
            return
        if not self.brush.isChecked():
            view.objects.mode = "pan_zoom"
        else:
            self.add.setChecked(False)
            view.objects.visible = True
            if view.objects not in self._viewer.layers:
                self._viewer.add_layer(view.objects)
            self._viewer.layers.selection.active = view.objects
            view.objects.mode = "paint"
            self._hint.say(
                "Paint on the image. E erases, P paints, [ and ] set the size, Esc ends."
            )

    def _escape(self) -> None:
        if self.view is not None:
            self.add.setChecked(False)
            self.view.objects.mode = "pan_zoom"
            self.view.document.select(())

    def _next(self) -> None:
        if (view := self.view) is None or view.document.objects.empty:
            return
        objects, labels = view.document.objects, view.document.labels
        unchecked = ~marked(objects, "checked")
        left = np.flatnonzero(unchecked & ~np.isin(labels, list(view.document.visited)))
        if len(left) == 0:
            view.document.visited.clear()
            again = f" N starts again with the {unchecked.sum():,} that are not checked."
            self._hint.say("You have seen every object." + (again if unchecked.any() else ""))
            return
        label = int(labels[left[objects["confidence"].to_numpy(float)[left].argmin()]])
        view.document.visited.add(label)
        view.document.select([label])
        view.go_to(label)
