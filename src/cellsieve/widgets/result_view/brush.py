"""Keeping the label that napari's brush paints in step with the selection."""

from napari.layers import Labels

from cellsieve.widgets.layers.frame_array import type_only
from cellsieve.widgets.state.document import Document

BRUSH_PX = 4


class BrushLabel:
    """The brush extends the selected object, or else begins a new one. Picking a label selects."""

    def __init__(self, document: Document, layer: Labels) -> None:
        self._document, self._layer, self._label = document, layer, 0
        layer.brush_size = BRUSH_PX
        document.changed.connect(self._choose)
        document.selected.connect(self._choose)
        layer.events.selected_label.connect(self._on_picked)
        self._choose()

    def _choose(self) -> None:
        selection, unused = self._document.selection, self._document.result.reserve_labels(0) + 1
        if selection or self._layer.mode == "pan_zoom":
            self._label = selection[-1] if selection else unused
            with type_only():
                self._layer.selected_label = self._label

    def _on_picked(self) -> None:
        if not self._layer.show_selected_label:
            # It is unused then, and napari fails on a hidden layer if it is over 255.
            self._layer.colormap.selection = 0
        # napari also reports a label that has not changed, as when the colours are set.
        if (label := int(self._layer.selected_label)) != self._label:
            self._label = label
            if label in self._document.labels:
                self._document.select([label])
