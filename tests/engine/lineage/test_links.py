import pandas as pd
import pytest
from drawn_movies import discs, family, parents_of, with_parents

from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.links import link, mark_division, rebuild_lineage, unlink


@pytest.fixture
def table():
    result = family()
    return result.objects, result.run.geometry


def column(objects, name):
    return objects.set_index("label")[name]


def test_a_track_goes_on_over_a_gap_and_ends_at_a_division(table):
    objects, _ = table
    assert (objects["track_id"] == objects["label"] % 10).all()
    assert (objects["flag"] == "").all()


def test_edits_leave_their_input_alone_and_can_be_reversed(table):
    objects, geometry = table
    copy = objects.copy()
    cut = unlink(objects, geometry, 62)
    assert column(cut, "track_id")[52] != column(cut, "track_id")[62]
    joined = link(cut, geometry, 62, 52)
    pd.testing.assert_frame_equal(objects, copy)
    pd.testing.assert_frame_equal(joined.assign(link_by_user=False), objects)


def test_unlinking_a_daughter_makes_her_sister_the_mother_s_continuation(table):
    tracks = column(unlink(*table, 95), "track_id")
    assert tracks[94] == tracks[82] != tracks[95]


def test_a_link_replaces_other_successors_and_a_division_takes_any_order(table):
    objects, geometry = table
    linked = link(objects, geometry, 82, 93)
    assert [child for child, parent in parents_of(linked).items() if parent == 82] == [93]
    divided = mark_division(linked, geometry, 95, 82, 94)
    assert parents_of(divided).items() == parents_of(objects).items() - {(93, 83)}


@pytest.mark.parametrize(
    ("edit", "labels", "message"),
    [
        (link, (22, 23), "in frame 2"),
        (link, (22, 22), "2 different objects"),
        (link, (22, 999), "no object 999"),
        (mark_division, (22, 23, 32), "in frame 2"),
        (unlink, (1,), "not linked"),
    ],
)
def test_impossible_edits_are_refused(table, edit, labels, message):
    with pytest.raises(InputError, match=message):
        edit(*table, *labels)


def test_untracked_tables_are_not_rebuilt_or_edited():
    result = discs([{1: (50, 50, 5)}, {2: (50, 50, 5)}])
    assert rebuild_lineage(result.objects, result.run.geometry) is result.objects
    with pytest.raises(InputError, match="track them first"):
        link(result.objects, result.run.geometry, 1, 2)


def test_links_to_deleted_or_later_objects_are_dropped(table):
    objects, geometry = table
    objects = link(objects, geometry, 52, 62)
    objects.loc[objects["label"] == 1, "parent_label"] = 11
    rebuilt = rebuild_lineage(objects[objects["label"] != 52], geometry)
    assert not {1, 62} & parents_of(rebuilt).keys()
    assert not rebuilt["link_by_user"].any()
    assert column(rebuilt, "flag")[[42, 62]].tolist() == ["vanishes", "appears"]


def test_flags():
    frames = [{10 * t + k: (15 * k, 20, 4) for k in range(1, 6)} for t in range(3)]
    frames[1][19], frames[2][21] = (80, 80, 4), (15, 70, 4)
    frames[2] |= {26: (75, 30, 4), 27: (75, 10, 4)}
    classes = {label: "metaphase" for frame in frames for label in frame} | {22: "prophase"}
    parents = {10 * t + k: 10 * t + k - 10 for t in (1, 2) for k in range(1, 6)} | {26: 15, 27: 15}
    result = with_parents(discs(frames, classes=classes), parents)
    flags = column(result.objects, "flag")
    expected = {15: "over two daughters", 19: "one frame", 21: "jump", 22: "phase order"}
    assert flags[flags != ""].to_dict() == expected
    assert column(link(result.objects, result.run.geometry, 11, 21), "flag")[21] == ""
