"""The buttons that save, export and report a result, or learn from its corrections."""

import itertools
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from napari.utils.notifications import show_warning
from qtpy.QtCore import QUrl
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QMenu, QWidget

from cellsieve.engine.data.result import Result
from cellsieve.engine.edit.marks import can_teach
from cellsieve.engine.experiment.experiment import grouped_name
from cellsieve.engine.methods import method_of, teachable
from cellsieve.engine.training.model import Model
from cellsieve.io.export.formats import EXPORTS
from cellsieve.io.results.outdated import note_outputs
from cellsieve.widgets.controls.dialogs import ask_folder, ask_save
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, main_button
from cellsieve.widgets.controls.layouts import column, row
from cellsieve.widgets.docks import show_dock
from cellsieve.widgets.images.channels import choose_channel
from cellsieve.widgets.layers.canvas import current_frame
from cellsieve.widgets.result_view.view import ResultView
from cellsieve.widgets.results.experiment.members import Members, saved_folder
from cellsieve.widgets.wording import count

if TYPE_CHECKING:
    from cellsieve.engine.edit.editor import Editor

PICTURE_FILES = "PNG (*.png);;SVG (*.svg);;PDF (*.pdf)"
MOVIE_FILES = "MPEG-4 (*.mp4);;TIFF stack (*.tif)"


class OutputButtons(QWidget):
    """Each button acts on `view`, after any correction that is still running."""

    def __init__(self, dock: Dock, members: Members) -> None:
        super().__init__()
        self._members = members
        self._viewer, self._state, self._hint = dock.viewer, dock.state, dock.hint
        self.view: ResultView | None = None
        self.teach = button(
            "Learn from edits", "Turn your corrections into samples in the Train dock.", self._teach
        )
        self.teach_frame = button(
            "Learn from this frame",
            "Say that every object in the frame on show is right and that none is missing. "
            "All are marked as checked, and the frame becomes a finished box in the Train dock.",
            self._teach_frame,
        )
        self.report = button(
            "Report…", "Write a web page about the results under Experiment.", self._report
        )
        self.save = main_button("Save…", "Save the labels and the table in a folder.", self._save)
        self.export = button("Export", "Write the result in another format.")
        menu = QMenu(self)
        menu.addAction("Save in another folder…", self._save_elsewhere)
        menu.addAction("Summary tables…", self._summarise)
        menu.addAction("Overlay picture…", partial(self._overlay, moving=False))
        menu.addAction("Overlay movie…", partial(self._overlay, moving=True))
        menu.addAction("Cell cycles (CSV)…", partial(self._export, "cycles.csv", _write_cycles))
        for kind in EXPORTS.values():
            menu.addAction(f"{kind.title}…", partial(self._export, kind.file_name, kind.write))
        self.export.setMenu(menu)
        self.setLayout(
            column(row(self.teach, self.teach_frame), row(self.export, self.report, self.save))
        )

    def refresh(self) -> None:
        self.setEnabled(self.view is not None and not self.view.document.running)
        if self.view is not None:
            document, saved_in = self.view.document, saved_folder(self.view)
            self.teach.setEnabled(can_teach(document.result))
            self.save.setEnabled(document.unsaved or saved_in is None)
            self.save.setText(
                "Save…" if saved_in is None else "Save" if document.unsaved else "Saved"
            )

    def _save(self) -> None:
        if self.view is not None and (saved_in := saved_folder(self.view)):
            self._save_in(self.view, saved_in)
        else:
            self._save_elsewhere()

    def _save_elsewhere(self) -> None:
        if (view := self.view) and (
            out := ask_folder(self, "Choose where the result's folder goes")
        ):
            name = _file_name(view)
            names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
            self._save_in(view, next(out / name for name in names if not (out / name).exists()))

    def _save_in(self, view: ResultView, folder: Path) -> None:
        def saved() -> None:
            self.refresh()
            self._hint.say(f"Saved in {folder}. Drop that folder on the viewer to reopen it.")

        self._hint.say("Saving…")
        view.edits.save(folder, saved)

    def _suggested(self, view: ResultView, file_name: str) -> Path:
        saved_in = saved_folder(view)
        return saved_in / file_name if saved_in else Path(f"{_file_name(view)}-{file_name}")

    def _export(self, file_name: str, write: Callable[[Result, Path], None]) -> None:
        if (view := self.view) and (
            path := ask_save(self, "Export", self._suggested(view, file_name))
        ):
            self._hint.say("Exporting…")

            def job() -> None:
                write(view.document.result, path)
                note_outputs([path], [saved_folder(view)])

            view.edits.read(job, lambda _: self._hint.say(f"Wrote {path}."))

    def _overlay(self, *, moving: bool) -> None:
        if (view := self.view) is None:
            return
        name, kinds = ("overlay.mp4", MOVIE_FILES) if moving else ("overlay.png", PICTURE_FILES)
        if (path := ask_save(self, "Save the overlay", self._suggested(view, name), kinds)) is None:
            return
        document, t = view.document, current_frame(self._viewer, view.objects, view.layout)
        # Where the user has left only one of several channels on show, that one is meant.
        shown = [number for number, layer in enumerate(view.images) if layer.visible]
        channel = shown[0] if len(shown) == 1 < len(view.images) else None

        def write() -> None:
            from cellsieve.plots.movie import write_overlay

            write_overlay(document.result, path, document.stack, None if moving else [t], channel)

        self._hint.say("Drawing…")
        view.edits.read(write, lambda _: self._hint.say(f"Wrote {path}."))

    def _summarise(self) -> None:
        view = self.view
        if view is None or (out := ask_folder(self, "Choose a folder for the tables")) is None:
            return
        gather = self._members.experiment(self._members.listed())

        def write() -> str:
            from cellsieve.engine.experiment.summaries import summaries
            from cellsieve.io.experiment.summary_files import FILES, write_summaries

            write_summaries(tables := summaries(gather()), out)
            note_outputs((out / name for name in FILES.values()), [saved_folder(view)])
            return f"Wrote tables of {count(len(tables.images), 'image')} to {out}. {tables.caveat}"

        self._hint.say("Summing up…")
        view.edits.read(write, self._hint.say)

    def _report(self) -> None:
        if (view := self.view) is None:
            return
        members, suggested = self._members.listed(), self._suggested(view, "report.html")
        if len(members) > 1 and (own := saved_folder(view)):
            suggested = own.parent / suggested.name
        if (path := ask_save(self, "Save the report", suggested, "Web pages (*.html)")) is None:
            return
        gather, stacks = self._members.experiment(members), [member.stack for member in members]

        def write() -> None:
            from cellsieve.reports.page import write_report

            write_report(gather(), path, stacks)
            note_outputs([path], [saved_folder(view)])

        def show(_: None) -> None:
            self._hint.say(f"Wrote the report to {path}.")
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(path.absolute())))

        self._hint.say("Writing the report…")
        view.edits.read(write, show)

    def _teach(self) -> None:
        if self.view is not None:
            self._send_to_training(self.view, lambda editor, model: editor.samples(model))

    def _teach_frame(self) -> None:
        if (view := self.view) is None:
            return
        t = current_frame(self._viewer, view.objects, view.layout)

        def send(_: None) -> None:
            self._send_to_training(view, lambda editor, model: editor.finished_frame(model, t))

        view.edits.apply(lambda editor: editor.check_frame(t), send)

    def _send_to_training(
        self, view: ResultView, taught: Callable[["Editor", Model], Model]
    ) -> None:
        run = view.document.result.run
        if view.document.stack is None:
            self._hint.fail(f"Samples are cut from the image: open {run.name}.")
            return
        choose_channel(self._viewer, view.images, run.channel)
        show_dock(self._viewer, "Train")
        model = view.model or Model(settings=teachable(run.settings), classes=run.classes)
        if method_of(run.settings).finds_objects:
            model = model.model_copy(update={"settings": run.settings})
        request = self._state.request_samples(model)
        if run.recipe.get("model") and not (request.base.has_examples or request.base.shape):
            show_warning(
                "This result was made with a model that is not open. To add to that model, "
                "load it in the Train dock and learn from the result again."
            )
        view.edits.read(
            lambda: taught(view.document.editor(), request.base),
            partial(self._state.deliver_samples, request),
        )


def _file_name(view: ResultView) -> str:
    name = grouped_name(view.document.result.run, view.document.result.run.name)
    return re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", name).strip(". ") or "image"


def _write_cycles(result: Result, path: Path) -> None:
    from cellsieve.engine.experiment.stored_columns import stored_cycles
    from cellsieve.engine.lineage.cycles import cell_cycles
    from cellsieve.io.tables import write_table

    write_table(stored_cycles(cell_cycles(result), result), path)
