"""The paper's stages, with its four parameters derived from the image."""

import math
from collections.abc import Mapping
from functools import partial
from typing import TypeAlias

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.paper.likelihood import Gaussian
from cellsieve.engine.mamle.paper.outline import outline
from cellsieve.engine.mamle.paper.preprocess import EdgeMaps, preprocess
from cellsieve.engine.mamle.paper.propose import MergeHypotheses, propose
from cellsieve.engine.mamle.paper.score import Moments, features, score
from cellsieve.engine.mamle.paper.select import select
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.mamle.shape import ShapePrior
from cellsieve.engine.pipeline import StageOutputs, Stages
from cellsieve.engine.tiles import Objects

Outputs: TypeAlias = StageOutputs[EdgeMaps, MergeHypotheses, Moments, Objects]
SIGNS = {"bright": 1.0, "dark": -1.0, "fluorescence": 1.0, "membrane": 1.0, "phase": -1.0}


def parameters(settings: MamleSettings, measured: Mapping[str, float]) -> dict[str, float]:
    """Return ``cell_width``, ``cell_area`` and ``polarity``: as set, or else as measured."""
    if not measured and not settings.cell_width:
        return {}
    measured = {"cell_width": settings.cell_width or 0, **measured}
    area = math.exp(ShapePrior.from_entries(measured).area) * measured["cell_width"] ** 2
    sign = SIGNS.get(settings.polarity) or SIGNS.get(settings.modality)
    return {
        "cell_width": settings.cell_width or measured["cell_width"],
        "polarity": sign or measured.get("polarity", 1.0),
        "cell_area": float(round(area)),
    }


def stages(
    settings: MamleSettings, learnt: Mapping[str, float], saved: Mapping[str, float]
) -> Stages[Array, EdgeMaps, MergeHypotheses, Moments, Objects]:
    """Return the stages, given the `parameters` and the entries of a saved shape model."""
    width, area = learnt["cell_width"], learnt["cell_area"]
    shape = Gaussian.from_entries(saved, width)
    return Stages(
        preprocess=partial(preprocess, settings=settings, width=width, polarity=learnt["polarity"]),
        propose=partial(propose, settings=settings, width=width, area=area, saved=shape),
        features=features,
        score=score,
        select=select,
        outline=outline,
    )


def pictures(outputs: Outputs) -> dict[str, Array]:
    """Return what each step made of an image, by name and in order."""
    return {
        "denoised": outputs.prepared.denoised,
        "foreground": outputs.prepared.foreground,
        "edges": outputs.prepared.edges.astype(np.float32),
        "initial": outputs.candidates.initial,
        "split": outputs.candidates.pieces,
        "cells": outputs.objects.labels,
    }
