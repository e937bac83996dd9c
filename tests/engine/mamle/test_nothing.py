"""Frames with no cells, or few, give no more."""

import numpy as np
import pytest
from drawn_cells import bystanders, photograph, segment, stroke
from scipy import ndimage

import cellsieve
from cellsieve.engine.score import score
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.field import simulate_field

SHAPE = (200, 200)
MODALITIES = ["fluorescence", "phase", "membrane", "brightfield"]


def empty_fields(seed=0):
    rng = np.random.default_rng(seed)
    y, x = np.indices((256, 256))
    noise = rng.normal(100, 2, y.shape)
    return {
        "blank": np.full(y.shape, 7),
        "noise": noise,
        "few photons": rng.poisson(0.05, y.shape),
        "ramp": noise + 0.3 * x,
        "vignette": noise - 2e-3 * ((y - 128) ** 2 + (x - 128) ** 2),
        "fine mottle": ndimage.gaussian_filter(noise, 1.5),
        "zero-filled border": noise * (y > 30) * (x + 0.2 * y < 230),
    }


@pytest.mark.parametrize("width", [None, 10])
@pytest.mark.parametrize("name", empty_fields())
def test_an_empty_field_has_no_cells(name, width):
    for seed in range(3):
        labels, predictions = segment(empty_fields(seed)[name], cell_width=width)
        assert not labels.any()
        assert predictions.empty


@pytest.mark.parametrize("kind", ["channels", "traps"])
def test_an_empty_device_gives_a_few_cells_at_most(kind):
    fields = (simulate_field(seed, kind=kind, focus="empty") for seed in range(6))
    assert np.median([segment(field.stack).labels.max() for field in fields]) <= 3


@pytest.mark.parametrize("focus", ["empty", "lost"])
@pytest.mark.parametrize("kind", ["rods", "yeast", "flat"])
def test_dirt_pillars_and_haze_give_hardly_any_cells(kind, focus):
    counts = [
        segment(simulate_field(s, kind=kind, focus=focus).stack).labels.max() for s in range(6)
    ]
    assert np.median(counts) == 0
    assert np.mean(counts) < 2


@pytest.mark.parametrize("modality", ["fluorescence", "phase"])
def test_a_pillar_a_speck_and_a_smudge_are_not_cells(modality):
    smudge = ndimage.gaussian_filter(stroke(SHAPE, [(130, 150)], 14), 7)
    junk = stroke(SHAPE, [(95, 50), (100, 50)], 36) + stroke(SHAPE, [(70, 140)], 3) + 0.6 * smudge
    labels = segment(photograph(bystanders() + junk, modality)).labels
    assert labels.max() == 8
    assert not labels[40:160].any()


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("modality", MODALITIES)
def test_a_nearly_empty_field_has_only_its_cells(modality, seed):
    colony = simulate_colony(seed, shape=(640, 640), modality=modality, layout="separate", cells=2)
    labels = segment(colony.stack).labels
    assert not (set(np.unique(labels)) - set(labels[colony.truth.labels > 0]) - {0})
    assert score(colony.truth.labels > 0, labels > 0).f1 == 1


@pytest.mark.parametrize("modality", ["fluorescence", "phase"])
def test_a_zero_filled_border_changes_next_to_nothing(modality):
    image = np.asarray(simulate_colony(1, shape=SHAPE, modality=modality).stack.data)
    padded = segment(np.pad(image, (0, 24))).labels
    assert not padded[200:].any()
    assert not padded[:, 200:].any()
    assert score(segment(image).labels, padded[:200, :200]).f1 > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_the_founders_of_a_movie_are_judged_by_its_full_frames(seed):
    colony = simulate_colony(
        seed, shape=(320, 320), modality="phase", frames=4, founders=1, cells=60
    )
    found = cellsieve.mamle(colony.stack)
    assert 1 <= (found.objects["t"] == 0).sum() <= 2  # a founder may be about to divide


@pytest.mark.parametrize("seed", range(3))
def test_slices_out_of_focus_hold_no_cells(seed):
    sharp = simulate_colony(seed, shape=(256, 256), layout="separate", cells=30).stack.data[:] * 1.0
    stack = np.array([ndimage.gaussian_filter(sharp, blur) for blur in (12, 0, 12)])
    stack += np.random.default_rng(seed).normal(0, 5, stack.shape)
    counts = np.bincount(cellsieve.mamle(stack, axes="ZYX").objects["z"].astype(int), minlength=3)
    assert counts[1] >= 28
    assert counts[0] + counts[2] <= 1


@pytest.mark.parametrize("place", [np.s_[47:53, 47:53], np.s_[190:194, 140:190]])
def test_a_saturated_block_or_a_scale_bar_changes_no_cell(place):
    y, x = np.indices(SHAPE) % 50 - 25
    rods = ndimage.gaussian_filter(100.0 * (np.hypot(y, np.maximum(abs(x) - 8, 0)) < 5), 1)
    image = np.random.default_rng(0).normal(100 + rods, 3).astype("u2")
    clean = cellsieve.mamle(image).labels
    image[place] = 65535
    marked = cellsieve.mamle(image).labels
    assert clean.max() == marked.max() == 16
    assert np.count_nonzero((clean > 0) != (marked > 0)) < 0.01 * np.count_nonzero(clean)
