import numpy as np
import pytest

import cellsieve
from cellsieve.engine.data.classes import named_classes
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.training.finished_box import FinishedBox

FRAME = Frame((np.arange(1200.0).reshape(30, 40),), (1.0, 1.0))


@pytest.fixture
def box():
    labels = np.zeros((10, 12), int)
    labels[1:5, 1:5], labels[5:9, 6:10], labels[0, 11] = 70, 9, -5
    return FinishedBox.of(FRAME, np.s_[2:12, 20:32], labels, {9: "rod", 70: "coccus"})


def test_a_box_renumbers_its_objects_and_keeps_a_margin_that_is_not_judged(box):
    assert (box.origin, box.labels.shape, box.class_names) == ((0, 14), (18, 24), ("rod", "coccus"))
    np.testing.assert_array_equal(box.crop, FRAME.image[:18, 14:38])
    assert [np.sum(box.labels == k) for k in (0, 1, 2)] == [87, 16, 16]
    assert (box.labels[3, 7], box.labels[2, 17], box.labels[0, 0]) == (2, -1, -1)


def test_a_model_keeps_its_boxes_in_its_file_and_needs_their_classes(box, tmp_path):
    model = cellsieve.Model(
        settings=MamleSettings(), classes=named_classes(box.class_names), boxes=(box,)
    )
    cellsieve.write_model(model, tmp_path / "model.json")
    (again,) = cellsieve.read_model(tmp_path / "model.json").boxes
    np.testing.assert_array_equal(again.labels, box.labels)
    np.testing.assert_array_equal(again.crop, box.crop)
    with pytest.raises(ValueError, match="not listed"):
        cellsieve.Model(settings=MamleSettings(), boxes=(box,))
