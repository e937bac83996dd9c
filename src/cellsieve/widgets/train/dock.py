"""The Train dock."""

from functools import partial
from pathlib import Path
from typing import Any

import napari
import numpy as np
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import QScrollArea, QTabWidget

from cellsieve.engine.methods import METHODS, method_of
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.sample import Sample
from cellsieve.widgets.controls.dock import CLASS_KEYS, Dock
from cellsieve.widgets.controls.elements import button, combo, main_button
from cellsieve.widgets.controls.image_picker import ImagePicker
from cellsieve.widgets.controls.layouts import column, panel, row, titled
from cellsieve.widgets.controls.settings_form import SettingsForm
from cellsieve.widgets.docks import show_dock
from cellsieve.widgets.images.layer_image import image_name
from cellsieve.widgets.layers.canvas import go_to, hit
from cellsieve.widgets.layers.roles import is_input
from cellsieve.widgets.layers.sampler_cache import SamplerCache
from cellsieve.widgets.layers.warm_up import prepare_first_layers
from cellsieve.widgets.signals import listen
from cellsieve.widgets.state.training import Training, new_model
from cellsieve.widgets.train.boxes.buttons import BoxButtons
from cellsieve.widgets.train.boxes.drawer import BoxDrawer
from cellsieve.widgets.train.boxes.editor import BoxEditor
from cellsieve.widgets.train.class_list import ClassList
from cellsieve.widgets.train.estimate import EstimateLine
from cellsieve.widgets.train.layers import BRUSH, TrainLayers, is_from
from cellsieve.widgets.train.live_preview import LivePreview
from cellsieve.widgets.train.model_files import ModelFiles
from cellsieve.widgets.train.outliner import Outliner
from cellsieve.widgets.train.tabs.accuracy import AccuracyPlot
from cellsieve.widgets.train.tabs.gallery import Gallery
from cellsieve.widgets.train.tabs.rules import ClassRules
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
        samplers = SamplerCache()
        self.training = Training(new_model(next(iter(METHODS))))
        self.layers = TrainLayers(self.viewer, self.cleanup)
        self.outliner = Outliner(self.training, self.layers, samplers, self.worker)
        self.files = ModelFiles(self, self.training)
        self.picker = ImagePicker(self.viewer, self.cleanup)
        self.classes = ClassList(self.training)
        self.preview = LivePreview(self, self.training, self.layers, samplers)
        self.drawer = BoxDrawer(self, self.training, self.layers)
        self.box = BoxEditor(self.training, self.layers, samplers, self.preview, self.worker)
        self.box_buttons = BoxButtons(self.box)
        self.estimate = EstimateLine(self)
        self.gallery = Gallery(self.training)
        self.accuracy = AccuracyPlot(self)
        self.rules = ClassRules(self.training)
        self._settings_tab = QScrollArea(widgetResizable=True)
        self._show_settings()
        self._make_controls()
        self._connect()
        self._on_model()
        self.worker.submit(prepare_first_layers, lambda _: self._on_image())

    def _make_controls(self) -> None:
        files, box = self.files, self.box_buttons
        self.method = combo("The method to teach. Changing it starts a new model.")
        self.method.addItems([f"{each.title}: {each.purpose}" for each in METHODS.values()])
        self.accept = main_button(
            "Accept", "Learn this outline as this class (Enter).", self._accept
        )
        self.reject = button(
            "Reject", "Learn that this is not an object (X). Esc only clears it.", self._reject
        )
        self.tighten = button("Tighter", "A smaller outline (-).", partial(self._step, -1))
        self.loosen = button("Looser", "A larger outline (+).", partial(self._step, +1))
        self.brush = button(
            "Brush", "Draw on the outline; E erases.", self._toggle_brush, checkable=True
        )
        self.undo = button("Undo", "Take back the last step (Ctrl+Z).", self._undo)
        self.redo = button("Redo", "Repeat what was undone (Ctrl+Shift+Z).", self._redo)
        self.new = button("New", "Start an empty model.", self._new_model)
        self.load = button("Load…", "Go on with a saved model.", files.load)
        self.save = button("Save…", "Save the model, with all its samples.", files.save)
        self.run = main_button("", "Use this model on a movie or a folder.", self._request_run)

        self.tabs = QTabWidget()
        self.tabs.addTab(self.gallery, "Samples")
        self.tabs.addTab(panel(column(self.accuracy)), "Accuracy")
        self.tabs.addTab(self.rules, "Sizes and rules")
        self.tabs.addTab(self._settings_tab, "Settings")
        fitting = self.tighten, self.loosen, self.brush, self.drawer.button
        going = self.preview.next_doubtful, self.undo, self.redo
        body = column(
            files.offer,
            self.picker,
            titled("Method", self.method),
            self.hint,
            self.classes,
            row(self.accept, self.reject, box.merge, box.split, box.delete, *fitting),
            row(self.preview.enabled, box.finish, box.clear, box.discard, None, *going),
            self.estimate,
        )
        body.addWidget(self.tabs, 1)
        self.arrange(body, row(self.new, self.load, self.save, self.run))

    def _connect(self) -> None:
        self.state.open_training(self.training)
        self.cleanup.callback(self.state.close_training, self.training)
        listen(self.cleanup, self.state.training_requested, self._start_from)
        listen(self.cleanup, self.state.samples_requested, self._await_samples)
        listen(self.cleanup, self.state.samples_ready, self._adopt_samples)
        listen(self.cleanup, self.training.changed, self._on_model)
        listen(self.cleanup, self.outliner.changed, self._on_outline)
        listen(self.cleanup, self.layers.stroked, self._on_stroke)
        listen(self.cleanup, self.layers.released, self.box.on_release)
        listen(self.cleanup, self.training.started, self.box.close)
        listen(self.cleanup, self.drawer.drawn, self.box.open)
        listen(self.cleanup, self.box.changed, self._on_outline)
        listen(self.cleanup, self.box.failed, self.hint.fail)
        listen(self.cleanup, self.preview.settled, self.estimate.compute)
        listen(self.cleanup, self.layers.mode_changed, self._show_mode)
        listen(self.cleanup, self.preview.moved, self.outliner.prepare)
        listen(self.cleanup, self.preview.doubtful_found, self._show_doubtful)
        dims, camera = self.viewer.dims.events, self.viewer.scene.camera.events
        for moved in (dims.point, dims.ndisplay, camera.center, camera.zoom):
            listen(self.cleanup, moved, self._on_view)
        listen(self.cleanup, self.layers.visibility_changed, self._on_view)
        self.picker.changed.connect(self._on_image)
        self.method.activated.connect(self._on_method)
        self.classes.picked.connect(self._on_outline)
        self.classes.table.cellClicked.connect(self._pick_class)
        self.drawer.button.toggled.connect(self._on_drawing)
        self.gallery.chosen.connect(self._visit)
        self.gallery.reopened.connect(self._reopen)
        for part in (self.picker, self.classes, self.rules):
            part.failed.connect(self.hint.fail)
        for place, key in enumerate(CLASS_KEYS):
            self.bind(partial(self._pick_class, place), key)
        self.bind(self._accept, "Return", "Enter")
        self.bind(self._reject, "X")
        self.bind(self._escape, "Esc")
        self.bind(partial(self._step, +1), "+", "=")
        self.bind(partial(self._step, -1), "-")
        self.bind(self._next_doubtful, "N")
        self.bind(self.drawer.button.click, "B")
        self.bind(self.box_buttons.on_merge, "M")
        self.bind(self.box_buttons.on_split, "S")
        self.bind(self.box_buttons.on_delete, "Del", "Backspace")
        self.bind(self.box.finish, "Ctrl+Return", "Ctrl+Enter")
        self.bind(self._undo, QKeySequence.StandardKey.Undo)
        self.bind(self._redo, "Ctrl+Shift+Z")

    def use_model(self, model: Model, path: Path | None) -> None:
        self.files.start(model, path)

    def on_use(self, in_use: bool) -> None:
        self.drawer.stop()
        self.layers.show(in_use)
        self.preview.refresh()

    def on_click(self, event: Any) -> None:
        image = self.layers.image
        if image is None or self.drawer.is_on:
            return
        found = hit(self.layers.outline, image.layout, event)
        self.layers.restore()
        if found and self.box.is_open:
            extend = "Shift" in event.modifiers or "Control" in event.modifiers
            self.box.click(found, self.classes.current, extend=extend)
        elif found:
            self.hint.say("Outlining…")
            self.outliner.click(found, self.classes.current)

    def on_close(self) -> None:
        self.files.announce_copy()
        self.layers.remove()

    @property
    def _tool(self) -> Outliner | BoxEditor:
        return self.box if self.box.is_open else self.outliner

    def _accept(self) -> None:
        if self.box.is_open:
            self.box.apply(lambda box: box.deselect())
        else:
            self._decide(self.classes.current)

    def _reject(self) -> None:
        if self.box.is_open:
            self.box_buttons.on_delete()
        else:
            self._decide(None)

    def _decide(self, class_name: str | None) -> None:
        # While a proposal is on its way, the key was typed ahead, and is meant for that one.
        if self._outline_is_hidden and not self.worker.busy:
            self.layers.go_to_outline()
        else:
            self.outliner.decide(class_name)

    @property
    def _outline_is_hidden(self) -> bool:
        return self.outliner.is_open and not self.layers.outline_is_on_show()

    def _on_view(self) -> None:
        if self.outliner.is_open and self.accept.isEnabled() == self._outline_is_hidden:
            self._offer_decision()
            self.hint.say(self._advice())

    def _offer_decision(self) -> None:
        for each in (self.accept, self.reject):
            each.setEnabled(self.outliner.is_open and not self._outline_is_hidden)

    def _step(self, by: int) -> None:
        self._tool.step(by)

    def _undo(self) -> None:
        self._tool.undo()

    def _redo(self) -> None:
        (self.box if self.box.is_open else self.training).redo()

    def _escape(self) -> None:
        self.drawer.stop()
        self._tool.cancel()

    def _next_doubtful(self) -> None:
        if not self.box.is_open:
            self.drawer.stop()
            self.preview.next_doubtful.click()

    def _pick_class(self, place: int) -> None:
        self.classes.pick(place)
        name = self.classes.current
        if place < len(self.training.names):
            self.box.apply(lambda box: box.reclassify(name))

    def _on_stroke(self) -> None:
        if self.box.is_open:
            self.box.take_stroke(self.classes.current)
        else:
            self.outliner.on_stroke()

    def _put_outline_away(self) -> None:
        if self.outliner.strokes:
            self.outliner.decide(self.classes.current)  # A brushed outline is work, so it is kept.
        self.outliner.cancel()

    def _on_drawing(self, drawing: bool) -> None:
        if drawing:
            self._put_outline_away()
        self._on_outline()

    def _reopen(self, box: FinishedBox) -> None:
        self.drawer.stop()
        if self._visit(box):
            self._put_outline_away()
            self.box.open(box.t, box.bounds, box)

    def _toggle_brush(self) -> None:
        mode = "paint" if self.brush.isChecked() else "pan_zoom"
        self.drawer.stop()
        self.layers.restore()
        self.layers.outline.selected_label = BRUSH
        self.layers.outline.mode = mode
        self.layers.activate()

    def _show_mode(self, mode: str) -> None:
        self.brush.setChecked(mode != "pan_zoom")
        if mode != "pan_zoom":
            self.drawer.stop()
        if self.box.is_open:
            self.hint.say(self._advice())

    def _on_method(self, place: int) -> None:
        if (method := list(METHODS)[place]) != self.training.model.settings.method:
            self.outliner.cancel()
            self.files.start(new_model(method))

    def _new_model(self) -> None:
        self.files.start(new_model(self.training.model.settings.method))

    def _request_run(self) -> None:
        method = method_of(self.training.model.settings)
        show_dock(self.viewer, method.title)
        self.state.request_run(method.name)

    def _start_from(self, model: Model) -> None:
        self.files.start(model)

    def _await_samples(self) -> None:
        self.hint.say("Turning your corrections into samples…")

    def _adopt_samples(self, before: Model, after: Model) -> None:
        def adopt() -> None:
            gained = self.training.adopt(before, after)
            self.hint.say(f"Learnt {examples_text(*gained)} from your corrections.")

        self.worker.after(adopt)

    def _on_image(self) -> None:
        self.drawer.stop()
        self.box.leave()
        self._put_outline_away()
        self.layers.set_image(self.picker.image)
        self.layers.set_model(self.training.model)
        self.preview.refresh()
        self._on_outline()

    def _on_model(self) -> None:
        model = self.training.model
        method = method_of(model.settings)
        self.method.setCurrentIndex(list(METHODS).index(method.name))
        self.tabs.setTabVisible(self.tabs.indexOf(self.rules), method.has_class_rules)
        self.run.setText(f"Run {method.title} →")
        held = len(model.samples) + len(model.boxes) + len(model.unfinished)
        self.tabs.setTabText(0, f"Samples ({held})")
        if method.name != self.settings.get().method:
            self._show_settings()
        self.settings.set(model.settings)
        self.classes.refresh()
        self.gallery.refresh()
        self.layers.set_model(model)
        self.accuracy.set_model(model)
        self.estimate.set_model(model)
        self.preview.refresh()
        self._on_outline()

    def _show_settings(self) -> None:
        self.settings = SettingsForm(self.training.model.settings)
        self.settings.changed.connect(lambda: self.training.set_settings(self.settings.get()))
        self._settings_tab.setWidget(panel(column(self.settings, None)))

    def _on_outline(self) -> None:
        outliner, image = self.outliner, self.layers.image
        if outliner.is_open and self.box.is_open:
            # A slow proposal can arrive after a box has been drawn, and they share a layer.
            outliner.cancel()
            self.box.redraw()
        self._offer_decision()
        self.tighten.setEnabled(self._tool.can_step(-1))
        self.loosen.setEnabled(self._tool.can_step(+1))
        self.brush.setEnabled(image is not None)
        self.undo.setEnabled(outliner.is_open or self.training.can_undo)
        self.redo.setEnabled(self.training.can_redo)
        self.save.setText("Save… *" if self.training.unsaved else "Save…")
        self._show_box_controls()
        if outliner.is_open or self.box.is_open:
            self.layers.activate()
        geometry = image and image.stack.geometry
        unit = size_unit(geometry.unit, len(geometry.frame_axes)) if geometry else "image units"
        self.rules.refresh(self.classes.current, unit)
        self.hint.say(self._advice())

    def _show_box_controls(self) -> None:
        """Swap the controls for those of a box. Its model must hold still while it is open."""
        in_box, view, preview = self.box.is_open, self.box.view, self.preview
        self.box_buttons.refresh()
        for each in (self.accept, self.reject, preview.enabled, preview.next_doubtful):
            each.setVisible(not in_box)
        self.drawer.button.setVisible(not in_box)
        self.drawer.button.setEnabled(not in_box and self.layers.image is not None)
        self.classes.set_editable(not in_box)
        self.tabs.setEnabled(not in_box)
        self.run.setEnabled(not in_box and self.training.model.has_examples)
        if in_box:
            self.brush.setEnabled(view is not None)
            self.undo.setEnabled(view is not None and view.can_undo)
            self.redo.setEnabled(view is not None and view.can_redo)
        self.keys_help = BOX_KEYS if in_box else KEYS
        self._show_keys()

    def _advice(self) -> str:
        model, name = self.training.model, self.classes.current
        if self.picker.image is None:
            return self.picker.problem
        if self._outline_is_hidden:
            return "The open outline is out of sight. Enter goes back to it, and Esc clears it."
        if self.outliner.is_open:
            return f"Enter accepts this as “{name}”. Use + and - to fit it, X if it is no object."
        noun = method_of(model.settings).noun
        if self.box.is_open:
            return self.box_buttons.advice(noun, brushing=self.brush.isChecked())
        if self.drawer.is_on:
            return "Drag a box around five to ten typical objects, with some background."
        if model.unfinished:
            return "A box is unfinished, and teaches nothing yet: reopen it under Samples."
        if not model.has_examples:
            pick = "Pick a class, then click" if len(model.classes) > 1 else "Click"
            return f"{pick} a {noun} in the image, or press Box to outline all in one area."
        if (taught := self.training.counts.total()) < ENOUGH_SAMPLES:
            more = count(ENOUGH_SAMPLES - taught, "more sample")
            return f"Click another {noun}: at least {more}, small and large, early and late."
        return "Click or box what the preview gets wrong, or press N. Run when it looks right."

    def _show_doubtful(self, t: int, outline: Outline, name: str, confidence: float) -> None:
        if name in self.training.names:
            self.classes.pick(self.training.names.index(name))
        self.outliner.open(t, outline)
        self.layers.go_to_outline()
        other = ", a number picks another class" if len(self.training.names) > 1 else ""
        self.hint.say(
            f"{confidence:.0%} sure that this is “{name}”. Enter agrees, X rejects{other}."
        )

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
