"""A result in the viewer: its objects, each class that has any, the tracks and the selection."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from itertools import compress
from typing import Any

import napari
import numpy as np
from napari.layers import Image, Labels, Layer, Points, Tracks
from psygnal import Signal
from qtpy.QtWidgets import QApplication

from cellsieve.engine.analysis.update import lacks_findings, update_findings
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.classes import PALETTE
from cellsieve.engine.training.model import Model
from cellsieve.plots.drawing.colouring import CLASS, LINEAGE
from cellsieve.widgets.layers.axis_layout import AxisLayout
from cellsieve.widgets.layers.canvas import current_frame, go_to, in_view, sliced_axes
from cellsieve.widgets.layers.colours import ON_TOP, cyclic_colormap
from cellsieve.widgets.layers.frame_array import FrameArray, type_only
from cellsieve.widgets.layers.layer_list import insert_quietly, remove_layers
from cellsieve.widgets.layers.placement import on_move, place, placement
from cellsieve.widgets.layers.roles import RESULT, ROLE
from cellsieve.widgets.result_view import colours
from cellsieve.widgets.result_view.edits import EditQueue
from cellsieve.widgets.result_view.foci import foci_layer, show_foci
from cellsieve.widgets.result_view.selection import SEED_COLOUR, SELECTION_COLOURS, selection_marks
from cellsieve.widgets.result_view.tracks import TrackData, near_slice, track_data, tracks_layer
from cellsieve.widgets.signals import listen
from cellsieve.widgets.state.document import Document
from cellsieve.widgets.tasks.steps import StepRunner

FILL_OPACITY, CONTOUR_OPACITY = 0.4, 0.9
# The selection's outline is about this wide on the screen, or one voxel if that is wider.
OUTLINE_PX = 1.5


class ResultArray(FrameArray):
    """A result layer's data. `views_in` finds a viewer's results through its `view`."""

    def __init__(self, view: "ResultView", **options: Any) -> None:
        super().__init__(view.layout, np.uint32, view.document.frame, **options)
        self.view = view


class ResultView:
    """Keeps a document's layers up to date, whether or not a dock is open.

    The result stays open for as long as `objects` or one of `classes` is in the viewer.

    Attributes
    ----------
    classes
        A layer for each class that has objects, by name, if the result has several classes.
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
        self.classes: dict[str, Labels] = {}
        self.tracks: Tracks | None = None
        self.foci: Points | None = None
        self._repeated: object = None
        self._viewer: napari.Viewer | None = None
        self._links = ExitStack()
        self._arranging, self._redrawing, self._updating = StepRunner(), StepRunner(), StepRunner()
        self._chosen_colouring, self._coloured_at, self._brush_label = "", 0, 0
        self._track_rows = document.objects[:0]
        self._track_colours = np.empty((0, 3))
        self._marks = lru_cache(maxsize=1)(partial(selection_marks, document))
        self.objects = self._layer("objects", ResultArray(self, write=self._paintable_frame), where)
        self.objects.brush_size = 4
        marks = FrameArray(layout, np.uint8, lambda t: self._marks(t, as_hoops=not self._is_flat))
        self.selection = self._layer("selected", marks, where)
        self.selection.colormap = cyclic_colormap([*SELECTION_COLOURS, SEED_COLOUR])
        self.selection.editable, self.selection.opacity = False, 1
        self.edits = EditQueue(document, self.objects)
        document.changed.connect(self._on_change)
        document.selected.connect(self._on_selection)
        document.frame_added.connect(self._on_frame)
        self.objects.events.selected_label.connect(self._on_picked)
        self._choose_brush_label()

    @property
    def layers(self) -> list[Layer]:
        marks = [layer for layer in (self.tracks, self.foci) if layer is not None]
        return [*self.classes.values(), self.objects, *marks, self.selection]

    @property
    def busy(self) -> bool:
        steps = (self._arranging, self._redrawing, self._updating)
        return self.edits.busy or any(each.busy for each in steps)

    @property
    def colour_by(self) -> str:
        """What the user chose to colour by, while the result has it; or else the usual."""
        choices = colours.colour_choices(self.document.shown)
        return self._chosen_colouring if self._chosen_colouring in choices else choices[0]

    def colour(self, by: str) -> None:
        self._chosen_colouring = by
        self._dress()
        self._redrawing.start(self._redraw())
        self.recoloured.emit()

    def attach(self, viewer: napari.Viewer) -> None:
        """Begin to follow the viewer that the layers are in, or are about to be added to."""
        if self._viewer is not None:
            return
        self._viewer, self.is_closed = viewer, False
        listen(self._links, viewer.layers.events.removed, self._on_removed)
        listen(self._links, viewer.dims.events.ndisplay, self._on_ndisplay)
        listen(self._links, viewer.dims.events.point, self._on_slider)
        listen(self._links, viewer.dims.events.order, self._colour_tracks)
        listen(self._links, viewer.scene.camera.events.zoom, self._outline_selection)
        # napari warns on switching to 3D, before `_dress` can take the contours off.
        warnings.filterwarnings("ignore", "Contours are not displayed during 3D")
        if application := QApplication.instance():
            listen(self._links, application.aboutToQuit, self.edits.close)
        self._dress()
        self._arranging.start(self._arrange(viewer))
        self._on_change()

    def follow_image(self, image: Image) -> None:
        self.images = [image]
        on_move(self._links, image, self._place)

    def show(self, shown: bool = True) -> None:
        """Show the layers, restoring any that was deleted; or hide them."""
        for layer in self.layers:
            layer.visible = shown
        if shown and self._viewer is not None:
            self._dress()
            self._arranging.start(self._arrange(self._viewer))

    def go_to(self, label: int) -> None:
        """Move the sliders and the camera to an object."""
        row, axes = self.document.row(label), self.layout.geometry.frame_axes.lower()
        t, point = int(row["t"]), np.array([row[axis] for axis in axes], float)
        if self.document.frame(t)[*np.rint(point).astype(int)] != label:
            # The centre of a bent object lies outside it, perhaps in a slice that misses it.
            voxels = np.argwhere(self.document.frame(t) == label)
            point = voxels[np.square(voxels - point).sum(axis=1).argmin()] if len(voxels) else point
        self.go_to_point(t, point.tolist(), self.document.radius(label))

    def go_to_point(self, t: int, point: Sequence[float], radius: float = np.inf) -> None:
        """Show a voxel, zooming in if an object of this radius would be tiny."""
        if self._viewer is not None:
            width = 2 * radius / self.document.result.run.geometry.spacing[-1]
            go_to(self._viewer, self.objects, self.layout, t, point, width)

    def out_of_sight(self, labels: Sequence[int]) -> list[int]:
        """Return those of `labels` of which the canvas shows no voxel."""
        viewer, drawn = self._viewer, (*self.classes.values(), self.objects, self.selection)
        if viewer is None or not any(layer.visible and layer in viewer.layers for layer in drawn):
            return list(labels)
        frame = self.document.frame(self._t)
        seen = frame[in_view(viewer, self.objects, self.layout)]
        return list(compress(labels, ~np.isin(labels, seen[seen != 0])))

    @property
    def _t(self) -> int:
        return current_frame(self._viewer, self.objects, self.layout) if self._viewer else 0

    @property
    def _is_flat(self) -> bool:
        return self._viewer is None or self._viewer.dims.ndisplay == 2

    @property
    def _shows_classes(self) -> bool:
        return len(self.document.result.run.classes) > 1 and self.colour_by == CLASS

    def _layer(self, title: str, data: FrameArray, where: dict[str, Any]) -> Labels:
        name = f"{title} ({self.document.result.run.name})"
        look = {"opacity": FILL_OPACITY, "blending": ON_TOP}
        return Labels(data, name=name, metadata={ROLE: RESULT}, **look, **where)

    def _arrange(self, viewer: napari.Viewer) -> Iterator[None]:
        added = False
        for layer in self.layers:
            if layer not in viewer.layers and layer in self.layers:
                self._insert(layer)
                added = True
                yield
        if (added or viewer.layers.selection.active in self.layers) and not self.is_closed:
            viewer.layers.selection.active = self.objects

    def _insert(self, layer: Layer) -> None:
        """Add a layer that has become needed, below the next of this result's."""
        if (viewer := self._viewer) is not None:
            above = self.layers[self.layers.index(layer) + 1 :]
            places = [viewer.layers.index(each) for each in above if each in viewer.layers]
            insert_quietly(viewer, min(places, default=len(viewer.layers)), layer)

    def _remove(self, layer: Layer) -> None:
        if self._viewer is not None and layer in self._viewer.layers:
            self._viewer.layers.remove(layer)

    def _paintable_frame(self, t: int) -> Array:
        return self.edits.paintable_frame(t)

    def _place(self) -> None:
        place(self.layers, self.images[0])

    def _dress(self) -> None:
        """Over the class layers, show `objects` as contours; in 3D, which has none, hide it."""
        shown, classes, flat = self.selection.visible, self._shows_classes, self._is_flat
        for layer in self.classes.values():
            layer.visible = shown and classes
        self.objects.visible = shown and (flat or not classes)
        if self.objects.contour != (classes and flat):
            self.objects.contour = int(classes and flat)
            self.objects.opacity = CONTOUR_OPACITY if self.objects.contour else FILL_OPACITY
        self._outline_selection()

    def _outline_selection(self) -> None:
        if self._viewer is not None:
            voxel_px = self._viewer.scene.camera.zoom * abs(self.selection.scale[-1])
            width = max(round(OUTLINE_PX / voxel_px), 1) * self._is_flat
            if self.selection.contour != width and (self.document.selection or not width):
                self.selection.contour = width

    def _on_ndisplay(self) -> None:
        self._dress()
        self._redrawing.start(self._redraw())

    def _on_slider(self) -> None:
        self._colour_tracks()
        if not colours.reaches(self.document.objects, self._coloured_at, self._t):
            self._redrawing.start(self._redraw())

    def _on_change(self) -> None:
        self._marks.cache_clear()
        self._choose_brush_label()
        self.objects.editable = not self.document.running
        self._redrawing.start(self._redraw())
        self._updating.start(self._update_layers())

    def _on_frame(self, t: int) -> None:
        if self._viewer and t == self._t:
            self._redrawing.start(self._redraw())

    def _redraw(self) -> Iterator[None]:
        """Colour the layers, which has napari read them anew."""
        result, by, self._coloured_at = self.document.shown, self.colour_by, self._t
        own = colours.identity_of(result.objects) if self._shows_classes else by
        tints = colours.object_colours(result, own, shaded=own in (CLASS, LINEAGE))
        self.objects.colormap = colours.label_colormap(result.objects, tints, self._t, PALETTE)
        if self.objects.show_selected_label:
            self.objects.show_selected_label = True  # New colours do not know of it.
        self.selection.refresh(extent=False)
        yield
        yield from self._colour_classes(list(self.classes))
        if data := track_data(result.objects, self.layout):
            yield
            self._track_rows, self._track_colours = result.objects.iloc[data.rows], tints[data.rows]
        self._show_tracks(data)

    def _colour_classes(self, names: Sequence[str]) -> Iterator[None]:
        result = self.document.shown
        tints = colours.object_colours(result, CLASS, shaded=not self._is_flat) if names else None
        for kind in result.run.classes:
            if tints is not None and kind.name in names and kind.name in self.classes:
                rows = (result.objects["class"] == kind.name).to_numpy()
                self.classes[kind.name].colormap = colours.label_colormap(
                    result.objects[rows], tints[rows], self._t, [kind.colour]
                )
                yield

    def _update_layers(self) -> Iterator[None]:
        """Give each layer its objects' measurements, and each class that has objects a layer."""
        document = self.document
        features, names = document.objects.assign(index=document.labels), document.class_names
        self.objects.features = features
        yield
        self._show_foci()
        self._repeat_analyses()
        for number, name in enumerate(names if len(names) > 1 else ()):
            yield
            rows = features[features["class"] == name]
            if len(rows) and name not in self.classes:
                data = ResultArray(self, shown=partial(document.of_class, number))
                layer = self._layer(name, data, placement(self.objects))
                layer.editable = False
                layer.visible = self.selection.visible and self._shows_classes
                layers = self.classes | {name: layer}
                self.classes = {each: layers[each] for each in names if each in layers}
                list(self._colour_classes([name]))
                self._insert(layer)
            if len(rows):
                self.classes[name].features = rows
            elif name in self.classes:
                self._remove(self.classes.pop(name))

    def _show_foci(self) -> None:
        if "t" not in (foci := self.document.shown.foci):
            old, self.foci = self.foci, None
            if old is not None:
                self._remove(old)
        elif self.foci is None:
            self.foci = foci_layer(self.layout, f"foci ({self.document.result.run.name})")
            self.foci.metadata[ROLE], self.foci.visible = RESULT, self.selection.visible
            place([self.foci], self.objects)
            show_foci(self.foci, foci, self.layout)
            self._insert(self.foci)
        else:
            show_foci(self.foci, foci, self.layout)

    def _repeat_analyses(self) -> None:
        """Work out, once, the findings that a rerun or a recovered result is to have and lacks."""
        document, result = self.document, self.document.result
        ready = document.stack is not None and not document.running
        if ready and self._repeated is not result and lacks_findings(result):
            self._repeated = result
            self.edits.apply(lambda editor: update_findings(result, editor.stack))

    def _show_tracks(self, data: TrackData | None) -> None:
        if data is None:
            old, self.tracks = self.tracks, None
            if old is not None:
                self._remove(old)
        elif self.tracks is None:
            self.tracks = tracks_layer(data, f"tracks ({self.document.result.run.name})")
            self.tracks.metadata[ROLE], self.tracks.visible = RESULT, self.selection.visible
            place([self.tracks], self.objects)
            self._insert(self.tracks)
        elif not data.is_in(self.tracks):
            self.tracks.data, self.tracks.graph = data.vertices, data.graph
        self._colour_tracks()

    def _colour_tracks(self) -> None:
        """Give each track its cell's colour, and make those far from the slice transparent."""
        rows = self._track_rows
        if self._viewer is None or self.tracks is None or len(rows) != len(self.tracks.data):
            return
        sliced = sliced_axes(self._viewer, self.objects, self.layout)
        geometry = self.document.result.run.geometry
        near = near_slice(rows, geometry, self._t, sliced) if sliced else np.ones(len(rows))
        # The lines from mothers to daughters cannot be hidden one by one.
        self.tracks.display_graph = not sliced
        self.tracks.track_colors = np.column_stack([self._track_colours, near])

    def _on_selection(self) -> None:
        self._marks.cache_clear()
        self._outline_selection()
        self.selection.refresh(extent=False)
        self._choose_brush_label()

    def _choose_brush_label(self) -> None:
        """The brush extends the selected object, or else begins a new one."""
        selection, unused = self.document.selection, self.document.result.reserve_labels(0) + 1
        if selection or self.objects.mode == "pan_zoom":
            self._brush_label = selection[-1] if selection else unused
            with type_only():
                self.objects.selected_label = self._brush_label

    def _on_picked(self) -> None:
        if not self.objects.show_selected_label:
            # It is unused then, and napari fails on a hidden layer if it is over 255.
            self.objects.colormap.selection = 0
        # napari also reports a label that has not changed, as when the colours are set.
        if (label := int(self.objects.selected_label)) != self._brush_label:
            self._brush_label = label
            if label in self.document.labels:
                self.document.select([label])

    def _on_removed(self, event: Any) -> None:
        viewer, kept = self._viewer, (self.objects, *self.classes.values())
        if viewer is None or event.value not in kept or any(k in viewer.layers for k in kept):
            return
        self.is_closed, self._viewer = True, None
        self._links.close()
        self._updating.stop()
        self._redrawing.stop()
        self.edits.close()
        self._arranging.start(remove_layers(viewer, self.layers))
