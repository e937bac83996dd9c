"""Files as each released format version wrote them. They are never regenerated."""

from pathlib import Path

import numpy as np
import pytest

import cellsieve
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo

VERSION_1 = Path(__file__).with_name("released") / "1"
VERSION_2 = VERSION_1.with_name("2")
SCENES = {
    "agita": simulate_embryo(7, shape=(64, 64), frames=1, cells=(5, 5)),
    "mamle": simulate_colony(7, shape=(64, 64), frames=8, cells=4),
}


@pytest.mark.parametrize(("method", "areas"), [("agita", [81, 62, 82, 88]), ("mamle", [309, 241])])
def test_a_version_1_model_opens_whole_and_works(method, areas):
    model, scene = cellsieve.read_model(VERSION_1 / f"{method}.json"), SCENES[method]
    assert [sample.mask.sum() for sample in model.samples] == areas
    assert cellsieve.score(scene.truth, getattr(cellsieve, method)(scene.stack, model)).f1 > 0.75


def test_a_version_1_result_opens_whole():
    result = cellsieve.read_result(VERSION_1 / "result")
    assert not result.run.edited
    assert (result.run.geometry.voxel_um, result.run.geometry.interval_s) == ((0.1, 0.1), 260.4)
    assert result.objects["label"].tolist() == np.unique(result.labels)[1:].tolist()
    assert (len(result.objects), result.objects["parent_label"].count()) == (22, 20)


def test_a_version_2_result_opens_whole_and_its_corrections_are_kept():
    stored = cellsieve.read_result(VERSION_2 / "result")
    assert [each.kind for each in stored.run.deleted] == ["object", "erased"]
    assert stored.objects["label"].tolist() == np.unique(stored.labels)[1:].tolist()
    again = cellsieve.mamle(VERSION_2 / "colony.tif", corrections=stored)
    marks = ["checked", "outline_by_user", "link_by_user"]
    assert stored.objects[marks].sum().tolist() == again.objects[marks].sum().tolist() == [4, 3, 1]
    before, after = (
        np.isin(result.labels, result.objects["label"][result.objects["checked"]])
        for result in (stored, again)
    )
    np.testing.assert_array_equal(after, before)


@pytest.mark.parametrize(("method", "samples", "outlines"), [("agita", 3, 5), ("mamle", 0, 4)])
def test_a_version_2_model_opens_whole_and_works(method, samples, outlines):
    model, scene = cellsieve.read_model(VERSION_2 / f"{method}.json"), SCENES[method]
    assert (len(model.samples), [len(box.class_names) for box in model.boxes]) == (
        samples,
        [outlines],
    )
    assert cellsieve.score(scene.truth, getattr(cellsieve, method)(scene.stack, model)).f1 > 0.75


def test_a_version_2_result_keeps_its_times_analyses_groups_and_gate():
    result = cellsieve.read_result(VERSION_2 / "analysed")
    run = result.run
    assert (run.channel_names, run.geometry.times_s[3]) == (("phase", "GFP"), 790)
    assert (len(result.objects), len(result.foci), len(result.profiles)) == (21, 34, 725)
    assert run.groups == {"condition": "WT", "replicate": "1"}
    assert len(cellsieve.gated_objects(result)) == 15
