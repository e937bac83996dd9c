"""The Results dock."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import napari
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QTabWidget

from cellsieve.engine.errors import InputError
from cellsieve.widgets.controls.dialogs import ask_folder
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, combo, fill, label
from cellsieve.widgets.controls.layouts import column, row, titled
from cellsieve.widgets.controls.recovery import RecoveryOffer
from cellsieve.widgets.files.reader import results_in
from cellsieve.widgets.files.result_layers import SavedResult, read_saved, result_layers
from cellsieve.widgets.images.shared_units import share_units
from cellsieve.widgets.layers.canvas import Hit, current_frame, hit, slide_to
from cellsieve.widgets.layers.layer_list import add_layers
from cellsieve.widgets.layers.preload import prepare_wide_labels
from cellsieve.widgets.result_view.colours import colour_choices
from cellsieve.widgets.result_view.picker import ResultPicker
from cellsieve.widgets.result_view.safekeeping import KIND, restore
from cellsieve.widgets.result_view.view import ResultView
from cellsieve.widgets.results.corrections.selection_editor import SelectionEditor
from cellsieve.widgets.results.corrections.tools import CorrectionTools
from cellsieve.widgets.results.experiment.members import Members
from cellsieve.widgets.results.experiment.tab import ExperimentTab
from cellsieve.widgets.results.given_labels import LabelsMeasurer
from cellsieve.widgets.results.lineage import LineageTab
from cellsieve.widgets.results.outputs import OutputButtons
from cellsieve.widgets.results.plots import PlotTab
from cellsieve.widgets.results.review.buttons import ReviewButtons
from cellsieve.widgets.results.review.panel import ReviewPanel
from cellsieve.widgets.results.review.queue import FLAG_ADVICE
from cellsieve.widgets.results.table.tab import ObjectTable
from cellsieve.widgets.signals import listen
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
        self.hint.reserve(lines=3)
        self.steps = StepRunner()
        self._arrived: list[tuple[SavedResult, bool]] = []
        self.offer = RecoveryOffer(KIND, "result")
        self.results = ResultPicker(self.viewer, self.cleanup, "The result to work on.")
        self.open = button("Open…", "Open a result folder.", self.open_folder)
        self.measurer = LabelsMeasurer(self)
        self.members = members = Members(self)
        self.table, self.review = ObjectTable(), ReviewPanel(self)
        self.plots, self.experiment = PlotTab(self, members), ExperimentTab(self, members)
        self.editing, self.outputs = SelectionEditor(self), OutputButtons(self, members)
        self.corrections = CorrectionTools(self, self.editing)
        self.queue = ReviewButtons(self, self.editing)
        self.lineage = LineageTab(self, self.editing)
        self.colouring = combo("What the colours of the objects, the tracks and the tree show.")
        reviewing = row(self.queue, label(" Colour"), self.colouring)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.table, "Table")
        self.tabs.addTab(self.review, "Review")
        self.tabs.addTab(self.plots, "Plots")
        self.tabs.addTab(self.lineage, "Lineage")
        self.tabs.addTab(self.experiment, "Experiment")
        body = column(self.offer, titled("Result", self.results.list, self.open), self.hint)
        body.addWidget(self.measurer.button)
        # `go_ahead` comes last, so that it never appears under a button that was just clicked.
        body.addLayout(column(self.corrections, reviewing, self.editing.go_ahead))
        body.addWidget(self.tabs, 1)
        self.arrange(body, column(self.outputs))

        self.offer.resumed.connect(self._resume)
        self.review.clicked.connect(self._on_close_up)
        self.queue.moved_on.connect(self._on_review)
        self.colouring.textActivated.connect(self._colour)
        self.table.failed.connect(self.hint.fail)
        self.plots.frame_chosen.connect(self._go_to_frame)
        self.plots.gated.connect(self.experiment.gate.narrow)
        for part in (self.table, self.plots.figure, self.lineage.figure):
            part.visited.connect(self._visit)
        listen(self.cleanup, self.state.result_requested, self.results.choose_document)
        listen(self.cleanup, self.state.folder_requested, self.open_folder)
        listen(self.cleanup, self.results.changed, self._on_result)
        listen(self.cleanup, self.results.listed, self._offer_unsaved)
        listen(self.cleanup, self.viewer.dims.events.point, self._on_slider)
        self._on_result()
        self.measurer.refresh()
        prepare_wide_labels(self.viewer, self.worker)
        self.results.refresh()

    @property
    def view(self) -> ResultView | None:
        return self.results.view

    def open_folder(self, folder: Path | None = None) -> None:
        if folder := folder or ask_folder(self, "Open a result folder"):
            self.hint.say(f"Opening {folder.name}…")
            self.worker.submit(partial(_read_results, folder), self._add_results)

    def _add_results(self, saved: list[SavedResult]) -> None:
        def steps() -> Iterator[None]:
            while self._arrived:
                result, shown = self._arrived.pop(0)
                layers = result_layers(result)
                share_units(self.viewer, layers)
                # A hidden layer reads no pixels, so adding it and showing it are separate steps.
                for layer in layers:
                    layer.visible = False
                yield
                yield from add_layers(self.viewer, layers)
                for layer in result.images:
                    layer.visible = shown
                    yield
                if view := self.results.view_of(result.document):
                    view.show(shown)

        # Several results would cover one another, so only the last is shown.
        self._arrived += [(each, each is saved[-1]) for each in saved]
        if not self.steps.busy:
            self.steps.start(steps())

    def _resume(self, place: Path) -> None:
        self.hint.say("Opening the unsaved result…")
        self.worker.submit(partial(restore, place), self.open_folder)

    def on_use(self, in_use: bool) -> None:
        if in_use:
            self.results.refresh()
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
        self.corrections.add.setChecked(False)
        if self.tabs.currentWidget() is self.table:
            self.tabs.setCurrentWidget(self.review)

    def _offer_unsaved(self) -> None:
        self.offer.refresh(set())

    def _on_result(self) -> None:
        view, links = self.view, self.results.links
        self.editing.view = self.outputs.view = self.lineage.view = self.members.view = view
        document = self.plots.figure.document = view.document if view else None
        if view is not None:
            listen(links, view.document.changed, self._on_change)
            listen(links, view.document.selected, self._on_selection)
            listen(links, view.recoloured, self._on_change)
            listen(links, view.edits.failed, self._fail)
            listen(links, view.objects.events.mode, self.corrections.refresh)
        self._on_slider()
        self.table.set_document(document)
        self.review.set_document(document)
        self.plots.refresh(keep_zoom=False)
        self.lineage.refresh(keep_zoom=False)
        self.tabs.setEnabled(view is not None)
        self._refresh_result_controls()

    def _fail(self, message: str) -> None:
        self.hint.fail(message)

    def _on_change(self) -> None:
        for part in (self.table, self.plots, self.lineage, self.review):
            part.refresh()
        self._refresh_result_controls()

    def _on_selection(self) -> None:
        self.table.show_selection()
        self.plots.show_selection()
        self.review.refresh()
        self.lineage.refresh()
        self._refresh_selection_controls()

    def _refresh_result_controls(self) -> None:
        view = self.view
        choices = colour_choices(view.document.shown) if view else []
        fill(self.colouring, choices, view.colouring if view else None)
        self.colouring.setEnabled(view is not None)
        self.outputs.refresh()
        self.experiment.refresh()
        self._refresh_selection_controls()

    def _refresh_selection_controls(self) -> None:
        self.editing.withdraw_offer()
        self.corrections.refresh()
        self.queue.refresh()
        self.hint.say(self._advice())

    def _on_slider(self) -> None:
        if self.view is not None:
            self.table.set_frame(current_frame(self.viewer, self.view.objects, self.view.layout))

    def _colour(self, choice: str) -> None:
        if self.view is not None:
            self.view.colour(choice)

    def _visit(self, label: int) -> None:
        if self.view is not None:
            self.view.go_to(label)

    def _go_to_frame(self, t: int) -> None:
        if self.view is not None:
            slide_to(self.viewer, self.view.objects, self.view.layout, "T", t)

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
