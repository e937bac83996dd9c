"""The buttons and keys that go through the review queue."""

from collections.abc import Callable
from functools import partial

import numpy as np
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QWidget

from cellsieve.engine.lineage.columns import marked
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button
from cellsieve.widgets.controls.layouts import row
from cellsieve.widgets.results.corrections.selection_editor import SelectionEditor
from cellsieve.widgets.results.review.queue import next_to_review


class ReviewButtons(QWidget):
    """Next, Fine and Checked. `moved_on` follows each step to another object."""

    moved_on = Signal()

    def __init__(self, dock: Dock, editing: SelectionEditor) -> None:
        super().__init__()
        self._hint, self._editing = dock.hint, editing
        self.next = button(
            "Next",
            "Go to the next flagged or doubtful object, gravest first (N). "
            "After those, go through the others, least certain first.",
            self._next,
        )
        self.fine = button(
            "Fine",
            "Say that the selection is right, and go to the next (Enter).",
            lambda: self._check(then=partial(self._next, beyond_queue=False)),
        )
        self.check = button(
            "Checked",
            "Say that the selected objects are right, so that reruns keep them (C). "
            "Press it again to let reruns replace them.",
            self._toggle_check,
            checkable=True,
        )
        self.setLayout(row(self.next, self.fine, self.check))
        dock.bind(self._check, "C")
        dock.bind(self.next.click, "N")
        dock.bind(self.fine.click, "Return", "Enter")

    def refresh(self) -> None:
        self.setEnabled(self._editing.is_ready)
        if (view := self._editing.view) is not None:
            document, selection = view.document, view.document.selection
            self.check.setEnabled(bool(selection))
            self.fine.setEnabled(bool(selection))
            self.next.setText(f"Next ({len(document.reasons):,} left)")
            checked = marked(document.objects, "checked")[np.isin(document.labels, selection)]
            self.check.setChecked(bool(selection) and bool(checked.all()))

    def _toggle_check(self) -> None:
        wanted, editing = self.check.isChecked(), self._editing
        self.refresh()  # The button shows the objects' marks, which the edit may leave as they are.
        if wanted:
            self._check()
        else:
            done = f"Unchecked {editing.counted()}: a rerun may replace the outline and the class."
            editing.edit("uncheck", lambda editor, labels: editor.uncheck(labels), done)

    def _check(self, then: Callable[[], object] | None = None) -> None:
        done = f"Checked {self._editing.counted()}. N goes on."
        self._editing.edit("check", lambda editor, labels: editor.check(labels), done, then=then)

    def _next(self, *, beyond_queue: bool = True) -> None:
        if (view := self._editing.view) is None or view.document.objects.empty:
            return
        if (found := next_to_review(view.document, beyond_queue=beyond_queue)) is None:
            rest = "N goes through the other objects, least certain first."
            self._hint.say(f"Nothing is left to review. {'' if beyond_queue else rest}")
            return
        view.document.select([found])
        view.go_to(found)
        self.moved_on.emit()
