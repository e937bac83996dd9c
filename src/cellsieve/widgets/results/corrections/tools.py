"""The buttons, keys and clicks that select and correct objects."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from qtpy.QtCore import Signal
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import QMenu, QWidget

from cellsieve.engine.lineage.columns import is_tracked, marked
from cellsieve.engine.methods import teachable
from cellsieve.engine.training.model import Model
from cellsieve.widgets.controls.dock import CLASS_KEYS, Dock
from cellsieve.widgets.controls.elements import button, combo, fill, label, swatch
from cellsieve.widgets.controls.layouts import column, row
from cellsieve.widgets.layers.canvas import Hit
from cellsieve.widgets.layers.sampler_cache import SamplerCache
from cellsieve.widgets.result_view.colours import colour_choices
from cellsieve.widgets.result_view.view import ResultView
from cellsieve.widgets.results.review.queue import next_to_review
from cellsieve.widgets.wording import count

if TYPE_CHECKING:
    from cellsieve.engine.edit.editor import Editor


class CorrectionTools(QWidget):
    """Selects objects of `view`, and merges, splits, deletes, adds, classes and checks them."""

    reviewed = Signal()

    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self._viewer, self._state, self._hint = dock.viewer, dock.state, dock.hint
        self.view: ResultView | None = None
        self._samplers = SamplerCache()
        # The edit and the selection that the user was last warned about.
        self._warned: tuple[str, tuple[int, ...]] | None = None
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
        self.check = button(
            "Checked",
            "Say that the selected objects are right, so that reruns keep them (C). "
            "Press it again to let reruns replace them.",
            lambda: self._check(self.check.isChecked()),
            checkable=True,
        )
        self.along = button("Along track", "Carry a correction through the frames of a track.")
        self.along.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(partial(self._fill_menu, menu))
        self.next = button(
            "Next",
            "Go to the next flagged or doubtful object, gravest first (N). "
            "After those, go through the others, least certain first.",
            self._next,
        )
        self.fine = button(
            "Fine", "Say that the selection is right, and go to the next (Enter).", self._fine
        )
        self.colour = combo("What the colours of the objects, the tracks and the tree show.")
        self.colour.textActivated.connect(lambda by: self.view and self.view.colour(by))
        self.undo = button("Undo", "Take back the last correction (Ctrl+Z).", self._undo)
        self.redo = button("Redo", "Repeat what was undone (Ctrl+Shift+Z).", self._redo)
        self.setLayout(
            column(
                row(self.merge, self.split, self.delete, self.add, self.brush),
                row(self.kind, self.along, self.undo, self.redo),
                row(self.next, self.fine, self.check, label(" Colour"), self.colour),
            )
        )
        dock.bind(self.merge.click, "M")
        dock.bind(self.split.click, "S")
        dock.bind(self.delete.click, "Del", "Backspace")
        dock.bind(self.add.click, "A")
        dock.bind(partial(self._check, True), "C")
        dock.bind(self.next.click, "N")
        dock.bind(self.fine.click, "Return", "Enter")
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
        self.fine.setEnabled(bool(selection))
        self.along.setEnabled(bool(selection) and is_tracked(document.objects))
        self.next.setText(f"Next ({len(document.reasons):,} left)")
        fill(self.colour, colour_choices(document.shown), self.view.colour_by)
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
        clicked = int(along[along > 0][0])
        inside = hit.points[along == clicked]
        seed = tuple(inside[len(inside) // 2].tolist())
        if control:
            document.toggle(clicked)
        elif shift and document.selection == (clicked,):
            document.select([clicked], [*document.seeds, seed])
            parts = f"Split will make {len(document.seeds)} parts, one for each dot."
            self._hint.say(parts if document.drawn_seeds else "Shift-click in the other part too.")
        else:
            document.select([*document.selection, clicked] if shift else [clicked], [seed])

    def edit_selection(
        self,
        name: str,
        change: Callable[["Editor", tuple[int, ...]], Any],
        done: str,
        *,
        together: bool = False,
        then: Callable[[], object] | None = None,
    ) -> None:
        """Make a change to the selected objects, if they are on show or the user insists.

        Objects that are edited `together`, as by a merge or a link, may lie in different slices
        or frames, so one of them on show is enough.
        """
        if (view := self.view) is None or not (labels := view.document.selection):
            return
        unseen, warned, self._warned = view.out_of_sight(labels), self._warned, None
        if len(unseen) == len(labels):
            view.show()
            view.go_to(labels[-1])
        elif together or not unseen:
            unseen = []
        if unseen and (len(labels) == 1 or warned != (name, labels)):
            self._warned = name, labels
            self.refresh()
            self._hint.fail(_warning(name, len(labels), len(view.out_of_sight(labels))))
        else:
            self._apply(lambda editor: change(editor, labels), done, then)

    def _apply(
        self, change: Callable[["Editor"], Any], done: str, then: Callable[[], object] | None = None
    ) -> None:
        """Make a change, and select the objects that it returns."""
        if (view := self.view) is None or view.document.running:
            return

        def show(made: int | list[int] | None) -> None:
            if made is not None:
                view.document.select(np.atleast_1d(made))
            frames = view.document.edited_frames
            reach = f"Frames {min(frames)} to {max(frames)} changed. " if len(frames) > 1 else ""
            self._hint.say(reach + done)
            if then is not None and view is self.view:
                then()

        view.edits.apply(change, show)

    @property
    def _selection(self) -> tuple[int, ...]:
        return self.view.document.selection if self.view else ()

    def _objects(self, along: bool = False) -> str:
        return count(len(self._selection), "object") + " along the track" * along

    def _fill_menu(self, menu: QMenu) -> None:
        menu.clear()
        one = len(self._selection) == 1
        menu.addAction("Merge\tShift+M", partial(self._merge, along=True)).setEnabled(not one)
        menu.addAction("Split\tShift+S", partial(self._split, along=True)).setEnabled(one)
        menu.addAction("Delete\tShift+Del", partial(self._delete, along=True))
        for place in range(self.kind.count() if self.kind.count() > 1 else 0):
            name = " ".join(self.kind.itemText(place).replace("&", "&&").split())
            key = f"\tCtrl+{CLASS_KEYS[place]}" if place < len(CLASS_KEYS) else ""
            menu.addAction(f"Class as {name}{key}", partial(self._reclassify, place, along=True))
        menu.addAction("Move the division to this frame\tD", self._move_division)

    def _merge(self, *, along: bool = False) -> None:
        self.edit_selection(
            "merge",
            lambda editor, labels: editor.merge(labels, along_track=along),
            f"Merged {self._objects(along)}.",
            together=True,
        )

    def _split(self, *, along: bool = False) -> None:
        if self.view is None or len(self._selection) != 1:
            return
        points = self.view.document.drawn_seeds
        advice = "" if points else " For another cut: Undo, Shift-click each part, and Split."
        self.edit_selection(
            "split",
            lambda editor, labels: editor.split(labels[0], points, along_track=along),
            f"Split {self._objects(along)}.{advice}",
        )

    def _delete(self, *, along: bool = False) -> None:
        self.edit_selection(
            "delete",
            lambda editor, labels: editor.delete(labels, along_track=along),
            f"Deleted {self._objects(along)}.",
        )

    def _reclassify(self, place: int, *, along: bool = False) -> None:
        if place < self.kind.count():
            self.kind.setCurrentIndex(place)
            name = self.kind.currentText()
            self.edit_selection(
                f"class as “{name}”",
                lambda editor, labels: editor.reclassify(labels, name, along_track=along),
                f"Classed {self._objects(along)} as “{name}”.",
            )

    def _move_division(self) -> None:
        if self.view is not None and self._selection:
            t = int(self.view.document.row(self._selection[-1])["t"])
            self.edit_selection(
                "move the division",
                lambda editor, labels: editor.move_division(labels[-1], t),
                f"The daughters now first appear in frame {t}.",
                together=True,
            )

    def _check(self, checked: bool, then: Callable[[], object] | None = None) -> None:
        if checked:
            done = f"Checked {self._objects()}. N goes on."
            self.edit_selection(
                "check", lambda editor, labels: editor.check(labels), done, then=then
            )
        else:
            done = f"Unchecked {self._objects()}: a rerun may replace the outline and the class."
            self.edit_selection("uncheck", lambda editor, labels: editor.uncheck(labels), done)

    def _fine(self) -> None:
        self._check(True, then=partial(self._next, beyond_queue=False))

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

    def _next(self, *, beyond_queue: bool = True) -> None:
        if (view := self.view) is None or view.document.objects.empty:
            return
        self.add.setChecked(False)
        if (found := next_to_review(view.document, beyond_queue=beyond_queue)) is None:
            rest = "N goes through the other objects, least certain first."
            self._hint.say(f"Nothing is left to review. {'' if beyond_queue else rest}")
            return
        view.document.select([found])
        view.go_to(found)
        self.reviewed.emit()


def _warning(name: str, selected: int, unseen: int) -> str:
    if not unseen:
        return f"Nothing was changed: the selection was out of sight. Here it is; repeat to {name}."
    return (
        f"Nothing was changed: {unseen:,} of the {selected:,} selected are not on show. "
        f"Repeat to {name} all the same, or press Esc."
    )
