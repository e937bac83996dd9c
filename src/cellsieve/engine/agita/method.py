"""AGITA as `engine.pipeline.Method` loads it."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita import preset as default
from cellsieve.engine.agita.declaration import AGITA
from cellsieve.engine.agita.preprocess import frame_stats
from cellsieve.engine.agita.segmenter import AgitaPreset, AgitaSegmenter
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.agita.teach.boxes import BoxObject, box_errors, box_objects, searched_boxes
from cellsieve.engine.agita.teach.estimate import cross_validated
from cellsieve.engine.agita.teach.sampler import ClickSampler
from cellsieve.engine.agita.teach.samples import require_alike, stored_stats
from cellsieve.engine.agita.teach.selection import with_fewer_samples
from cellsieve.engine.agita.teach.sizes import SizeRanges
from cellsieve.engine.data.arrays import Labels
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.errors import InputError
from cellsieve.engine.pipeline import TeachingEstimate
from cellsieve.engine.training.forest import cross_validate
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.sample import Sample


def sampler(frame: Frame, model: Model) -> ClickSampler:
    """Prepare to turn clicks on `frame` into samples for `model`."""
    assert isinstance(model.settings, AgitaSettings)
    frame_stats(frame)  # Cached now, so that the first click does not wait for it.
    return ClickSampler(frame, model.settings, model)


def segmenter(settings: AgitaSettings, model: Model | None) -> AgitaSegmenter:
    """Fit the chosen preset to a model's samples."""
    return _fitted(settings, _as_samples(settings, model))


def _fitted(settings: AgitaSettings, model: Model) -> AgitaSegmenter:
    return AgitaSegmenter(
        stages=_preset(settings).fit(settings, model),
        samples=model,
        class_names=tuple(kind.name for kind in model.classes),
        doubtful_below=settings.doubtful_below,
        unit=model.accepted[0].unit,
        spacing=np.median([sample.spacing for sample in model.accepted], axis=0),
        object_width=float(np.median([stored_stats(s).object_width for s in model.accepted])),
        sizes=SizeRanges.learn(model) if settings.preset == "default" else None,
    )


def confusion(model: Model) -> pd.DataFrame:
    """Cross-validate: counts of samples by true class (rows) and predicted class."""
    assert isinstance(model.settings, AgitaSettings)
    preset, model = _preset(model.settings), _as_samples(model.settings, model)
    names = [kind.name for kind in model.classes]
    names += [AGITA.rejection] * (len(model.accepted) < len(model.samples))
    return cross_validate(preset.classifier, *preset.training_table(model), names)


def estimate(model: Model) -> TeachingEstimate | None:
    """Cross-validate F1 in the finished boxes; clicks alone do not show what is wrongly found."""
    settings = model.settings
    assert isinstance(settings, AgitaSettings)
    if not (model.boxes and model.object_count):
        return None
    return cross_validated(_as_samples(settings, model), model.boxes, partial(_finder, settings))


def _preset(settings: AgitaSettings) -> AgitaPreset:
    if settings.preset == "default":
        return default.PRESET
    # Imported here, because only the paper preset needs higra.
    from cellsieve.engine.agita.paper import preset as paper

    return paper.PRESET


def _finder(settings: AgitaSettings, model: Model) -> Callable[[Frame], Labels]:
    fitted = _fitted(settings, model)
    return lambda frame: fitted.segment(frame, {}).labels


def _as_samples(settings: AgitaSettings, model: Model | None) -> Model:
    """Return the samples to learn from, with those that the model's boxes give, as a model.

    A first fit to the boxes' objects shows what it gets wrong in them. Those errors are added as
    new samples, and so are kept when there are more samples than can be learnt from.
    """
    if model is None or not model.object_count:
        raise InputError("AGITA learns from clicks: click and accept at least one nucleus first")
    require_alike([*model.samples, *model.boxes])

    def taught(objects: Sequence[BoxObject], rejections: Sequence[Sample]) -> Model:
        samples = (*(each.sample for each in objects), *rejections, *model.samples)
        joined = model.model_copy(update={"samples": samples, "boxes": ()})
        return with_fewer_samples(joined, c.MOST_SAMPLES)

    objects, rejections = box_objects(model.boxes), []
    if model.boxes:
        find = _finder(settings, taught(objects, ()))
        for box in searched_boxes(model.boxes):
            missed, wrong = box_errors(box, find)
            labels = {each.label for each in missed}
            objects = [each for each in objects if each.box is not box or each.label not in labels]
            objects += missed[: c.MOST_SCORED_SAMPLES]
            rejections += wrong
    return taught(objects, rejections)
