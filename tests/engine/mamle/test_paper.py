import itertools
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from drawn_cells import bystanders, photograph, segment, stroke
from ortools.linear_solver import pywraplp
from scipy import ndimage

from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle import method
from cellsieve.engine.mamle.paper import preset
from cellsieve.engine.mamle.paper.edges import decompose, fuzzy_edges
from cellsieve.engine.mamle.paper.likelihood import Gaussian
from cellsieve.engine.mamle.paper.propose import MergeHypotheses, touching_groups
from cellsieve.engine.mamle.paper.select import select
from cellsieve.engine.mamle.paper.split import split
from cellsieve.engine.mamle.paper.thresholds import block_otsu, range_filtered
from cellsieve.engine.mamle.preprocess.denoise import denoised
from cellsieve.engine.mamle.regions import region_moments
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.pipeline import run_stages
from cellsieve.engine.score import Score, score
from cellsieve.simulate.colony import simulate_colony

QUICK = {"preset": "paper", "denoise": "gaussian"}
BRICK = Gaussian(np.array([240.0, 27.7, 11.5]), np.diag([40.0, 4.0, 1.0]) ** 2)  # 24 x 10 pixels


@pytest.mark.parametrize("denoiser", ["non-local-means", "bm3d"])
def test_a_denoiser_halves_the_noise(denoiser):
    pytest.importorskip("bm3d" if denoiser == "bm3d" else "cv2")
    clean = 50 + 100 * stroke((48, 48), [(24, 12), (24, 36)])
    noisy = (clean + np.random.default_rng(0).normal(0, 10, clean.shape)).astype(np.float32)
    assert np.std(denoised(noisy, MamleSettings(denoise=denoiser)) - clean) < 5


def test_bm3d_survives_an_image_of_one_block():
    pytest.importorskip("bm3d")
    image = np.random.default_rng(0).random((8, 8), np.float32)
    assert np.isfinite(denoised(image, MamleSettings(preset="paper"))).all()


def test_missing_bm3d_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "bm3d", None)
    with pytest.raises(InputError, match="needs the extra 'bm3d'"):
        segment(photograph(bystanders()), preset="paper")


def test_block_otsu_follows_uneven_light_and_spares_empty_blocks():
    cover = bystanders()
    image = ndimage.gaussian_filter(photograph(cover), 1) * np.linspace(0.5, 1, 200)
    mask = block_otsu(image.astype(np.float32), 50)
    assert mask[cover > 0.95].mean() > 0.97
    assert not mask[40:160].any()


def test_range_filtering_finds_dark_cells():
    cover = bystanders() + stroke((200, 200), [(100, 80), (100, 120)])
    mask = range_filtered(-ndimage.gaussian_filter(photograph(cover, "phase"), 1), 10)
    assert np.mean(mask == (cover > 0.5)) > 0.98


def test_edges_are_the_pixels_that_erosion_leaves_alone():
    image = np.random.default_rng(0).random((24, 24))
    expected = np.zeros(image.shape, int)
    for s in (1, 2, 3):
        row = np.zeros(2 * s + 1, bool)
        row[::s] = True  # eq. 3
        supports = row[None], row[:, None], np.diag(row), np.rot90(np.diag(row))
        expected += np.any([ndimage.grey_erosion(image, footprint=b) == image for b in supports], 0)
    np.testing.assert_array_equal(fuzzy_edges(image, 3)[3:-3, 3:-3], expected[3:-3, 3:-3])
    assert not fuzzy_edges(np.ones((9, 9)), 3).any()


def test_only_a_region_that_is_too_large_is_cut_along_a_weaker_edge():
    edges = np.zeros((10, 60), np.uint8)
    edges[:, [10, 20, 40]] = [2, 3, 2]
    labels = decompose(edges, np.ones(edges.shape, bool), range(3, 0, -1), 250, 5)
    assert labels.all()  # the edges are handed back
    first, same, second, third = labels[5, [5, 15, 30, 50]]
    assert first == same
    assert len({first, second, third}) == 3


def test_the_shape_model_is_finite_for_one_object_and_survives_saving():
    moments = region_moments(np.ones((10, 24), int))
    shape = Gaussian.fit(moments)
    assert shape.distance(moments) == pytest.approx(0)
    doubled = Gaussian.from_entries(shape.entries(10), 20)
    assert doubled.distance(region_moments(np.ones((20, 48), int))) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("clump", "cells"), [((10, 26), 1), ((10, 48), 2), ((10, 72), 3)])
def test_a_chain_is_split_into_cells(clump, cells):
    labels = split(np.pad(np.ones(clump, np.int32), 2), BRICK)
    areas = np.bincount(labels.ravel())[1:]
    assert areas == pytest.approx([np.prod(clump) / cells] * cells, rel=0.1)


def merge(labels, shape):
    """Run the stages that follow splitting on these pieces."""
    hypotheses = MergeHypotheses(labels, labels, shape, touching_groups(labels))
    stages = preset.stages(MamleSettings(), {"cell_width": 10, "cell_area": 240, "polarity": 1}, {})
    late = replace(stages, preprocess=lambda image: None, propose=lambda maps: hypotheses)
    return run_stages(late, labels).objects.labels


def partitions(pieces):
    """Every way to group the pieces in ones, twos and threes."""
    if not pieces:
        yield []
        return
    first, *rest = pieces
    for size in range(3):
        for others in itertools.combinations(rest, size):
            for groups in partitions([piece for piece in rest if piece not in others]):
                yield [(first, *others), *groups]


@pytest.mark.parametrize("seed", range(6))
def test_the_merge_equals_brute_force(seed):
    spots = np.random.default_rng(seed).uniform(0, [20, 40], (8, 2))
    pixels = np.indices((20, 40)).transpose(1, 2, 0)[:, :, None]
    labels = np.linalg.norm(pixels - spots, axis=3).argmin(axis=2).astype(np.int32) + 1

    def cost(mask):
        connected = ndimage.label(mask)[1] == 1
        return BRICK.distance(region_moments(mask.astype(int)))[0] if connected else np.inf

    options = list(partitions(list(range(1, 9))))
    costs = {group: cost(np.isin(labels, group)) for group in set(itertools.chain(*options))}
    merged = merge(labels, BRICK)
    total = sum(cost(merged == k) for k in np.unique(merged))
    assert total == pytest.approx(min(sum(map(costs.get, groups)) for groups in options))
    assert len(np.unique(merged)) < 8


@pytest.mark.parametrize("modality", ["fluorescence", "phase"])
def test_the_paper_preset_segments_a_colony_with_its_modality_or_without(modality):
    total = Score()
    for seed in range(4):
        colony = simulate_colony(seed, shape=(200, 200), modality=modality)
        labels, predictions = segment(colony.stack, modality=modality, **QUICK)
        total += score(colony.truth.movie.frame(0), labels)
        assert len(predictions) == labels.max()
        np.testing.assert_array_equal(segment(colony.stack, **QUICK).labels, labels)
    assert total.f1 > 0.87


@pytest.mark.parametrize(
    ("setting", "stage"),
    [
        ({"max_cell_area": 30}, "initial"),
        ({"edge_scales": 2}, "edges"),
        ({"decomposition_levels": 5, "max_cell_area": 30}, "initial"),
        ({"threshold_window": 16}, "foreground"),
    ],
)
def test_each_of_the_four_parameters_reaches_its_step(setting, stage):
    stack = simulate_colony(1, shape=(128, 128), noise=3).stack
    learnt = method.segmenter(MamleSettings(**QUICK), None).calibrate(stack)
    rest = dict(list(setting.items())[1:])
    before, after = (
        method.stages(stack.frame(), MamleSettings(**QUICK, **options), None, learnt)[stage]
        for options in (rest, setting)
    )
    assert not np.array_equal(before, after)


@pytest.mark.parametrize("modality", ["fluorescence", "phase"])
def test_noise_in_a_calibrated_movie_has_no_cells(modality):
    segmenter = method.segmenter(MamleSettings(modality=modality, **QUICK), None)
    learnt = {"cell_width": 10, "cell_area": 200, "polarity": 1}
    assert not segmenter.find(photograph(np.zeros((128, 128))), learnt).labels.any()


def test_a_saved_gaussian_is_used_as_it_is():
    settings = MamleSettings(**QUICK)
    model = method.learn_shape(simulate_colony(1, shape=(160, 160)).stack, settings)
    segmenter, other = method.segmenter(settings, model), simulate_colony(2, shape=(160, 160)).stack
    assert segmenter.shape(other.frame().image, segmenter.calibrate(other)) == pytest.approx(
        model.shape
    )


def test_a_solver_that_finds_nothing_in_its_time_is_not_believed(monkeypatch):
    hypotheses = SimpleNamespace(groups=np.array([[1, 2, 0], [2, 3, 0]]))
    assert select(hypotheses, np.array([1.0, 2.0])).tolist() == [1]
    monkeypatch.setattr(pywraplp.Solver, "Solve", lambda solver: solver.NOT_SOLVED)
    with pytest.raises(InputError, match="no choice among 2 merges"):
        select(hypotheses, np.array([1.0, 2.0]))
