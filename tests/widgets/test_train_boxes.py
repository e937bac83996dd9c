"""Boxes in the Train dock, with a mouse and a keyboard."""

import dataclasses
import threading

import numpy as np
import pytest
from widgets.true_results import place_of
from widgets.user import SHIFT

from cellsieve.engine.methods import METHODS
from cellsieve.engine.pipeline import Method, TeachingEstimate
from cellsieve.engine.training.finished_box import NOT_JUDGED
from cellsieve.io.model_file import read_model

# Rods as (row, first column, last column). The first two nearly touch; a box cuts the last.
RODS = [(40, 30, 56), (40, 68, 94), (70, 40, 72), (100, 35, 65), (140, 30, 60), (90, 110, 140)]
FIRST, SECOND, THIRD, FOURTH, OUTSIDE, CUT = ((y, (a + b) // 2) for y, a, b in RODS)
CORNERS = (14, 10), (122, 122)


def rod_image():
    y, x = np.indices((160, 160))
    depth = np.max([5 - np.hypot(y - row, x - x.clip(a, b)) for row, a, b in RODS], axis=0)
    return 100 / (1 + np.exp(-depth)) + np.random.default_rng(0).normal(20, 2, depth.shape)


def draw_box(user, image, corners=CORNERS):
    user.key("B")
    user.drag(image, *corners)


@pytest.fixture
def image(user):
    return user.viewer.add_image(rod_image(), name="rods", scale=(2, 2), translate=(-30, 40))


@pytest.fixture
def train(user, image):
    dock = user.open("Train")
    user.choose(dock.method, "MAMLE")
    user.viewer.reset_view()
    user.canvas.setFocus()
    return dock


def label_at(box, point):
    place = np.subtract(point, box.frame_origin)
    inside = ((place >= 0) & (place < box.frame_labels.shape)).all()
    return box.frame_labels[tuple(place)] if inside else NOT_JUDGED


def test_a_box_is_drawn_put_right_finished_and_reopened(user, train, image):
    centre = user.viewer.scene.camera.center
    draw_box(user, image)
    assert user.viewer.scene.camera.center == centre
    assert train.tools.box.view.objects == 5
    assert not train.training.unsaved

    user.click(image, FIRST)
    user.click(image, SECOND, SHIFT)
    user.key("M")
    assert train.tools.box.view.objects == 4
    user.key("S")
    assert train.tools.box.view.objects == 5
    user.click(image, THIRD)
    user.press(train.tools.box_buttons.delete)
    assert not train.layers.outline.data[THIRD]
    user.key("Ctrl+Z")
    assert train.layers.outline.data[THIRD]
    user.key("Ctrl+Shift+Z")
    user.click(image, THIRD)
    assert train.layers.outline.data[THIRD]
    user.click(image, OUTSIDE)
    assert "outside the box" in train.hint.text()

    user.key("Ctrl+Return")
    (box,) = train.training.model.boxes
    assert not train.training.model.unfinished
    assert len({label_at(box, at) for at in (FIRST, SECOND, THIRD, FOURTH, CUT)} - {0, -1}) == 5
    assert label_at(box, (90, 138)) == label_at(box, CUT), "a cut cell is kept whole"
    assert (label_at(box, (56, 60)), label_at(box, OUTSIDE)) == (0, NOT_JUDGED)
    assert train.layers.samples.data[FOURTH]
    assert train.layers.samples.data[box.bounds[0].start, 60]
    assert train.tools.preview.latest is not None
    assert train.run.isEnabled()

    user.click_item(train.tabs.gallery.thumbnails, 0)
    user.press(train.tabs.gallery.reopen)
    user.click(image, CUT)
    user.key("Del")
    user.press(train.tools.box_buttons.finish)
    (box,) = train.training.model.boxes
    assert len(box.class_names) == 4
    assert label_at(box, (90, 108)) == NOT_JUDGED
    user.click_item(train.tabs.gallery.thumbnails, 0)
    user.press(train.tabs.gallery.remove)
    assert not train.training.model.boxes
    assert not train.layers.samples.data[...].any()

    user.drag(image, *CORNERS)
    assert user.viewer.scene.camera.center != centre, "a drag pans again"


def test_the_brush_fills_loops_grows_objects_and_erases(user, train, image):
    draw_box(user, image)
    user.press(train.tools.brush)
    user.trace(image, [(55, 85), (55, 105), (75, 105), (75, 85), (55, 85)])
    assert (train.tools.box.view.objects, bool(train.layers.outline.data[65, 95])) == (6, True)
    user.drag(image, FOURTH, (114, 50))
    assert train.tools.box.view.objects == 6
    user.key("E")
    user.drag(image, (60, 56), (80, 56))
    assert train.tools.box.view.objects == 7
    user.key("Esc")
    assert train.tools.box.is_open
    assert not train.tools.brush.isChecked()
    user.press(train.tools.box_buttons.clear)
    assert not train.layers.outline.data[...].any()
    user.press(train.tools.undo)
    user.key("Ctrl+Return")
    (box,) = train.training.model.boxes
    assert label_at(box, (113, 50)) == label_at(box, FOURTH)
    assert label_at(box, THIRD) == 0


def test_an_unfinished_box_is_never_lost_and_teaches_nothing(user, train, image, tmp_path):
    draw_box(user, image)
    user.click(image, THIRD)
    user.key("Del")
    user.press_and_choose(train.save, tmp_path / "model.json")
    saved = read_model(tmp_path / "model.json")
    assert (len(saved.unfinished), saved.has_examples) == (1, False)

    user.click(image, FOURTH)
    user.key("X")
    worker = train.files.worker
    user.close(train)
    user.wait_until(lambda: not worker.busy and len(user.viewer.layers) == 1)
    train = user.open("Train")
    user.press(train.files.offer.resume)
    user.click_item(train.tabs.gallery.thumbnails, 0)
    user.press(train.tabs.gallery.reopen)
    assert train.tools.box.view.objects == 3

    user.click(image, FIRST)
    user.key("Del")
    user.viewer.add_image(rod_image(), name="other")
    user.settle()
    assert not train.tools.box.is_open
    user.click_item(train.tabs.gallery.thumbnails, 0)
    user.press(train.tabs.gallery.reopen)
    assert (train.picker.layer.name, train.tools.box.view.objects) == ("rods", 2)

    user.click(image, SECOND)
    user.key("Del")
    user.press(train.tools.box_buttons.discard)
    user.press(train.tools.undo)
    assert [len(box.class_names) for box in train.training.model.unfinished] == [1]


def test_a_box_in_a_volume_starts_empty_and_takes_classes(user, embryo):
    image = user.add_image(embryo.stack)
    train = user.open("Train")
    first, second = (place_of(embryo.truth, label) for label in (1, 2))
    user.press(train.tools.drawer.button)
    user.drag(image, (*first[:2], 2, 2), (*first[:2], 93, 93))
    assert train.tools.box.view.objects == 0
    user.click(image, first, settle=False)
    user.key("3")
    size = np.count_nonzero(train.layers.outline.data[0])
    user.key("Return")
    user.key("1")
    user.click(image, second)
    both = np.count_nonzero(train.layers.outline.data[0])
    user.key("+")
    assert np.count_nonzero(train.layers.outline.data[0]) > both > size
    user.click(image, (5, *second[1:]))
    assert "in frame 0" in train.hint.text()
    user.press(train.tools.box_buttons.finish)
    (box,) = train.training.model.boxes
    assert box.class_names == ("metaphase", "interphase")
    assert (box.labels.ndim, label_at(box, first[1:]), label_at(box, second[1:])) == (3, 1, 2)


def test_a_box_of_a_slice_by_slice_method_lies_in_its_slice(user):
    image = user.viewer.add_image(np.stack([rod_image()] * 2), axis_labels=tuple("ZYX"))
    train = user.open("Train")
    user.choose(train.method, "MAMLE")
    draw_box(user, image, [(1, *corner) for corner in CORNERS])
    user.key("Ctrl+Return")
    (box,) = train.training.model.boxes
    assert (box.z, box.labels.ndim, len(box.class_names)) == (1, 2, 5)
    assert not train.layers.samples.data[0].any()
    assert train.layers.samples.data[1][FIRST]


def test_the_estimate_is_computed_in_the_background(user, train, image, monkeypatch):
    threads = []

    def estimate(_, model):
        threads.append(threading.current_thread())
        return TeachingEstimate(0.25, 0.75, model.object_count)

    monkeypatch.setitem(METHODS, "mamle", dataclasses.replace(METHODS["mamle"], has_estimate=True))
    monkeypatch.setattr(Method, "estimate", estimate)
    user.click(image, FIRST)
    user.key("Return")
    assert train.estimate.text() == "Estimated F1 on 1 object: 0.75 (untaught: 0.25)"
    assert train.estimate.isVisible()
    assert threading.main_thread() not in threads
    user.key("Ctrl+Z")
    assert not train.estimate.isVisible()
