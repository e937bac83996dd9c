"""The default preset: ellipsoids at several scales, judged against the samples, then outlined."""

import numpy as np
import pandas as pd

from cellsieve.engine.agita.appearance import appearance
from cellsieve.engine.agita.candidates import propose, scales
from cellsieve.engine.agita.convention import Convention
from cellsieve.engine.agita.ellipsoids import radius_of
from cellsieve.engine.agita.evidence import brightness, evidence
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.judge import Judge
from cellsieve.engine.agita.lighting import lighting_of
from cellsieve.engine.agita.outlines import share_out, trace
from cellsieve.engine.agita.phases import PhaseClassifier
from cellsieve.engine.agita.rays import Rays
from cellsieve.engine.agita.samples import lighting_around, remembered
from cellsieve.engine.agita.select import best_disjoint
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.agita.sizes import typed_range, within
from cellsieve.engine.agita.stages import Descriptors, Nucleus
from cellsieve.engine.arrays import Array
from cellsieve.engine.frame import Frame
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.sample import Sample

LO, HI = 0.7, 1.15


class DefaultStages:
    def __init__(self, settings: AgitaSettings, model: Model) -> None:
        self._level, self._classes = settings.outline_level, model.classes
        self._judge = Judge(model, settings.sensitivity)
        self._convention = Convention(model.accepted)
        self._typical = typical_radius(model)
        self._taught = np.isin(
            [k.name for k in model.classes], [s.class_name for s in model.accepted]
        )
        self._classifier = None
        if len({sample.class_name for sample in model.samples}) > 1:
            self._classifier = PhaseClassifier(*training_table(model), len(model.classes) + 1)

    classifier = PhaseClassifier

    @staticmethod
    def training_table(model):
        return training_table(model)

    def propose(self, frame: Frame) -> Rays:
        radii = scales(*self._judge.radii * [LO, HI])
        return propose(Grid.of(frame.image, frame.spacing), radii, lighting_of(frame))

    def describe(self, candidates: Rays, frame: Frame) -> Descriptors:
        return evidence(candidates, lighting_of(frame))

    def score(self, candidates: Rays, descriptors: Descriptors, frame: Frame) -> Array:
        return self._judge.gains(candidates.shapes, descriptors, frame.progress)

    def select(self, candidates: Rays, scores: Array) -> Array:
        return best_disjoint(candidates.shapes, scores)

    def outline(
        self, candidates: Rays, scores: Array, chosen: Array, frame: Frame
    ) -> list[Nucleus]:
        grid, lighting, rays = (
            Grid.of(frame.image, frame.spacing),
            lighting_of(frame),
            candidates[chosen],
        )
        levels = self._convention.levels(brightness(rays, lighting))
        if self._level is not None:
            levels[:] = self._level
        outlines = share_out(frame.shape, list(trace(grid, rays, levels)))
        votes = np.tile(np.append(self._taught, 0.0), (len(outlines), 1))
        if self._classifier and outlines:
            rows = [
                list(appearance(grid.crop(o.box), o.mask, lighting, self._typical).values())
                for o in outlines.values()
            ]
            votes = self._classifier.probabilities(np.array(rows))
        return [
            Nucleus(
                outline,
                vote[:-1] / vote[:-1].sum(),
                (1 - vote[-1]) / (1 + np.exp(-scores[chosen[index]])),
            )
            for (index, outline), vote in zip(outlines.items(), votes, strict=True)
            if vote[-1] < 0.5
        ]


def typical_radius(model: Model) -> float:
    radius = np.median([radius_of(s.size, s.mask.ndim) for s in model.accepted])
    return float(2 ** (np.round(3 * np.log2(radius)) / 3))


def training_table(model: Model) -> tuple[Array, Array]:
    names, typical = [*(kind.name for kind in model.classes), None], typical_radius(model)
    rows = np.array([_appearance(sample, typical) for sample in model.samples])
    return rows, np.array([names.index(sample.class_name) for sample in model.samples])


@remembered
def _appearance(sample: Sample, typical: float) -> Array:
    grid = Grid.of(sample.crop, sample.spacing)
    grid = Grid(grid.values, grid.step, grid.step * sample.origin, grid.blur)
    return np.array(list(appearance(grid, sample.mask, lighting_around(sample), typical).values()))
