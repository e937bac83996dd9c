"""Saving and loading the model, and autosaving a recovery copy while it is unsaved."""

from functools import partial
from pathlib import Path

from napari.utils.notifications import show_info
from qtpy.QtCore import QTimer

from cellsieve.engine.training.model import Model
from cellsieve.io.model_file import read_model, write_model
from cellsieve.widgets.controls.dialogs import MODEL_FILES, ask_open, ask_save
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.recovery import RecoveryOffer, discard, recovery_path
from cellsieve.widgets.signals import listen
from cellsieve.widgets.state.training import Training
from cellsieve.widgets.wording import examples_text

KIND = "training"
# The delay from a change to its autosave, and so the most work that a crash can lose.
AUTOSAVE_MS = 10_000


class ModelFiles:
    """Replaces, loads, saves and autosaves the Train dock's model."""

    def __init__(self, dock: Dock, training: Training) -> None:
        self._dock, self._training = dock, training
        self.worker = dock.new_worker()
        self.offer = RecoveryOffer(KIND, "model")
        self.offer.resumed.connect(self._resume)
        self._copy = recovery_path(KIND, ".json")
        self._copied: Model | None = None
        self._timer = QTimer(dock, singleShot=True, interval=AUTOSAVE_MS)
        self._timer.timeout.connect(self._keep_copy)
        listen(dock.cleanup, training.changed, self._on_change)
        listen(dock.cleanup, training.drafted, self._on_change)
        dock.cleanup.callback(self._keep_copy)
        self._offer_others()

    def start(self, model: Model, path: Path | None = None, *, copy: Path | None = None) -> None:
        """Replace the model. Unsaved work on the old one is offered for resuming."""
        self._keep_copy()
        self._copy = copy or recovery_path(KIND, ".json")
        self._copied = model if copy else None
        self._training.start(model, path, saved=copy is None)
        self.worker.after(self._offer_others)

    def load(self) -> None:
        if path := ask_open(self._dock, "Load a model", MODEL_FILES):
            self.worker.submit(partial(read_model, path), lambda model: self.start(model, path))

    def save(self) -> None:
        suggested = self._training.path or Path("model.json")
        if path := ask_save(self._dock, "Save the model", suggested, MODEL_FILES):
            model = self._training.with_draft
            self.worker.submit(
                partial(write_model, model, path), lambda _: self._saved(model, path)
            )

    def announce_copy(self) -> None:
        if self._worth_keeping():
            show_info("Your unsaved samples are kept: open Train again to resume them.")

    def _saved(self, model: Model, path: Path) -> None:
        self._training.mark_saved(model, path)
        self._keep_copy()
        held = examples_text(len(model.samples), len(model.boxes))
        rest = " Unfinished boxes are kept too, but teach nothing." if model.unfinished else ""
        self._dock.hint.say(f"Saved {held} in {path.name}.{rest}")

    def _resume(self, copy: Path) -> None:
        self.worker.submit(partial(read_model, copy), lambda model: self.start(model, copy=copy))

    def _offer_others(self) -> None:
        self.offer.refresh({self._copy})

    def _on_change(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _worth_keeping(self) -> bool:
        return self._training.unsaved and self._training.holds_work

    def _keep_copy(self) -> None:
        model = self._training.with_draft if self._worth_keeping() else None
        if model is not self._copied:
            self._copied = model
            job = partial(write_model, model, self._copy) if model else partial(discard, self._copy)
            self.worker.submit(job)
