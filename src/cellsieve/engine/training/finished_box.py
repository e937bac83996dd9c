"""A part of a frame in which every object has been outlined."""

from collections.abc import Collection, Mapping

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

from cellsieve.engine.data.arrays import Array, Box, Mask
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.geometry import Unit
from cellsieve.engine.training.outline import bounding_box
from cellsieve.engine.training.stored_array import StoredArray

NOT_JUDGED = -1
# Sides of a square with the median object's area: the surroundings that are kept, as context.
MARGIN = 1.5


class FinishedBox(BaseModel):
    """Outlines that are complete, so that what lies between them teaches the background.

    Attributes
    ----------
    image, t, progress, spacing, unit, origin, crop
        As in a `Sample`.
    labels
        The objects in the crop, from 1 to n; 0 for background, and `NOT_JUDGED` elsewhere.
    class_names
        The class of each object.
    z
        The slice that a flat box lies in, if its frame has slices.
    drawn
        The start and stop of the rectangle along each axis of the frame, if a user drew one.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    image: str
    t: int
    progress: float
    spacing: tuple[float, ...]
    unit: Unit
    origin: tuple[int, ...]
    crop: StoredArray
    labels: StoredArray
    class_names: tuple[str, ...]
    z: int | None = None
    drawn: tuple[tuple[int, int], ...] | None = None

    @classmethod
    def of(cls, frame: Frame, box: Box, labels: Array, classes: Mapping[int, str]) -> "FinishedBox":
        """Cut a box out of a frame, with a margin.

        Parameters
        ----------
        labels
            Of the box's shape: any positive number for an object, 0 for background, and a
            negative number where nothing is known. Objects should not be cut by its edge.
        classes
            The class of each positive label.
        """
        numbers, places, sizes = np.unique(labels[labels > 0], False, True, True)
        own = np.where(labels < 0, NOT_JUDGED, 0).astype(np.int32)
        own[labels > 0] = places + 1
        size = np.median(sizes) * np.prod(frame.spacing) if len(sizes) else 0
        margins = (MARGIN * size ** (1 / frame.ndim) / np.array(frame.spacing)).astype(int).tolist()
        padding = [
            (min(margin, side.start), min(margin, length - side.stop))
            for margin, side, length in zip(margins, box, frame.shape, strict=True)
        ]
        wider = tuple(
            slice(s.start - a, s.stop + b) for s, (a, b) in zip(box, padding, strict=True)
        )
        return cls(
            image=frame.name,
            t=frame.t,
            progress=frame.progress,
            spacing=frame.spacing,
            unit=frame.unit,
            origin=tuple(side.start for side in wider),
            crop=frame.image[wider],
            labels=np.pad(own, padding, constant_values=NOT_JUDGED),
            class_names=tuple(classes[number] for number in numbers.tolist()),
        )

    @classmethod
    def all_of(
        cls, frame: Frame, labels: Array, classes: Mapping[int, str], *, slice_by_slice: bool
    ) -> list["FinishedBox"]:
        """Make a box of a frame's judged part, or a flat one for each slice that has such a part.

        `labels` and `classes` are as in `of`, but `labels` has the frame's shape.
        """
        if slice_by_slice and frame.ndim == 3:
            return [
                box.model_copy(update={"z": z})
                for z in np.flatnonzero((labels >= 0).any(axis=(1, 2))).tolist()
                for box in cls.all_of(frame.plane(z), labels[z], classes, slice_by_slice=False)
            ]
        if not (judged := labels >= 0).any():
            return []
        box = bounding_box(judged)
        return [cls.of(frame, box, labels[box], classes)]

    @property
    def frame_origin(self) -> tuple[int, ...]:
        """The crop's corner along every axis of its frame, even if the box is flat."""
        return self.origin if self.z is None else (self.z, *self.origin)

    @property
    def frame_labels(self) -> Array:
        """`labels` with every axis of the frame."""
        return self.labels if self.z is None else self.labels[None]

    @property
    def frame_crop(self) -> Box:
        """The index of `frame_labels` in the frame."""
        sides = zip(self.frame_origin, self.frame_labels.shape, strict=True)
        return tuple(slice(first, first + length) for first, length in sides)

    @property
    def bounds(self) -> Box:
        """The rectangle that was drawn, or else the judged part, as an index of the frame."""
        if self.drawn is not None:
            return tuple(slice(*side) for side in self.drawn)
        sides = zip(bounding_box(self.frame_labels >= 0), self.frame_origin, strict=True)
        return tuple(slice(side.start + first, side.stop + first) for side, first in sides)

    def lies_in(self, image: str, t: int, shape: tuple[int, ...]) -> bool:
        """Return whether it is from this frame of this image, and fits into `shape`."""
        same = (self.image, self.t, len(self.frame_origin)) == (image, t, len(shape))
        return same and all(s.stop <= n for s, n in zip(self.frame_crop, shape, strict=True))

    def without(self, objects: Collection[int], area: Mask | None = None) -> "FinishedBox | None":
        """Stop judging some objects, and the background in `area`.

        Returns None if that leaves no object of those it had, or nothing at all.
        """
        kept = [n for n in range(1, len(self.class_names) + 1) if n not in objects]
        # The last entry is the one that `NOT_JUDGED` indexes.
        numbers = np.full(len(self.class_names) + 2, NOT_JUDGED, np.int32)
        numbers[[0, *kept]] = np.arange(len(kept) + 1)
        labels = numbers[self.labels]
        if area is not None:
            labels[area & (labels == 0)] = NOT_JUDGED
        if np.array_equal(labels, self.labels):
            return self
        if labels.max() < min(len(self.class_names), 1):
            return None
        names = tuple(self.class_names[n - 1] for n in kept)
        return self.model_copy(update={"labels": labels, "class_names": names})

    def renamed(self, names: Mapping[str, str]) -> "FinishedBox | None":
        """Rename the classes. Objects of a class that `names` lacks are no longer judged."""
        box = self.without({n for n, name in enumerate(self.class_names, 1) if name not in names})
        if box is None or (new := tuple(names[n] for n in box.class_names)) == box.class_names:
            return box
        return box.model_copy(update={"class_names": new})

    @model_validator(mode="after")
    def _parts_agree(self) -> "FinishedBox":
        crop, labels = self.crop, self.labels
        if labels.dtype.kind != "i" or labels.ndim not in (2, 3) or not (labels >= 0).any():
            raise ValueError("a box's outlines are empty or damaged")
        if crop.dtype.kind != "f" or crop.shape != labels.shape or not np.isfinite(crop).all():
            raise ValueError("a box's pixels are damaged, or do not fit its outlines")
        if not np.array_equal(np.unique(labels[labels > 0]), np.arange(len(self.class_names)) + 1):
            raise ValueError("a box needs one class for each of its objects")
        if {len(self.spacing), len(self.origin)} != {labels.ndim} or min(self.spacing) <= 0:
            raise ValueError("a box needs an origin and a positive spacing for each axis")
        if self.z is not None and (self.z < 0 or labels.ndim != 2):
            raise ValueError("only a flat box lies in a slice")
        if self.drawn is not None and (
            len(self.drawn) != len(self.frame_origin) or any(not 0 <= a < b for a, b in self.drawn)
        ):
            raise ValueError("a box's rectangle is damaged")
        return self
