"""Features: the paper's shape descriptors, for candidates and for samples."""

import numpy as np

from cellsieve.engine.agita.paper.hierarchy import Hierarchy
from cellsieve.engine.agita.paper.preprocess import FilteredFrame
from cellsieve.engine.agita.teach.samples import class_numbers
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.measure.shape import describe_mask
from cellsieve.engine.training.cache import cached_per_sample
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.sample import Sample


def features(frame: FilteredFrame, candidates: Hierarchy) -> Array:
    """Return a row of shape descriptors for each candidate."""
    return np.column_stack(list(candidates.descriptors(frame.spacing).values()))


def training_table(model: Model) -> tuple[Array, Array]:
    """Return each sample's shape descriptors and class number."""
    return np.array([_shape(sample) for sample in model.samples]), class_numbers(model)


@cached_per_sample
def _shape(sample: Sample) -> Array:
    return np.array(list(describe_mask(sample.mask, sample.spacing).values()))
