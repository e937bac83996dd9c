"""Finished boxes and single outlines in one form: small 2D images with labels, some not judged."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.constants import (
    CONTRAST_FLOOR,
    FEWEST_SAMPLES,
    FOLDS,
    MOST_BOX_PATCHES,
    MOST_SAMPLE_PATCHES,
    NARROWEST,
    PATCH_SIDE,
)
from cellsieve.engine.mamle.preprocess.contrast import brightness_range
from cellsieve.engine.mamle.preprocess.scale import zoom_for
from cellsieve.engine.mamle.regions import AREA, X, Y, cell_widths, edge_distance, region_moments
from cellsieve.engine.mamle.teach.boxes import around
from cellsieve.engine.mamle.teach.examples import flattened, labelled_candidates, own_width
from cellsieve.engine.tiles import tiles_of
from cellsieve.engine.training.finished_box import NOT_JUDGED, FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.sample import Sample

Item = TypeVar("Item")
FLAT_END = 0.4  # of the root of an object's area: a round end touches a line for less than this


@dataclass(frozen=True, eq=False)
class Patch:
    """Pixels and what a user said of them.

    Attributes
    ----------
    labels
        Objects from 1, 0 for background, and `NOT_JUDGED`.
    floor
        As in `Parameters`.
    presumed
        Pixels that were not judged, but that the network takes for plain background.
    cut
        The objects that go on beyond the box, so that their shapes are not known.
    """

    image: Array
    labels: Array
    cell_width: float
    floor: float
    presumed: Array | None = None
    cut: tuple[int, ...] = ()

    @property
    def whole(self) -> Array:
        """The labels, with the objects that are cut not judged."""
        return np.where(np.isin(self.labels, self.cut), NOT_JUDGED, self.labels)


def widths_by_image(model: Model) -> dict[str, list[float]]:
    """Return the width of each object that the user outlined, by the name of its image."""
    widths: dict[str, list[float]] = {}
    for sample in model.accepted:
        widths.setdefault(sample.image, []).append(own_width(sample))
    for box in model.boxes:
        for _, labels in box_slices(box):
            inside = np.maximum(labels, 0) * ~np.isin(labels, _cut_objects(labels))
            found = np.maximum(cell_widths(inside, edge_distance(inside)), NARROWEST)
            widths.setdefault(box.image, []).extend(found[np.unique(inside[inside > 0])].tolist())
    return widths


def typical_width(widths: Sequence[float]) -> float | None:
    """Return the median, if there are enough to overrule an estimate from a whole image."""
    return float(np.median(widths)) if len(widths) >= FEWEST_SAMPLES else None


def patches_of(model: Model, widths: dict[str, list[float]]) -> list[Patch]:
    """Return a bounded number of patches from all over a model; `FOLDS` or more if it can."""
    every = list(itertools.chain(*widths.values()))
    overall = typical_width(every)
    if overall is None:
        return []

    def width_in(image: str) -> float:
        return typical_width(widths.get(image, ())) or overall

    parts = [part for box in model.boxes for part in _box_patches(box, width_in(box.image))]
    patches = evenly(parts, MOST_BOX_PATCHES)
    samples = evenly(model.samples, MOST_SAMPLE_PATCHES)
    patches += [_sample_patch(sample, width_in(sample.image)) for sample in samples]
    while 0 < len(patches) < FOLDS:
        fullest = max(patches, key=lambda patch: len(np.unique(patch.labels)))
        patches.remove(fullest)
        patches += _halves(fullest)
    return patches


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    """Return at most so many items, spread from the first to the last."""
    return [items[k] for k in np.linspace(0, len(items) - 1, min(most, len(items))).astype(int)]


def box_slices(box: FinishedBox) -> Iterator[tuple[Array, Array]]:
    """Yield the pixels and labels of each slice of a box in which something is judged."""
    planes = (array.reshape(-1, *array.shape[-2:]) for array in (box.crop, box.labels))
    return ((crop, labels) for crop, labels in zip(*planes, strict=True) if (labels >= 0).any())


def _cut_objects(labels: Array) -> tuple[int, ...]:
    """Return the objects that end flat against the edge of what was judged."""
    judged = np.maximum(labels[around(np.argwhere(labels >= 0), 0, labels.shape)], 0)
    areas = np.bincount(judged.ravel())
    sides = judged[0], judged[-1], judged[:, 0], judged[:, -1]
    flat = np.max([np.bincount(side, minlength=len(areas)) for side in sides], axis=0)
    return tuple((np.flatnonzero(flat[1:] > FLAT_END * np.sqrt(areas[1:])) + 1).tolist())


def _box_patches(box: FinishedBox, width: float) -> Iterator[Patch]:
    """Cut a box into shares of bounded size, each with the whole cells whose centres it holds."""
    for crop, labels in box_slices(box):
        floor = CONTRAST_FLOOR * brightness_range(crop)
        side, margin = int(PATCH_SIDE / zoom_for(width)), int(3 * width)
        judged, cut = (
            around(np.argwhere(labels >= 0), 2 * width, labels.shape),
            _cut_objects(labels),
        )
        crop, labels = crop[judged], labels[judged]
        tiles = tiles_of(labels.shape, side, margin)
        for tile in tiles:
            own = _within(labels[tile.window], tile.inner)
            if (own > 0).any() or len(tiles) == 1:
                yield Patch(crop[tile.window], own, width, floor, cut=cut)


def _halves(patch: Patch) -> list[Patch]:
    """Part a patch's judged pixels across their longer side, so that each half tests the other."""
    pixels = np.argwhere(patch.labels > 0 if patch.labels.max() > 0 else patch.labels >= 0)
    axis = int(np.ptp(pixels, axis=0).argmax()) if len(pixels) else 0
    middle = int(np.median(pixels[:, axis])) if len(pixels) else 0
    shares = ((slice(None),) * axis + (side,) for side in (slice(middle), slice(middle, None)))
    return [replace(patch, labels=_within(patch.labels, share)) for share in shares]


def _within(labels: Array, share: tuple[slice, ...]) -> Array:
    """Keep the background inside `share`, and the objects whose centres lie in it."""
    inside = np.zeros(labels.shape, bool)
    inside[share] = True
    moments = region_moments(np.maximum(labels, 0))
    centres = (moments[:, [Y, X]] / np.maximum(moments[:, AREA, None], 1)).astype(int)
    kept = np.append(False, inside[tuple(centres.T)])[np.maximum(labels, 0)]
    return np.where(kept | (inside & (labels == 0)), labels, NOT_JUDGED)


def _sample_patch(sample: Sample, width: float) -> Patch:
    """Judge an outline, the rim around it, and what the network wrongly joined to it."""
    crop, mask = flattened(sample)
    labelled = labelled_candidates(sample, width)
    found = labelled.labels
    areas, shared = (
        np.bincount(part, minlength=found.max() + 1) for part in (found.ravel(), found[mask])
    )
    # What is mostly this object is replaced by it. A larger object may hold a neighbour too.
    others = (found > 0) & (shared <= 0.6 * areas)[found] & ~mask
    near = _grown(mask | ((found > 0) & ~others), 0.25 * width)
    labels = np.where(near & ~others, mask * (sample.class_name is not None), NOT_JUDGED)
    return Patch(crop, labels, width, labelled.floor, ~_grown(near | others, 0.4 * width))


def _grown(mask: Array, reach: float) -> Array:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, filters.square(2 * reach).shape)
    return filters.morphed(mask, cv2.MORPH_DILATE, disc)
