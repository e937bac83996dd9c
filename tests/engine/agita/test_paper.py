import numpy as np
import pytest
from engine.agita.scenes import assert_found, plain, run, taught_plain
from scipy import ndimage

from cellsieve.engine.agita.paper.hierarchy import Hierarchy
from cellsieve.engine.agita.paper.preprocess import footprint
from cellsieve.engine.agita.paper.select import select
from cellsieve.engine.agita.teach.sizes import SizeRanges
from cellsieve.engine.data.classes import ObjectClass
from cellsieve.engine.measure.shape import describe_mask
from cellsieve.engine.training.outline import painted

ROUND, PLATE = 0, 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("shape", "spacing"), [((30, 34), (1, 1)), ((7, 16, 18), (1.5, 0.5, 0.5))])
def test_the_hierarchy_equals_a_plain_threshold_sweep(seed, shape, spacing):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.2)
    image = np.rint(20 * (field - field.min()) / np.ptp(field)).astype(np.uint8)
    swept = set()
    for threshold in range(1, 21):
        pieces, count = ndimage.label(image >= threshold)
        masks = (pieces == label for label in range(1, count + 1))
        swept |= {(threshold, mask.tobytes()) for mask in masks if 4 <= mask.sum() <= 200}

    hierarchy, found = Hierarchy.of(image, 4, 200), set()
    described = hierarchy.descriptors(spacing)
    for node in range(len(hierarchy)):
        mask = painted(shape, hierarchy.outlines(np.array([node]))) > 0
        thresholds = range(hierarchy.lowest[node], hierarchy.highest[node] + 1)
        found |= {(threshold, mask.tobytes()) for threshold in thresholds}
        expected = pytest.approx(describe_mask(mask, spacing), abs=1e-8)
        assert {name: values[node] for name, values in described.items()} == expected
    assert found == swept
    assert len(found) > 20


def chosen_sizes(profile, votes_by_size, forbidden=()):
    """Choose among the objects of a row of pixels, given the votes for each by its length."""
    hierarchy = Hierarchy.of(np.array([[0, *profile, 0]], np.uint8), 1, 99)
    votes = np.array([votes_by_size.get(count, (0, 0)) for count in hierarchy.counts], float)
    rules = np.zeros((2, 2), bool)
    for outer, inner in forbidden:
        rules[outer, inner] = True
    return sorted(hierarchy.counts[select(hierarchy, votes, forbidden=rules)])


def test_a_branch_gives_the_most_probable_object_of_its_longest_run():
    # Thresholds 1-4 and 5-8 are round; 9, 10 and 11 are three objects, but a shorter run of plates.
    votes = {5: (0.6, 0.4), 4: (0.7, 0.3), 3: (0, 1), 2: (0.1, 0.9), 1: (0.1, 0.9)}
    assert chosen_sizes([4, 8, 9, 10, 11], votes) == [4]


def test_higher_branches_are_favoured_unless_their_class_may_not_be_contained():
    pair, votes = [9, 9, 5, 9, 9, 9], {6: (1, 0), 2: (0.4, 0.6), 3: (0.4, 0.6)}
    assert chosen_sizes(pair, votes) == [2, 3]
    assert chosen_sizes(pair, votes, [(ROUND, PLATE)]) == [6]
    assert chosen_sizes(pair, votes, [(PLATE, ROUND)]) == [2, 3]


def test_an_invalid_object_starts_no_branch():
    assert chosen_sizes([9, 9, 5, 6, 6, 6], {6: (1, 0), 2: (0.4, 0.6)}) == [6]


def test_the_median_follows_the_volume_up_to_its_cap_and_is_round_in_space():
    assert footprint(4 / 3 * np.pi * 14**3, (1.0, 0.5, 0.5)).shape == (5, 9, 9)
    assert footprint(1e9, (2.0, 0.5, 0.5)).shape == (7, 25, 25)


def test_typed_ranges_are_interpolated_and_the_others_learnt():
    model = taught_plain(2)
    early = [s.model_copy(update={"spacing": (1.0, 1.0)}) for s in model.samples]
    late = [s.model_copy(update={"progress": 1.0}) for s in model.samples]
    typed = ObjectClass(name="b", size_first=(100, 200), size_last=(20, 40))
    sizes = SizeRanges.learn(
        model.model_copy(update={"samples": early + late, "classes": (*model.classes, typed)})
    )
    assert sizes.ranges(0.25)[1].tolist() == [80, 160]
    for progress, samples in (0, early), (1, late):
        low, high = sizes.ranges(progress)[0]
        assert all(low < sample.size < high < 3 * low for sample in samples)


@pytest.mark.parametrize("filtered", [True, False])
@pytest.mark.parametrize("ndim", [2, 3])
def test_the_paper_preset_finds_plain_nuclei_and_gates_out_a_rod(ndim, filtered):
    model = taught_plain(ndim, preset="paper", median_filter=filtered)
    scene = plain(ndim).patch(30, 30, (3, 2, 16), 100)
    assert_found(scene, run(model, scene.frame(1)).labels, 0.5)
