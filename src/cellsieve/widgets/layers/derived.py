"""Layers made from an image layer, which lie exactly on it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import napari
import numpy as np
from napari.layers import Image, Labels, Layer
from napari.utils.colormaps import CyclicLabelColormap

from cellsieve.widgets.controls.dock import listen
from cellsieve.widgets.controls.worker import Worker

PLACEMENT = ("scale", "translate", "rotate", "shear", "affine", "units", "axis_labels")
# A key of the metadata of layers that cellsieve makes, and its values.
ROLE, RESULT, STAGE = "cellsieve_role", "result", "stage"


def placement(layer: Layer) -> dict[str, Any]:
    """Return the keywords that put a new layer where `layer` is."""
    return {name: getattr(layer, name) for name in PLACEMENT} | {
        "affine": np.array(layer.affine.affine_matrix)
    }


def place(layers: Iterable[Layer], like: Layer) -> None:
    for layer in layers:
        for name, value in placement(like).items():
            if not np.array_equal(placement(layer)[name], value):
                setattr(layer, name, value)


def on_move(links: ExitStack, layer: Layer, slot: Any) -> None:
    """Call `slot` whenever `layer` is moved, scaled or given other units."""
    for name in PLACEMENT:
        listen(links, getattr(layer.events, name), slot)


def is_input(layer: Layer | None) -> bool:
    """Tell a user's image from the other layers, a method's intermediate pictures included."""
    return isinstance(layer, Image) and ROLE not in layer.metadata


def reveal(viewer: napari.Viewer, image: Layer) -> None:
    """Show an image, and hide the images that lie opaquely over it."""
    image.visible = True
    for layer in list(viewer.layers)[viewer.layers.index(image) + 1 :]:
        if is_input(layer) and layer.blending != "additive":
            layer.visible = False


def cycle(colours: Sequence[str]) -> CyclicLabelColormap:
    """Colour label 1 with the first colour and so on, round and round."""
    return CyclicLabelColormap(colors=["transparent", *(colours or ["white"])])


def add_layers(viewer: napari.Viewer, layers: Iterable[Layer]) -> Iterator[None]:
    """Add the layers that the viewer lacks, yielding after each: napari is slow to add one."""
    for layer in layers:
        if layer not in viewer.layers:
            viewer.add_layer(layer)
            yield


def remove_layers(viewer: napari.Viewer, layers: Iterable[Layer]) -> Iterator[None]:
    for layer in layers:
        if layer in viewer.layers:
            viewer.layers.remove(layer)
            yield


def prepare_wide_labels(viewer: napari.Viewer, worker: Worker) -> None:
    """Have napari compile its colouring of 32-bit labels, a second's work, on `worker`."""
    # With such a layer open it is compiled already, and must not run on two threads at once.
    if not any(isinstance(layer, Labels) and layer.dtype.itemsize > 2 for layer in viewer.layers):
        worker.submit(lambda: Labels(np.ones((2, 2), np.uint32)))
