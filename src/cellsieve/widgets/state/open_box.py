"""A box whose objects are being put right."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Labels, Mask
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import FrameResult, Result, Run
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.editor import Editor
from cellsieve.engine.errors import InputError
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of
from cellsieve.engine.training.finished_box import NOT_JUDGED, FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Proposal, bounding_box
from cellsieve.widgets.state.box_edges import deleted_at_the_edge, rim
from cellsieve.widgets.state.box_start import BoxStart
from cellsieve.widgets.state.picking import first_object

# A stroke is a loop if filling it makes it this many times as large. A scribble has small holes.
LOOP = 1.25


class OpenBox:
    """A box's objects as a small result, which an `Editor` corrects. Call it from one worker.

    Attributes
    ----------
    selection
        The labels that the next merge, split, deletion or class applies to.
    seeds
        The points clicked in the selected object, which seed a split.
    proposal
        The outlines of the object that the last edit added, if it did.
    """

    def __init__(self, stack: Stack, frame: Frame, model: Model, start: BoxStart) -> None:
        method = method_of(model.settings)
        self.frame, self.bounds, self._start = frame, start.bounds, start
        self._flat = method.slice_by_slice and frame.ndim == 3
        result = Result(
            Run(
                name=stack.name,
                settings=model.settings,
                geometry=stack.geometry,
                classes=model.classes,
                channel=frame.channel,
            )
        )
        objects = measure_objects(frame, start.labels, method.measurements)
        objects["class"] = np.array(start.class_names, str)
        objects["confidence"], objects["doubtful"] = 1.0, False
        result.add(FrameResult(frame.t, Runs.pack(start.labels), objects))
        self.editor = Editor(result, stack)
        self.selection: tuple[int, ...] = ()
        self.seeds: list[tuple[int, ...]] = []
        self.proposal: Proposal | None = None

    @property
    def labels(self) -> Labels:
        return self.editor.result.movie.frame(self.frame.t)

    @property
    def classes(self) -> dict[int, str]:
        objects = self.editor.result.objects
        return dict(zip(objects["label"].tolist(), objects["class"].tolist(), strict=True))

    def click(
        self, ray: Array, class_name: str, propose: Callable[[], Proposal], *, extend: bool
    ) -> None:
        """Select the first object among the voxels of `ray`, or else add what `propose` finds."""
        if found := first_object(ray, self.labels[*ray.T]):
            label, seed = found
            seeds = [*self.seeds, seed] if extend and self.selection == (label,) else [seed]
            self._select(*dict.fromkeys([*self.selection, label] if extend else [label]))
            self.seeds = seeds
        elif not extend:
            self._add(propose(), class_name)

    def deselect(self) -> None:
        self._select()

    def can_step(self, by: int) -> bool:
        proposal = self.proposal
        return proposal is not None and 0 <= proposal.best + by < len(proposal.outlines)

    def step(self, by: int) -> None:
        """Swap the object just added for its next looser outline, or with -1 the next tighter."""
        if self.proposal is not None and self.can_step(by):
            class_name = self.classes[self.selection[0]]
            self.editor.undo()
            try:
                self._add(replace(self.proposal, best=self.proposal.best + by), class_name)
            except InputError:
                self.editor.redo()
                raise

    def merge(self) -> None:
        self._select(self.editor.merge(self.selection))

    def split(self) -> None:
        if len(self.selection) != 1:
            raise InputError("click the one object to split first")
        self.editor.split(self.selection[0], self.seeds if len(self.seeds) > 1 else ())
        self._select()

    def delete(self) -> None:
        self.editor.delete(self.selection)
        self._select()

    def clear(self) -> None:
        self.editor.delete(self.classes)
        self._select()

    def reclassify(self, class_name: str) -> None:
        classes = self.classes
        if any(classes[label] != class_name for label in self.selection):
            self.editor.reclassify(self.selection, class_name)
            self._select(*self.selection)

    def paint(self, stroke: Mask, start: tuple[int, ...] | None, class_name: str) -> None:
        """Make an object of a loop. Any other stroke grows the object in which it began."""
        label = self._grown_by(stroke, start)
        whole = _filled(stroke | (self.labels == label) if label else stroke)
        if not label and not whole[self.bounds].any():
            raise InputError("that is outside the box")
        # What is left of an object that was mostly painted over would be slivers.
        sizes = np.bincount(self.labels[self.labels > 0], minlength=1)
        replaced = np.bincount(self.labels[whole], minlength=len(sizes)) > sizes / 2
        replaced[0] = False
        voxels = np.nonzero(whole | replaced[self.labels])
        label = label or self.editor.result.reserve_labels(1) + 1
        self._select(*self.editor.painted(self.frame.t, label * whole[voxels], voxels, class_name))

    def erase(self, stroke: Mask) -> None:
        self.editor.painted(self.frame.t, 0, np.nonzero(stroke))
        self._select()

    def undo(self) -> None:
        self.editor.undo()
        self._select()

    def redo(self) -> None:
        self.editor.redo()
        self._select()

    def draft(self) -> FinishedBox | None:
        """Return the box as it stands, to be reopened later; None if it has not been edited."""
        return self._stored(self._start.unjudged) if self.editor.can_undo else None

    def finished(self) -> FinishedBox:
        """Return the box to learn from. Its objects are whole, even where its edge cuts them."""
        unjudged = self._start.unjudged | rim(self.labels, self.bounds, self.frame.spacing)
        unjudged |= deleted_at_the_edge(self._start.labels, self.labels, self.bounds)
        if (box := self._stored(unjudged)) is None:
            raise InputError("this box holds nothing to learn from: outline an object, or discard")
        return box

    def _grown_by(self, stroke: Mask, start: tuple[int, ...] | None) -> int:
        """Return the object that a stroke adds to; 0 if it makes a new one."""
        label = int(self.labels[start]) if start else 0
        if self.frame.ndim == 2 or self._flat:
            # A loop around a cell often begins on the edge of its neighbour.
            is_loop = np.count_nonzero(_filled(stroke)) > LOOP * np.count_nonzero(stroke)
            return 0 if is_loop else label
        if not label and len(self.selection) == 1:
            # A solid object is drawn slice by slice, so a stroke above or below continues it.
            own, filled = self.labels == self.selection[0], _filled(stroke)
            if (own[1:] & filled[:-1]).any() or (own[:-1] & filled[1:]).any():
                return self.selection[0]
        return label

    def _stored(self, unjudged: Mask) -> FinishedBox | None:
        labels = np.full(self.frame.shape, NOT_JUDGED, np.int32)
        labels[self.bounds][~unjudged] = 0
        np.copyto(labels, self.labels, "unsafe", where=self.labels > 0)
        drawn = tuple((side.start, side.stop) for side in self.bounds)
        z = drawn[0][0] if self._flat else None
        frame, labels = (self.frame, labels) if z is None else (self.frame.plane(z), labels[z])
        if not (covered := labels >= 0).any():
            return None
        covered[self.bounds[-frame.ndim :]] = True
        crop = bounding_box(covered)
        box = FinishedBox.of(frame, crop, labels[crop], self.classes)
        return box.model_copy(update={"z": z, "drawn": drawn})

    def _add(self, proposal: Proposal, class_name: str) -> None:
        outline = proposal.outline
        voxels = np.argwhere(outline.mask) + [side.start for side in outline.box]
        low, high = zip(*((side.start, side.stop) for side in self.bounds), strict=True)
        if not ((voxels >= low) & (voxels < high)).all(axis=1).any():
            raise InputError("that is outside the box")
        self._select(self.editor.add(self.frame.t, outline, class_name))
        self.proposal = proposal

    def _select(self, *labels: int) -> None:
        self.selection, self.seeds, self.proposal = labels, [], None


def _filled(mask: Mask) -> Mask:
    """Fill the holes in each slice."""
    filled = mask.copy()
    crop = filled[bounding_box(mask)]
    for plane in [crop] if crop.ndim == 2 else crop:
        plane[:] = ndimage.binary_fill_holes(plane)
    return filled
