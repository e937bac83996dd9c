"""Teaching from finished outlines: what it mends, and that it does no harm."""

import cv2
import numpy as np
import pytest
from drawn_cells import segment, stroke

import cellsieve
from cellsieve.engine.score import Score, score
from cellsieve.simulate.colony import simulate_colony


def combed_cells(seed, zoom=1.0):
    """Cells that the network has never seen: stripes, in a background of crossing stripes."""
    rng, shape = np.random.default_rng(seed), (220, 220)
    spots = np.indices((5, 5)).reshape(2, -1).T * 42 + 26 + rng.uniform(-7, 7, (25, 2))
    covers = [stroke(shape, [spot, spot + rng.uniform(-5, 5, 2)], 20) for spot in spots]
    labels = np.max([(cover > 0.5) * k for k, cover in enumerate(covers, 1)], axis=0)
    y, x = np.indices(shape)
    grain = cv2.GaussianBlur(rng.normal(0, 2.5, shape), (0, 0), 1.6)
    image = np.where(labels > 0, grain + 0.5 * rng.normal(size=shape), 0.8 * np.sin(0.6 * (y + x)))
    image = cv2.resize(image + rng.normal(0, 0.1, shape), None, fx=zoom, fy=zoom)
    return image, cv2.resize(labels, image.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def taught_on(image, labels):
    return cellsieve.train([(image, labels)], "mamle")


def f1(pairs, model):
    return sum((score(truth, segment(image, model).labels) for image, truth in pairs), Score()).f1


@pytest.mark.parametrize("seed", range(3))
def test_one_box_teaches_unknown_cells_at_any_width_and_the_estimate_says_so(seed):
    model, others = taught_on(*combed_cells(seed)), [combed_cells(seed + 10)]
    assert f1(others, None) < 0.7
    assert f1(others, model) > 0.9
    assert f1([combed_cells(seed + 20, zoom=1.8)], model) > 0.8
    estimate = cellsieve.estimate(model)
    assert estimate.objects == 25
    assert estimate.untaught < 0.75 < 0.85 < estimate.taught


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("spoilt", [False, True], ids=["true outlines", "misplaced outlines"])
def test_teaching_does_no_harm_where_the_network_is_right(seed, spoilt):
    taught, *others = (
        simulate_colony(seed + k, shape=(160, 160), modality="phase", cell_width=width)
        for k, width in enumerate((10, 10, 14))
    )
    labels = taught.truth.labels.astype(int)
    if spoilt:  # a fifth of the cells are forgotten
        labels[labels % 5 == 0] = 0
    pairs = [(other.stack, other.truth.labels) for other in others]
    assert f1(pairs, taught_on(taught.stack.data[:], labels)) > f1(pairs, None) - 0.04


def test_cells_cut_by_a_box_do_not_count_against_it():
    colony = simulate_colony(1, shape=(200, 200), layout="lawn")
    labels = np.full((200, 200), -1)
    labels[40:160, 40:160] = colony.truth.labels[40:160, 40:160]
    estimate = cellsieve.estimate(taught_on(colony.stack.data[:], labels))
    assert estimate.taught > 0.85
    assert estimate.objects < len(np.unique(labels)) - 15
