"""Optional classes: a forest on the size, shape, brightness and texture of finished cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.classes import UNCLASSIFIED
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.constants import TEXTURE_SCALES
from cellsieve.engine.mamle.declaration import MAMLE
from cellsieve.engine.mamle.outline import largest_pieces
from cellsieve.engine.mamle.preset import tiles_for
from cellsieve.engine.mamle.regions import (
    AREA,
    cell_widths,
    edge_distance,
    ellipses,
    region_moments,
)
from cellsieve.engine.mamle.teach.examples import flattened, frame_width
from cellsieve.engine.mamle.teach.patches import box_slices
from cellsieve.engine.training.forest import Forest, cross_validate
from cellsieve.engine.training.model import Model

DESCRIPTORS = (
    "area",
    "length",
    "width",
    "elongation",
    "fill",
    "contrast",
    "variation",
    "fine_texture",
    "coarse_texture",
)


@dataclass(frozen=True, eq=False)
class CellClassifier:
    """The names of a model's classes and, where there is a choice, a forest.

    `polarity` is that of most of the samples, and all cells are described with it.
    """

    names: tuple[str, ...]
    forest: Forest | None = None
    polarity: float = 1.0

    @classmethod
    def fit(cls, model: Model) -> "CellClassifier":
        names = tuple(kind.name for kind in model.classes) or (UNCLASSIFIED,)
        if len(names) == 1 or not model.object_count:
            return cls(names)
        rows, targets, polarity = _table(model, names)
        return cls(names, Forest(rows, targets, len(names)), polarity)

    def probabilities(self, image: Array, labels: Array, learnt: Mapping[str, float]) -> Array:
        """Return a row of class probabilities for each of the labels 1 to n."""
        count = int(labels.max())
        if self.forest is None or not count:
            return np.full((count, len(self.names)), 1 / len(self.names))
        width, exposure = learnt["cell_width"], brightness(image)
        # In tiles, to bound the memory. Each cell is described where it is seen most fully.
        rows = np.zeros((count, len(DESCRIPTORS)))
        for tile in tiles_for(image.shape, width):
            seen = labels[tile.window]
            present = np.flatnonzero(np.bincount(seen[seen > 0]))
            numbers = np.zeros(count + 1, np.int32)
            numbers[present] = np.arange(1, len(present) + 1)
            if len(present):
                part = cell_descriptors(
                    image[tile.window], numbers[seen], width, self.polarity, exposure
                )
                fuller = part[:, 0] > rows[present - 1, 0]
                rows[present[fuller] - 1] = part[fuller]
        return self.forest.probabilities(rows)


def cell_descriptors(
    image: Array, labels: Array, width: float, polarity: float, exposure: float
) -> Array:
    """Return the `DESCRIPTORS` of the labels 1 to n as rows.

    Lengths are in cell widths and brightness is over `exposure`, the frame's `brightness`, so that
    neither magnification nor exposure matters.
    """
    moments = region_moments(labels)
    area = moments[:, AREA]
    major, minor, _ = ellipses(moments)
    inside = labels > 0
    owners = labels[inside] - 1

    def mean(values: Array) -> Array:
        return np.asarray(np.bincount(owners, values[inside]) / area)

    signal = filters.smooth(image * np.float32(polarity), 0.1 * width)
    contrast = filters.top_hat(signal, 3 * width)
    level = np.maximum(mean(contrast), np.finfo(np.float32).tiny)
    textures = [
        np.sqrt(mean(cv2.Laplacian(filters.smooth(image, scale * width), -1) ** 2)) * width**2
        for scale in TEXTURE_SCALES
    ]
    return np.column_stack(
        [
            area / width**2,
            major / width,
            minor / width,
            major / minor,
            area / (np.pi / 4 * major * minor),
            level / exposure,
            np.sqrt(np.maximum(mean(contrast**2) - level**2, 0)) / level,
            *(texture / level for texture in textures),
        ]
    )


def brightness(image: Array) -> float:
    """Return the contrast of a frame's cells as a whole: the gap between Otsu's two classes."""
    values = filters.thinned(image)
    upper = values > filters.otsu(values)
    return float(values[upper].mean() - values[~upper].mean()) if upper.any() else 1.0


def outline_descriptors(crop: Array, mask: Mask, context: Mapping[str, float]) -> Array:
    """Return the `DESCRIPTORS` of one outline, given its frame's context."""
    width, polarity = context["cell_width"], context.get("polarity", 1.0)
    exposure = context.get("brightness") or brightness(crop)
    return np.asarray(cell_descriptors(crop, mask.view(np.uint8), width, polarity, exposure)[0])


def cross_validated(model: Model, found: Sequence[bool] | None = None) -> pd.DataFrame:
    """Count objects by true class (rows) and by what a run would make of them (columns).

    Given whether each sample is `found`, there is a last class for rejections: a run leaves out
    what it does not find, and gives a class to all else.
    """
    names: list[str | None] = [kind.name for kind in model.classes]
    if found is None:
        rows, targets, _ = _table(model, names)
        return cross_validate(Forest, rows, targets, [str(name) for name in names])
    rows, targets, _ = _table(model, [*names, None])
    rows = np.column_stack([rows, np.append(found, np.ones(len(rows) - len(found)))])
    return cross_validate(_AfterFinding, rows, targets, [*map(str, names), MAMLE.rejection])


class _AfterFinding:
    """The forest as a run uses it. The last column of a row says whether it was found at all."""

    def __init__(self, rows: Array, targets: Array, class_count: int) -> None:
        cells = targets < class_count - 1
        self._forest = Forest(rows[cells, :-1], targets[cells], class_count)

    def probabilities(self, features: Array) -> Array:
        votes = self._forest.probabilities(features[:, :-1]) * features[:, -1:]
        votes[:, -1] = 1 - features[:, -1]
        return votes


def _table(model: Model, names: Sequence[str | None]) -> tuple[Array, Array, float]:
    """Describe the samples of these classes, then the boxes' objects; add their polarity."""
    samples = [sample for sample in model.samples if sample.class_name in names]
    polarity = -1.0 if sum(sample.context.get("polarity", 1) for sample in samples) < 0 else 1.0
    rows, classes = [np.empty((0, len(DESCRIPTORS)))], [sample.class_name for sample in samples]
    for sample in samples:
        context = sample.context | {"cell_width": frame_width(sample), "polarity": polarity}
        rows.append(outline_descriptors(*flattened(sample), context)[None])
    for box in model.boxes:
        for crop, labels in box_slices(box):
            own, present = largest_pieces(np.maximum(labels, 0))
            if len(present):
                width = float(np.median(cell_widths(own, edge_distance(own))[1:]))
                rows.append(cell_descriptors(crop, own, width, polarity, brightness(crop)))
                classes += [box.class_names[label - 1] for label in present]
    return np.concatenate(rows), np.array([names.index(name) for name in classes], int), polarity
