"""A result in the viewer: its objects, with their classes, tracks and foci, and the selection."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import compress
from typing import Any

import napari
import numpy as np
from napari.layers import Image, Layer
from psygnal import Signal
from qtpy.QtWidgets import QApplication

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.classes import PALETTE
from cellsieve.engine.training.model import Model
from cellsieve.plots.drawing.colouring import CLASS, LINEAGE
from cellsieve.widgets.layers.axis_layout import AxisLayout
from cellsieve.widgets.layers.canvas import current_frame, go_to, in_view
from cellsieve.widgets.layers.frame_array import FrameArray
from cellsieve.widgets.layers.layer_list import remove_layers, set_visible
from cellsieve.widgets.layers.placement import on_move, place
from cellsieve.widgets.result_view import colours
from cellsieve.widgets.result_view.brush import BrushLabel
from cellsieve.widgets.result_view.classes import ClassLayers
from cellsieve.widgets.result_view.edits import EditQueue
from cellsieve.widgets.result_view.foci import FociLayer
from cellsieve.widgets.result_view.group import OBJECTS, LayerGroup
from cellsieve.widgets.result_view.selection import SelectionLayer
from cellsieve.widgets.result_view.tracks import TracksLayer
from cellsieve.widgets.signals import listen
from cellsieve.widgets.state.document import Document
from cellsieve.widgets.tasks.steps import StepRunner


class ResultArray(FrameArray):
    """The data of a result's *objects* layer, through which `views_in` finds the result."""

    def __init__(self, view: "ResultView") -> None:
        document = view.document
        super().__init__(
            view.layout,
            np.uint32,
            document.frame,
            read_slice=document.plane,
            write=self._paintable_frame,
        )
        self.view = view

    def _paintable_frame(self, t: int) -> Array:
        return self.view.edits.paintable_frame(t)


class ResultView:
    """Keeps a document's layers up to date, whether or not a dock is open.

    The result stays open for as long as `objects` is in the viewer.

    Attributes
    ----------
    images
        The layers of the result's image; empty if it is not open.
    model
        The model that made the result, if it was run in this viewer.
    """

    recoloured = Signal()

    def __init__(self, document: Document, layout: AxisLayout, where: dict[str, Any]) -> None:
        self.document, self.layout = document, layout
        self.images: list[Image] = []
        self.model: Model | None = None
        self.is_closed = False
        self._links = ExitStack()
        self._arranging, self._redrawing, self._updating = StepRunner(), StepRunner(), StepRunner()
        self._chosen_colouring, self._coloured_at = "", 0
        self._group = group = LayerGroup(document.result.run.name, where)
        self.objects = group.add(group.labels(ResultArray(self)), "objects", OBJECTS)
        self.selection = SelectionLayer(group, document, layout)
        self.classes = ClassLayers(group, document, layout)
        self.tracks, self.foci = TracksLayer(group, layout), FociLayer(group, layout)
        self.edits = EditQueue(document, self.objects)
        self._brush = BrushLabel(document, self.objects)
        document.changed.connect(self._on_change)
        document.selected.connect(self.selection.redraw)
        document.frame_added.connect(self._on_frame)

    @property
    def layers(self) -> list[Layer]:
        return self._group.layers

    @property
    def busy(self) -> bool:
        steps = (self._arranging, self._redrawing, self._updating)
        return self.edits.busy or any(each.busy for each in steps)

    @property
    def colouring(self) -> str:
        """The user's choice of colours, while the result offers it; or else the usual."""
        choices = colours.colour_choices(self.document.shown)
        return self._chosen_colouring if self._chosen_colouring in choices else choices[0]

    @property
    def colour_by(self) -> str:
        return CLASS if self.colouring == colours.APART else self.colouring

    def colour(self, choice: str) -> None:
        self._chosen_colouring = choice
        set_visible(self.objects, self._group.shown and self.colouring != colours.APART)
        self._redrawing.start(self._redraw())
        self.recoloured.emit()

    def attach(self, viewer: napari.Viewer) -> None:
        """Begin to follow the viewer that the layers are in, or are about to be added to."""
        if self._group.viewer is not None:
            return
        self._group.viewer, self.is_closed = viewer, False
        listen(self._links, viewer.layers.events.removed, self._on_removed)
        listen(self._links, viewer.dims.events.ndisplay, self._on_ndisplay)
        listen(self._links, viewer.dims.events.point, self._on_slider)
        listen(self._links, viewer.dims.events.order, self.tracks.colour)
        listen(self._links, viewer.scene.camera.events.zoom, self.selection.follow_zoom)
        if application := QApplication.instance():
            listen(self._links, application.aboutToQuit, self.edits.close)
        self._arranging.start(self._arrange(viewer))
        self._on_change()

    def follow_image(self, image: Image) -> None:
        self.images = [image]
        on_move(self._links, image, self._place)

    def show(self, shown: bool = True) -> None:
        """Show the layers, restoring any that was deleted; or hide them."""
        unwanted = [
            self.objects if self.colouring == colours.APART else None,
            None if self._is_outlined else self.classes.outlines,
        ]
        for layer in self.layers:
            set_visible(layer, shown and layer not in unwanted)
        if shown and self._group.viewer is not None:
            self._arranging.start(self._arrange(self._group.viewer))

    def go_to(self, label: int) -> None:
        """Move the sliders and the camera to an object."""
        row, axes = self.document.row(label), self.layout.geometry.frame_axes.lower()
        t, point = int(row["t"]), np.array([row[axis] for axis in axes], float)
        if self.document.along(t, np.rint([point]).astype(int))[0] != label:
            # The centre of a bent object lies outside it, perhaps in a slice that misses it.
            voxels = np.argwhere(self.document.frame(t) == label)
            point = voxels[np.square(voxels - point).sum(axis=1).argmin()] if len(voxels) else point
        self.go_to_point(t, point.tolist(), self.document.radius(label))

    def go_to_point(self, t: int, point: Sequence[float], radius: float = np.inf) -> None:
        """Show a voxel, zooming in if an object of this radius would be tiny."""
        if self._group.viewer is not None:
            width = 2 * radius / self.document.result.run.geometry.spacing[-1]
            go_to(self._group.viewer, self.objects, self.layout, t, point, width)

    def out_of_sight(self, labels: Sequence[int]) -> list[int]:
        """Return those of `labels` of which the canvas shows no voxel."""
        viewer, drawn = self._group.viewer, (self.objects, self.selection.layer)
        if viewer is None or not any(layer.visible and layer in viewer.layers for layer in drawn):
            return list(labels)
        box, shape = in_view(viewer, self.objects, self.layout), self.layout.geometry.frame_shape
        if not all(range(size)[side] for side, size in zip(box, shape, strict=True)):
            return list(labels)
        seen = self.document.crop(self._t, box)
        return list(compress(labels, ~np.isin(labels, seen[seen != 0])))

    @property
    def _t(self) -> int:
        viewer = self._group.viewer
        return current_frame(viewer, self.objects, self.layout) if viewer else 0

    @property
    def _shows_classes(self) -> bool:
        return len(self.document.result.run.classes) > 1 and self.colour_by == CLASS

    @property
    def _is_outlined(self) -> bool:
        return self._shows_classes and self._group.is_flat

    def _arrange(self, viewer: napari.Viewer) -> Iterator[None]:
        added = False
        for _ in self._group.restore():
            added = True
            yield
        if (added or viewer.layers.selection.active in self.layers) and not self.is_closed:
            viewer.layers.selection.active = self.objects

    def _place(self) -> None:
        place(self.layers, self.images[0])

    def _on_ndisplay(self) -> None:
        if self._shows_classes:
            self._redrawing.start(self._redraw())
        self.tracks.colour()

    def _on_slider(self) -> None:
        self.tracks.follow_sliders()
        if not colours.reaches(self.document.objects, self._coloured_at, self._t):
            self._redrawing.start(self._redraw())

    def _on_change(self) -> None:
        self.objects.editable = not self.document.running
        self._redrawing.start(self._redraw())
        self._updating.start(self._update_measurements())

    def _on_frame(self, t: int) -> None:
        if self._group.viewer and t == self._t:
            self._redrawing.start(self._redraw())

    def _redraw(self) -> Iterator[None]:
        """Colour the layers, which has napari read them anew."""
        result, by, t = self.document.shown, self.colour_by, self._t
        # Cells of one colour are told apart by their outlines, or else by their shades.
        shaded = by in (CLASS, LINEAGE) and not self._is_outlined
        fills = own = colours.object_colours(result, by, shaded=shaded)
        self.objects.colormap = colours.label_colormap(result.objects, fills, t, PALETTE)
        self._coloured_at = t
        if self.objects.show_selected_label:
            self.objects.show_selected_label = True  # New colours do not know of it.
        self.selection.redraw()
        yield
        if self._shows_classes:
            own = colours.object_colours(result, colours.identity_of(result.objects))
        if self._is_outlined:
            yield from self.classes.show_outlines(own, t)
        else:
            self.classes.hide_outlines()
        yield
        yield from self.classes.show_apart(fills if self.colouring == colours.APART else None, t)
        yield from self.tracks.show(result, own)

    def _update_measurements(self) -> Iterator[None]:
        self.objects.features = self.document.objects.assign(index=self.document.labels)
        yield
        self.foci.show(self.document.shown.foci)
        self.edits.complete_analyses()

    def _on_removed(self, event: Any) -> None:
        if (viewer := self._group.viewer) is None or event.value != self.objects:
            return
        self.is_closed, self._group.viewer = True, None
        self._links.close()
        self._updating.stop()
        self._redrawing.stop()
        self.edits.close()
        self._arranging.start(remove_layers(viewer, self.layers))
