import numpy as np
import pytest
from engine.agita.scenes import Scene, overlaps, plain, taught_plain, teach
from scipy import ndimage

from cellsieve.engine.agita import method
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.data.classes import ObjectClass
from cellsieve.engine.errors import InputError
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import painted
from cellsieve.simulate.embryo import simulate_embryo


def propose(scene, y, x, size=None, classes=None, **settings):
    sampler = method.sampler(scene.frame(), teach(scene, [], classes, **settings))
    return sampler.propose(scene.point(y, x), "a", size)


def size_of(scene, outline):
    return outline.mask.sum() * np.prod(scene.spacing)


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("radius", [3, 10])
def test_a_click_off_centre_outlines_a_nucleus_of_any_size(preset, ndim, radius):
    scene = Scene(ndim).nucleus(30, 30, radius)
    proposal = propose(scene, 30 + radius / 3, 30, preset=preset)
    assert overlaps(scene.truth, painted(scene.shape, [proposal.outline])) > 0.8
    sizes = [size_of(scene, outline) for outline in proposal.outlines]
    assert sizes == sorted(set(sizes))
    assert 0 < proposal.best < len(sizes) - 1


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_click_on_a_chromosome_outlines_the_whole_prophase(ndim):
    scene = Scene(ndim).prophase(30, 30)
    assert overlaps(scene.truth, painted(scene.shape, [propose(scene, 31, 32).outline])) > 0.7


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_click_on_one_of_a_touching_pair_outlines_that_one(ndim):
    scene = Scene(ndim).nucleus(30, 25.2).nucleus(30, 34.8)
    assert overlaps(scene.truth, painted(scene.shape, [propose(scene, 30, 25).outline]))[0] > 0.75


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("size", [400, 680])
def test_a_given_size_or_typed_range_picks_the_outline(preset, size):
    scene = plain()
    asked = propose(scene, 15, 15, size, preset=preset)
    assert size_of(scene, asked.outline) == pytest.approx(size, rel=0.06)
    classes = (ObjectClass(name="a", size_first=(0.9 * size, 1.1 * size)),)
    typed = propose(scene, 15, 15, classes=classes, preset=preset)
    assert size_of(scene, typed.outline) == pytest.approx(size, rel=0.15)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_click_on_the_background_finds_nothing(preset):
    assert propose(Scene().nucleus(10, 10), 45, 45, preset=preset) is None


def test_accepting_proposals_as_they_come_does_not_shift_them():
    model = teach(plain(2), [(15, 15, "a")] * 12)
    assert len({sample.size for sample in model.samples}) == 1


def test_samples_of_another_kind_of_image_are_refused():
    scene, model = plain(2), taught_plain(2)
    for frame, cause in (plain(3).frame(), "2D and 3D"), (scene.frame(unit="px"), "voxel size"):
        sampler, point = method.sampler(frame, model), plain(frame.ndim).point(15, 15)
        with pytest.raises(InputError, match=cause):
            sampler.sample(sampler.propose(point).outline, point, "a")


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_size_does_not_make_something_of_nothing(preset):
    assert propose(Scene(2).nucleus(10, 10), 45, 45, size=80, preset=preset) is None


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("factor", [0.2, 4])
def test_a_size_that_no_level_gives_is_still_honoured(ndim, factor):
    scene = Scene(ndim).nucleus(30, 30)
    size = factor * scene.truth.sum() * np.prod(scene.spacing)
    assert 0.6 < size_of(scene, propose(scene, 30, 30, size).outline) / size < 1.55


def test_a_click_offers_every_scale_at_which_something_is_there():
    scene = Scene(2, spacing=(1, 0.25, 0.25)).patch(30, 30, 20, 60).patch(30, 30, 6, 150)
    sizes = [size_of(scene, o) for o in propose(scene.patch(30, 30, 1.5, 400), 30, 30).outlines]
    for radius in 1.5, 6, 20:
        assert abs(np.log(np.divide(sizes, np.pi * radius**2))).min() < 0.3


@pytest.mark.parametrize(
    ("shape", "cells"), [((160, 160), 4), ((160, 160), 30), ((112, 112), 30), ((16, 96, 96), 16)]
)
def test_in_an_embryo_nuclei_are_outlined_and_the_cytoplasm_is_not(shape, cells):
    nothing, something = [], []
    for seed in range(3):
        embryo = simulate_embryo(seed, shape=shape, frames=1, cells=(2, cells))
        frame, truth = embryo.stack.frame(0), embryo.truth.movie.frame(0)
        sampler = method.sampler(frame, Model(settings=AgitaSettings()))
        depth, away = (
            ndimage.distance_transform_edt(a, frame.spacing) for a in (truth, truth == 0)
        )
        gaps = np.argwhere((away > 0.8 * depth.max()) & (away < 2 * depth.max()))
        for point in np.random.default_rng(seed).choice(gaps, 10).tolist():
            nothing.append(sampler.propose(tuple(point)) is None)
        for click in embryo.clicks(3, seed):
            found = painted(shape, [sampler.propose(click.point).outline]) > 0
            own = truth == truth[click.point]
            something.append((found & own).sum() > 0.5 * (found | own).sum())
    assert np.mean(nothing) >= 0.9
    assert np.mean(something) >= 0.9
