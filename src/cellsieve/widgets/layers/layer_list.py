"""Adding and removing layers one at a time, so that the viewer stays responsive."""

from collections.abc import Iterable, Iterator

import napari
from napari.layers import Layer

from cellsieve.widgets.layers.frame_array import type_only


def add_layers(viewer: napari.Viewer, layers: Iterable[Layer]) -> Iterator[None]:
    """Add the layers that the viewer lacks, yielding after each: napari is slow to add one."""
    for layer in layers:
        if layer not in viewer.layers:
            _defer_tool_overlays(layer)
            with type_only():
                viewer.add_layer(layer)
            yield


def insert_quietly(viewer: napari.Viewer, place: int, layer: Layer) -> None:
    """Add a layer without taking the selection from those that the user is working with."""
    selection = viewer.layers.selection
    active = selection.active
    _defer_tool_overlays(layer)
    with type_only():
        viewer.layers.insert(place, layer)
    selection.active = active or layer


def remove_layers(viewer: napari.Viewer, layers: Iterable[Layer]) -> Iterator[None]:
    for layer in layers:
        if layer in viewer.layers:
            viewer.layers.remove(layer)
            yield


def set_visible(layer: Layer, visible: bool) -> None:
    """Show or hide a layer. napari reads and draws it anew even if nothing changes."""
    if layer.visible != visible:
        layer.visible = visible


def restack(viewer: napari.Viewer, layers: Iterable[Layer], *, on_top: bool) -> None:
    """Move layers to the top of the list, or to its bottom, where they crowd out no others."""
    listed = viewer.layers
    places = [listed.index(layer) for layer in layers if layer in listed]
    first = len(listed) - len(places) if on_top else 0
    if places != list(range(first, first + len(places))):
        listed.move_multiple(places, len(listed) if on_top else 0)


def _defer_tool_overlays(layer: Layer) -> None:
    """Have napari build what its painting tools draw only once one of them is picked.

    That is a third of the time it takes to add a Labels layer. napari has no public switch for it,
    so nothing is done if these private names change.
    """
    overlays = getattr(layer, "_overlays", {})
    deferred = [overlays[name] for name in ("polygon", "brush_stroke") if name in overlays]

    def follow_mode() -> None:
        for overlay in deferred:
            overlay.visible = True

    if deferred and layer.mode == "pan_zoom":
        for overlay in deferred:
            overlay.visible = False
        layer.events.mode.connect(follow_mode)
