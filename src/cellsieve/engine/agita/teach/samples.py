"""Samples as AGITA cuts them out of a frame, and reads them back."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import radius_of
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.preprocess import FrameStats, frame_stats
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.errors import InputError
from cellsieve.engine.measure.shape import describe_mask
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.sample import Sample

# The keys under which model files hold the fields of `FrameStats`, in the same order.
_STATS_KEYS = ("floor", "bright", "noise", "grain", "slices")


def cut_sample(
    frame: Frame, outline: Outline, point: tuple[int, ...], class_name: str | None
) -> Sample:
    """Keep an outline with the pixels around it, and the frame's statistics."""
    if not outline.mask.any():
        raise InputError("the outline is empty")
    image = PhysicalImage.of(frame.image, frame.spacing)
    voxels = np.argwhere(outline.mask) + [side.start for side in outline.box]
    low, high = voxels.min(axis=0) * image.step, voxels.max(axis=0) * image.step
    radius = radius_of(len(voxels) * image.step.prod(), frame.ndim)
    box = image.box((low + high) / 2, (high - low) / 2 + c.CROP_MARGIN * radius)
    mask = np.zeros(frame.image[box].shape, bool)
    mask[*(voxels - [side.start for side in box]).T] = True
    context, descriptors = _as_context(frame_stats(frame)), describe_mask(mask, frame.spacing)
    return Sample.of(frame, Outline(box, mask), point, class_name, context, descriptors)


def require_alike(samples: Sequence[Sample]) -> None:
    """Refuse samples whose sizes cannot be compared."""
    if len({sample.mask.ndim for sample in samples}) > 1:
        raise InputError("one model cannot hold samples from both 2D and 3D images")
    if len({sample.unit for sample in samples}) > 1:
        raise InputError(
            "one model cannot hold samples from images with and without a voxel size: "
            "give every image its voxel size"
        )


def stored_stats(sample: Sample) -> FrameStats:
    """Return the statistics of a sample's frame; its crop stands in for any that are missing."""
    context = sample.context
    if not set(_STATS_KEYS) <= context.keys():
        context = _as_context(FrameStats.of(sample.crop, sample.spacing)) | context
    return FrameStats(*(context[key] for key in _STATS_KEYS))


def _as_context(stats: FrameStats) -> dict[str, float]:
    return dict(zip(_STATS_KEYS, astuple(stats), strict=True))


def class_numbers(model: Model) -> Array:
    """Return each sample's place among the model's classes; rejections come after them all."""
    names = [*(kind.name for kind in model.classes), None]
    return np.array([names.index(sample.class_name) for sample in model.samples])
