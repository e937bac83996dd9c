"""AGITA as `engine.pipeline.Method` asks for it."""

from typing import TYPE_CHECKING

import pandas as pd

from cellsieve.engine.agita.declaration import AGITA
from cellsieve.engine.agita.default import DefaultStages
from cellsieve.engine.agita.sampler import ClickSampler
from cellsieve.engine.agita.samples import require_alike
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.agita.stages import AgitaSegmenter
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.errors import InputError
from cellsieve.engine.training.forest import cross_validate
from cellsieve.engine.training.model import Model

if TYPE_CHECKING:
    from cellsieve.engine.agita.paper.preset import PaperStages


def sampler(frame: Frame, model: Model) -> ClickSampler:
    """Prepare to turn clicks on `frame` into samples for `model`."""
    assert model.settings.method == "agita"
    return ClickSampler(frame, model.settings, model)


def segmenter(settings: AgitaSettings, model: Model | None) -> AgitaSegmenter:
    """Fit the chosen preset to a model's samples."""
    model = _usable(model)
    return AgitaSegmenter(_preset(settings)(settings, model), settings, model)


def confusion(model: Model) -> pd.DataFrame:
    """Cross-validate: counts of samples by true class (rows) and predicted class."""
    assert model.settings.method == "agita"
    preset, model = _preset(model.settings), _usable(model)
    names = [kind.name for kind in model.classes]
    names += [AGITA.rejection] * (len(model.accepted) < len(model.samples))
    return cross_validate(preset.classifier, *preset.training_table(model), names)


def _preset(settings: AgitaSettings) -> "type[DefaultStages | PaperStages]":
    if settings.preset == "default":
        return DefaultStages
    from cellsieve.engine.agita.paper.preset import PaperStages

    return PaperStages


def _usable(model: Model | None) -> Model:
    if model is None or not model.accepted:
        raise InputError("AGITA learns from clicks: click and accept at least one nucleus first")
    require_alike(model.samples)
    return model
