"""The Analyse dock."""

from collections.abc import Callable
from functools import partial

import napari

import cellsieve
from cellsieve.engine.analysis.settings import Analysis
from cellsieve.engine.analysis.update import analyse_result, has_midlines
from cellsieve.engine.channels.names import channel_title
from cellsieve.widgets.analyse.choices import AnalysisChoices
from cellsieve.widgets.analyse.summary import summary
from cellsieve.widgets.controls.dialogs import ask_folder
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, label, main_button
from cellsieve.widgets.controls.layouts import column, row, titled
from cellsieve.widgets.controls.progress import ProgressRow
from cellsieve.widgets.docks import show_dock
from cellsieve.widgets.result_view.picker import ResultPicker
from cellsieve.widgets.result_view.view import ResultView
from cellsieve.widgets.signals import listen
from cellsieve.widgets.wording import explain

NO_RESULT = "No results yet: run AGITA or MAMLE, or drop a result folder on the viewer."
DONE = "Done. The measurements follow your corrections, and are saved with the result."


class _CancelledError(Exception):
    """Raised between two frames, to leave an analysis that the user has stopped."""


class AnalyseDock(Dock):
    """Add foci, rings and profiles to one of the results that are open."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self._shown: object = None
        self._advised: object = None
        self._working = self._cancelled = False
        self.results = ResultPicker(self.viewer, self.cleanup, "The result to analyse.")
        self.choices, self.summary = AnalysisChoices(), label(wrap=True)
        self.progress = ProgressRow(self._cancel)
        self.run = main_button(
            "Analyse", "Give this result what is ticked, and nothing else.", self.analyse
        )
        self.folder = button(
            "Analyse a folder…",
            "Give every result there what is ticked.",
            self.analyse_folder,
        )
        self.inspect = button(
            "Table and plots", "Show this result in the Results dock.", self._inspect
        )
        body = column(titled("Result", self.results.list), self.hint, self.choices)
        for part in (row(self.run, self.folder), column(self.progress, self.summary, None)):
            body.addSpacing(8)
            body.addLayout(part)
        self.arrange(body, row(self.inspect))

        listen(self.cleanup, self.results.changed, self._on_result)
        listen(self.cleanup, self.results.listed, self._refresh)
        self.results.refresh()
        self.results.follow_active_layer()

    @property
    def view(self) -> ResultView | None:
        return self.results.view

    def analyse(self) -> None:
        if self.view is not None:
            self._begin()
            self._analyse(self.view, self.choices.analysis, self._end)

    def analyse_folder(self) -> None:
        if (folder := ask_folder(self, "Analyse a folder of results")) is None:
            return
        analysis, done = self.choices.analysis, f"The results in {folder} are analysed."
        self._begin()
        # Saving the viewer's own copy of one of these results must not take its analysis away.
        for view in self.results.views:
            own = view.document.folder and view.document.folder.resolve()
            if own and folder.resolve() in (own, own.parent):
                self._analyse(view, analysis, lambda *_: None)
        work = partial(cellsieve.analyse, folder, **dict(analysis), progress=self._report)
        self.worker.submit(partial(_outcome, work, done), lambda told: self._end(*told))

    def _analyse(
        self, view: ResultView, analysis: Analysis, ended: Callable[[str, bool], object]
    ) -> None:
        """Analyse an open result, in turn with its corrections."""
        document = view.document

        def work() -> None:
            analyse_result(document.result, document.editor().stack, analysis, self._report)

        def show(told: tuple[str, bool]) -> None:
            document.refresh()
            if not self.worker.is_closed:
                ended(*told)

        view.edits.read(partial(_outcome, work, DONE), show)

    def _report(self, done: int, total: int) -> None:
        """Show the progress, from the worker's thread."""
        if self._cancelled:
            raise _CancelledError
        self.worker.tell(partial(self.progress.advance, done / total, f"{done:,} of {total:,}"))

    def _begin(self) -> None:
        self._working, self._cancelled = True, False
        self.progress.begin("Analysing…")
        self.hint.say("Analysing. Corrections wait until it is done.")
        self._refresh()

    def _cancel(self) -> None:
        self._cancelled = True

    def _end(self, text: str, failed: bool) -> None:
        self._working = False
        self.progress.hide()
        self._refresh()
        self.hint.tell(text, failed)

    def _inspect(self) -> None:
        if (view := self.view) is not None:
            show_dock(self.viewer, "Results")
            self.state.request_result(view.document)

    def _on_result(self) -> None:
        if self.view is not None:
            listen(self.results.links, self.view.document.changed, self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        view = self.view
        self.choices.setVisible(view is not None)
        self.inspect.setEnabled(view is not None)
        advice, ready, found = NO_RESULT, False, ""
        if view is not None:
            document, run = view.document, view.document.result.run
            count = document.stack.channel_count if document.stack else 0
            channels = [channel_title(run.channel_names, number) for number in range(count)]
            # Ticks that the user has changed stay, for as long as the result's analyses do.
            if (shown := (document, run.analysis, channels, has_midlines(run))) != self._shown:
                self._shown = shown
                self.choices.present(*shown[1:])
            ready = document.stack is not None and not document.running and not self._working
            found, advice = summary(run, document.objects, channels), "Tick what to measure."
            if document.stack is None:
                advice = f"This needs the image: open {run.name}."
            elif document.running:
                advice = "The result can be analysed when the run is over."
        self.summary.setText(found)
        if (view, advice) != self._advised:
            self._advised = view, advice
            self.hint.say(advice)
        for control in (self.run, self.folder, self.choices):
            control.setEnabled(ready)


def _outcome(work: Callable[[], object], done: str) -> tuple[str, bool]:
    """Do the work, and return what to tell the user, and whether that is an error."""
    try:
        work()
    except _CancelledError:
        return "Stopped. A result that was not finished is as it was.", False
    except Exception as error:
        return explain(error), True
    return done, False
