"""Samples segmented again from their crops, so that a model outlives any change of weights."""

from dataclasses import dataclass

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.mamle.constants import CONTRAST_FLOOR, MATCH, NARROWEST, NEARLY_BEST
from cellsieve.engine.mamle.features import Features
from cellsieve.engine.mamle.outline import draw
from cellsieve.engine.mamle.preprocess.contrast import brightness_range
from cellsieve.engine.mamle.preset import Parameters, stages
from cellsieve.engine.mamle.propose.hierarchy import CandidateSet
from cellsieve.engine.mamle.regions import cell_widths, edge_distance
from cellsieve.engine.mamle.shape import ShapePrior
from cellsieve.engine.mamle.teach.pixel_model import PixelModel
from cellsieve.engine.pipeline import run_stages
from cellsieve.engine.training.cache import cached_per_sample
from cellsieve.engine.training.sample import Sample


@dataclass(frozen=True, eq=False)
class LabelledCandidates:
    """A sample's crop taken through the stages.

    Attributes
    ----------
    labels
        The objects that were found, in the crop's own pixels.
    overlaps
        Each candidate's overlap over union with the sample's outline.
    """

    floor: float
    candidates: CandidateSet
    features: Features
    scores: Array
    labels: Array
    overlaps: Array

    @property
    def matches(self) -> Mask:
        """The candidates that are the sample's object."""
        return np.asarray(self.overlaps > max(MATCH, self.overlaps.max(initial=0) - NEARLY_BEST))


def flattened(sample: Sample) -> tuple[Array, Mask]:
    """Return a sample's crop and outline in 2D: of a 3D one, the slice with most of it."""
    crop, mask = (array.reshape(-1, *array.shape[-2:]) for array in (sample.crop, sample.mask))
    plane = mask.sum(axis=(1, 2)).argmax()
    return crop[plane], mask[plane]


@cached_per_sample
def own_width(sample: Sample) -> float:
    """Return the width of a sample's outline, in the image's pixels."""
    labels = np.pad(flattened(sample)[1], 1).view(np.uint8)
    return max(float(cell_widths(labels, edge_distance(labels))[1]), NARROWEST)


def frame_width(sample: Sample) -> float:
    """Return the typical width of the cells in a sample's frame."""
    return sample.context.get("cell_width") or own_width(sample)


def labelled_candidates(
    sample: Sample, width: float, division: float = 0.5, pixels: PixelModel | None = None
) -> LabelledCandidates:
    """Segment a sample's crop as a frame of cells of this width would be."""
    crop, mask = flattened(sample)
    floor = CONTRAST_FLOOR * (sample.context.get("brightness_range") or brightness_range(crop))
    given = Parameters(width, floor, ShapePrior.from_entries(sample.context), division, pixels)
    outputs = run_stages(stages(given), crop)
    candidates, whole = outputs.candidates, tuple(slice(0, side) for side in mask.shape)
    numbers = np.arange(candidates.rounds[0] + 1, dtype=np.int32)
    drawn = draw(outputs.prepared, candidates.fragments, numbers, whole)
    inside = candidates.total(np.bincount(drawn[mask], minlength=len(numbers))[1:])
    areas = candidates.total(np.bincount(drawn.ravel(), minlength=len(numbers))[1:])
    overlaps, labels = inside / (areas + mask.sum() - inside), outputs.objects.labels
    return LabelledCandidates(floor, candidates, outputs.features, outputs.scores, labels, overlaps)
