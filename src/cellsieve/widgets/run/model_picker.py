"""The choice of a model: none, the one in the Train dock, or a file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QWidget

from cellsieve.engine.methods import method_of
from cellsieve.engine.pipeline import Method
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.model import Model
from cellsieve.io.model_file import read_model
from cellsieve.widgets.controls.dialogs import MODEL_FILES, ask_open
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, combo, fill
from cellsieve.widgets.controls.layouts import titled
from cellsieve.widgets.docks import show_dock
from cellsieve.widgets.signals import listen
from cellsieve.widgets.wording import examples_text

NONE, TRAINED, FILE = "none", "trained", "file"


class ModelOption(NamedTuple):
    """A model, and the file that holds exactly it, if there is one."""

    title: str
    model: Model | None = None
    path: Path | None = None


class ModelPicker(QWidget):
    """Offers the Train dock's model as it is now, and the file that was loaded last."""

    changed = Signal()

    def __init__(self, dock: Dock, method: Method, settings: Callable[[], Settings]) -> None:
        super().__init__()
        self._dock, self._method, self._settings = dock, method, settings
        self._options = {NONE: ModelOption("none yet" if method.needs_model else "none needed")}
        self._chosen: str | None = None
        self.list = combo("What the method was taught.")
        self.list.activated.connect(lambda place: self._choose(list(self._options)[place]))
        self.open = button("Load…", "Use a saved model.", self.load)
        self.train = button("Train…", "Teach a model by clicking.", self._train)
        self.setLayout(titled("Model", self.list, self.open, self.train))
        listen(dock.cleanup, dock.state.run_requested, self._on_run_requested)
        self._list()

    @property
    def selected(self) -> ModelOption:
        return self._options[self._key]

    @property
    def _key(self) -> str:
        return self._chosen or (TRAINED if TRAINED in self._options else NONE)

    def refresh(self) -> None:
        """Update the Train dock's entry. The entry stays listed after that dock is closed."""
        trained, before = self._dock.state.model_in_training(self._method.name), self.selected.model
        if trained is not None and (trained.model.has_examples or trained.model.shape):
            title = f"Train: {examples_text(len(trained.model.samples), len(trained.model.boxes))}"
            self._options[TRAINED] = ModelOption(title, trained.model, trained.path)
        self._list()
        if self.selected.model is not before:
            self.changed.emit()

    def load(self) -> None:
        if path := ask_open(self, "Load a model", MODEL_FILES):
            self._dock.worker.submit(partial(read_model, path), partial(self.use, path=path))

    def use(self, model: Model, path: Path) -> None:
        if model.settings.method != self._method.name:
            other = method_of(model.settings).title
            self._dock.hint.fail(f"{path.name} was trained for {other}: load it in that dock.")
        else:
            self._options[FILE] = ModelOption(path.name, model, path.absolute())
            self._choose(FILE)

    def _on_run_requested(self, method: str) -> None:
        if method == self._method.name:
            self.refresh()
            if TRAINED in self._options:
                self._choose(TRAINED)

    def _train(self) -> None:
        model = self.selected.model or Model(settings=self._settings())
        show_dock(self._dock.viewer, "Train")
        self._dock.state.request_training(model.model_copy(update={"settings": self._settings()}))
        self._chosen = None if self._chosen == NONE else self._chosen

    def _choose(self, key: str) -> None:
        self._chosen = key
        self._list()
        self.changed.emit()

    def _list(self) -> None:
        titles = [choice.title for choice in self._options.values()]
        fill(self.list, titles, list(self._options).index(self._key))
