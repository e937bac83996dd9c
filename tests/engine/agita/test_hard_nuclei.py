"""Nuclei unlike the clicked ones, which are round, alone and equally bright."""

import numpy as np
import pytest
from engine.agita.scenes import Scene, assert_found, overlaps, plain, run, taught_plain, teach
from engine.agita.test_teaching import drawn

import cellsieve
from cellsieve.engine.agita import method


@pytest.fixture(scope="module", params=[2, 3])
def ndim(request):
    return request.param


@pytest.fixture(scope="module")
def model(ndim):
    return taught_plain(ndim)


def lobed(scene):
    scene.nucleus(30, 30, 4.5)
    for y, x in (27, 32), (33, 32), (30, 26.5):
        lobe = scene.inside(y, x, 2.8)
        scene.light[lobe], scene.truth[lobe] = 100, scene.truth.max()
    return scene


CASES = {
    "metaphase": lambda scene: scene.nucleus(30, 30, (6, 6, 1.6), 250),
    "anaphase": lambda s: s.nucleus(30, 27, (4, 4, 1.3), 250).nucleus(30, 33, (4, 4, 1.3), 250),
    "dim": lambda scene: scene.nucleus(30, 30, brightness=20),
    "dim between bright": lambda s: s.nucleus(30, 20).nucleus(30, 40).nucleus(30, 30, 5, 35),
    "waist": lambda scene: scene.nucleus(30, 25.8).nucleus(30, 34.2),
    "tall": lambda scene: scene.nucleus(30, 30, (9, 4, 4)),
    "lobed": lobed,
    "bright spot": lambda scene: scene.nucleus(30, 30).patch(30, 30, 2, 500),
    "sliver": lambda scene: scene.nucleus(-2, 30),
}


@pytest.mark.parametrize("name", CASES)
def test_a_clear_nucleus_is_found_whole_though_none_like_it_was_clicked(ndim, model, name):
    scene = CASES[name](plain(ndim))
    assert_found(scene, run(model, scene.frame(1)).labels, 0.6)


def test_a_dim_nucleus_with_a_nucleolus_is_found_in_a_ring_of_bright_ones():
    scene = Scene(2).nucleus(30, 30, 5, 45).patch(31, 31, 1.5, 28)
    for turn in np.arange(6) * np.pi / 3:
        scene.nucleus(30 + 10.6 * np.sin(turn), 30 + 10.6 * np.cos(turn), 4.8)
    assert_found(scene, run(taught_plain(2), scene.frame(1)).labels)


def test_a_click_in_a_sheet_of_nuclei_does_not_outline_the_sheet():
    scene = Scene(2, (1, 0.25, 0.25))
    for y, x in np.mgrid[4:57:4.4, 4:57:4.4].reshape(2, -1).T:
        if 3 < np.hypot(y - 30, x - 30) < 23:
            scene.nucleus(y, x, 1.6)
    scene.nucleus(30, 30, (2.4, 2.4, 0.6), 400)
    assert teach(scene, [(30, 30, "a")]).samples[0].size < 12


def test_a_corrected_merger_teaches_its_like(ndim, model):
    def pressed(scene, y, x, turned):
        """Add two nuclei that together are one smooth ellipsoid."""
        scene.nucleus(y, x, (4.5, 8, 4.5) if turned else (4.5, 4.5, 8))
        axis = -2 if turned else -1
        beyond = np.indices(scene.shape)[axis] > scene.point(y, x)[axis]
        scene.truth[beyond & (scene.truth == scene.truth.max())] += 1
        return scene

    lesson, scene = pressed(plain(ndim), 30, 30, False), pressed(plain(ndim), 30, 29, True)
    assert run(model, scene.frame(1)).labels.max() == 5
    corrected = model.with_samples(*(drawn(model, lesson, label, "a") for label in (5, 6)))
    found = [run(corrected, scene.frame(seed)).labels for seed in (1, 2, 3)]
    assert [labels.max() for labels in found] == [6, 6, 6]
    assert np.mean([overlaps(scene.truth, labels)[-2:] for labels in found]) > 0.65


@pytest.mark.parametrize("seed", [1001, 1002])
def test_interphase_clicks_find_a_crowded_monolayer_in_every_phase(seed):
    movie = cellsieve.simulate_monolayer(seed, shape=(256, 256), frames=12, cells=(36, 54))
    model = cellsieve.train([c for c in movie.clicks(8) if c.class_name == "interphase"])
    segmenter, scores = method.segmenter(model.settings, model), []
    for t in range(0, 12, 2):
        labels = segmenter.segment(movie.stack.frame(t), {}).labels
        scores.append(cellsieve.score(movie.truth.movie.frame(t), labels).f1)
    assert np.mean(scores) >= 0.975
