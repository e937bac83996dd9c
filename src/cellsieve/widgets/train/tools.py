"""The buttons, keys and clicks that make an outline, or put the objects of a box right."""

from functools import partial
from typing import Any

from psygnal import Signal
from qtpy.QtGui import QKeySequence

from cellsieve.engine.methods import method_of
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.outline import Outline
from cellsieve.widgets.controls.dock import CLASS_KEYS, Dock
from cellsieve.widgets.controls.elements import button, main_button
from cellsieve.widgets.controls.layouts import column, row
from cellsieve.widgets.layers.canvas import hit
from cellsieve.widgets.layers.sampler_cache import SamplerCache
from cellsieve.widgets.signals import listen
from cellsieve.widgets.state.training import Training
from cellsieve.widgets.train.boxes.buttons import BoxButtons
from cellsieve.widgets.train.boxes.drawer import BoxDrawer
from cellsieve.widgets.train.boxes.editor import BoxEditor
from cellsieve.widgets.train.class_list import ClassList
from cellsieve.widgets.train.layers import BRUSH, TrainLayers
from cellsieve.widgets.train.live_preview import LivePreview
from cellsieve.widgets.train.outliner import Outliner


class OutlineTools:
    """Sends each gesture to the open box if there is one, and otherwise to the open outline.

    `refreshed` follows whatever may change the `advice`.
    """

    refreshed = Signal()

    def __init__(
        self, dock: Dock, training: Training, layers: TrainLayers, classes: ClassList
    ) -> None:
        self._hint, self._worker = dock.hint, dock.worker
        self._training, self._layers, self._classes = training, layers, classes
        samplers = SamplerCache()
        self.outliner = Outliner(training, layers, samplers, dock.worker)
        self.preview = LivePreview(dock, training, layers, samplers)
        self.drawer = BoxDrawer(dock, training, layers)
        self.box = BoxEditor(training, layers, samplers, self.preview, dock.worker)
        self.box_buttons = box = BoxButtons(self.box)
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
        fitting = self.tighten, self.loosen, self.brush, self.drawer.button
        going = self.preview.next_doubtful, self.undo, self.redo
        self.layout = column(
            row(self.accept, self.reject, box.merge, box.split, box.delete, *fitting),
            row(self.preview.enabled, box.finish, box.clear, box.discard, None, *going),
        )
        self._connect(dock)
        self._bind_keys(dock)

    def _connect(self, dock: Dock) -> None:
        listen(dock.cleanup, self.outliner.changed, self.refresh)
        listen(dock.cleanup, self._layers.stroked, self._on_stroke)
        listen(dock.cleanup, self._layers.released, self.box.on_release)
        listen(dock.cleanup, self._training.started, self.box.close)
        listen(dock.cleanup, self.drawer.drawn, self.box.open)
        listen(dock.cleanup, self.box.changed, self.refresh)
        listen(dock.cleanup, self.box.failed, self._hint.fail)
        listen(dock.cleanup, self._layers.mode_changed, self._show_mode)
        listen(dock.cleanup, self.preview.moved, self.outliner.prepare)
        listen(dock.cleanup, self.preview.doubtful_found, self._show_doubtful)
        dims, camera = dock.viewer.dims.events, dock.viewer.scene.camera.events
        for moved in (dims.point, dims.ndisplay, camera.center, camera.zoom):
            listen(dock.cleanup, moved, self._on_view)
        listen(dock.cleanup, self._layers.visibility_changed, self._on_view)
        self._classes.picked.connect(self.refresh)
        self._classes.table.cellClicked.connect(self._pick_class)
        self.drawer.button.toggled.connect(self._on_drawing)

    def _bind_keys(self, dock: Dock) -> None:
        for place, key in enumerate(CLASS_KEYS):
            dock.bind(partial(self._pick_class, place), key)
        dock.bind(self._accept, "Return", "Enter")
        dock.bind(self._reject, "X")
        dock.bind(self._escape, "Esc")
        dock.bind(partial(self._step, +1), "+", "=")
        dock.bind(partial(self._step, -1), "-")
        dock.bind(self._next_doubtful, "N")
        dock.bind(self.drawer.button.click, "B")
        dock.bind(self.box_buttons.on_merge, "M")
        dock.bind(self.box_buttons.on_split, "S")
        dock.bind(self.box_buttons.on_delete, "Del", "Backspace")
        dock.bind(self.box.finish, "Ctrl+Return", "Ctrl+Enter")
        dock.bind(self._undo, QKeySequence.StandardKey.Undo)
        dock.bind(self._redo, "Ctrl+Shift+Z")

    def on_click(self, event: Any) -> None:
        image = self._layers.image
        if image is None or self.drawer.is_on:
            return
        found = hit(self._layers.outline, image.layout, event)
        self._layers.restore()
        if found and self.box.is_open:
            extend = "Shift" in event.modifiers or "Control" in event.modifiers
            self.box.click(found, self._classes.current, extend=extend)
        elif found:
            self._hint.say("Outlining…")
            self.outliner.click(found, self._classes.current)

    def refresh(self) -> None:
        outliner, image = self.outliner, self._layers.image
        if outliner.is_open and self.box.is_open:
            # A slow proposal can arrive after a box has been drawn, and they share a layer.
            outliner.cancel()
            self.box.redraw()
        self._offer_decision()
        self.tighten.setEnabled(self._tool.can_step(-1))
        self.loosen.setEnabled(self._tool.can_step(+1))
        self.brush.setEnabled(image is not None)
        self.undo.setEnabled(outliner.is_open or self._training.can_undo)
        self.redo.setEnabled(self._training.can_redo)
        self._show_box_controls()
        if outliner.is_open or self.box.is_open:
            self._layers.activate()
        self.refreshed.emit()

    def _show_box_controls(self) -> None:
        """Swap the controls for those of a box. Its model must hold still while it is open."""
        in_box, view, preview = self.box.is_open, self.box.view, self.preview
        self.box_buttons.refresh()
        for each in (self.accept, self.reject, preview.enabled, preview.next_doubtful):
            each.setVisible(not in_box)
        self.drawer.button.setVisible(not in_box)
        self.drawer.button.setEnabled(not in_box and self._layers.image is not None)
        self._classes.set_editable(not in_box)
        if in_box:
            self.brush.setEnabled(view is not None)
            self.undo.setEnabled(view is not None and view.can_undo)
            self.redo.setEnabled(view is not None and view.can_redo)

    def advice(self) -> str | None:
        """Say what to do with the open outline or box; None if there is neither."""
        name = self._classes.current
        if self._outline_is_hidden:
            return "The open outline is out of sight. Enter goes back to it, and Esc clears it."
        if self.outliner.is_open:
            return f"Enter accepts this as “{name}”. Use + and - to fit it, X if it is no object."
        noun = method_of(self._training.model.settings).noun
        if self.box.is_open:
            return self.box_buttons.advice(noun, brushing=self.brush.isChecked())
        if self.drawer.is_on:
            return "Drag a box around five to ten typical objects, with some background."
        return None

    @property
    def _tool(self) -> Outliner | BoxEditor:
        return self.box if self.box.is_open else self.outliner

    def _accept(self) -> None:
        if self.box.is_open:
            self.box.apply(lambda box: box.deselect())
        else:
            self._decide(self._classes.current)

    def _reject(self) -> None:
        if self.box.is_open:
            self.box_buttons.on_delete()
        else:
            self._decide(None)

    def _decide(self, class_name: str | None) -> None:
        # While a proposal is on its way, the key was typed ahead, and is meant for that one.
        if self._outline_is_hidden and not self._worker.busy:
            self._layers.go_to_outline()
        else:
            self.outliner.decide(class_name)

    @property
    def _outline_is_hidden(self) -> bool:
        return self.outliner.is_open and not self._layers.outline_is_on_show()

    def _on_view(self) -> None:
        if self.outliner.is_open and self.accept.isEnabled() == self._outline_is_hidden:
            self._offer_decision()
            self.refreshed.emit()

    def _offer_decision(self) -> None:
        for each in (self.accept, self.reject):
            each.setEnabled(self.outliner.is_open and not self._outline_is_hidden)

    def _step(self, by: int) -> None:
        self._tool.step(by)

    def _undo(self) -> None:
        self._tool.undo()

    def _redo(self) -> None:
        (self.box if self.box.is_open else self._training).redo()

    def _escape(self) -> None:
        self.drawer.stop()
        self._tool.cancel()

    def _next_doubtful(self) -> None:
        if not self.box.is_open:
            self.drawer.stop()
            self.preview.next_doubtful.click()

    def _pick_class(self, place: int) -> None:
        self._classes.pick(place)
        name = self._classes.current
        if place < len(self._training.names):
            self.box.apply(lambda box: box.reclassify(name))

    def _on_stroke(self) -> None:
        if self.box.is_open:
            self.box.take_stroke(self._classes.current)
        else:
            self.outliner.on_stroke()

    def _put_outline_away(self) -> None:
        if self.outliner.strokes:
            self.outliner.decide(self._classes.current)  # A brushed outline is work, so it is kept.
        self.outliner.cancel()

    def _on_drawing(self, drawing: bool) -> None:
        if drawing:
            self._put_outline_away()
        self.refresh()

    def reopen(self, box: FinishedBox) -> None:
        self._put_outline_away()
        self.box.open(box.t, box.bounds, box)

    def put_away(self) -> None:
        """Close the open box or outline, and keep whatever work it holds."""
        self.drawer.stop()
        self.box.leave()
        self._put_outline_away()

    def _toggle_brush(self) -> None:
        mode = "paint" if self.brush.isChecked() else "pan_zoom"
        self.drawer.stop()
        self._layers.restore()
        self._layers.outline.selected_label = BRUSH
        self._layers.outline.mode = mode
        self._layers.activate()

    def _show_mode(self, mode: str) -> None:
        self.brush.setChecked(mode != "pan_zoom")
        if mode != "pan_zoom":
            self.drawer.stop()
        if self.box.is_open:
            self.refreshed.emit()

    def _show_doubtful(self, t: int, outline: Outline, name: str, confidence: float) -> None:
        if name in self._training.names:
            self._classes.pick(self._training.names.index(name))
        self.outliner.open(t, outline)
        self._layers.go_to_outline()
        other = ", a number picks another class" if len(self._training.names) > 1 else ""
        self._hint.say(
            f"{confidence:.0%} sure that this is “{name}”. Enter agrees, X rejects{other}."
        )
