"""One result's layers, kept together and in order in napari's list."""

from collections.abc import Iterator
from typing import Any, TypeVar

import napari
from napari.layers import Labels, Layer

from cellsieve.widgets.layers.colours import ON_TOP
from cellsieve.widgets.layers.frame_array import FrameArray
from cellsieve.widgets.layers.layer_list import insert_quietly, set_visible
from cellsieve.widgets.layers.placement import place, placement
from cellsieve.widgets.layers.roles import RESULT, ROLE

FILL_OPACITY = 0.4
# The order of the layers, from the bottom up.
OBJECTS, CLASSES, OUTLINES, TRACKS, FOCI, SELECTION = range(6)

SomeLayer = TypeVar("SomeLayer", bound=Layer)


class LayerGroup:
    """Names and places a result's layers, and adds them to `viewer` while there is one."""

    def __init__(self, name: str, where: dict[str, Any]) -> None:
        self.viewer: napari.Viewer | None = None
        self._name, self._where = name, where
        self._ranks: dict[Layer, int] = {}

    @property
    def layers(self) -> list[Layer]:
        return sorted(self._ranks, key=self._ranks.__getitem__)

    @property
    def shown(self) -> bool:
        """Whether any of the layers is visible. A new one is visible only then."""
        return not self._ranks or any(layer.visible for layer in self._ranks)

    @property
    def is_flat(self) -> bool:
        """Whether the viewer shows a slice, and not the 3D view."""
        return self.viewer is None or self.viewer.dims.ndisplay == 2

    def labels(self, data: FrameArray, **look: Any) -> Labels:
        """Make a Labels layer that lies where the others do."""
        where = placement(self.layers[0]) if self._ranks else self._where
        return Labels(data, blending=ON_TOP, **{"opacity": FILL_OPACITY} | look | where)

    def add(self, layer: SomeLayer, title: str, rank: int) -> SomeLayer:
        layer.name, layer.metadata[ROLE] = f"{title} ({self._name})", RESULT
        if self._ranks:
            place([layer], self.layers[0])
        set_visible(layer, self.shown)
        self._ranks[layer] = rank
        self._insert(layer)
        return layer

    def remove(self, layer: Layer | None) -> None:
        if layer is not None:
            del self._ranks[layer]
            if self.viewer is not None and layer in self.viewer.layers:
                self.viewer.layers.remove(layer)

    def restore(self) -> Iterator[None]:
        """Add the layers that the viewer lacks, yielding after each."""
        for layer in self.layers:
            if layer in self._ranks and self._insert(layer):
                yield

    def _insert(self, layer: Layer) -> bool:
        """Put a layer below the next of its group, and return whether it was missing."""
        if self.viewer is None or layer in (listed := self.viewer.layers):
            return False
        above = self.layers[self.layers.index(layer) + 1 :]
        places = [listed.index(each) for each in above if each in listed]
        insert_quietly(self.viewer, min(places, default=len(listed)), layer)
        return True
