"""Adding and removing layers one at a time, so that the viewer stays responsive."""

from collections.abc import Iterable, Iterator

import napari
from napari.layers import Layer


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
