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
from cellsieve.engine.methods import method_of, teachable
from cellsieve.engine.training.model import Model
from cellsieve.io.export.formats import EXPORTS
from cellsieve.widgets.controls.dialogs import ask_folder, ask_save
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, main_button
from cellsieve.widgets.controls.layouts import column, row
from cellsieve.widgets.docks import show_dock
from cellsieve.widgets.layers.canvas import current_frame
from cellsieve.widgets.layers.channels import choose_channel
from cellsieve.widgets.result_view.edits import is_recovery_copy
from cellsieve.widgets.result_view.open_views import views_in
from cellsieve.widgets.result_view.view import ResultView

if TYPE_CHECKING:
    from cellsieve.engine.edit.editor import Editor


class OutputButtons(QWidget):
    """Each button acts on `view`, after any correction that is still running."""

    def __init__(self, dock: Dock) -> None:
        super().__init__()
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
            "Report…", "Write a web page that compares all the open results.", self._report
        )
        self.save = main_button("Save…", "Save the labels and the table in a folder.", self._save)
        self.export = button("Export", "Write the result in another format.")
        menu = QMenu(self)
        menu.addAction("Save in another folder…", self._save_elsewhere)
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
            document, saved_in = self.view.document, self._saved_folder(self.view)
            self.teach.setEnabled(can_teach(document.result))
            self.save.setEnabled(document.unsaved or saved_in is None)
            self.save.setText(
                "Save…" if saved_in is None else "Save" if document.unsaved else "Saved"
            )

    def _saved_folder(self, view: ResultView) -> Path | None:
        folder = view.document.folder
        return None if folder is None or is_recovery_copy(folder) else folder

    def _save(self) -> None:
        if self.view is not None and (saved_in := self._saved_folder(self.view)):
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
        saved_in = self._saved_folder(view)
        return saved_in / file_name if saved_in else Path(f"{_file_name(view)}-{file_name}")

    def _export(self, file_name: str, write: Callable[[Result, Path], None]) -> None:
        if (view := self.view) and (
            path := ask_save(self, "Export", self._suggested(view, file_name))
        ):
            self._hint.say("Exporting…")
            job = partial(write, view.document.result, path)
            view.edits.read(job, lambda _: self._hint.say(f"Wrote {path}."))

    def _report(self) -> None:
        if (view := self.view) is None:
            return
        suggested = self._suggested(view, "report.html")
        if (path := ask_save(self, "Save the report", suggested, "Web pages (*.html)")) is None:
            return
        documents = [each.document for each in views_in(self._viewer) if not each.document.running]

        def write() -> None:
            from cellsieve.reports.page import write_report

            write_report([d.result for d in documents], path, stacks=[d.stack for d in documents])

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
    return (
        re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", view.document.result.run.name).strip(". ") or "image"
    )


def _write_cycles(result: Result, path: Path) -> None:
    from cellsieve.engine.lineage.cycles import cell_cycles
    from cellsieve.io.tables import write_table

    write_table(cell_cycles(result), path)
