import pytest
from drawn_experiments import field

from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.groups import control_first, groups_from_folders, with_groups


def found(*paths):
    groups = groups_from_folders([f"/lab/2026/{path}/field1.tif" for path in paths])
    return [(each.get("condition"), each.get("replicate")) for each in groups]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["WT", "mutant"], [("WT", None), ("mutant", None)]),
        (["WT", "WT"], [(None, None), (None, None)]),
        (["WT/raw", "mutant/raw"], [("WT", None), ("mutant", None)]),
        (["WT/rep1", "ko/rep2"], [("WT", "rep1"), ("ko", "rep2")]),
        (["Day 1/WT", "Day 2/ko"], [("WT", "Day 1"), ("ko", "Day 2")]),
        (["2026-03-01/WT", "2026-03-08/ko"], [("WT", "2026-03-01"), ("ko", "2026-03-08")]),
        (["WT_R1", "ko_R2"], [("WT", "R1"), ("ko", "R2")]),
        (["rep1", "rep2"], [(None, "rep1"), (None, "rep2")]),
        (["WT/drug", "ko/DMSO"], [("WT drug", None), ("ko DMSO", None)]),
        (["cdr1", "cdr2"], [("cdr1", None), ("cdr2", None)]),
        (["a/b", "b/a"], [("a b", None), ("b a", None)]),
    ],
)
def test_folders_name_the_condition_and_the_replicate(paths, expected):
    assert found(*paths) == expected


def test_fields_of_view_are_never_taken_for_replicates():
    assert found("WT/pos1", "WT/pos2", "ko/Pos1") == [("WT", None), ("WT", None), ("ko", None)]


def test_the_control_comes_first_by_its_name_or_by_choice():
    names = ["10 uM", "DMSO", "2 uM"]
    assert control_first(names) == ["DMSO", "2 uM", "10 uM"]
    assert control_first(names, "10 uM") == ["10 uM", "2 uM", "DMSO"]
    with pytest.raises(InputError, match="only 2 uM, 10 uM, DMSO"):
        control_first(names, "water")


def test_a_group_never_replaces_a_measurement():
    with pytest.raises(InputError, match="already have a column “signal”"):
        with_groups(field([1]), {"signal": "high"})
