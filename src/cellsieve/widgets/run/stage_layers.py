"""A method's intermediate images as layers."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np
from napari.layers import Image, Labels, Layer
from qtpy.QtWidgets import QWidget

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.methods import method_of
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.model import Model
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import combo, fill
from cellsieve.widgets.controls.layouts import titled
from cellsieve.widgets.images.layer_image import LayerImage
from cellsieve.widgets.layers.canvas import current_frame, data_position
from cellsieve.widgets.layers.frame_array import FrameArray
from cellsieve.widgets.layers.layer_list import insert_quietly, remove_layers, restack, set_visible
from cellsieve.widgets.layers.placement import on_move, place, placement
from cellsieve.widgets.layers.roles import ROLE, STAGE, ResultHider
from cellsieve.widgets.tasks.steps import StepRunner

NO_STAGE = "none"


class StageLayers(QWidget):
    """Shows one stage of the current picture at a time. Each gets a layer when first shown."""

    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self._dock = dock
        self.layers: dict[str, Layer] = {}
        self._makers: dict[str, Callable[[], Layer]] = {}
        self._links = dock.cleanup.enter_context(ExitStack())
        self.steps, self._hider = StepRunner(), ResultHider(dock.viewer)
        dock.cleanup.callback(self.steps.stop)
        self.list = combo("The stage on show, in the order in which they are made.")
        self.list.textActivated.connect(self._show_only)
        self.setLayout(titled("Stage", self.list))
        self.hide()

    def compute(self, image: LayerImage, settings: Settings, model: Model | None) -> None:
        viewer, geometry = self._dock.viewer, image.stack.geometry
        t, z = current_frame(viewer, image.layer, image.layout), None
        if "Z" in geometry.frame_axes and method_of(settings).slice_by_slice:
            depth = data_position(viewer, image.layer)[image.layout.axes.index("Z")]
            z = int(np.clip(round(depth), 0, geometry.size("Z") - 1))
        self._dock.hint.say("Working out the stages of this picture…")
        self._dock.worker.submit(
            partial(_pictures, image.stack, t, z, settings, model),
            lambda pictures: self.steps.start(self._offer(image, t, z, pictures)),
        )

    def hide_layers(self) -> None:
        fill(self.list, [*self._makers, NO_STAGE], NO_STAGE)
        self._show_only(NO_STAGE)

    def _offer(
        self, image: LayerImage, t: int, z: int | None, pictures: dict[str, Array]
    ) -> Iterator[None]:
        yield from remove_layers(self._dock.viewer, list(self.layers.values()))
        self.layers = {}
        self._makers = {name: partial(_layer, image, t, z, name, p) for name, p in pictures.items()}
        self._links.close()
        on_move(self._links, image.layer, lambda: place(self.layers.values(), image.layer))
        fill(self.list, [*self._makers, NO_STAGE], 0)
        self._show_only(self.list.currentText())
        self.show()
        self._dock.hint.say("This is the first stage. Go through the others in the Stage list.")

    def _show_only(self, shown: str) -> None:
        viewer = self._dock.viewer
        self._hider.set(shown in self._makers)
        if shown in self._makers and self.layers.get(shown) not in viewer.layers:
            self.layers[shown] = self._makers[shown]()
            insert_quietly(viewer, len(viewer.layers), self.layers[shown])
        for name, layer in self.layers.items():
            set_visible(layer, name == shown)
        restack(viewer, self.layers.values(), on_top=shown in self.layers)


def _layer(image: LayerImage, t: int, z: int | None, name: str, picture: Array) -> Layer:
    frame: Array = np.zeros(image.layout.geometry.frame_shape, _shown_type(picture))
    frame[() if z is None else z] = picture
    data = FrameArray(image.layout, frame.dtype, {t: frame}.get)
    common = {"name": f"stage: {name}", "metadata": {ROLE: STAGE}, **placement(image.layer)}
    if frame.dtype.kind == "f":
        low, high = float(picture.min()), float(picture.max())
        limits = low, high if high > low else low + 1
        layer = Image(data, contrast_limits=limits, rgb=False, **common)
    else:
        layer = Labels(data, **common)
    layer.editable = False
    return layer


def _shown_type(picture: Array) -> type:
    return {"f": np.float32, "b": np.uint8}.get(picture.dtype.kind, np.uint32)


def _pictures(
    stack: Stack, t: int, z: int | None, settings: Settings, model: Model | None
) -> dict[str, Array]:
    method, frame = method_of(settings), stack.frame(t)
    learnt = method.segmenter(settings, model).calibrate(stack)
    return method.stage_images(frame if z is None else frame.plane(z), settings, model, learnt)
