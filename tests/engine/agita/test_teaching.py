"""Corrections, class rules, and models with very many samples."""

import numpy as np
import pytest
from engine.agita.scenes import Scene, assert_found, plain, run, taught_plain, teach

from cellsieve.engine.agita import method
from cellsieve.engine.agita.teach.selection import representatives
from cellsieve.engine.data.classes import ObjectClass
from cellsieve.engine.training.outline import Outline


def drawn(model, scene, label, name, seed=0):
    outline = Outline(tuple(slice(0, size) for size in scene.shape), scene.truth == label)
    point = tuple(np.argwhere(outline.mask).mean(axis=0).astype(int).tolist())
    return method.sampler(scene.frame(seed), model).sample(outline, point, name)


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize(("radii", "brightness"), [(1.3, 45), ((2.5, 1.2, 7), 16)])
def test_one_correction_among_many_samples_teaches_its_like(ndim, radii, brightness):
    model = taught_plain(ndim)
    model = model.with_samples(*model.samples * 9)
    lesson = plain(ndim).nucleus(30, 30, radii, brightness)
    scene = plain(ndim).nucleus(30, 10, radii, brightness).nucleus(8, 30, radii, brightness)
    assert run(model, scene.frame(1)).labels.max() == 4
    corrected = model.with_samples(drawn(model, lesson, 5, "a"))
    assert_found(scene, run(corrected, scene.frame(1)).labels, 0.6)


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_class_that_may_not_contain_another_takes_its_place(ndim):
    def with_core(scene, y, x):
        return scene.nucleus(y, x, 8, 60).patch(y, x + 2, 3, 250)

    lesson = with_core(with_core(Scene(ndim), 15, 15), 15, 45).nucleus(45, 15, 3, 190)
    lesson.nucleus(45, 45, 3, 190)
    model = teach(lesson, [], (ObjectClass(name="outer"), ObjectClass(name="inner")))
    names = "outer", "outer", "inner", "inner"
    model = model.with_samples(*(drawn(model, lesson, n + 1, k) for n, k in enumerate(names)))
    scene = Scene(ndim).nucleus(30, 20, 8, 45).patch(30, 22, 4, 250).nucleus(30, 48, 3, 190)
    assert set(run(model, scene.frame(1)).predictions["class"]) == {"inner"}
    ruled = ObjectClass(name="outer", may_not_contain=("inner",)), model.classes[1]
    labels, predictions = run(model.model_copy(update={"classes": ruled}), scene.frame(1))
    assert_found(scene, labels, 0.6)
    assert sorted(predictions["class"]) == ["inner", "outer"]


def test_rare_classes_and_the_newest_samples_are_always_learnt_from():
    classes = ["rare"] * 3 + ["common"] * 1000 + [None] * 2
    chosen = representatives(classes, 50)
    assert len(chosen) == 50
    assert {0, 1, 2, *range(985, 1005)} <= set(chosen)
    assert np.histogram(chosen, 5, (3, 985))[0].min() >= 3
    assert len(set(chosen) - set(representatives([*classes, "common"], 50))) <= 2
    assert representatives(classes[:10], 50) == list(range(10))


def test_a_sample_is_stored_in_far_fewer_bytes_than_it_has_voxels():
    scene = Scene(spacing=(1, 0.25, 0.25)).nucleus(30, 30)
    (sample,) = teach(scene, [(30, 30, "a")]).samples
    assert len(sample.model_dump_json()) < 0.3 * sample.crop.size
