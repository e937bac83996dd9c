"""The line that says what teaching has gained."""

from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QLabel

from cellsieve.engine.methods import method_of
from cellsieve.engine.pipeline import TeachingEstimate
from cellsieve.engine.training.model import Model
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import tooltip


class EstimateLine(QLabel):
    """Shows the method's cross-validated estimate, which a worker of its own computes."""

    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self._worker = dock.new_worker()
        self._model: Model | None = None
        self._asked = False
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setToolTip(
            tooltip(
                "How well your own outlines are found by a model that has not seen them. "
                "F1 is 1 when every object is found and nothing else is."
            )
        )
        self.hide()

    def set_model(self, model: Model) -> None:
        """Grey out the estimate, which is of an earlier model until `compute` has run."""
        if model is not self._model:
            self._model, self._asked = model, False
            self._worker.drop("estimate")
            self.setEnabled(False)
            if not (model.has_examples and method_of(model.settings).has_estimate):
                self._asked = True
                self.hide()

    def compute(self) -> None:
        if (model := self._model) is not None and not self._asked:
            self._asked = True
            job = partial(method_of(model.settings).estimate, model)
            self._worker.submit(job, self._show, failed=self._fail, topic="estimate")

    def _show(self, estimate: TeachingEstimate | None) -> None:
        self._say(estimate.summary() if estimate else "Finish a box of objects to get an estimate.")

    def _fail(self, message: str) -> None:
        self._say(f"No estimate. {message}")

    def _say(self, text: str) -> None:
        self.setText(text)
        self.setEnabled(True)
        self.show()
