"""The paper preset: one threshold per nucleus, chosen by a forest on shape alone."""

from functools import partial

from cellsieve.engine.agita.outline.containment import forbidden_pairs
from cellsieve.engine.agita.paper.features import features, training_table
from cellsieve.engine.agita.paper.outline import outline
from cellsieve.engine.agita.paper.preprocess import preprocess
from cellsieve.engine.agita.paper.propose import propose
from cellsieve.engine.agita.paper.score import Gate, random_forest, score
from cellsieve.engine.agita.paper.select import select
from cellsieve.engine.agita.segmenter import AgitaPreset, AgitaStages
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.agita.teach.sizes import SizeRanges
from cellsieve.engine.pipeline import Stages
from cellsieve.engine.training.model import Model


def fit(settings: AgitaSettings, model: Model) -> AgitaStages:
    """Learn from a model's samples, and bind the result to the stages."""
    classes, sizes = model.classes, SizeRanges.learn(model)
    shapes, targets = training_table(model)
    forest = random_forest(shapes, targets, len(classes) + 1)
    gate = Gate.learn(shapes[targets < len(classes)], settings.sensitivity)
    return Stages(
        preprocess=partial(preprocess, sizes=sizes, median_filter=settings.median_filter),
        propose=propose,
        features=features,
        score=partial(score, gate=gate, forest=forest),
        select=partial(select, forbidden=forbidden_pairs(classes)),
        outline=outline,
    )


PRESET = AgitaPreset(fit, training_table, random_forest)
