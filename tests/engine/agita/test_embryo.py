"""The figures in docs/benchmarks.md, on smaller embryos."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from cellsieve.engine.agita import method
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.score import Score, score
from cellsieve.engine.training.clicks import sample_clicks
from cellsieve.engine.training.model import Model
from cellsieve.simulate.embryo import simulate_embryo

SEEDS = (1, 2, 3)
FRAMES = 17


@cache
def embryo(seed):
    """Simulate an embryo and render it once, for every test that reads it."""
    made = simulate_embryo(seed, shape=(24, 128, 128), frames=FRAMES, cells=(8, 24))
    return replace(made, stack=replace(made.stack, data=np.asarray(made.stack.data)))


def accuracy(preset, taught, fresh):
    """Return the outlines' score, and for each detected nucleus whether its phase is right."""
    model = Model(settings=AgitaSettings(preset=preset), classes=taught.truth.run.classes)
    segmenter = method.segmenter(model.settings, sample_clicks(taught.clicks(12), model))
    true_classes = fresh.truth.objects.set_index("label")["class"]
    total, right = Score(), {}
    for t in range(0, FRAMES, 3):
        truth = fresh.truth.movie.frame(t)
        labels, predictions = segmenter.segment(fresh.stack.frame(t), {})
        total += score(truth, labels)
        for label, name in enumerate(predictions["class"], 1):
            if nucleus := np.bincount(truth[labels == label]).argmax():
                right[nucleus] = name == true_classes[nucleus]
    return total, list(right.values())


@pytest.mark.parametrize(
    ("preset", "detection", "f1", "phases"),
    [("default", 0.99, 0.98, 0.94), ("paper", 0.97, 0.96, 0.78)],
)
def test_clicks_on_one_embryo_find_and_classify_another(preset, detection, f1, phases):
    # Each embryo teaches the next. Counts are pooled, as one embryo has only some 85 nuclei.
    pairs = zip(SEEDS, (*SEEDS[1:], SEEDS[0]), strict=True)
    results = [accuracy(preset, embryo(taught), embryo(fresh)) for taught, fresh in pairs]
    total = sum((outlines for outlines, _ in results), Score())
    right = np.concatenate([phase_right for _, phase_right in results])
    assert 2 * len(right) / (total.true + total.found) >= detection
    assert total.f1 >= f1
    assert total.under_segmented == 0
    assert right.mean() >= phases
