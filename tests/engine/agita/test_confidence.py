import numpy as np
import pytest
from scipy import ndimage

from cellsieve.engine.agita import method
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.data.classes import named_classes
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.simulate.embryo import simulate_embryo

# None of these was used to fit the confidence.
SEEDS = range(1000, 1007)


def blurred_crowd(seed, crowding):
    embryo = simulate_embryo(
        seed, shape=(200, 200), frames=1, cells=(4, 48), crowding=crowding, noise=2
    )
    frame = embryo.stack.frame(0)
    blurred = Frame((ndimage.gaussian_filter(frame.image, 1.5),), frame.spacing, frame.unit)
    return blurred, embryo.truth.movie.frame(0).astype(int)


# The evidence is relative to the samples, so it is too sure where even those are hard to outline.
@pytest.mark.parametrize(("crowding", "tolerance"), [(0.7, 0.05), (0.8, 0.12)])
def test_confidence_is_the_share_of_outlines_that_are_right(crowding, tolerance):
    (frame, truth), *others = (blurred_crowd(seed, crowding) for seed in SEEDS)
    names = dict.fromkeys(range(truth.max() + 1), "a")
    boxes = FinishedBox.all_of(frame, truth, names, slice_by_slice=False)
    model = Model(settings=AgitaSettings(), classes=named_classes("a"), boxes=boxes)
    segmenter, rows = method.segmenter(model.settings, model), []
    for frame, truth in others:
        labels, predictions = segmenter.segment(frame, {})
        for label, row in enumerate(predictions.itertuples(), 1):
            found = labels == label
            true = truth == np.bincount(truth[found], minlength=2)[1:].argmax() + 1
            rows.append((row.confidence, row.doubtful, (found & true).sum() / (found | true).sum()))
    confidence, doubtful, overlap = np.transpose(rows)
    right = overlap > 0.5
    assert abs(confidence.mean() - right.mean()) < tolerance
    assert doubtful[~right].mean() >= 0.45
    assert doubtful[right].mean() <= 0.1
