import numpy as np
import pandas as pd
import pytest
from drawn_experiments import field
from drawn_movies import discs, family
from hypothesis import given
from hypothesis import strategies as st
from skimage.draw import polygon2mask

from cellsieve.engine.data.region import Region
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.experiment import Experiment
from cellsieve.engine.experiment.gates import gated, gated_families, in_gate, with_gate
from cellsieve.engine.experiment.rules import Rule, parse_rules
from cellsieve.engine.experiment.summaries import summaries
from cellsieve.io.results.folder import read_result, write_result


def passing(result, rules):
    return result.objects["label"][in_gate(result.objects, with_gate(result, rules))].tolist()


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("", [1, 2, 3, 4]),
        ("signal>1", [2, 3]),
        ("1 <= signal < 3", [1, 2]),
        ("signal != 2", [1, 3]),
        ("signal = 1 or 3 and label > 1", [3]),
        ("signal > 1\ntouches_border = no", [2, 3]),
        ("condition = wt, class = Cell", [1, 2, 3, 4]),
        ("condition != WT", []),
    ],
)
def test_rules_choose_objects_and_a_blank_meets_none(rules, expected):
    assert passing(field([1, 2, 3, np.nan], "WT"), rules) == expected


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("area > 4", "did you mean area_px2"),
        ("signal > 1,5", "write decimals with a point"),
        ("signal > high", "holds numbers"),
        ("signal < 1 or signal > 2", "not one rule"),
        ("class = cel", "no class “cel”"),
        ("class > cell", "holds text"),
        ("__import__('os')", "is no rule"),
    ],
)
def test_a_slip_is_refused_and_does_not_empty_the_gate(rules, message):
    with pytest.raises(InputError, match=message):
        passing(field([1, 2]), rules)


@given(st.lists(st.text("ab ,;|=<&'or", min_size=1).filter(lambda t: t == t.strip()), min_size=1))
def test_any_class_name_survives_being_written_as_a_rule(names):
    rule = Rule("class", "=", tuple(names))
    assert parse_rules(str(rule)) == [rule]


def in_two_regions():
    result = discs([{1: (20, 20, 5), 2: (20, 80, 5), 3: (80, 80, 5)}, {4: (22, 80, 3)}])
    mask = np.zeros((100, 100), int)
    mask[:50, :50], mask[:50, 50:] = 1, 2
    result.run = result.run.model_copy(update={"region": Region.of(mask, result.run.geometry)})
    return result


def test_a_flat_region_holds_for_every_frame_and_each_of_its_parts_is_counted():
    result = in_two_regions()
    assert gated(result).objects["label"].tolist() == [1, 2, 4]
    assert passing(result, "region = 2, area_px2 > 50") == [2]
    row = summaries(Experiment([result])).images.iloc[0]
    assert row.filter(like="objects").tolist() == [3, 1, 1, 2, 1.5]


def test_a_region_may_change_over_time():
    result, mask = in_two_regions(), np.zeros((2, 100, 100), bool)
    mask[1] = True
    assert Region.of(mask, result.run.geometry).numbers(result.objects).tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (np.ones((50, 50)), r"must be \(2, 100, 100\) \(TYX\) or \(100, 100\)"),
        (np.zeros((100, 100)), "empty"),
        (np.full((100, 100), 0.5), "whole numbers"),
    ],
)
def test_a_mask_that_cannot_be_meant_is_refused(mask, message):
    with pytest.raises(InputError, match=message):
        Region.of(mask, in_two_regions().run.geometry)


def test_stored_files_keep_every_object_and_say_which_are_in_the_gate(tmp_path):
    result = in_two_regions()
    result.run = with_gate(result, "t = 0").model_copy(update={"groups": {"replicate": "01"}})
    write_result(result, tmp_path)
    table = pd.read_csv(tmp_path / "objects.csv", dtype={"replicate": str})
    assert table["in_gate"].tolist() == [True, True, False, False]
    assert (table["region"].tolist(), set(table["replicate"])) == ([1, 2, 0, 2], {"01"})
    opened = read_result(tmp_path)
    assert opened.run == result.run
    pd.testing.assert_frame_equal(opened.objects, result.objects)


def test_a_condition_that_is_retyped_in_the_table_stands(tmp_path):
    write_result(field([1, 2], "WT"), tmp_path)
    path = tmp_path / "objects.csv"
    text = path.read_text()
    path.write_text(text.replace("WT", "ko"))
    assert read_result(tmp_path).run.groups == {"condition": "ko"}
    path.write_text(text.replace("WT", "ko", 1))
    with pytest.raises(InputError, match="“ko” in some rows and “WT” in others"):
        read_result(tmp_path)


def test_a_cycle_is_in_the_gate_if_most_of_it_is_and_its_family_stays_whole(tmp_path):
    result = family()
    result.run = with_gate(result, "x < 45")
    write_result(result, tmp_path)
    cycles = pd.read_csv(tmp_path / "cycles.csv")
    assert cycles.query("in_gate")["first_t"].tolist() == [2, 9]
    assert len(gated_families(result).objects) == len(result.objects)
    result.run = with_gate(result, "x < 0")
    assert gated_families(result).objects.empty


def test_a_shape_holds_the_pixels_whose_centres_it_covers_less_its_holes():
    rng, geometry = np.random.default_rng(0), in_two_regions().run.geometry
    for ring in rng.uniform(-20, 120, (5, 7, 2)):
        expected = polygon2mask((100, 100), ring)
        np.testing.assert_array_equal(Region.within([[ring]], geometry).mask, expected)
    square = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    assert Region.within([[10 * square + 4.5, 2 * square + 6.5]], geometry).mask.sum() == 96


@pytest.mark.parametrize("rules", ["t >= 9", "time_min > 17"])
def test_a_gate_on_time_leaves_out_frames_and_does_not_empty_them(rules):
    result = family()
    result.objects["time_min"] = 2.0 * result.objects["t"]
    result.run = with_gate(result, rules)
    row = summaries(Experiment([result])).images.iloc[0]
    assert (row["frames"], row["objects_per_frame"]) == (2, 3)
