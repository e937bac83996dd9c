import numpy as np
import pytest
from engine.agita.scenes import Scene, overlaps, plain, taught_plain, teach

from cellsieve.engine.agita import method
from cellsieve.engine.data.classes import ObjectClass
from cellsieve.engine.errors import InputError
from cellsieve.engine.training.outline import painted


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
