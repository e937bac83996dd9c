"""The Train dock."""

from pathlib import Path
from typing import Any

import napari
import numpy as np

from cellsieve.engine.methods import METHODS, method_of
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.sample import Sample
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, combo, main_button
from cellsieve.widgets.controls.image_picker import ImagePicker
from cellsieve.widgets.controls.layouts import column, row, titled
from cellsieve.widgets.docks import show_dock
from cellsieve.widgets.images.layer_image import image_name
from cellsieve.widgets.layers import preload
from cellsieve.widgets.layers.canvas import go_to
from cellsieve.widgets.layers.roles import is_input
from cellsieve.widgets.signals import listen
from cellsieve.widgets.state.training import Training, new_model
from cellsieve.widgets.train.class_list import ClassList
from cellsieve.widgets.train.estimate import EstimateLine
from cellsieve.widgets.train.layers import TrainLayers, is_from
from cellsieve.widgets.train.model_files import ModelFiles
from cellsieve.widgets.train.tabs.tabs import TrainTabs
from cellsieve.widgets.train.tools import OutlineTools
from cellsieve.widgets.wording import count, examples_text, size_unit

# With fewer samples than this, the dock asks for more before it suggests a run.
ENOUGH_SAMPLES = 5
KEYS = "1-9 class, Enter accept, X reject, + looser, - tighter, Esc clear, B box, N next doubtful"
BOX_KEYS = "Shift-click selects more, M merge, S split, Del delete, 1-9 class, Ctrl+Enter finish"


class TrainDock(Dock):
    """Trains a model: the user accepts or rejects single outlines, or puts a whole box right."""

    keys_help = KEYS

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.training = Training(new_model(next(iter(METHODS))))
        self.layers = TrainLayers(self.viewer, self.cleanup)
        self.files = files = ModelFiles(self, self.training)
        self.picker = ImagePicker(self.viewer, self.cleanup)
        self.method = combo("The method to teach. Changing it starts a new model.")
        self.method.addItems([f"{each.title}: {each.purpose}" for each in METHODS.values()])
        self.classes = ClassList(self.training)
        self.tools = OutlineTools(self, self.training, self.layers, self.classes)
        self.estimate = EstimateLine(self)
        self.tabs = TrainTabs(self, self.training)
        self.new = button("New", "Start an empty model.", self._new_model)
        self.load = button("Load…", "Go on with a saved model.", files.load)
        self.save = button("Save…", "Save the model, with all its samples.", files.save)
        self.run = main_button("", "Use this model on a movie or a folder.", self._request_run)
        body = column(files.offer, self.picker, titled("Method", self.method), self.hint)
        body.addLayout(column(self.classes, self.tools.layout, self.estimate))
        body.addWidget(self.tabs, 1)
        self.arrange(body, row(self.new, self.load, self.save, self.run))
        self._connect()
        self._on_model()
        self.worker.submit(preload.prepare_first_layers, lambda _: self._on_image())

    def _connect(self) -> None:
        self.state.open_training(self.training)
        self.cleanup.callback(self.state.close_training, self.training)
        listen(self.cleanup, self.state.training_requested, self.files.start)
        listen(self.cleanup, self.state.samples_requested, self._await_samples)
        listen(self.cleanup, self.state.samples_ready, self._adopt_samples)
        listen(self.cleanup, self.training.changed, self._on_model)
        listen(self.cleanup, self.tools.refreshed, self._on_tools)
        listen(self.cleanup, self.tools.preview.settled, self.estimate.compute)
        self.picker.changed.connect(self._on_image)
        self.method.activated.connect(self._on_method)
        self.tabs.gallery.chosen.connect(self._visit)
        self.tabs.gallery.reopened.connect(self._reopen)
        for part in (self.picker, self.classes):
            part.failed.connect(self.hint.fail)

    def use_model(self, model: Model, path: Path | None) -> None:
        self.files.start(model, path)

    def on_use(self, in_use: bool) -> None:
        self.tools.drawer.stop()
        self.layers.show(in_use)
        self.tools.preview.refresh()

    def on_click(self, event: Any) -> None:
        self.tools.on_click(event)

    def on_close(self) -> None:
        self.files.announce_copy()
        self.layers.remove()

    def _reopen(self, box: FinishedBox) -> None:
        self.tools.drawer.stop()
        if self._visit(box):
            self.tools.reopen(box)

    def _on_method(self, place: int) -> None:
        if (method := list(METHODS)[place]) != self.training.model.settings.method:
            self.tools.outliner.cancel()
            self.files.start(new_model(method))

    def _new_model(self) -> None:
        self.files.start(new_model(self.training.model.settings.method))

    def _request_run(self) -> None:
        method = method_of(self.training.model.settings)
        show_dock(self.viewer, method.title)
        self.state.request_run(method.name)

    def _await_samples(self) -> None:
        self.hint.say("Turning your corrections into samples…")

    def _adopt_samples(self, before: Model, after: Model) -> None:
        def adopt() -> None:
            gained = self.training.adopt(before, after)
            self.hint.say(f"Learnt {examples_text(*gained)} from your corrections.")

        self.worker.after(adopt)

    def _on_image(self) -> None:
        self.tools.put_away()
        self.layers.set_image(self.picker.image)
        self.layers.set_model(self.training.model)
        self.tools.preview.refresh()
        self.tools.refresh()

    def _on_model(self) -> None:
        model = self.training.model
        method = method_of(model.settings)
        preload.prepare_method(method.name)
        self.method.setCurrentIndex(list(METHODS).index(method.name))
        self.run.setText(f"Run {method.title} →")
        self.classes.refresh()
        self.tabs.refresh()
        self.layers.set_model(model)
        self.estimate.set_model(model)
        self.tools.preview.refresh()
        self.tools.refresh()

    def _on_tools(self) -> None:
        in_box, image = self.tools.box.is_open, self.layers.image
        self.save.setText("Save… *" if self.training.unsaved else "Save…")
        self.tabs.setEnabled(not in_box)
        self.run.setEnabled(not in_box and self.training.model.has_examples)
        self.keys_help = BOX_KEYS if in_box else KEYS
        self._show_keys()
        geometry = image and image.stack.geometry
        unit = size_unit(geometry.unit, len(geometry.frame_axes)) if geometry else "image units"
        self.tabs.rules.refresh(self.classes.current, unit)
        self.hint.say(self._advice())

    def _advice(self) -> str:
        model = self.training.model
        noun = method_of(model.settings).noun
        if self.picker.image is None:
            return self.picker.problem
        if advice := self.tools.advice():
            return advice
        if model.unfinished:
            return "A box is unfinished, and teaches nothing yet: reopen it under Samples."
        if not model.has_examples:
            pick = "Pick a class, then click" if len(model.classes) > 1 else "Click"
            return f"{pick} a {noun} in the image, or press Box to outline all in one area."
        if (taught := self.training.counts.total()) < ENOUGH_SAMPLES:
            more = count(ENOUGH_SAMPLES - taught, "more sample")
            return f"Click another {noun}: at least {more}, small and large, early and late."
        return "Click or box what the preview gets wrong, or press N. Run when it looks right."

    def _visit(self, example: Sample | FinishedBox) -> bool:
        """Go to a sample or box, and return whether its image is open."""
        for layer in filter(is_input, self.viewer.layers):
            if image_name(layer) == example.image:
                self.picker.switch_to(layer)
        image = self.layers.image
        if image is None or not is_from(example, image):
            self.hint.say(f"This is from {example.image}: open that image to go to it.")
            return False
        if isinstance(example, Sample):
            point, width = example.point, np.ptp(np.argwhere(example.mask), axis=0)[-2:].max() + 1
        else:
            point = tuple((side.start + side.stop) // 2 for side in example.bounds)
            width = max(side.stop - side.start for side in example.bounds[-2:])
        go_to(self.viewer, image.layer, image.layout, example.t, point, float(width))
        return True
