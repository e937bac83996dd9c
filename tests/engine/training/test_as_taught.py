from dataclasses import replace

import numpy as np
import pytest
from engine.agita.scenes import plain, taught_plain
from scipy import ndimage

from cellsieve.engine.data.classes import named_classes
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.methods import method_of
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.same_pixels import Footprint

CLASSES = named_classes("ab")


class Lesson:
    """Four round cells, and a model that is taught things of them that no image would suggest."""

    def __init__(self, name, ndim):
        self.scene = plain(ndim, spacing=(4, 0.5, 0.5) if name == "mamle" else (1, 0.5, 0.5))
        self.frame = self.scene.frame()
        if name == "agita":
            self.model = taught_plain(ndim, classes=CLASSES, frame=self.scene.frame(5))
        else:
            settings = MamleSettings(modality="fluorescence", cell_width=20)
            self.model = Model(settings=settings, classes=CLASSES)
        self.method = method_of(self.model.settings)
        self.truth = self.scene.truth.copy()
        if self.method.slice_by_slice and ndim == 3:
            self.truth[np.arange(len(self.truth)) != self.scene.point(0, 0)[0]] = 0
        self.x = np.arange(self.truth.shape[-1])

    def add(self, mask, name):
        outline = Outline(tuple(slice(0, size) for size in mask.shape), mask)
        point = tuple(np.argwhere(mask).mean(axis=0).astype(int).tolist())
        sample = self.method.sampler(self.frame, self.model).sample(outline, point, name)
        self.model = self.model.with_samples(sample)

    def finish(self, labels, names):
        sliced = self.method.slice_by_slice
        boxes = FinishedBox.all_of(self.frame, labels, names, slice_by_slice=sliced)
        self.model = self.model.model_copy(update={"boxes": tuple(boxes)})

    def run(self, frame=None):
        stored = Model.model_validate_json(self.model.model_dump_json())
        found = self.method.segmenter(stored.settings, stored).segment(frame or self.frame, {})
        assert np.array_equal(np.unique(found.labels), np.arange(len(found.predictions) + 1))
        for label, box in enumerate(ndimage.find_objects(found.labels), 1):
            assert ndimage.label(found.labels[box] == label, np.ones((3,) * len(box)))[1] == 1
        return found


@pytest.fixture(params=[("agita", 2), ("agita", 3), ("mamle", 2), ("mamle", 3)], ids=str)
def lesson(request):
    return Lesson(*request.param)


def row_of(found, mask):
    """Return the row of the object that is exactly `mask`, or None."""
    label = found.labels[mask].max()
    same = label and np.array_equal(found.labels == label, mask)
    return found.predictions.iloc[label - 1] if same else None


def test_accepted_and_rejected_outlines_come_out_as_taught(lesson):
    left, right = ((lesson.truth == 1) & side for side in (lesson.x < 30, lesson.x >= 30))
    for mask, name in (left, "a"), (right, "b"), (lesson.truth == 4, None):
        lesson.add(mask, name)
    found = lesson.run(lesson.scene.frame(gain=3, offset=50, name="renamed", t=7))
    assert row_of(found, left)["class"] == "a"
    assert row_of(found, right)[["class", "confidence", "p_b"]].tolist() == ["b", 1, 1]
    assert not row_of(found, right)["doubtful"]
    # The rejected outline is gone. It may be there in halves, as the first nucleus was taught.
    assert len(set(found.labels[lesson.truth == 4].tolist()) - {0}) != 1
    assert row_of(lesson.run(lesson.scene.frame(1)), right) is None


def test_a_box_comes_out_as_finished_until_a_sample_says_otherwise(lesson):
    judged = (lesson.x < 60) & lesson.truth.any(axis=(-2, -1), keepdims=True)
    labels = np.where(judged, np.where(lesson.truth == 1, 1 + (lesson.x < 30), 0), -1)
    lesson.finish(labels, {1: "a", 2: "b"})
    found = lesson.run()
    assert [row_of(found, labels == n)["class"] for n in (1, 2)] == ["a", "b"]
    assert not found.labels[labels == 0].any()
    lesson.add(labels == 1, None)
    lesson.add(labels == 2, "a")
    found = lesson.run()
    assert not found.labels[labels == 1].any()
    assert row_of(found, labels == 2)["class"] == "a"


def test_rejecting_a_merger_keeps_both_its_parts():
    lesson = Lesson("agita", 2)
    lesson.add(np.isin(lesson.truth, (1, 2)), None)
    assert len(lesson.run().predictions) == 4


def test_an_outline_in_two_pieces_gives_one_label_in_one_piece():
    lesson = Lesson("agita", 2)
    lesson.add((lesson.truth == 1) | lesson.scene.inside(15, 25, 1), "b")
    assert row_of(lesson.run(), lesson.truth == 1)["class"] == "b"


def test_other_pixels_in_the_same_place_are_not_the_sample():
    lesson = Lesson("agita", 2)
    lesson.add(lesson.truth == 4, "a")
    footprint, pixels = Footprint.of(lesson.model.samples[-1]), lesson.frame.channels[0]
    assert footprint.is_in(lesson.frame)
    for other in pixels[:60], np.roll(pixels, 1), 0 * pixels, np.array([pixels] * 2):
        assert not footprint.is_in(replace(lesson.frame, channels=(other,)))
