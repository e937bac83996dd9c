"""A validated object, with enough of its surroundings to describe it again."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.geometry import Unit
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.stored_array import StoredArray


class Sample(BaseModel):
    """An outline that the user accepted or rejected.

    Attributes
    ----------
    class_name
        None for a rejected outline: "not an object".
    image, t, point
        Where it was clicked; `point` indexes the frame.
    progress
        The frame's place in its movie, from 0 to 1.
    origin
        The corner of `crop` in the frame.
    crop, mask
        The pixels around the object, and the object among them.
    context
        What the method needs to know of the rest of the frame, such as its typical brightness.
    descriptors
        The object's descriptors, by name.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    class_name: str | None
    image: str
    t: int
    point: tuple[int, ...]
    progress: float
    spacing: tuple[float, ...]
    unit: Unit
    origin: tuple[int, ...]
    crop: StoredArray
    mask: StoredArray
    context: dict[str, float] = {}
    descriptors: dict[str, float] = {}

    @classmethod
    def of(
        cls,
        frame: Frame,
        outline: Outline,
        point: tuple[int, ...],
        class_name: str | None,
        context: Mapping[str, float],
        descriptors: Mapping[str, float],
    ) -> "Sample":
        """Cut a sample out of a frame. The outline's box is the crop, so give it a margin."""
        return cls(
            class_name=class_name,
            image=frame.name,
            t=frame.t,
            point=point,
            progress=frame.progress,
            spacing=frame.spacing,
            unit=frame.unit,
            origin=tuple(side.start for side in outline.box),
            crop=frame.image[outline.box],
            mask=outline.mask,
            context=dict(context),
            descriptors=dict(descriptors),
        )

    @model_validator(mode="after")
    def _parts_agree(self) -> "Sample":
        if self.mask.dtype != bool or self.mask.ndim not in (2, 3) or not self.mask.any():
            raise ValueError("the outline is empty or damaged")
        if self.crop.dtype.kind != "f" or self.crop.shape != self.mask.shape:
            raise ValueError("the stored pixels do not fit the outline")
        if not np.isfinite(self.crop).all():
            raise ValueError("the stored pixels are not all finite")
        if {len(self.spacing), len(self.point), len(self.origin)} != {self.mask.ndim}:
            raise ValueError("spacing, point and origin need one value for each axis")
        if min(self.spacing) <= 0:
            raise ValueError("the spacing must be positive")
        return self

    @property
    def size(self) -> float:
        """The object's volume, or area in 2D."""
        return float(np.count_nonzero(self.mask) * np.prod(self.spacing))

    @property
    def outline(self) -> Outline:
        """The object, placed in its frame."""
        sides = zip(self.origin, self.mask.shape, strict=True)
        return Outline(tuple(slice(first, first + length) for first, length in sides), self.mask)

    def lies_in(self, image: str, t: int, shape: tuple[int, ...]) -> bool:
        """Return whether it is from this frame of this image, and was clicked within `shape`."""
        same = (self.image, self.t, len(self.point)) == (image, t, len(shape))
        return same and bool(np.less(self.point, shape).all())

    def voxels(self, shape: tuple[int, ...]) -> tuple[Array, ...]:
        """Return the outline as an index of its frame, which has `shape`."""
        voxels = np.argwhere(self.mask) + self.origin
        return tuple(voxels[((voxels >= 0) & (voxels < shape)).all(axis=1)].T)
