"""The default preset: ellipsoids at several scales, scored against the samples, then outlined."""

from functools import partial

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.features import features
from cellsieve.engine.agita.outline.containment import forbidden_pairs
from cellsieve.engine.agita.outline.nuclei import outline
from cellsieve.engine.agita.preprocess import preprocess
from cellsieve.engine.agita.propose import propose
from cellsieve.engine.agita.score.odds import score
from cellsieve.engine.agita.segmenter import AgitaPreset, AgitaStages
from cellsieve.engine.agita.select import select
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.agita.teach.classes import LearntClasses, training_table
from cellsieve.engine.agita.teach.classifier import PhaseClassifier
from cellsieve.engine.agita.teach.outline_level import OutlineLevel
from cellsieve.engine.agita.teach.scorer import learn_scorer, sample_score
from cellsieve.engine.agita.teach.selection import with_fewer_samples
from cellsieve.engine.pipeline import Stages
from cellsieve.engine.training.model import Model


def fit(settings: AgitaSettings, model: Model) -> AgitaStages:
    """Learn from a model's samples, and bind the result to the stages."""
    scored = with_fewer_samples(model, c.MOST_SCORED_SAMPLES)
    scorer = learn_scorer(scored, settings.sensitivity)
    return Stages(
        preprocess=preprocess,
        propose=partial(propose, size=scorer.size),
        features=features,
        score=partial(score, scorer=scorer),
        select=select,
        outline=partial(
            outline,
            level=settings.outline_level or OutlineLevel.learn(scored.accepted),
            classes=LearntClasses.learn(model),
            sizes=scorer.size.ranges,
            samples=scorer.samples,
            sample_score=sample_score(scored, scorer),
            forbidden=forbidden_pairs(model.classes),
        ),
    )


PRESET = AgitaPreset(fit, training_table, PhaseClassifier)
