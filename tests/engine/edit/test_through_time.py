import numpy as np
import pandas as pd
import pytest
from engine.edit.drawn_results import assert_consistent, discs, editor_of, row, square

import cellsieve
from cellsieve.engine.errors import InputError

LEFT, RIGHT = (20, 20), (20, 34)
PAIR = discs(LEFT, RIGHT)
FUSED, ALONE = PAIR > 0, discs(LEFT)


def tracks(editor):
    """Each track as its frames and its mean x."""
    by_track = editor.result.objects.groupby("track_id")
    return sorted((sorted(rows["t"]), round(rows["x"].mean())) for _, rows in by_track)


@pytest.fixture
def one_step():
    """Make an editor, and check afterwards that one undo takes back all that was done."""
    made = []

    def make(frames, parents):
        editor = editor_of(frames, parents=parents)
        made.append((editor, editor.result.objects, editor.result.labels))
        return editor

    yield make
    ((editor, table, labels),) = made
    assert_consistent(editor)
    editor.undo()
    assert not editor.can_undo
    pd.testing.assert_frame_equal(editor.result.objects, table)
    np.testing.assert_array_equal(editor.result.labels, labels)


def test_a_split_runs_through_the_frames_in_which_two_cells_were_fused(one_step):
    editor = one_step([PAIR, FUSED, FUSED, FUSED, PAIR], [None, None, 1, 3, 4, 5, 5])
    assert editor.split(4, along_track=True)[0] == 4
    assert tracks(editor) == [([0, 1, 2, 3, 4], 20), ([0, 1, 2, 3, 4], 34)]
    assert set(editor.result.objects["flag"]) == {""}


def test_a_merge_runs_along_both_tracks_until_they_part(one_step):
    apart = discs((20, 9), (20, 60))
    editor = one_step([PAIR, PAIR, PAIR, apart], [None, None, 1, 2, 3, 4, 5, 6])
    editor.merge([3, 4], along_track=True)
    assert tracks(editor) == [([0, 1, 2], 27), ([3], 9), ([3], 60)]


def test_a_track_is_deleted_up_to_its_division(one_step):
    editor = one_step([FUSED, FUSED, PAIR], [None, 1, 2, 2])
    editor.delete([1], along_track=True)
    assert editor.result.objects["label"].tolist() == [3, 4]
    assert len(editor.result.run.deleted) == 2


def test_a_track_is_classed_as_one(one_step):
    editor = one_step([PAIR] * 3, [None, None, 1, 2, 3, 4])
    editor.reclassify([4], "b", along_track=True)
    assert "".join(editor.result.objects["class"]) == "ababab"


@pytest.mark.parametrize("label", [1, 7], ids=["by the mother", "by a daughter"])
@pytest.mark.parametrize("t", [1, 2, 4, 5])
def test_a_division_moves_to_another_frame(one_step, label, t):
    editor = one_step([FUSED] * 3 + [PAIR] * 3, [None, 1, 2, 3, 3, 4, 5, 6, 7])
    daughters = editor.move_division(label, t)
    after = list(range(t, 6))
    assert tracks(editor) == [(list(range(t)), 27), (after, 20), (after, 34)]
    assert {row(editor, row(editor, each)["parent_label"])["t"] for each in daughters} == {t - 1}
    tracked_again = cellsieve.Result(editor.result.run, editor.result.movie, editor.result.objects)
    cellsieve.track(tracked_again)
    assert tracked_again.objects["parent_label"].equals(editor.result.objects["parent_label"])


@pytest.mark.parametrize(
    ("label", "t", "message"),
    [(1, 0, "frame before"), (1, 2, "already"), (1, 3, "both daughters"), (5, 1, "neither")],
)
def test_a_division_that_cannot_move_stays(label, t, message):
    editor = editor_of([FUSED, FUSED, PAIR, ALONE], parents=[None, 1, 2, 2, None])
    with pytest.raises(InputError, match=message):
        editor.move_division(label, t)
    assert not editor.can_undo


def test_edits_along_a_track_need_tracks():
    with pytest.raises(InputError, match="track them first"):
        editor_of([FUSED] * 2).split(1, along_track=True)


def test_one_split_mends_both_tracks(one_step):
    editor = one_step([PAIR, FUSED, PAIR], [None, None, 2, 3, None])
    editor.split(3)
    assert tracks(editor) == [([0, 1, 2], 20), ([0, 1, 2], 34)]


def test_splitting_a_cell_that_came_from_one_as_large_is_a_division(one_step):
    editor = one_step([FUSED, FUSED], [None, 1])
    editor.split(2)
    assert editor.result.objects["parent_label"].tolist() == [pd.NA, 1, 1]


@pytest.mark.parametrize("parent", [None, 1], ids=["broken", "skipping a frame"])
def test_a_missed_object_joins_the_track_that_it_was_missing_from(one_step, parent):
    editor = one_step([ALONE, 0 * ALONE, ALONE], [None, parent])
    editor.add(1, square(14, 14, 13))
    assert tracks(editor) == [([0, 1, 2], 20)]


def test_an_object_far_from_any_track_starts_its_own(one_step):
    editor = one_step([ALONE, 0 * ALONE, ALONE], [None, None])
    editor.add(1, square(14, 50, 13))
    assert editor.result.objects["parent_label"].isna().all()


def test_a_skipped_frame_is_queued_until_it_is_filled():
    editor = editor_of([PAIR, ALONE, PAIR], parents=[None, None, 1, 3, 2])
    assert cellsieve.review_queue(editor.result.objects).iloc[0].tolist() == [5, 2, "gap"]
    editor.add(1, square(15, 30, 10))
    assert "gap" not in set(cellsieve.review_queue(editor.result.objects)["reason"])


def test_the_queue_is_gravest_first_and_remembers_what_is_fine():
    editor = editor_of([PAIR, PAIR, ALONE], parents=[None, None, 1, 2, 3])

    def queue():
        return cellsieve.review_queue(editor.result.objects)[["label", "reason"]].values.tolist()

    assert queue() == [[4, "vanishes"], *([label, "doubtful"] for label in (1, 2, 3, 5))]
    editor.check([1, 2, 3, 4, 5])
    assert queue() == []
    editor.delete([2])
    assert queue() == [[4, "one frame"]]
    editor.undo()
    assert queue() == []
