"""Files as each released format version wrote them. They are never regenerated."""

from pathlib import Path

import numpy as np
import pytest

import cellsieve
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo

VERSION_1 = Path(__file__).with_name("released") / "1"


@pytest.mark.parametrize(
    ("method", "areas", "scene"),
    [
        ("agita", [81, 62, 82, 88], simulate_embryo(7, shape=(64, 64), frames=1, cells=(5, 5))),
        ("mamle", [309, 241], simulate_colony(7, shape=(64, 64), frames=8, cells=4)),
    ],
)
def test_a_version_1_model_opens_whole_and_works(method, areas, scene):
    model = cellsieve.read_model(VERSION_1 / f"{method}.json")
    assert [sample.mask.sum() for sample in model.samples] == areas
    assert cellsieve.score(scene.truth, getattr(cellsieve, method)(scene.stack, model)).f1 > 0.75


def test_a_version_1_result_opens_whole():
    result = cellsieve.read_result(VERSION_1 / "result")
    assert not result.run.edited
    assert (result.run.geometry.voxel_um, result.run.geometry.interval_s) == ((0.1, 0.1), 260.4)
    assert result.objects["label"].tolist() == np.unique(result.labels)[1:].tolist()
    assert (len(result.objects), result.objects["parent_label"].count()) == (22, 20)
