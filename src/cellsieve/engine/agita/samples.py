"""Samples as AGITA cuts them out of a frame, and reads them back."""

from collections.abc import Sequence
from dataclasses import asdict, fields

import numpy as np

from cellsieve.engine.agita.ellipsoids import radius_of
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.lighting import Lighting, lighting_of
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.errors import InputError
from cellsieve.engine.measure.shape import describe_mask
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.sample import Sample

# A crop reaches this many radii past the outline: far enough to show its touching neighbours.
_MARGIN = 1.2


def cut_sample(
    frame: Frame, outline: Outline, point: tuple[int, ...], class_name: str | None
) -> Sample:
    """Keep an outline with the pixels around it, and the frame's yardsticks."""
    if not outline.mask.any():
        raise InputError("the outline is empty")
    grid = Grid.of(frame.image, frame.spacing)
    voxels = np.argwhere(outline.mask) + [side.start for side in outline.box]
    low, high = voxels.min(axis=0) * grid.step, voxels.max(axis=0) * grid.step
    radius = radius_of(len(voxels) * grid.step.prod(), frame.ndim)
    box = grid.box((low + high) / 2, (high - low) / 2 + _MARGIN * radius)
    origin = tuple(side.start for side in box)
    mask = np.zeros(frame.image[box].shape, bool)
    mask[*(voxels - origin).T] = True
    return Sample(
        class_name=class_name,
        image=frame.name,
        t=frame.t,
        point=point,
        progress=frame.progress,
        spacing=frame.spacing,
        unit=frame.unit,
        origin=origin,
        crop=frame.image[box],
        mask=mask,
        context=asdict(lighting_of(frame)),
        descriptors=describe_mask(mask, frame.spacing),
    )


def require_alike(samples: Sequence[Sample]) -> None:
    """Refuse samples whose sizes cannot be compared."""
    if len({sample.mask.ndim for sample in samples}) > 1:
        raise InputError("one model cannot hold samples from both 2D and 3D images")
    if len({sample.unit for sample in samples}) > 1:
        raise InputError(
            "one model cannot hold samples from images with and without a voxel size: "
            "give every image its voxel size"
        )


def lighting_around(sample: Sample) -> Lighting:
    """Return the yardsticks of a sample's frame; its crop stands in for any that it lacks."""
    names, known = {field.name for field in fields(Lighting)}, sample.context
    if not names <= known.keys():
        known = asdict(Lighting.of(sample.crop, sample.spacing)) | known
    return Lighting(**{name: known[name] for name in names})


def class_numbers(model: Model) -> Array:
    """Return each sample's place among the model's classes; rejections come after them all."""
    names = [*(kind.name for kind in model.classes), None]
    return np.array([names.index(sample.class_name) for sample in model.samples])
