"""A result in the viewer: one layer for each class, all objects, the selection and the tracks."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import napari
import numpy as np
from napari.layers import Image, Labels, Layer, Tracks
from qtpy.QtWidgets import QApplication

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.lineage.columns import radii
from cellsieve.engine.training.model import Model
from cellsieve.widgets.layers.axis_layout import AxisLayout
from cellsieve.widgets.layers.canvas import current_frame, go_to
from cellsieve.widgets.layers.colours import HIGHLIGHT, cyclic_colormap
from cellsieve.widgets.layers.frame_array import FrameArray
from cellsieve.widgets.layers.layer_list import add_layers, remove_layers
from cellsieve.widgets.layers.placement import on_move, place
from cellsieve.widgets.layers.roles import RESULT, ROLE
from cellsieve.widgets.result_view.edits import EditQueue
from cellsieve.widgets.result_view.tracks import TrackData, track_data, tracks_layer
from cellsieve.widgets.signals import listen
from cellsieve.widgets.state.document import Document
from cellsieve.widgets.tasks.steps import StepRunner

SELECTION_COLOURS = (HIGHLIGHT, "#00ffff", "#ff9500")


class ResultArray(FrameArray):
    """A result layer's data. `views_in` finds a viewer's results through its `view`."""

    def __init__(self, view: "ResultView", dtype: type = np.uint32, **options: Any) -> None:
        super().__init__(view.layout, dtype, view.document.frame, **options)
        self.view = view


class ResultView:
    """Keeps a document's layers up to date, whether or not a dock is open.

    The result stays open for as long as `objects` or one of `classes` is in the viewer.

    Attributes
    ----------
    images
        The layers of the result's image; empty if it is not open.
    model
        The model that made the result, if it was run in this viewer.
    """

    def __init__(self, document: Document, layout: AxisLayout, where: dict[str, Any]) -> None:
        self.document, self.layout = document, layout
        self.images: list[Image] = []
        self.model: Model | None = None
        self.is_closed = False
        self._viewer: napari.Viewer | None = None
        self._links = ExitStack()
        self._arranging, self._redrawing, self._updating_features = (
            StepRunner(),
            StepRunner(),
            StepRunner(),
        )
        run = document.result.run
        self._several_classes = len(run.classes) > 1

        def layer(title: str, data: ResultArray, **look: Any) -> Labels:
            return Labels(
                data, name=f"{title} ({run.name})", metadata={ROLE: RESULT}, **look, **where
            )

        self.classes = [
            layer(
                kind.name,
                ResultArray(self, shown=partial(document.of_class, number)),
                colormap=cyclic_colormap([kind.colour]),
                opacity=0.5,
                visible=self._several_classes,
            )
            for number, kind in enumerate(run.classes)
        ]
        self.objects = layer("objects", ResultArray(self, write=self._paintable_frame), opacity=0.5)
        self.objects.brush_size = 4
        self._colourful = self.objects.colormap
        self.selection = layer(
            "selected",
            ResultArray(self, np.uint8, shown=document.of_selection),
            colormap=cyclic_colormap(SELECTION_COLOURS),
            opacity=0.7,
        )
        for view_only in (*self.classes, self.selection):
            view_only.editable = False
        self.tracks: Tracks | None = None
        self.edits = EditQueue(document, self.objects)
        for _ in self._update_features():
            pass
        document.changed.connect(self._on_change)
        document.selected.connect(self._on_selection)
        document.frame_added.connect(self._on_frame)
        self.objects.events.selected_label.connect(self._on_picked)
        self._on_selection()

    @property
    def layers(self) -> list[Layer]:
        tracks = [] if self.tracks is None else [self.tracks]
        return [*self.classes, self.objects, *tracks, self.selection]

    @property
    def busy(self) -> bool:
        steps = (self._arranging, self._redrawing, self._updating_features)
        return self.edits.busy or any(each.busy for each in steps)

    def attach(self, viewer: napari.Viewer) -> None:
        """Begin to follow the viewer that the layers are in, or are about to be added to."""
        if self._viewer is not None:
            return
        self._viewer, self.is_closed = viewer, False
        listen(self._links, viewer.layers.events.removed, self._on_removed)
        listen(self._links, viewer.dims.events.ndisplay, self._style_objects)
        # napari warns on switching to 3D, before `_style_objects` can hide the contour layer.
        warnings.filterwarnings("ignore", "Contours are not displayed during 3D")
        if application := QApplication.instance():
            listen(self._links, application.aboutToQuit, self._keep_recovery_copy)
        self._style_objects()

    def follow_image(self, image: Image) -> None:
        self.images = [image]
        on_move(self._links, image, self._place)

    def show(self, shown: bool = True) -> None:
        """Show the layers, restoring any that was deleted; or hide them."""
        for layer in self.layers:
            layer.visible = shown and (self._several_classes or layer not in self.classes)
        if shown and self._viewer is not None:
            self._style_objects()
            self._arranging.start(self._arrange(self._viewer))

    def _arrange(self, viewer: napari.Viewer) -> Iterator[None]:
        yield from add_layers(viewer, self.layers)
        if viewer.layers.selection.active == self.selection:
            viewer.layers.selection.active = self.objects

    def go_to(self, label: int) -> None:
        """Move the sliders and the camera to an object."""
        if self._viewer is not None:
            geometry, row = self.document.result.run.geometry, self.document.row(label)
            point = [row[axis] for axis in geometry.frame_axes.lower()]
            width = 2 * radii(row.to_frame().T, geometry)[0] / geometry.spacing[-1]
            go_to(self._viewer, self.objects, self.layout, int(row["t"]), point, width)

    def _paintable_frame(self, t: int) -> Array:
        return self.edits.paintable_frame(t)

    def _place(self) -> None:
        place(self.layers, self.images[0])

    def _style_objects(self) -> None:
        """With several classes, show `objects` as contours in 2D and hide it in 3D.

        Filled, it would cover the class layers' colours.
        """
        if self._viewer is not None and self._several_classes:
            flat = self._viewer.dims.ndisplay == 2
            self.objects.visible = flat and self.selection.visible
            self.objects.colormap = cyclic_colormap(["white"]) if flat else self._colourful
            self.objects.contour, self.objects.opacity = int(flat), 0.7 if flat else 0.5

    def _on_change(self) -> None:
        self._redrawing.start(self._redraw())
        self._updating_features.start(self._update_features())

    def _on_frame(self, t: int) -> None:
        if self._viewer and t == current_frame(self._viewer, self.objects, self.layout):
            self._redrawing.start(self._redraw())

    def _redraw(self) -> Iterator[None]:
        for layer in (self.objects, self.selection, *self.classes):
            layer.refresh(extent=False)
            yield

    def _update_features(self) -> Iterator[None]:
        """Give each layer its objects' measurements, and bring the tracks up to date."""
        document = self.document
        self.objects.editable = not document.running
        features = document.objects.assign(index=document.labels)
        self.objects.features = features
        for name, layer in zip(document.class_names, self.classes, strict=False):
            yield
            layer.features = features[features["class"] == name]
        yield
        data = track_data(document.objects, self.layout)
        yield
        self._show_tracks(data)

    def _show_tracks(self, data: TrackData | None) -> None:
        viewer, old = self._viewer, self.tracks
        if data is None:
            self.tracks = None
            if viewer is not None and old in viewer.layers:
                viewer.layers.remove(old)
        elif old is None:
            self.tracks = tracks_layer(data, f"tracks ({self.document.result.run.name})")
            self.tracks.metadata[ROLE], self.tracks.visible = RESULT, self.selection.visible
            place([self.tracks], self.objects)
            if viewer is not None and not self.is_closed:
                active = viewer.layers.selection.active
                viewer.add_layer(self.tracks)
                viewer.layers.selection.active = active
        elif not data.is_in(old):
            old.data, old.graph = data

    def _on_selection(self) -> None:
        selection = self.document.selection
        self.selection.refresh(extent=False)
        # The brush extends the selected object, or else begins a new one.
        unused = self.document.result.reserve_labels(0) + 1
        self.objects.selected_label = selection[-1] if selection else unused

    def _on_picked(self) -> None:
        label = int(self.objects.selected_label)
        if label not in self.document.selection and label in self.document.labels:
            self.document.select([label])

    def _on_removed(self, event: Any) -> None:
        viewer, kept = self._viewer, (self.objects, *self.classes)
        if viewer is None or event.value not in kept or any(k in viewer.layers for k in kept):
            return
        self.is_closed, self._viewer = True, None
        self._links.close()
        self._updating_features.stop()
        self._arranging.start(remove_layers(viewer, self.layers))
        self._keep_recovery_copy()

    def _keep_recovery_copy(self) -> None:
        self.edits.keep_recovery_copy()
