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

ALONG_AXES = ("units", "scale", "translate", "axis_labels")
# The colour of what is being worked on: it stands out from bright cells and from halos.
HIGHLIGHT = "#ffff00"
# A key of the metadata of layers that cellsieve makes, and its values.
ROLE, RESULT, STAGE = "cellsieve_role", "result", "stage"


def placement(layer: Layer, ndim: int | None = None) -> dict[str, Any]:
    """Return the keywords that put a new layer where `layer` is, or on its last `ndim` axes."""
    first = layer.ndim - (ndim or layer.ndim)
    where = {name: getattr(layer, name)[first:] for name in ALONG_AXES}
    where["rotate"] = layer.rotate[first:, first:]
    where["affine"] = np.array(layer.affine.affine_matrix[first:, first:])
    return where if first else where | {"shear": layer.shear}


def place(layers: Iterable[Layer], like: Layer) -> None:
    for layer in layers:
        wanted, present = placement(like, layer.ndim), placement(layer)
        changed = {name for name in wanted if not np.array_equal(present[name], wanted[name])}
        # napari slices by the old units until the scale is set after them.
        changed |= {"scale"} if "units" in changed else set()
        for name in filter(changed.__contains__, wanted):
            setattr(layer, name, wanted[name])


def on_move(links: ExitStack, layer: Layer, slot: Any) -> None:
    """Call `slot` whenever `layer` is moved, scaled or given other units."""
    for name in placement(layer):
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


class Cover:
    """Hides the results in a viewer while other labels would be mistaken for them."""

    def __init__(self, viewer: napari.Viewer) -> None:
        self._viewer = viewer
        self._hidden: list[Layer] = []

    def set(self, covered: bool) -> None:
        if covered:
            results = [each for each in self._viewer.layers if each.metadata.get(ROLE) == RESULT]
            self._hidden += [layer for layer in results if layer.visible]
        for layer in self._hidden:
            layer.visible = not covered
        if not covered:
            self._hidden.clear()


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
