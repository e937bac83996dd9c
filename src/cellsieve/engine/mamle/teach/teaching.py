"""What a model's samples and boxes change in a run."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import ThreadpoolController

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle.calibration.survey import same_width
from cellsieve.engine.mamle.constants import CONTRAST_FLOOR, MOST_OVERRIDE_SAMPLES, SHARED_RANGE
from cellsieve.engine.mamle.preprocess.contrast import brightness_range
from cellsieve.engine.mamle.preset import Parameters
from cellsieve.engine.mamle.shape import ShapePrior
from cellsieve.engine.mamle.teach.examples import frame_width, labelled_candidates
from cellsieve.engine.mamle.teach.overrides import Example, LearntOverrides, learn_overrides
from cellsieve.engine.mamle.teach.patches import evenly, patches_of, typical_width, widths_by_image
from cellsieve.engine.mamle.teach.pixel_model import PixelModel
from cellsieve.engine.mamle.teach.validation import Validated, validated_pixel_model
from cellsieve.engine.training.cache import cached_per_model
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.sample import Sample

_THREAD_POOLS = ThreadpoolController()


@dataclass(frozen=True, eq=False)
class Teaching:
    """The changes that a model calls for.

    Attributes
    ----------
    shape
        The entries of its saved shape model, if it has one.
    cell_width
        That of its outlines, if it has enough.
    """

    division: float
    shape: Mapping[str, float]
    cell_width: float | None
    pixels: Validated
    overrides: LearntOverrides

    def parameters(self, image: Array, learnt: Mapping[str, float]) -> Parameters:
        """Return what the stages need for a 2D image, given what was learnt from its stack."""
        extent = max(brightness_range(image), SHARED_RANGE * learnt.get("brightness_range", 0))
        return Parameters(
            cell_width=learnt["cell_width"],
            floor=CONTRAST_FLOOR * extent,
            prior=ShapePrior.from_entries({**learnt, **self.shape}),
            division=self.division,
            refine=self.pixels.model,
            scorer=self.overrides,
        )


@cached_per_model
def teach(model: Model, division: float) -> Teaching:
    """Learn the maps from all outlines, and then override what is still wrong in the samples."""
    for entries in [model.shape or {}, *(sample.context for sample in model.samples)]:
        lengths = entries.get("cell_width", 1), entries.get("brightness_range", 1)
        if not np.isfinite([*entries.values()]).all() or min(lengths) <= 0:
            raise InputError("the model is damaged: it holds an impossible measurement")
    widths = widths_by_image(model)
    # The fit is thousands of small matrix products, which further threads only slow down.
    with _THREAD_POOLS.limit(limits=1, user_api="blas"):
        pixels = validated_pixel_model(patches_of(model, widths), division)
    samples = evenly(model.samples, MOST_OVERRIDE_SAMPLES)
    examples = _examples(samples, widths, division, pixels.model)
    overall = typical_width(list(itertools.chain(*widths.values())))
    return Teaching(division, model.shape or {}, overall, pixels, learn_overrides(examples))


def teach_clicks(model: Model, division: float) -> Teaching:
    """Learn from the boxes, and only the width from the samples, so that a click need not refit."""
    widths = itertools.chain(*widths_by_image(model).values())
    from_boxes = teach(model.model_copy(update={"samples": ()}), division)
    return replace(from_boxes, cell_width=typical_width(list(widths)))


def found_when_held_out(model: Model, division: float) -> list[bool]:
    """Tell for each sample whether a run would find it, with overrides learnt from the others."""
    pixels = teach(model, division).pixels.model
    examples = _examples(model.samples, widths_by_image(model), division, pixels)
    from_other_half = learn_overrides(examples[1::2]), learn_overrides(examples[::2])
    return [from_other_half[k % 2].finds(each.labelled) for k, each in enumerate(examples)]


def _examples(
    samples: Sequence[Sample],
    widths: Mapping[str, list[float]],
    division: float,
    pixels: PixelModel | None,
) -> list[Example]:
    examples = []
    for sample in samples:
        # A run measures the width for itself, so its features are nearest to those at the frame's.
        own, width = typical_width(widths.get(sample.image, ())), frame_width(sample)
        width = width if own is None or same_width(own, width) else own
        labelled = labelled_candidates(sample, width, division, pixels)
        examples.append(Example(labelled, sample.class_name is not None))
    return examples
