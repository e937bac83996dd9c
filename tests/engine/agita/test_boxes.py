from itertools import pairwise

import numpy as np
import pytest
from engine.agita.scenes import Scene, assert_found, plain, run, taught_plain

from cellsieve.engine.agita import method
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.data.classes import named_classes
from cellsieve.engine.errors import InputError
from cellsieve.engine.score import Score, score
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.simulate.embryo import simulate_embryo


def finished(frame, labels, classes=None, **settings):
    classes = classes or dict.fromkeys(range(1, labels.max() + 1), "a")
    boxes = FinishedBox.all_of(frame, labels.astype(int), classes, slice_by_slice=False)
    kinds = named_classes(classes.values())
    return Model(settings=AgitaSettings(**settings), classes=kinds, boxes=boxes)


def with_debris(ndim, *places):
    scene = plain(ndim)
    for y, x in places:
        scene.patch(y, x, (4, 6, 2.8), 200)
    return scene


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("ndim", [2, 3])
def test_a_box_alone_teaches(ndim, preset):
    scene = plain(ndim)
    model = finished(scene.frame(), scene.truth, preset=preset)
    assert_found(scene, run(model, scene.frame(1)).labels, 0.8)
    assert method.confusion(model).to_numpy().sum() == 4


@pytest.mark.parametrize("ndim", [2, 3])
def test_what_a_box_leaves_out_is_wrong_only_where_it_is_judged(ndim):
    lesson, scene = with_debris(ndim, (30, 30)), with_debris(ndim, (30, 8), (12, 30))
    assert_found(scene, run(finished(lesson.frame(), lesson.truth), scene.frame(1)).labels)
    unjudged = np.where(lesson.inside(30, 30, 8), -1, lesson.truth)
    assert run(finished(lesson.frame(), unjudged), scene.frame(1)).labels.max() == 6


def test_a_box_teaches_its_classes():
    scene = Scene(2).nucleus(15, 15).nucleus(15, 45).prophase(45, 15).prophase(45, 45)
    model = finished(scene.frame(), scene.truth, dict(enumerate("aabb", 1)))
    labels, predictions = run(model, scene.frame(1))
    found = [predictions["class"][labels[scene.point(y, 15)] - 1] for y in (15, 45)]
    assert found == ["a", "b"]


def test_a_box_of_background_is_not_enough():
    empty = Scene(2)
    model = finished(empty.frame(), empty.truth, {1: "a"})
    with pytest.raises(InputError, match="at least one nucleus"):
        method.segmenter(model.settings, model)


def test_a_finished_frame_of_one_embryo_finds_another():
    embryos = [simulate_embryo(n, shape=(160, 160), frames=1, cells=(4, 30)) for n in range(4)]
    frames = [(embryo.stack.frame(0), embryo.truth.movie.frame(0)) for embryo in embryos]
    total = Score()
    for taught, (frame, truth) in pairwise(frames):
        total += score(truth, run(finished(*taught), frame).labels)
    assert total.f1 >= 0.96


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_estimate_counts_what_a_fit_misses_without_having_seen_it(preset):
    scene = plain(2).nucleus(30, 30).nucleus(30, 8)
    model = finished(scene.frame(), scene.truth, preset=preset)
    assert method.estimate(model) == (None, 1, 6)
    # Nothing else is like this one, so only a fit that has seen it finds it.
    scene.nucleus(30, 50, 1.3, 45)
    assert method.estimate(finished(scene.frame(), scene.truth, preset=preset)).taught < 0.95


def test_there_is_no_estimate_from_clicks_or_from_one_object():
    lone = Scene(2).nucleus(30, 30)
    assert method.estimate(taught_plain(2)) is None
    assert method.estimate(finished(lone.frame(), lone.truth)) is None
