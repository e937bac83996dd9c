"""The selection and the seeds of a split, drawn so that they hide little of the image."""

import numpy as np
import pandas as pd
from scipy import ndimage

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.edit.masks import box_around, outlines
from cellsieve.engine.measure.spans import Spans
from cellsieve.widgets.layers.axis_layout import AxisLayout
from cellsieve.widgets.layers.canvas import voxels_across
from cellsieve.widgets.layers.colours import HIGHLIGHT, cyclic_colormap
from cellsieve.widgets.layers.frame_array import FrameArray
from cellsieve.widgets.layers.marks import hollowed
from cellsieve.widgets.result_view.group import SELECTION, LayerGroup
from cellsieve.widgets.state.document import Document

# Selected objects take turns with these, so that the parts of a split can be told apart.
SELECTION_COLOURS = (HIGHLIGHT, "#00ffff", "#ff9500")
SEED_COLOUR, SEED = "#ffffff", len(SELECTION_COLOURS) + 1
# A seed's radius, as a share of its object's.
SEED_RADII = 0.2
# The selection's outline is about this wide on the screen, or one voxel if that is wider.
OUTLINE_PX = 1.5


class SelectionLayer:
    """Outlines the selected objects in a slice. In the 3D view, each is three hoops."""

    def __init__(self, group: LayerGroup, document: Document, layout: AxisLayout) -> None:
        self._group, self._document, self._width = group, document, 1
        self._is_blank = True
        data = FrameArray(
            layout, np.uint8, self._frame, read_slice=self._plane, shown=self._outlined
        )
        colormap = cyclic_colormap([*SELECTION_COLOURS, SEED_COLOUR])
        self.layer = group.labels(data, opacity=1, colormap=colormap)
        self.layer.editable = False
        group.add(self.layer, "selected", SELECTION)

    def redraw(self) -> None:
        was_blank, self._is_blank = self._is_blank, not self._document.selection
        if not (was_blank and self._is_blank):
            self._width = self._wanted_width()
            self.layer.refresh(extent=False, thumbnail=False)

    def follow_zoom(self) -> None:
        if not self._is_blank and self._width != (width := self._wanted_width()):
            self._width = width
            self.layer.refresh(extent=False, thumbnail=False)

    def _wanted_width(self) -> int:
        viewer = self._group.viewer
        return voxels_across(viewer, self.layer, OUTLINE_PX) if viewer else 1

    def _frame(self, t: int) -> Array | None:
        document, as_hoops = self._document, not self._group.is_flat
        return _marks(document, document.frame(t), 0, as_hoops=as_hoops) if self._is_in(t) else None

    def _plane(self, t: int, z: int) -> Array | None:
        document = self._document
        return _marks(document, document.plane(t, z)[None], z)[0] if self._is_in(t) else None

    def _is_in(self, t: int) -> bool:
        here = self._document.labels[self._document.objects["t"] == t]
        return bool(np.isin(here, self._document.selection).any())

    def _outlined(self, marks: Array) -> Array:
        if marks.ndim == 3 and not self._group.is_flat:
            return marks
        outlined = hollowed(marks, self._width)
        return np.where(marks == SEED, marks, outlined) if self._document.drawn_seeds else outlined


def _marks(document: Document, labels: Array, first_slice: int, *, as_hoops: bool = False) -> Array:
    """Number by colour the selected objects and the seeds in a frame, or in some of its slices."""
    selection, marks = pd.Index(document.selection), np.zeros(labels.shape, np.uint8)
    if as_hoops and labels.ndim == 3:
        for label, outline in outlines(labels, selection.to_numpy()):
            turn = document.selection.index(label)
            marks[outline.box][_hoops(outline.mask)] = turn % len(SELECTION_COLOURS) + 1
    elif len((spans := Spans.of(labels, selection.to_numpy())).labels):
        turns = selection.get_indexer(pd.Index(spans.labels)) % len(SELECTION_COLOURS) + 1
        marks[*spans.indices()] = np.repeat(turns, spans.sizes)
    spacing = np.array(document.result.run.geometry.spacing)
    for seed in map(np.array, document.drawn_seeds):
        seed[0] -= first_slice
        reach = np.maximum(SEED_RADII * document.radius(selection[0]), spacing[-1]) / spacing
        box = box_around(seed - reach.astype(int), seed + reach.astype(int), labels.shape)
        if box[0].start < box[0].stop:
            offsets = (np.moveaxis(np.mgrid[box], 0, -1) - seed) / reach
            marks[box][np.linalg.norm(offsets, axis=-1) <= 1] = SEED
    return marks


def _hoops(mask: Array) -> Array:
    """Return the edges of a mask's three middle sections."""
    hoops = np.zeros_like(mask)
    for axis, middle in enumerate(np.rint(ndimage.center_of_mass(mask)).astype(int)):
        section = np.moveaxis(mask, axis, 0)[middle]
        np.moveaxis(hoops, axis, 0)[middle] |= section & ~ndimage.binary_erosion(section)
    return hoops
