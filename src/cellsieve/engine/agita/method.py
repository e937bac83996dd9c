"""AGITA as `engine.pipeline.Method` loads it."""

import numpy as np
import pandas as pd

from cellsieve.engine.agita import preset as default
from cellsieve.engine.agita.declaration import AGITA
from cellsieve.engine.agita.preprocess import frame_stats
from cellsieve.engine.agita.segmenter import AgitaPreset, AgitaSegmenter
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.agita.teach.sampler import ClickSampler
from cellsieve.engine.agita.teach.samples import require_alike, stored_stats
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.errors import InputError
from cellsieve.engine.training.forest import cross_validate
from cellsieve.engine.training.model import Model


def sampler(frame: Frame, model: Model) -> ClickSampler:
    """Prepare to turn clicks on `frame` into samples for `model`."""
    assert isinstance(model.settings, AgitaSettings)
    frame_stats(frame)  # Cached now, so that the first click does not wait for it.
    return ClickSampler(frame, model.settings, model)


def segmenter(settings: AgitaSettings, model: Model | None) -> AgitaSegmenter:
    """Fit the chosen preset to a model's samples."""
    model = _usable(model)
    return AgitaSegmenter(
        stages=_preset(settings).fit(settings, model),
        class_names=tuple(kind.name for kind in model.classes),
        doubtful_below=settings.doubtful_below,
        unit=model.accepted[0].unit,
        spacing=np.median([sample.spacing for sample in model.accepted], axis=0),
        object_width=float(np.median([stored_stats(s).object_width for s in model.accepted])),
    )


def confusion(model: Model) -> pd.DataFrame:
    """Cross-validate: counts of samples by true class (rows) and predicted class."""
    assert isinstance(model.settings, AgitaSettings)
    preset, model = _preset(model.settings), _usable(model)
    names = [kind.name for kind in model.classes]
    names += [AGITA.rejection] * (len(model.accepted) < len(model.samples))
    return cross_validate(preset.classifier, *preset.training_table(model), names)


def _preset(settings: AgitaSettings) -> AgitaPreset:
    if settings.preset == "default":
        return default.PRESET
    # Imported here, because only the paper preset needs higra.
    from cellsieve.engine.agita.paper import preset as paper

    return paper.PRESET


def _usable(model: Model | None) -> Model:
    if model is None or not model.accepted:
        raise InputError("AGITA learns from clicks: click and accept at least one nucleus first")
    require_alike(model.samples)
    return model
