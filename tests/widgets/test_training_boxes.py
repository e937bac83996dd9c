"""Finished boxes in the model that is being trained, with no viewer."""

import numpy as np
import pytest

from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.finished_box import NOT_JUDGED, FinishedBox
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.replacement import with_boxes
from cellsieve.engine.training.sample import Sample
from cellsieve.widgets.state.training import Training, new_model
from cellsieve.widgets.state.viewer_state import ViewerState

PIXELS = np.random.default_rng(0).random((20, 60))
CLASSES = {1: "interphase", 2: "metaphase", 3: "interphase"}
LABELS = np.zeros((20, 60), int)
LABELS[5:10, 5:10], LABELS[5:10, 25:30], LABELS[5:10, 45:50] = CLASSES


def box(start, stop, **frame):
    where = np.s_[0:20, start:stop]
    return FinishedBox.of(Frame((PIXELS,), (1.0, 1.0), **frame), where, LABELS[where], CLASSES)


def sample(x):
    outline = Outline(np.s_[5:10, x : x + 5], np.ones((5, 5), bool))
    return Sample.of(Frame((PIXELS,), (1.0, 1.0)), outline, (7, x + 2), "interphase", {}, {})


@pytest.fixture
def training():
    return Training(new_model("agita"))


def test_a_box_is_counted_unsaved_removed_and_undone(training):
    training.add_boxes([box(0, 40)])
    assert training.unsaved
    assert training.counts == {"interphase": 1, "metaphase": 1}
    training.remove_box(training.model.boxes[0])
    assert not training.model.has_examples
    training.undo()
    assert (training.model.has_examples, training.model.object_count) == (True, 2)


def test_a_box_replaces_only_what_it_overlaps(training):
    training.add_boxes([box(0, 40), box(0, 40, t=1), box(0, 40, name="other")])
    training.add_samples([sample(5), sample(45)])
    training.add_boxes([box(20, 60)])
    assert [len(each.class_names) for each in training.model.boxes] == [1, 2, 2, 2]
    assert training.model.boxes[0].bounds == np.s_[0:20, 0:20]
    assert [each.point for each in training.model.samples] == [(7, 7)]
    training.add_boxes([box(0, 60)])
    assert [len(each.class_names) for each in training.model.boxes] == [2, 2, 3]


def test_boxes_in_different_slices_do_not_replace_each_other(training):
    frame = Frame((np.stack([PIXELS] * 3),), (1.0, 1.0, 1.0))
    labels = np.stack([LABELS, np.full_like(LABELS, -1), LABELS])
    for _ in range(2):
        training.add_boxes(FinishedBox.all_of(frame, labels, CLASSES, slice_by_slice=True))
    assert [(each.z, each.labels.ndim) for each in training.model.boxes] == [(0, 2), (2, 2)]


def test_boxes_follow_their_classes(training):
    training.add_boxes([box(0, 60), box(0, 20, t=1)])
    training.edit_class("metaphase", name="plate")
    assert training.model.boxes[0].class_names == ("interphase", "plate", "interphase")
    training.remove_class("interphase")
    (left,) = training.model.boxes
    assert left.class_names == ("plate",)
    assert left.labels[7, [7, 15, 27]].tolist() == [NOT_JUDGED, 0, 1]
    training.undo()
    training.merge_classes("nucleus")
    assert training.counts == {"nucleus": 4}


def test_boxes_from_corrections_join_those_drawn_meanwhile(training):
    training.add_boxes([box(0, 20)])
    before = training.model
    training.add_boxes([box(0, 20, t=1), box(40, 60)])
    assert training.adopt(before, with_boxes(before, [box(0, 60)])) == (0, 1)
    assert [(each.t, len(each.class_names)) for each in training.model.boxes] == [(1, 1), (0, 3)]


def test_a_request_to_train_keeps_a_model_that_has_only_boxes(training):
    state = ViewerState()
    state.open_training(training)
    state.training_requested.connect(lambda model: training.start(model))
    training.add_boxes([box(0, 20)])
    state.request_training(new_model("agita"))
    assert training.model.boxes
