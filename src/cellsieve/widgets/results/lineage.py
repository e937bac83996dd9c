"""The Lineage tab: the tree, and the edits to its links."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd
from qtpy.QtWidgets import QWidget

from cellsieve.engine.lineage import links
from cellsieve.engine.lineage.columns import is_tracked
from cellsieve.plots.catalogue import TREE
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, tooltip
from cellsieve.widgets.controls.layouts import column, row
from cellsieve.widgets.result_view.view import ResultView
from cellsieve.widgets.results.corrections.selection_editor import SelectionEditor
from cellsieve.widgets.results.object_figure import ObjectFigure

if TYPE_CHECKING:
    from cellsieve.engine.edit.editor import Editor


class LineageTab(QWidget):
    """Unlink, Link and Mark division are enabled by one, two and three selected objects."""

    def __init__(self, dock: Dock, editing: SelectionEditor) -> None:
        super().__init__()
        self._hint, self._editing = dock.hint, editing
        self.view: ResultView | None = None
        self.figure = ObjectFigure(dock)
        self.figure.setToolTip(
            tooltip("Click to go to a cell; with Shift, to select several. The wheel zooms.")
        )
        self.track = button(
            "Track", "Link the objects over time. Links that you set are kept (T).", self._track
        )
        self.link = button(
            "Link",
            "Select one cell in two frames, then say that they are the same (L).",
            lambda: self._edit(links.link, "Linked."),
        )
        self.unlink = button(
            "Unlink",
            "Select a cell, then cut it off from the one that it is said to come from (U).",
            lambda: self._edit(links.unlink, "Unlinked."),
        )
        self.divide = button(
            "Mark division",
            "Select a mother and her two daughters, then say that she divided (L).",
            lambda: self._edit(links.mark_division, "Division marked."),
        )
        self.setLayout(column(self.figure, row(self.track, self.link, self.unlink, self.divide)))
        dock.bind(self.track.click, "T")
        dock.bind(self.unlink.click, "U")
        dock.bind(lambda: (self.divide if self.divide.isEnabled() else self.link).click(), "L")

    def refresh(self, *, keep_zoom: bool = True) -> None:
        document = self.figure.document = self.view.document if self.view else None
        ready = document is not None and not document.running
        tracked = document is not None and is_tracked(document.objects)
        chosen = len(document.selection) if document and ready and tracked else 0
        self.track.setEnabled(bool(document and ready and document.objects["t"].nunique() > 1))
        self.track.setText("Track again" if tracked else "Track")
        for needed, action in enumerate((self.unlink, self.link, self.divide), 1):
            action.setEnabled(chosen == needed)
        by = self.view.colour_by if self.view else ""
        if not keep_zoom:
            self.figure.plot(None)  # Another result's tree is no guide to this one's order.
        like = self._drawn_tree()
        self.figure.draw(TREE, by, keep_zoom=keep_zoom, like=like)

    def _drawn_tree(self) -> pd.DataFrame | None:
        if self.figure.picture is None:
            return None
        from cellsieve.plots.drawing.data import plotted_data  # It loads matplotlib.

        return plotted_data(self.figure.picture.axes)

    def _track(self) -> None:
        def track(editor: "Editor") -> None:
            from cellsieve.engine.lineage.track import tracked_objects

            editor.replace_objects(tracked_objects(editor.result))

        if self.view is not None:
            self._hint.say("Tracking…")
            done = "Tracked. Click the tree to go to a cell; N goes through the doubts."
            self.view.edits.apply(track, lambda _: self._hint.say(done))

    def _edit(self, change: Callable[..., pd.DataFrame], done: str) -> None:
        def edit(editor: "Editor", labels: tuple[int, ...]) -> None:
            result = editor.result
            editor.replace_objects(change(result.objects, result.run.geometry, *labels))

        self._editing.edit("change the link", edit, done, together=True)
