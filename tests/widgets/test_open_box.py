"""What a box starts with and what it teaches, with no viewer."""

import numpy as np
import pandas as pd
import pytest

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.predictions import Segmentation
from cellsieve.engine.training.finished_box import NOT_JUDGED
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.replacement import with_boxes
from cellsieve.engine.training.sample import Sample
from cellsieve.widgets.state.box_start import new_box, reopened_box
from cellsieve.widgets.state.open_box import OpenBox
from cellsieve.widgets.state.training import new_model

STACK = Stack(np.random.default_rng(0).random((100, 100)), "YX")
FRAME, MODEL, BOUNDS = STACK.frame(), new_model("agita"), np.s_[0:70, 10:80]
INNER, OTHER, CUT = np.s_[20:30, 30:40], np.s_[40:50, 30:40], np.s_[20:30, 71:81]


def found(*objects):
    labels = np.zeros(FRAME.shape, np.uint32)
    for number, where in enumerate(objects, 1):
        labels[where] = number
    return Segmentation(labels, pd.DataFrame({"class": ["interphase"] * len(objects)}))


def opened(*objects, model=MODEL):
    return OpenBox(STACK, FRAME, model, new_box(FRAME, BOUNDS, model, found(*objects)))


def taught(box):
    labels = np.full(FRAME.shape, NOT_JUDGED)
    labels[box.frame_crop] = box.frame_labels
    return labels


def delete(box, point):
    box.click(np.array([point]), "interphase", None, extend=False)
    box.delete()


def test_a_missed_object_with_its_middle_outside_is_not_taught_as_background():
    labels = taught(opened(INNER).finished())
    assert (labels[40:50, 75:85] == NOT_JUDGED).all()
    assert (labels[0, 15:75] == 0).all(), "the frame's own edge cuts nothing that can be seen"


def test_an_object_that_the_box_only_grazes_is_left_out_and_not_judged():
    grazed = np.s_[50:60, 79:99]
    box = opened(INNER, grazed)
    assert len(box.classes) == 1
    assert (taught(box.finished())[grazed] == NOT_JUDGED).all()


def test_a_deleted_object_is_background_unless_the_edge_cuts_it():
    box = opened(INNER, OTHER, CUT)
    delete(box, (45, 35))
    delete(box, (25, 75))
    labels = taught(box.finished())
    assert (labels[OTHER] == 0).all()
    assert (labels[CUT] == NOT_JUDGED).all()


def test_a_deleted_blob_that_covers_the_box_leaves_its_background_judged():
    box = opened(np.s_[:, :], INNER)
    delete(box, (5, 50))
    assert taught(box.finished())[5, 50] == 0


def test_a_box_with_nothing_judged_is_refused():
    box = opened(np.s_[:, :])
    delete(box, (5, 50))
    with pytest.raises(InputError, match="nothing to learn"):
        box.finished()


def test_a_new_box_starts_from_the_users_word_where_there_is_one():
    def sample(where, name):
        point = tuple(side.start for side in where)
        return Sample.of(FRAME, Outline(where, np.ones((10, 10), bool)), point, name, {}, {})

    model = MODEL.with_samples(sample(np.s_[22:32, 30:40], "anaphase"), sample(OTHER, None))
    box = opened(INNER, OTHER, CUT, model=model)
    assert box.classes == {1: "anaphase", 2: "interphase"}
    assert box.labels[[21, 31, 45], 35].tolist() == [0, 1, 0]
    again = opened(OTHER, model=with_boxes(model, [box.finished()]))
    np.testing.assert_array_equal(again.labels, box.labels)


def test_reopening_and_finishing_changes_nothing():
    first = opened(INNER, CUT).finished()
    second = OpenBox(STACK, FRAME, MODEL, reopened_box(FRAME, first)).finished()
    np.testing.assert_array_equal(taught(second), taught(first))
    assert second.bounds == BOUNDS


def test_a_stroke_continues_the_selected_object_in_the_next_slice():
    stack = Stack(np.random.default_rng(0).random((6, 30, 30)), "ZYX")
    frame = stack.frame()
    box = OpenBox(stack, frame, MODEL, new_box(frame, np.s_[0:6, 0:30, 0:30], MODEL, None))
    for z in (1, 2, 5):
        stroke = np.zeros(frame.shape, bool)
        stroke[z, 5:15, 5:15] = True
        box.paint(stroke, (z, 5, 5), "interphase")
    lower, middle, upper = box.labels[[1, 2, 5], 10, 10]
    assert 0 < lower == middle != upper


def test_a_loop_replaces_what_it_covers_and_spares_the_neighbour_that_it_began_in():
    box, loop = opened(INNER, OTHER), np.zeros(FRAME.shape, bool)
    loop[29:48, 28:42], loop[31:46, 30:40] = True, False
    box.paint(loop, (29, 35), "anaphase")
    assert box.classes == {1: "interphase", box.selection[0]: "anaphase"}
    assert box.labels[[25, 35, 49], 35].tolist() == [1, box.selection[0], 0]
