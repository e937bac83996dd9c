"""A part of a frame in which every object has been outlined."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

from cellsieve.engine.data.arrays import Array, Box
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.geometry import Unit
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
        return self
