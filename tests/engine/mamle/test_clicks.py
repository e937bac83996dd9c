import pickle

import numpy as np
import pytest
from drawn_cells import bystanders, dividing_rod, labels_in, photograph, segment, stack_of, stroke
from scipy import ndimage

from cellsieve.engine.data.classes import named_classes
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle import method
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.score import score
from cellsieve.engine.training.clicks import Click, sample_clicks
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline
from cellsieve.simulate.colony import simulate_colony

SHAPE = (200, 200)
WHOLE = (slice(0, 200), slice(0, 200))


def untrained(*names, **options):
    return Model(settings=MamleSettings(**options), classes=named_classes(names or ["cell"]))


def drawn(image, covers, class_name="cell", model=None):
    """A model with a sample for each shape, outlined exactly as it was drawn."""
    model = model or untrained()
    sampler = method.sampler(stack_of(image).frame(), model)
    for cover in covers:
        point = tuple(np.argwhere(cover > 0.5)[0].tolist())
        model = model.with_samples(sampler.sample(Outline(WHOLE, cover > 0.5), point, class_name))
    return model


def test_a_click_offers_the_cell_between_tighter_and_looser_outlines():
    rod = stroke(SHAPE, [(100, 90), (104, 110)])
    sampler = method.sampler(stack_of(photograph(bystanders() + rod)).frame(), untrained())
    proposal = sampler.propose((102, 100))
    areas = [outline.mask.sum() for outline in proposal.outlines]
    assert areas == sorted(set(areas))
    assert 0 < proposal.best < len(areas) - 1
    assert np.mean(proposal.outline.mask == (rod > 0.5)[proposal.outline.box]) > 0.93
    assert sampler.propose((60, 40)) is None


def test_a_size_chooses_between_a_daughter_and_the_pair():
    rod = dividing_rod((100, 100), 6)
    stack = Stack(photograph(bystanders() + rod), "YX", voxel_um=(0.1, 0.1))
    sampler = method.sampler(stack.frame(), untrained())
    for pixels in (rod.sum(), rod.sum() / 2):
        outline = sampler.propose((100, 88), size=pixels * 0.01).outline
        assert outline.mask.sum() == pytest.approx(pixels, rel=0.15)


@pytest.mark.parametrize("size", [None, 200, 5000])
def test_a_click_on_nothing_proposes_nothing(size):
    sampler = method.sampler(stack_of(photograph(bystanders())).frame(), untrained())
    assert sampler.propose((100, 100), size=size) is None


@pytest.mark.parametrize("size", [130, 260, 700, 2700])
def test_a_click_honours_its_size(size):
    sampler = method.sampler(stack_of(photograph(bystanders())).frame(), untrained())
    outline = sampler.propose((18, 108), size=size).outline
    assert outline.mask.sum() == pytest.approx(size, rel=0.33)


def test_a_click_offers_an_object_far_larger_than_the_frame_s_cells():
    giant = stroke(SHAPE, [(100, 100)], 64)
    sampler = method.sampler(stack_of(photograph(bystanders() + giant)).frame(), untrained())
    areas = [outline.mask.sum() for outline in sampler.propose((100, 100)).outlines]
    assert min(abs(np.log(areas / giant.sum()))) < 0.1


def test_a_click_in_a_stack_outlines_its_own_slice():
    stack = Stack(np.stack([photograph(0 * bystanders()), photograph(bystanders())]), "ZYX")
    model = sample_clicks([Click(stack, 0, (1, 18, 24), "cell")], untrained())
    (sample,) = model.samples
    assert (sample.origin[0], sample.mask.shape[0]) == (1, 1)
    assert segment(stack, model).labels.max() == 8


@pytest.mark.parametrize("seed", [2, 3])
@pytest.mark.parametrize("modality", ["fluorescence", "phase", "membrane", "brightfield"])
def test_no_number_of_clicks_makes_the_result_worse(modality, seed):
    colony = simulate_colony(seed, shape=(200, 200), modality=modality)
    truth, model = colony.truth.movie.frame(0), untrained()
    samples = sample_clicks(colony.clicks(20), model).samples
    scores = [
        score(truth, segment(colony.stack, model.with_samples(*samples[:count])).labels).f1
        for count in (0, 2, 5, 20)
    ]
    assert min(scores) >= scores[0] - 0.01


def rods_with_necks(neck, shift=0):
    return [dividing_rod((y, x + shift), neck) for y in range(45, 160, 22) for x in (50, 140)]


@pytest.mark.parametrize(("neck", "pieces"), [(3, 1), (8, 2)], ids=["late", "early"])
def test_outlines_teach_when_a_rod_is_two(neck, pieces):
    rods, others = rods_with_necks(neck), rods_with_necks(neck, shift=5)
    unseen = photograph(bystanders() + sum(others), seed=1)

    def counts(model):
        labels = segment(unseen, model).labels
        return np.mean([len(labels_in(labels, rod)) == pieces for rod in others])

    left = np.arange(200) % 90 < 50
    model = drawn(
        photograph(bystanders() + sum(rods)), rods if pieces == 1 else [r * left for r in rods]
    )
    assert counts(None) < 0.5
    assert counts(model) > 0.9


def test_outlines_teach_how_loose_an_outline_is():
    cover = bystanders()
    cells, count = ndimage.label(ndimage.binary_dilation(cover > 0.5, iterations=2))
    model = drawn(photograph(cover), [cells == k + 1 for k in range(count)])
    plain, taught = (np.count_nonzero(segment(photograph(cover), m).labels) for m in (None, model))
    assert taught > 1.04 * plain


def test_faint_cells_count_unless_they_are_rejected():
    faint = [stroke(SHAPE, [(y, x), (y, x + 18)]) for y in (70, 100, 130) for x in (40, 130)]
    image = photograph(bystanders() + 0.1 * sum(faint))
    assert segment(image).labels.max() == 14
    assert segment(image, drawn(image, faint[:4], None)).labels.max() == 8


def test_outlines_say_which_scale_is_meant():
    spots = [(y, x) for y in (40, 100, 160) for x in (40, 100, 160)]
    offsets = [(dy, dx) for dy in (-11, 0, 11) for dx in (-11, 0, 11)]
    nuclei = [stroke(SHAPE, [spot], 42) for spot in spots]
    specks = sum(stroke(SHAPE, [np.add(spot, step)], 6) for spot in spots for step in offsets)
    image = photograph(0.25 * sum(nuclei) + specks)
    assert segment(image, drawn(image, nuclei[:3])).labels.max() == 9
    some = [stroke(SHAPE, [np.add(spots[0], step)], 6) for step in offsets]
    assert segment(image, drawn(image, some)).labels.max() == pytest.approx(81, abs=5)


def test_one_rejection_removes_its_like_and_nothing_else():
    stack = stack_of(
        photograph(bystanders() + sum(stroke(SHAPE, [(100, x), (100, x + 9)]) for x in (50, 150)))
    )
    assert segment(stack).labels.max() == 10
    labels = segment(stack, sample_clicks([Click(stack, 0, (100, 50), None)], untrained())).labels
    assert labels.max() == 8
    assert not labels[40:160].any()


@pytest.fixture(scope="module")
def two_classes():
    cocci = sum(stroke(SHAPE, [(y, x)], 12) for y in (80, 120) for x in range(30, 180, 40))
    cover = bystanders() + cocci
    stack = stack_of(photograph(cover))
    clicks = [Click(stack, 0, (18, x), "rod") for x in (24, 66, 108)]
    clicks += [Click(stack, 0, (80, x), "coccus") for x in (30, 70, 110)]
    return cover, sample_clicks(clicks, untrained("rod", "coccus"))


def test_classes_carry_over_to_another_exposure_and_magnification(two_classes):
    cover, model = two_classes
    labels, predictions = segment(
        0.1 * photograph(ndimage.zoom(cover, 1.5, order=1), seed=1), model
    )
    classes = predictions["class"].to_numpy()
    assert set(classes[labels[273, [36, 99, 162, 225]] - 1]) == {"rod"}
    assert set(classes[labels[180, [45, 105, 165, 225]] - 1]) == {"coccus"}
    np.testing.assert_allclose(predictions["p_rod"] + predictions["p_coccus"], 1)


def test_the_confusion_matrix_counts_each_sample(two_classes):
    cover, model = two_classes
    np.testing.assert_array_equal(method.confusion(model), 3 * np.eye(2))
    rejecting = drawn(photograph(cover), [stroke(SHAPE, [(50, 100)], 30)], None, model)
    matrix = method.confusion(rejecting)
    assert list(matrix.index) == ["rod", "coccus", "not a cell"]
    np.testing.assert_array_equal(matrix, np.diag([3, 3, 1]))


def test_the_confusion_matrix_shows_a_rejection_that_a_run_would_still_find(two_classes):
    cover, model = two_classes
    rejecting = drawn(photograph(cover), [stroke(SHAPE, [(120, 150)], 12)], None, model)
    assert method.confusion(rejecting).loc["not a cell"].tolist() == [0, 1, 0]


def test_a_model_works_after_every_sample_and_as_a_copy(two_classes):
    cover, model = two_classes
    stack = stack_of(photograph(cover))
    for count in range(len(model.samples) + 1):
        partial = model.model_copy(update={"samples": model.samples[:count]})
        segmenter = pickle.loads(pickle.dumps(method.segmenter(partial.settings, partial)))
        predictions = segmenter.segment(stack.frame(), segmenter.calibrate(stack)).predictions
        assert len(predictions) == 16
        assert method.confusion(partial).shape == (2, 2)


def test_a_model_needs_only_its_crops_and_outlines(two_classes):
    cover, model = two_classes
    stale = {"descriptors": {"gone": 1.0}, "context": {}}
    old = model.model_copy(update={"samples": [s.model_copy(update=stale) for s in model.samples]})
    expected, found = (segment(photograph(cover), m).predictions["class"] for m in (model, old))
    assert found.tolist() == expected.tolist()


def test_an_impossible_stored_number_is_refused(two_classes):
    model = two_classes[1]
    broken = model.with_samples(model.samples[0].model_copy(update={"context": {"cell_width": 0}}))
    with pytest.raises(InputError, match="damaged"):
        method.segmenter(model.settings, broken)
