"""Samples as AGITA cuts them out of a frame, and reads them back."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
from scipy import ndimage

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids, radius_of
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.preprocess import FrameStats, frame_stats
from cellsieve.engine.agita.propose import smoothed_for_edges
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.errors import InputError
from cellsieve.engine.measure.shape import describe_mask
from cellsieve.engine.training.finished_box import FinishedBox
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
    outline = with_margin(frame, outline)
    descriptors = describe_mask(outline.mask, frame.spacing)
    context = as_context(frame_stats(frame))
    sample = Sample.of(frame, outline, point, class_name, context, descriptors)
    return sample.model_copy(update={"crop": _with_coarse_surroundings(sample)})


def with_margin(frame: Frame, outline: Outline) -> Outline:
    """Give an outline the box that its sample is cut from."""
    image, outline = PhysicalImage.of(frame.image, frame.spacing), outline.tight
    radius = float(radius_of(np.count_nonzero(outline.mask) * image.step.prod(), frame.ndim))
    box = image.around(outline.box, c.CROP_MARGIN * radius)
    if _is_pressed(smoothed_for_edges(image.crop(box), radius), outline, image):
        box = image.around(outline.box, c.PRESSED_MARGIN * radius)
    return Outline(box, outline.seen_in(box))


def _is_pressed(around: PhysicalImage, outline: Outline, image: PhysicalImage) -> bool:
    """Tell whether a nucleus runs on into a neighbour, with no valley between them."""
    shape = Ellipsoids.of_labels(outline.mask, image.crop(outline.box))
    distances, _, falls = RayProfiles.cast([around], shape).fit_edges
    return bool(np.mean((falls == 0) | (distances > 1 + c.OUTLINE_LEEWAY)) > c.PRESSED_SHARE)


def _with_coarse_surroundings(sample: Sample) -> Array:
    """Average a sample's pixels in squares, except those in and beside the outline.

    The surroundings are most of the crop, and are only ever read through a blur. Without their
    noise, a model file is several times smaller.
    """
    crop, radius = sample.crop, radius_of(sample.size, sample.mask.ndim)
    side = int(c.SURROUNDINGS_STEP * radius / max(sample.spacing[-2:]))
    if side < 2:
        return crop
    rows, columns = (np.arange(length) // side for length in crop.shape[-2:])

    def sums(values: Array) -> Array:
        for axis in (-2, -1):
            values = np.add.reduceat(values, np.arange(0, values.shape[axis], side), axis, float)
        return values

    means = sums(crop) / np.outer(np.bincount(rows), np.bincount(columns))
    if np.array_equal(crop, crop.round()):
        means = means.round()
    exact = ndimage.maximum_filter(sums(sample.mask) > 0, 3, axes=(-2, -1))
    squares = (..., rows[:, None], columns)
    return np.where(exact[squares], crop, means.astype(np.float32)[squares])


def require_alike(samples: Sequence[Sample | FinishedBox]) -> None:
    """Refuse samples whose sizes cannot be compared."""
    if len({sample.crop.ndim for sample in samples}) > 1:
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
        context = as_context(FrameStats.of(sample.crop, sample.spacing)) | context
    return FrameStats(*(context[key] for key in _STATS_KEYS))


def as_context(stats: FrameStats) -> dict[str, float]:
    """Return a frame's statistics as a sample holds them."""
    return dict(zip(_STATS_KEYS, astuple(stats), strict=True))


def class_numbers(model: Model) -> Array:
    """Return each sample's place among the model's classes; rejections come after them all."""
    names = [*(kind.name for kind in model.classes), None]
    return np.array([names.index(sample.class_name) for sample in model.samples])
