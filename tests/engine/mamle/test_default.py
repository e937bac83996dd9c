import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from drawn_cells import bystanders, dividing_rod, labels_in, photograph, segment, stroke
from skimage.measure import label

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle import method, preset
from cellsieve.engine.mamle.calibration import survey
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.score import score
from cellsieve.simulate.colony import simulate_colony

SHAPE = (200, 200)
MODALITIES = ["fluorescence", "phase", "membrane", "brightfield"]
both_ways = pytest.mark.parametrize("modality", ["fluorescence", "phase"])


def pixels(colony):
    return np.asarray(colony.stack.data)


def f1(colony, image=None, **options):
    labels = segment(pixels(colony) if image is None else image, **options).labels
    return score(colony.truth.movie.frame(0), labels).f1


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_bright_field_polarity_is_found_either_way(seed):
    colony = simulate_colony(seed, shape=(200, 200), modality="brightfield", cells=30)
    assert f1(colony) > 0.9
    assert f1(colony, -pixels(colony).astype(float)) > 0.9


@both_ways
@pytest.mark.parametrize("turn", [0.01, 1.5, 3.5], ids=["straight", "bent", "doubled back"])
def test_a_filament_with_no_septum_stays_whole(modality, turn):
    angles, radius = np.linspace(-turn / 2, turn / 2, 40), 150 / turn
    path = np.column_stack([70 + radius * (1 - np.cos(angles)), 100 + radius * np.sin(angles)])
    path[:, 0] += 0.15 * (path[:, 1] - 100)
    filament = stroke(SHAPE, path)
    labels = segment(photograph(bystanders() + filament, modality)).labels
    assert len(labels_in(labels, filament)) == 1
    assert np.mean(labels[filament > 0.9] > 0) > 0.95


@both_ways
def test_the_division_setting_moves_the_neck_at_which_a_rod_is_two(modality):
    rods = [
        dividing_rod((45 + 22 * k, 100), neck) for k, neck in enumerate([10, 9.5, 9, 7.5, 6, 1])
    ]
    image = photograph(bystanders() + sum(rods), modality)
    counts = []
    for division in (0, 0.5, 1):
        labels = segment(image, division=division).labels
        counts.append([len(labels_in(labels, rod)) for rod in rods])
        assert labels.max() == 8 + sum(counts[-1])  # no bystander is cut
    early, usual, late = counts
    assert usual == sorted(usual)
    assert (early[0], usual[-1]) == (1, 2)
    assert sum(early) >= sum(usual) >= sum(late)
    assert sum(early) > sum(late)


def test_touching_nuclei_are_split_and_odd_ones_kept():
    spots = {(70, 60): 20, (70, 79): 20, (86, 70): 20, (120, 140): 44, (130, 50): 20}
    nuclei = [stroke(SHAPE, [spot], width) for spot, width in spots.items()]
    cover = np.max([*nuclei[:-1], 0.45 * nuclei[-1], bystanders(length=2, width=20)], axis=0)
    labels = segment(photograph(cover)).labels
    found = [labels_in(labels, nucleus) for nucleus in nuclei]
    assert [len(each) for each in found] == [1] * 5
    assert len(set.union(*found)) == 5


@pytest.mark.parametrize(
    ("preset", "modality"), [("default", "auto"), *(("paper", m) for m in ["auto", *MODALITIES])]
)
@pytest.mark.parametrize("width", [None, 2, 40])
@pytest.mark.parametrize("shape", [(1, 1), (1, 64), (64, 1), (2, 3), (8, 8)])
def test_a_tiny_image_is_survived(shape, width, preset, modality):
    image = np.random.default_rng(0).normal(size=shape)
    image[2:6, 2:6] += 50
    options = {"modality": modality, "preset": preset, "cell_width": width, "denoise": "gaussian"}
    labels, predictions = segment(image, **options)
    assert labels.shape == shape
    assert len(predictions) == labels.max() <= (2 if shape == (8, 8) else 0)
    assert predictions["confidence"].between(0, 1).all()


def test_a_movie_has_one_width_though_it_starts_and_ends_blank():
    picture = pixels(simulate_colony(4, shape=(160, 160), cell_width=16))
    noise = np.random.default_rng(0).poisson(50, picture.shape)
    movie = Stack(np.stack([noise, picture, picture[::-1], 0 * noise]), "TYX")
    segmenter = method.segmenter(MamleSettings(), None)
    learnt = segmenter.calibrate(movie)
    assert learnt["cell_width"] == pytest.approx(16, rel=0.2)
    counts = [len(segmenter.segment(movie.frame(t), learnt).predictions) for t in range(4)]
    assert counts[0] == counts[3] == 0
    assert counts[1] == pytest.approx(counts[2], abs=1)
    assert counts[1] > 10


def test_a_frame_that_calibration_never_saw_is_judged_on_its_own():
    frame = Stack(photograph(bystanders()), "YX").frame()
    assert method.segmenter(MamleSettings(), None).segment(frame, {}).labels.max() == 8


def test_each_label_of_a_stack_lies_in_one_slice():
    volume = np.stack([photograph(bystanders()), photograph(np.zeros(SHAPE))] * 2)
    labels, predictions = segment(Stack(volume, "ZYX"))
    assert [len(np.unique(plane)) - 1 for plane in labels] == [8, 0, 8, 0]
    assert len(predictions) == labels.max() == 16


@pytest.mark.parametrize("modality", MODALITIES)
def test_each_label_is_one_piece_where_borders_cut_cells(modality):
    colony = simulate_colony(5, shape=(150, 150), modality=modality, layout="lawn", cell_width=13)
    labels, predictions = segment(colony.stack)
    assert label(labels, connectivity=1).max() == labels.max() == len(predictions) > 20


def test_more_cells_than_sixteen_bits_hold():
    tile = stroke((16, 16), [(8, 8)], 9)
    labels, predictions = segment(photograph(np.tile(tile, (257, 257))), cell_width=10)
    assert labels.dtype == np.uint32
    assert labels.max() == len(predictions) == 257**2
    assert len(np.unique(labels[8::16, 8::16])) == 257**2


def test_threads_and_copies_give_the_same_labels():
    stack = simulate_colony(6, shape=(160, 160)).stack
    segmenter = method.segmenter(MamleSettings(), None)
    learnt, copy = segmenter.calibrate(stack), pickle.loads(pickle.dumps(segmenter))
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda s: s.segment(stack.frame(), learnt), [segmenter, copy] * 2))
    assert all(np.array_equal(result.labels, results[0].labels) for result in results)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_stages_have_the_shape_of_the_frame_and_end_with_the_cells(preset):
    stack = simulate_colony(8, shape=(150, 170), cell_width=14).stack
    settings = MamleSettings(preset=preset, denoise="non-local-means")
    learnt = method.segmenter(settings, None).calibrate(stack)
    stages = method.stages(stack.frame(), settings, None, learnt)
    assert {picture.shape for picture in stages.values()} == {(150, 170)}
    assert [*stages][:: len(stages) - 1] == ["denoised", "cells"]
    expected = segment(stack, preset=preset, denoise="non-local-means").labels
    np.testing.assert_array_equal(stages["cells"], expected)


def test_no_shape_is_learnt_from_nothing():
    with pytest.raises(InputError, match="no cells"):
        method.learn_shape(Stack(np.zeros(SHAPE), "YX"), MamleSettings())


@pytest.mark.parametrize("modality", MODALITIES)
def test_a_modality_or_a_polarity_is_accepted_and_changes_nothing(modality):
    image = photograph(bystanders(), "phase")
    told = segment(image, modality=modality, polarity="bright")
    np.testing.assert_array_equal(told.labels, segment(image).labels)


@pytest.mark.parametrize("width", [6, 10, 15, 24])
def test_tiles_leave_no_seams(monkeypatch, width):
    shape = (36 * width, 44 * width)
    colony = simulate_colony(
        1, shape=shape, modality="phase", layout="lawn", cell_width=width, filaments=0.03
    )
    whole = segment(colony.stack).labels
    monkeypatch.setattr(preset, "TILE", 100)
    assert len(preset.tiles_for(shape, width)) >= 4
    labels, predictions = segment(colony.stack)
    assert score(whole, labels, 0.9).f1 > 0.99
    assert label(labels, connectivity=1).max() == labels.max() == len(predictions)


def test_a_saved_shape_takes_the_place_of_the_image_s_own():
    rods = simulate_colony(1, shape=SHAPE).stack
    model = method.learn_shape(rods, MamleSettings())
    assert np.exp(model.shape["elongation"]) == pytest.approx(3, rel=0.25)
    cocci = simulate_colony(1, shape=SHAPE, form="cocci").stack
    own, saved = (segment(cocci, m).predictions["confidence"].sum() for m in (None, model))
    assert saved < own


def test_the_shape_that_is_learnt_does_not_depend_on_the_first_guess_at_the_width(monkeypatch):
    image = simulate_colony(2, shape=(192, 192), cell_width=11.5, layout="lawn").stack.frame().image
    priors = []
    for guess in (10.0, 12.5):  # These are shown to the network at different zooms.
        monkeypatch.setattr(survey, "likely_widths", lambda *_, guess=guess: [guess])
        priors.append(survey.survey(image).prior.entries())
    assert priors[0] == pytest.approx(priors[1], abs=0.01)
