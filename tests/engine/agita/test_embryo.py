import numpy as np
import pytest

from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.runner import Runner
from cellsieve.engine.training.clicks import sample_clicks
from cellsieve.engine.training.model import Model
from cellsieve.simulate.embryo import simulate_embryo


@pytest.mark.parametrize(
    ("preset", "detection", "phases"), [("default", 0.99, 0.9), ("paper", 0.97, 0.6)]
)
def test_clicks_on_one_embryo_find_and_classify_another(preset, detection, phases):
    taught, fresh = (
        simulate_embryo(seed, shape=(31, 160, 160), frames=25, cells=(8, 32)) for seed in (1, 2)
    )
    settings = AgitaSettings(preset=preset)
    model = Model(settings=settings, classes=taught.truth.run.classes)
    segmenter = Runner(settings, sample_clicks(taught.clicks(10), model)).segmenter
    true_classes = fresh.truth.objects.set_index("label")["class"]
    objects, right = 0, []
    for t in range(0, 25, 4):
        truth = fresh.truth.movie.frame(t)
        labels, predictions = segmenter.segment(fresh.stack.frame(t), {})
        objects += len(predictions) + len(np.unique(truth)) - 1
        hits = {}
        for label, name in enumerate(predictions["class"], 1):
            covered = np.unique(truth[labels == label], return_counts=True)
            halves = [a for a, n in zip(*covered, strict=True) if a and 2 * n > (truth == a).sum()]
            assert len(halves) <= 1, "two nuclei were merged"
            if nucleus := covered[0][covered[1].argmax()]:
                hits[nucleus] = name == true_classes[nucleus]
        right += hits.values()
    assert 2 * len(right) / objects >= detection
    assert np.mean(right) >= phases
