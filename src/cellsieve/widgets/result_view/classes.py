"""What a result of several classes adds to its objects: outlines, or a layer for each class."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from napari.layers import Labels

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.classes import PALETTE
from cellsieve.widgets.layers.axis_layout import AxisLayout
from cellsieve.widgets.layers.frame_array import FrameArray
from cellsieve.widgets.layers.layer_list import set_visible
from cellsieve.widgets.layers.marks import hollowed
from cellsieve.widgets.result_view.colours import label_colormap
from cellsieve.widgets.result_view.group import CLASSES, OUTLINES, LayerGroup
from cellsieve.widgets.state.document import Document

OUTLINE_OPACITY = 0.9


class ClassLayers:
    """Makes each of its layers when it is first wanted.

    Attributes
    ----------
    outlines
        Each cell's edge in a colour of its own, which tells apart neighbours of one class.
    by_name
        A layer for each class that has objects, while the user wants the classes apart.
    """

    def __init__(self, group: LayerGroup, document: Document, layout: AxisLayout) -> None:
        self._group, self._document, self._layout = group, document, layout
        self.outlines: Labels | None = None
        self._outlines_wanted = False
        self.by_name: dict[str, Labels] = {}

    def hide_outlines(self) -> None:
        self._outlines_wanted = False
        if self.outlines is not None:
            set_visible(self.outlines, False)

    def show_outlines(self, colours: Array, t: int) -> Iterator[None]:
        """Outline the objects in `colours`, which has a row for each."""
        colormap = label_colormap(self._document.objects, colours, t, PALETTE)
        if self.outlines is None:
            layer = self._layer(
                self._flat_frame, hollowed, colormap=colormap, opacity=OUTLINE_OPACITY
            )
            yield
            self.outlines = self._group.add(layer, "outlines", OUTLINES)
        else:
            self.outlines.colormap = colormap
            if not self._outlines_wanted:  # Otherwise, if they are hidden, the user hid them.
                set_visible(self.outlines, self._group.shown)
        self._outlines_wanted = True

    def show_apart(self, colours: Array | None, t: int) -> Iterator[None]:
        """Give each class that has objects a layer. With None for `colours`, remove them all."""
        objects = self._document.objects
        for number, kind in enumerate(self._document.shown.run.classes):
            if colours is not None and (rows := (objects["class"] == kind.name).to_numpy()).any():
                colormap = label_colormap(objects[rows], colours[rows], t, [kind.colour])
                if kind.name in self.by_name:
                    self.by_name[kind.name].colormap = colormap
                else:
                    own = partial(self._document.of_class, number)
                    layer = self._layer(self._document.frame, own, colormap=colormap)
                    self.by_name[kind.name] = self._group.add(layer, kind.name, CLASSES)
                self.by_name[kind.name].features = objects[rows].assign(index=objects["label"])
                yield
            elif kind.name in self.by_name:
                self._group.remove(self.by_name.pop(kind.name))
                yield

    def _flat_frame(self, t: int) -> Array | None:
        """Leave the outlines blank in the 3D view, which napari reads before they can be hidden."""
        return self._document.frame(t) if self._group.is_flat else None

    def _layer(
        self, read: Callable[[int], Array | None], shown: Callable[[Array], Array], **look: Any
    ) -> Labels:
        plane = self._document.plane
        data = FrameArray(self._layout, np.uint32, read, read_slice=plane, shown=shown)
        layer = self._group.labels(data, **look)
        layer.editable = False
        return layer
