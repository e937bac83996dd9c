"""The buttons, keys and clicks that select and correct objects."""

from functools import lru_cache, partial
from typing import TYPE_CHECKING

from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import QMenu, QWidget

from cellsieve.engine.data.classes import ObjectClass
from cellsieve.engine.lineage.columns import is_tracked
from cellsieve.engine.methods import teachable
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.model import Model
from cellsieve.widgets.controls.dock import CLASS_KEYS, Dock
from cellsieve.widgets.controls.elements import button, combo, fill, swatch
from cellsieve.widgets.controls.layouts import column, row
from cellsieve.widgets.layers.canvas import Hit, current_frame
from cellsieve.widgets.layers.sampler_cache import SamplerCache
from cellsieve.widgets.result_view.view import ResultView
from cellsieve.widgets.results.corrections.selection_editor import SelectionEditor
from cellsieve.widgets.state.picking import first_object

if TYPE_CHECKING:
    from cellsieve.engine.edit.editor import Editor


class CorrectionTools(QWidget):
    """Selects objects of `view`, and merges, splits, deletes, adds and classes them."""

    def __init__(self, dock: Dock, editing: SelectionEditor) -> None:
        super().__init__()
        self._viewer, self._state, self._hint = dock.viewer, dock.state, dock.hint
        self._editing, self._samplers = editing, SamplerCache()
        self.merge = button("Merge", "Make one object of the selected ones (M).", self._merge)
        self.split = button(
            "Split",
            "Cut the selected object in two (S), or between Shift-clicks in it.",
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
        self.along = button("Along track", "Carry a correction through the frames of a track.")
        self.along.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(partial(self._fill_menu, menu))
        self.undo = button("Undo", "Take back the last correction (Ctrl+Z).", self._undo)
        self.redo = button("Redo", "Repeat what was undone (Ctrl+Shift+Z).", self._redo)
        self.setLayout(
            column(
                row(self.merge, self.split, self.delete, self.add, self.brush),
                row(self.kind, self.along, self.undo, self.redo),
            )
        )
        dock.bind(self.merge.click, "M")
        dock.bind(self.split.click, "S")
        dock.bind(self.delete.click, "Del", "Backspace")
        dock.bind(self.add.click, "A")
        dock.bind(partial(self._merge, along=True), "Shift+M")
        dock.bind(partial(self._split, along=True), "Shift+S")
        dock.bind(partial(self._delete, along=True), "Shift+Del", "Shift+Backspace")
        dock.bind(self._move_division, "D")
        dock.bind(self._escape, "Esc")
        dock.bind(self._undo, QKeySequence.StandardKey.Undo)
        dock.bind(self._redo, "Ctrl+Shift+Z")
        for place, key in enumerate(CLASS_KEYS):
            dock.bind(partial(self._reclassify, place), key)
            dock.bind(partial(self._reclassify, place, along=True), f"Ctrl+{key}")

    @property
    def view(self) -> ResultView | None:
        return self._editing.view

    def refresh(self) -> None:
        self.setEnabled(self._editing.is_ready)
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
        self.along.setEnabled(bool(selection) and is_tracked(document.objects))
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
        found = hit and first_object(hit.points, document.along(hit.t, hit.points))
        if not found:
            document.select(document.selection if shift or control else ())
            return
        clicked, seed = found
        if control:
            document.toggle(clicked)
        elif shift and document.selection == (clicked,):
            document.select([clicked], [*document.seeds, seed])
            parts = f"Split will make {len(document.seeds)} parts, one for each dot."
            self._hint.say(parts if document.drawn_seeds else "Shift-click in the other part too.")
        else:
            document.select([*document.selection, clicked] if shift else [clicked], [seed])

    def _fill_menu(self, menu: QMenu) -> None:
        menu.clear()
        one = len(self._editing.selection) == 1
        menu.addAction("Merge\tShift+M", partial(self._merge, along=True)).setEnabled(not one)
        menu.addAction("Split\tShift+S", partial(self._split, along=True)).setEnabled(one)
        menu.addAction("Delete\tShift+Del", partial(self._delete, along=True))
        for place in range(self.kind.count() if self.kind.count() > 1 else 0):
            name = " ".join(self.kind.itemText(place).replace("&", "&&").split())
            key = f"\tCtrl+{CLASS_KEYS[place]}" if place < len(CLASS_KEYS) else ""
            menu.addAction(f"Class as {name}{key}", partial(self._reclassify, place, along=True))
        menu.addAction("Move the division to this frame\tD", self._move_division)

    def _merge(self, *, along: bool = False) -> None:
        self._editing.edit(
            "merge",
            lambda editor, labels: editor.merge(labels, along_track=along),
            f"Merged {self._editing.counted(along)}.",
            together=True,
        )

    def _split(self, *, along: bool = False) -> None:
        if self.view is None or len(self._editing.selection) != 1:
            return
        points = self.view.document.drawn_seeds
        advice = "" if points else " For another cut: Undo, Shift-click each part, and Split."
        self._editing.edit(
            "split",
            lambda editor, labels: editor.split(labels[0], points, along_track=along),
            f"Split {self._editing.counted(along)}.{advice}",
        )

    def _delete(self, *, along: bool = False) -> None:
        self._editing.edit(
            "delete",
            lambda editor, labels: editor.delete(labels, along_track=along),
            f"Deleted {self._editing.counted(along)}.",
        )

    def _reclassify(self, place: int, *, along: bool = False) -> None:
        if place < self.kind.count():
            self.kind.setCurrentIndex(place)
            name = self.kind.currentText()
            self._editing.edit(
                "reclassify",
                lambda editor, labels: editor.reclassify(labels, name, along_track=along),
                f"Classed {self._editing.counted(along)} as “{name}”.",
            )

    def _move_division(self) -> None:
        if self.view is not None and self._editing.selection:
            t = int(self.view.document.row(self._editing.selection[-1])["t"])
            self._editing.edit(
                "move the division",
                lambda editor, labels: editor.move_division(labels[-1], t),
                f"The daughters now first appear in frame {t}.",
                together=True,
            )

    def _undo(self) -> None:
        if self.view and (self.view.document.can_undo or self.view.edits.busy):
            self._editing.apply(lambda editor: editor.undo(), "Undone.")

    def _redo(self) -> None:
        if self.view and (self.view.document.can_redo or self.view.edits.busy):
            self._editing.apply(lambda editor: editor.redo(), "Redone.")

    def _model(self, view: ResultView) -> Model:
        """Return the model whose sampler outlines the objects that are added."""
        run = view.document.result.run
        settings = teachable(run.settings)
        trained = self._state.model_in_training(settings.method)
        return trained.model if trained else _untaught_model(settings, run.classes)

    def _add(self, view: ResultView, hit: Hit) -> None:
        model, name = self._model(view), self.kind.currentText()

        def add(editor: "Editor") -> int:
            _, proposal = self._samplers.propose(editor.stack, hit, model, name)
            return editor.add(hit.t, proposal.outline, name)

        self._editing.apply(add, f"Added as “{name}”. Click the next one, or press Esc.")

    def _on_add(self) -> None:
        if (view := self.view) is None or not self.add.isChecked():
            return
        view.objects.mode = "pan_zoom"
        view.document.select(())
        self._hint.say("Click each object that was missed. Esc ends adding.")
        if (stack := view.document.stack) is not None:
            t = current_frame(self._viewer, view.objects, view.layout)
            self._samplers.prepare(view.edits.worker, stack, t, self._model(view))

    def _on_brush(self) -> None:
        if (view := self.view) is None:
            return
        if not self.brush.isChecked():
            view.objects.mode = "pan_zoom"
        else:
            self.add.setChecked(False)
            view.objects.visible = True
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


@lru_cache(maxsize=1)
def _untaught_model(settings: Settings, classes: tuple[ObjectClass, ...]) -> Model:
    """Return the same object each time, since a sampler is kept only while its model is."""
    return Model(settings=settings, classes=classes)
