"""The Results dock."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import napari
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QTabWidget

from cellsieve.engine.errors import InputError
from cellsieve.widgets.controls.dialogs import ask_folder
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, combo, fill
from cellsieve.widgets.controls.layouts import column, titled
from cellsieve.widgets.controls.recovery import RecoveryOffer
from cellsieve.widgets.files.reader import results_in
from cellsieve.widgets.files.result_layers import SavedResult, read_saved, result_layers
from cellsieve.widgets.images.layer_image import image_name, stack_for
from cellsieve.widgets.layers.canvas import Hit, current_frame, go_to_frame, hit
from cellsieve.widgets.layers.layer_list import add_layers
from cellsieve.widgets.layers.roles import is_input, reveal
from cellsieve.widgets.layers.warm_up import prepare_wide_labels
from cellsieve.widgets.result_view.open_views import titles_of, views_in
from cellsieve.widgets.result_view.safekeeping import KIND, restore
from cellsieve.widgets.result_view.view import ResultView
from cellsieve.widgets.results.corrections.tools import CorrectionTools
from cellsieve.widgets.results.experiment.members import Members
from cellsieve.widgets.results.experiment.tab import ExperimentTab
from cellsieve.widgets.results.given_labels import LabelsMeasurer
from cellsieve.widgets.results.lineage import LineageTab
from cellsieve.widgets.results.outputs import OutputButtons
from cellsieve.widgets.results.plots import PlotTab
from cellsieve.widgets.results.review.panel import ReviewPanel
from cellsieve.widgets.results.review.queue import FLAG_ADVICE
from cellsieve.widgets.results.table.tab import ObjectTable
from cellsieve.widgets.signals import listen
from cellsieve.widgets.state.document import Document
from cellsieve.widgets.tasks.steps import StepRunner
from cellsieve.widgets.wording import count

NO_RESULT = "No results yet: run AGITA or MAMLE, or drop a result folder or labels on the viewer."


def _read_results(folder: Path) -> list[SavedResult]:
    if not (results := results_in(folder)):
        raise InputError(f"{folder} holds no result")
    saved = list(map(read_saved, results))
    saved[-1].document.frame(0)  # A new layer asks for it at once, on the viewer's thread.
    return saved


class ResultsDock(Dock):
    """Inspect, correct, track and save one of the results that are open."""

    keys_help = "N next, Enter fine, M merge, S split, Del delete (Shift: along track), A add"

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.view: ResultView | None = None
        self._views: list[ResultView] = []
        self._view_links = self.cleanup.enter_context(ExitStack())
        self.steps = StepRunner()
        self._arrived: list[tuple[SavedResult, bool]] = []
        self.offer = RecoveryOffer(KIND)
        self.results = combo("The result to work on.")
        self.open = button("Open…", "Open a result folder.", self.open_folder)
        self.measurer = LabelsMeasurer(self)
        self.members = members = Members(self)
        self.table, self.review = ObjectTable(), ReviewPanel(self)
        self.plots, self.experiment = PlotTab(self, members), ExperimentTab(self, members)
        self.corrections, self.outputs = CorrectionTools(self), OutputButtons(self, members)
        self.lineage = LineageTab(self, self.corrections)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.table, "Table")
        self.tabs.addTab(self.review, "Review")
        self.tabs.addTab(self.plots, "Plots")
        self.tabs.addTab(self.lineage, "Lineage")
        self.tabs.addTab(self.experiment, "Experiment")
        body = column(self.offer, titled("Result", self.results, self.open), self.hint)
        body.addWidget(self.measurer.button)
        body.addWidget(self.corrections)
        body.addWidget(self.tabs, 1)
        self.arrange(body, column(self.outputs))

        self.offer.resumed.connect(self._resume)
        self.review.clicked.connect(self._on_close_up)
        self.corrections.reviewed.connect(self._on_review)
        self.results.activated.connect(lambda place: self._switch_to(self._views[place]))
        self.table.failed.connect(self.hint.fail)
        self.plots.frame_chosen.connect(self._go_to_frame)
        self.plots.gated.connect(self.experiment.gate.narrow)
        for part in (self.table, self.plots.figure, self.lineage.figure):
            part.visited.connect(self._visit)
        listen(self.cleanup, self.state.result_requested, self._on_request)
        listen(self.cleanup, self.state.folder_requested, self.open_folder)
        events = self.viewer.layers.events
        listen(self.cleanup, events.inserted, self._list_results)
        listen(self.cleanup, events.removed, self._list_results)
        listen(self.cleanup, self.viewer.layers.selection.events.active, self._on_active)
        listen(self.cleanup, self.viewer.dims.events.point, self._on_slider)
        self._bind(None)
        self.measurer.refresh()
        self._list_results()

    def choose(self, view: ResultView | None) -> None:
        if view is not self.view and view in self._views:
            self._bind(view)
            self._list_results()

    def open_folder(self, folder: Path | None = None) -> None:
        if folder := folder or ask_folder(self, "Open a result folder"):
            self.hint.say(f"Opening {folder.name}…")
            prepare_wide_labels(self.viewer, self.worker)
            self.worker.submit(partial(_read_results, folder), self._add_results)

    def _add_results(self, saved: list[SavedResult]) -> None:
        def steps() -> Iterator[None]:
            while self._arrived:
                result, shown = self._arrived.pop(0)
                layers = result_layers(result)
                # A hidden layer reads no pixels, so adding it and showing it are separate steps.
                for layer in layers:
                    layer.visible = False
                yield
                yield from add_layers(self.viewer, layers)
                for layer in result.images:
                    layer.visible = shown
                    yield
                for view in self._views:
                    if view.document is result.document:
                        view.show(shown)

        # Several results would cover one another, so only the last is shown.
        self._arrived += [(each, each is saved[-1]) for each in saved]
        if not self.steps.busy:
            self.steps.start(steps())

    def _resume(self, place: Path) -> None:
        self.hint.say("Putting the corrections together…")
        self.worker.submit(partial(restore, place), self.open_folder)

    def on_use(self, in_use: bool) -> None:
        if in_use:
            self._list_results()
            if self.view is not None and self.view.objects in self.viewer.layers:
                self.viewer.layers.selection.active = self.view.objects

    def on_click(self, event: Any) -> None:
        if self.view is not None:
            self.corrections.on_click(
                hit(self.view.objects, self.view.layout, event),
                shift="Shift" in event.modifiers,
                control="Control" in event.modifiers or "Meta" in event.modifiers,
            )

    def _on_close_up(self, found: Hit, keys: Qt.KeyboardModifier) -> None:
        if self.view is not None:
            self.view.go_to_point(found.t, found.points[0].tolist())
            shift, control = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
            self.corrections.on_click(found, shift=shift in keys, control=control in keys)

    def _on_review(self) -> None:
        if self.tabs.currentWidget() is self.table:
            self.tabs.setCurrentWidget(self.review)

    def _list_results(self) -> None:
        known, self._views = self._views, views_in(self.viewer)
        for view in self._views:
            view.attach(self.viewer)
            self._find_image(view)
        if new := [view for view in self._views if view not in known]:
            self._bind(new[-1])
        elif self.view is not None and self.view not in self._views:
            self._bind(self._views[-1] if self._views else None)
        fill(
            self.results, titles_of(self._views), self._views.index(self.view) if self.view else -1
        )
        self.offer.refresh(set())

    def _find_image(self, view: ResultView) -> None:
        """Give a result that was opened without its image the open layer of that name."""
        document, run = view.document, view.document.result.run
        for layer in filter(is_input, self.viewer.layers):
            if document.stack is None and run.name in (layer.name, image_name(layer)):
                document.stack = stack_for(layer, run.geometry)
                view.images = [layer] if document.stack else []

    def _on_request(self, document: Document) -> None:
        self.choose(next((view for view in self._views if view.document is document), None))

    def _on_active(self) -> None:
        active = self.viewer.layers.selection.active
        self.choose(next((view for view in self._views if active in view.layers), None))

    def _switch_to(self, view: ResultView) -> None:
        """Show only this result, on its own image."""
        for other in self._views:
            other.show(other is view)
        for layer in view.images:
            if layer in self.viewer.layers:
                reveal(self.viewer, layer)
        self.choose(view)

    def _bind(self, view: ResultView | None) -> None:
        self._view_links.close()
        self.view = self.corrections.view = self.outputs.view = self.lineage.view = view
        self.members.view = view
        document = self.plots.figure.document = view.document if view else None
        if view is not None:
            listen(self._view_links, view.document.changed, self._on_change)
            listen(self._view_links, view.document.selected, self._on_selection)
            listen(self._view_links, view.recoloured, self._on_change)
            listen(self._view_links, view.edits.failed, self._fail)
            listen(self._view_links, view.objects.events.mode, self.corrections.refresh)
        self._on_slider()
        self.table.set_document(document)
        self.review.set_document(document)
        self.plots.refresh(keep_zoom=False)
        self.lineage.refresh(keep_zoom=False)
        self.corrections.refresh()
        self.outputs.refresh()
        self.experiment.refresh()
        self.tabs.setEnabled(view is not None)
        self.hint.say(self._advice())

    def _fail(self, message: str) -> None:
        self.hint.fail(message)

    def _on_change(self) -> None:
        self.hint.say(self._advice())
        for part in (self.table, self.plots, self.lineage, self.corrections, self.outputs):
            part.refresh()
        self.review.refresh()
        self.experiment.refresh()

    def _on_selection(self) -> None:
        self.table.show_selection()
        self.plots.show_selection()
        self.review.refresh()
        self.lineage.refresh()
        self.corrections.refresh()
        self.hint.say(self._advice())

    def _on_slider(self) -> None:
        if self.view is not None:
            self.table.set_frame(current_frame(self.viewer, self.view.objects, self.view.layout))

    def _visit(self, label: int) -> None:
        if self.view is not None:
            self.view.go_to(label)

    def _go_to_frame(self, t: int) -> None:
        if self.view is not None:
            go_to_frame(self.viewer, self.view.objects, self.view.layout, t)

    def _advice(self) -> str:
        if self.view is None:
            return NO_RESULT
        document = self.view.document
        objects, selection = count(len(document.objects), "object"), document.selection
        if document.running:
            return f"{objects} so far. They can be corrected when the run is over."
        if len(selection) > 1:
            return f"{count(len(selection), 'object')} selected. Shift-click adds more, Esc clears."
        if not selection:
            return f"{objects}. Click one in the image, the table or a plot; Shift-click adds more."
        row = document.row(selection[0])
        reason = document.reasons.get(selection[0], "")
        flag = f" {FLAG_ADVICE.get(reason, '')}".rstrip()
        sure = "checked" if row.get("checked") else f"{row['confidence']:.0%} sure"
        return f"Object {selection[0]} in frame {row['t']}: “{row['class']}”, {sure}.{flag}"
