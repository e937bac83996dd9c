"""A correction to one frame's labels, while it is being worked out."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Box, Mask
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.edit.history import Patch
from cellsieve.engine.edit.masks import box_around, neighbourhood, pieces
from cellsieve.engine.errors import InputError
from cellsieve.engine.measure.neighbours import NEIGHBOUR_GAP_PX
from cellsieve.engine.measure.spans import Spans
from cellsieve.engine.methods import method_of
from cellsieve.engine.training.outline import Outline


class FrameEdit:
    """A copy of a frame's labels to draw on.

    Attributes
    ----------
    sliced
        Objects lie in one slice each, as in a 3D frame that was segmented slice by slice.
    sources
        For each new label, the object whose class it takes; 0 for none.
    drawn
        The new labels that are not pieces of an older object.
    """

    def __init__(self, result: Result, t: int) -> None:
        self.t, self.sources = t, dict[int, int]()
        self.drawn: list[int] = []
        self.before = result.movie.frame(t)
        self.labels = self.before.copy()
        self.sliced = method_of(result.run.settings).slice_by_slice and self.labels.ndim == 3
        self._result = result
        self._corners: list[Array] = []

    def box_of(self, labels: Iterable[int], margin: int = 0) -> Box:
        """Return the box that holds the given objects, and `margin` voxels within their slices."""
        spans = Spans.of(self.labels, np.array(list(labels)))
        return self._box(spans.low.min(axis=1), spans.high.max(axis=1), margin)

    def set(self, box: Box, mask: Mask, label: int) -> None:
        self.labels[box][mask] = label
        self._corners += [np.array([s.start for s in box]), np.array([s.stop - 1 for s in box])]

    def voxels(self, indices: Sequence[Array] | Array) -> Array:
        """Return indices as an array with one row per axis, or refuse those outside the frame."""
        voxels, shape = np.array(indices, np.intp), self.labels.shape
        if len(voxels) != len(shape) or ((voxels < 0) | (shape <= voxels.T).T).any():
            raise InputError(f"a point lies outside the frame, whose shape is {shape}")
        return voxels

    def strokes(self, labels: Array | int, indices: Sequence[Array] | None) -> tuple[Array, Array]:
        """Return the voxels that a painted frame, or paint at `indices`, changes; and to what."""
        if indices is None:
            if np.shape(labels) != self.labels.shape:
                raise InputError(f"the painted frame must have the shape {self.labels.shape}")
            changed = np.unravel_index(np.flatnonzero(labels != self.labels), self.labels.shape)
            return np.array(changed), np.asarray(labels)[changed]
        voxels = self.voxels(indices)
        values = np.broadcast_to(labels, voxels.shape[1])
        differs = values != self.labels[*voxels]
        return voxels[:, differs], values[differs]

    def draw(self, box: Box, mask: Mask, source: int = 0) -> int:
        """Make an object that is no piece of an older one, and return its label."""
        self.drawn.append(self.create(box, mask, source))
        return self.drawn[-1]

    def create(self, box: Box, mask: Mask, source: int) -> int:
        """Give voxels a new label, and return it."""
        label = self._result.reserve_labels(1) + 1
        self.sources[label] = self.sources.get(source, source)
        self.set(box, mask, label)
        return label

    def paint(self, voxels: Array, value: int, extendable: list[int]) -> list[int]:
        """Add each piece of a stroke to the first `extendable` label it touches, or to a new one.

        New labels join `extendable`. A `value` of 0 erases. Returns the painted labels.
        """
        box = self._box(voxels.min(axis=1), voxels.max(axis=1), 1)
        stroke = np.zeros(self.labels[box].shape, bool)
        stroke[*(voxels - [[side.start] for side in box])] = True
        self.set(box, stroke, 0)
        painted, structure = [], neighbourhood(self.labels.ndim, self.sliced)
        for piece in pieces(stroke, self.sliced) if value else []:
            touched = self.labels[box][ndimage.binary_dilation(piece, structure)]
            label = next((label for label in extendable if label in touched), 0)
            if label:
                self.set(box, piece, label)
            else:
                extendable.append(label := self.draw(box, piece, value))
            painted.append(label)
        return painted

    def separate(self) -> dict[int, list[int]]:
        """Make each changed object one piece: the largest keeps the label, the rest get new ones.

        Returns the labels of the pieces of each object that fell apart.
        """
        spans, broken = Spans.of(self.labels, self.changed_labels()), {}
        for label, low, high in zip(spans.labels.tolist(), spans.low.T, spans.high.T, strict=True):
            box = self._box(low, high, 0)
            _, *rest = pieces(self.labels[box] == label, self.sliced)
            if rest:
                broken[label] = [label, *(self.create(box, piece, label) for piece in rest)]
        return broken

    def changed_labels(self) -> Array:
        """Return the labels that have gained or lost voxels."""
        before, after = self.before[self._touched()], self.labels[self._touched()]
        changed = before != after
        return np.setdiff1d(np.append(before[changed], after[changed]), [0])

    def labels_nearby(self) -> Array:
        """Return the labels that may have gained or lost a neighbour, or a voxel."""
        return np.union1d(self.changed_labels(), self.labels[self._touched(NEIGHBOUR_GAP_PX + 1)])

    def erased(self) -> Outline:
        """Return the voxels that an object had, and that none has now."""
        box = self._touched()
        return Outline(box, (self.before[box] > 0) & (self.labels[box] == 0))

    def patch(self) -> Patch:
        return Patch(self.t, self._touched(), Runs.pack(self.labels[self._touched()]))

    def _touched(self, margin: int = 0) -> Box:
        return self._box(np.min(self._corners, axis=0), np.max(self._corners, axis=0), margin)

    def _box(self, low: Array, high: Array, margin: int) -> Box:
        box = box_around(low, high, self.labels.shape, margin)
        return (slice(int(low[0]), int(high[0]) + 1), *box[1:]) if self.sliced else box
