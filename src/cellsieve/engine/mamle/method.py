"""MAMLE as `engine.pipeline.Method` asks for it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Box
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle.calibration.stack import planes, trial_images
from cellsieve.engine.mamle.constants import HALO
from cellsieve.engine.mamle.preprocess.scale import zoom_for, zoomed
from cellsieve.engine.mamle.preset import maps_of
from cellsieve.engine.mamle.segmenter import MamleSegmenter
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.mamle.teach.classify import cross_validated
from cellsieve.engine.mamle.teach.sampler import ClickSampler
from cellsieve.engine.mamle.teach.teaching import found_when_held_out, teach, teach_clicks
from cellsieve.engine.pipeline import TeachingEstimate
from cellsieve.engine.training.model import Model


def segmenter(settings: MamleSettings, model: Model | None) -> MamleSegmenter:
    return MamleSegmenter.fit(settings, model or Model(settings=settings))


def sampler(frame: Frame, model: Model) -> ClickSampler:
    settings = model.settings
    assert isinstance(settings, MamleSettings)
    return ClickSampler(frame, settings.cell_width, teach_clicks(model, settings.division))


def confusion(model: Model) -> pd.DataFrame:
    """Cross-validate: counts of samples by true class (rows) and predicted class."""
    assert isinstance(model.settings, MamleSettings)
    if len(model.accepted) == len(model.samples):
        return cross_validated(model)
    return cross_validated(model, found_when_held_out(model, model.settings.division))


def estimate(model: Model) -> TeachingEstimate | None:
    """Return F1 on held-out outlines, untaught and taught; None if they are too few."""
    assert isinstance(model.settings, MamleSettings)
    _, untaught, taught = teach(model, model.settings.division).pixels
    if not taught.true or model.settings.preset == "paper":
        return None
    return TeachingEstimate(untaught.f1, taught.f1, taught.true)


def stages(
    frame: Frame, settings: MamleSettings, model: Model | None, learnt: Mapping[str, float]
) -> dict[str, Array]:
    """Return a frame's intermediate images by name, in order, each of the frame's shape.

    Float arrays are images; integer and bool arrays are labels.
    """
    fitted = segmenter(settings, model)
    slices = [fitted.pictures(image, learnt) for image in planes(frame)]
    return {name: np.reshape([s[name] for s in slices], frame.shape) for name in slices[0]}


def interior(frame: Frame, box: Box, learnt: Mapping[str, float]) -> Array | None:
    """Return the network's depth less its contacts, in a box of one slice."""
    if "cell_width" not in learnt:
        return None
    image, halo = frame.image[box[:-2]].squeeze(), int(HALO / zoom_for(learnt["cell_width"]))
    window = tuple(slice(max(side.start - halo, 0), side.stop + halo) for side in box[-2:])
    untaught = teach(Model(settings=(settings := MamleSettings())), settings.division)
    maps = maps_of(np.ascontiguousarray(image[window]), untaught.parameters(image, learnt))
    inner = (
        slice(s.start - w.start, s.stop - w.start) for s, w in zip(box[-2:], window, strict=True)
    )
    return zoomed(maps.depth - maps.contact, 1 / maps.zoom)[*inner].reshape(frame.image[box].shape)


def learn_shape(stack: Stack, settings: MamleSettings) -> Model:
    """Return a model that holds the shape of this image's cells, for use on other images."""
    fitted = segmenter(settings, None)
    learnt = fitted.calibrate(stack)
    for image in trial_images(stack):
        if shape := fitted.shape(image, learnt):
            return Model(settings=settings, shape=shape)
    raise InputError(f"{stack.name} shows no cells to learn a shape from")
