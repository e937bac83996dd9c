import tracemalloc

import numpy as np
import pandas as pd
import pytest
from engine.edit.drawn_results import assert_consistent, discs, editor_of, random_edit, row, square

from cellsieve.engine.data.result import FrameResult, Result
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.editor import Editor
from cellsieve.engine.edit.reconcile import reconcile
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.links import unlink
from cellsieve.engine.training.model import Model


def test_merging_a_touching_pair_keeps_the_larger_label_and_every_voxel():
    labels = discs((20, 20), (20, 33))
    labels[:, :16] = 0
    editor = editor_of([labels])
    assert editor.merge([1, 2]) == 2
    np.testing.assert_array_equal(editor.result.movie.frame(0), 2 * (labels > 0))
    assert not row(editor, 2)["doubtful"]
    assert editor.result.run.edited
    assert_consistent(editor)


def test_merging_bridges_a_gap_but_not_a_gulf():
    editor = editor_of([discs((20, 8), (20, 23), (20, 62), radius=6)])
    with pytest.raises(InputError, match="too far apart"):
        editor.merge([1, 3])
    editor.merge([1, 2])
    assert_consistent(editor)


def test_a_touching_pair_of_unequal_nuclei_splits_at_its_neck():
    large, small = discs((20, 22), radius=13) > 0, discs((20, 40), radius=7) > 0
    editor = editor_of([large | small])
    assert editor.split(1) == [1, 2]
    labels = editor.result.movie.frame(0)
    assert (labels[large] == 1).mean() > 0.97
    assert (labels[small] == 2).mean() > 0.9


def test_rods_side_by_side_split_along_their_dim_seam():
    labels = np.zeros((30, 60), int)
    labels[6:23, 10:50] = 1
    image = np.random.default_rng(0).normal(10 + 100.0 * labels)
    image[13:16] *= 0.3
    editor = editor_of([labels], "mamle", [image])
    editor.split(1)
    assert editor.result.objects["length_px"].min() > 37
    assert editor.result.objects["neighbours"].tolist() == [1, 1]


def test_a_rod_without_a_neck_splits_in_the_middle():
    labels = np.zeros((20, 70), int)
    labels[5:14, 5:65] = 1
    editor = editor_of([labels], "mamle")
    editor.split(1)
    np.testing.assert_allclose(editor.result.objects["length_px"], 30, atol=3)


def test_points_split_a_3d_clump_into_one_part_each():
    centres = [(8, 10, 10), (8, 10, 21), (8, 20, 15)]
    truth = discs(*centres, radius=7, shape=(17, 30, 32))
    editor = editor_of([truth > 0])
    parts = editor.split(1, centres)
    labels = editor.result.movie.frame(0)
    assert sorted(labels[centre] for centre in centres) == parts
    for number, centre in enumerate(centres, 1):
        assert (labels[truth == number] == labels[centre]).mean() > 0.9


def test_an_added_object_takes_no_voxel_from_another():
    editor = editor_of([discs((20, 20))])
    before = row(editor, 1)
    label = editor.add(0, square(15, 25, 10), "b")
    assert row(editor, 1)["area_px2"] == before["area_px2"]
    assert row(editor, 1)["doubtful"]
    assert row(editor, label)[["class", "p_a", "p_b", "class_by_user"]].tolist() == [
        "b",
        0,
        1,
        True,
    ]
    assert_consistent(editor)


def test_an_object_can_be_added_to_a_result_with_no_frames():
    made = editor_of([discs((20, 20))], "mamle")
    editor = Editor(Result(made.result.run), made.stack)
    editor.add(0, square(2, 2))
    assert_consistent(editor)
    editor.undo()
    assert editor.result.objects.empty


def test_deleting_a_cell_lowers_its_neighbours_counts():
    editor = editor_of([discs((20, 15), (20, 30), (20, 45))], "mamle")
    editor.delete([1])
    assert editor.result.objects["neighbours"].tolist() == [1, 1]


def test_erasing_across_an_object_makes_two_of_its_class():
    editor = editor_of([discs((20, 20))])
    editor.reclassify([1], "b")
    painted = editor.result.movie.frame(0).copy()
    painted[:, 23] = 0
    assert editor.painted(0, painted) == [1, 2]
    assert editor.result.objects["class"].tolist() == ["b", "b"]
    assert row(editor, 1)["area_px2"] > row(editor, 2)["area_px2"]


@pytest.mark.parametrize("brush", [2, 4_000_000_000], ids=["of another frame", "unused"])
def test_strokes_of_a_foreign_label_build_one_new_object(brush):
    editor = editor_of([discs((20, 20))] * 2)
    first = editor.painted(0, brush, np.mgrid[2:6, 50:54].reshape(2, -1))
    second = editor.painted(0, brush, np.mgrid[6:9, 50:54].reshape(2, -1))
    assert first == second == [3]
    assert row(editor, 3)["area_px2"] == 28
    assert_consistent(editor)


def test_merging_and_splitting_carry_the_links():
    editor = editor_of([discs((20, 20), (20, 34))] * 3, parents=[None, None, 1, 2, 3, 4])
    kept = editor.merge([3, 4])
    assert editor.result.objects["parent_label"].tolist()[-2:] == [kept, kept]
    editor.split(kept)
    for child in (5, 6):
        parent = row(editor, row(editor, child)["parent_label"])
        assert parent["x"] == pytest.approx(row(editor, child)["x"], abs=1)


def test_a_new_table_is_undone_with_its_columns():
    editor = editor_of([discs((20, 20))] * 2)
    untracked = editor.result.objects
    editor.replace_objects(untracked.assign(parent_label=pd.array([None, 1], "Int64")))
    tracked = editor.result.objects
    editor.replace_objects(unlink(tracked, editor.result.run.geometry, 2))
    assert editor.result.objects["track_id"].tolist() == [1, 2]
    editor.undo()
    editor.undo()
    pd.testing.assert_frame_equal(editor.result.objects, untracked)
    editor.redo()
    pd.testing.assert_frame_equal(editor.result.objects, tracked)


def test_undo_spares_frames_that_were_added_since():
    made = editor_of([discs((20, 20))] * 2)
    first, second = (
        FrameResult(t, Runs.pack(discs((20, 20))), made.result.objects[:1].assign(t=t))
        for t in (0, 1)
    )
    editor = Editor(Result(made.result.run), made.stack)
    editor.result.add(first)
    editor.reclassify([1], "b")
    editor.result.add(second)
    editor.delete([1])
    assert editor.result.objects["class_by_user"].dtype == bool
    editor.undo()
    editor.undo()
    pd.testing.assert_frame_equal(editor.result.objects, made.result.objects)


def test_corrections_use_the_results_units_not_the_images():
    made = editor_of([discs((20, 20))], voxel_um=(0.5, 0.5))
    editor = Editor(made.result, Stack(made.stack.data, "TYX"))
    assert row(editor, editor.add(0, square(2, 50)))["area_um2"] == 9


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda e: e.merge([1]), "two or more"),
        (lambda e: e.merge([1, 2]), "same frame"),
        (lambda e: e.delete([1, 9]), "no object 9"),
        (lambda e: e.delete([]), "choose an object"),
        (lambda e: e.split(1, [(20, 20), (2, 2)]), "must lie in"),
        (lambda e: e.split(1, [(20, 20), (20.2, 20)]), "two different"),
        (lambda e: e.split(1, [(20, 20), (-20, 20)]), "outside the frame"),
        (lambda e: e.add(0, square(18, 18)), "already an object"),
        (lambda e: e.add(0, square(38, 0)), "outside the frame"),
        (lambda e: e.add(5, square(0, 0)), "no frame 5"),
        (lambda e: e.reclassify([1], "c"), "no class 'c'"),
        (lambda e: e.painted(0, np.zeros((3, 3), int)), "shape"),
        (lambda e: e.replace_objects(e.result.objects[:1]), "same objects"),
        (lambda e: Editor(e.result, Stack(np.zeros((4, 4)), "YX")), "does not fit"),
        (lambda e: Editor(e.result, Stack(np.zeros((2, 3, 40, 70)), "TCYX")), "channels"),
    ],
)
def test_a_refused_edit_changes_nothing(edit, message):
    editor = editor_of([discs((20, 20))] * 2)
    table, labels = editor.result.objects, editor.result.labels
    with pytest.raises(InputError, match=message):
        edit(editor)
    assert editor.result.objects is table
    assert np.array_equal(editor.result.labels, labels)
    assert not editor.can_undo
    assert not editor.result.run.edited


def test_listeners_hear_which_frames_changed():
    editor, heard = editor_of([discs((20, 20))] * 3), []
    editor.changed.connect(lambda frames: heard.append((frames, editor.can_undo, editor.can_redo)))
    editor.delete([1, 3])
    editor.undo()
    editor.undo()
    editor.reclassify([2], "b")
    assert heard == [((0, 2), True, False), ((0, 2), False, True), ((), True, False)]


@pytest.mark.parametrize("method", ["agita", "mamle"])
def test_corrections_become_samples_once(method):
    editor = editor_of([discs((20, 10), (20, 30), (20, 50))], method)
    editor.delete([1, 2])
    editor.add(0, square(13, 23, 14))
    editor.reclassify([3], "b")
    editor.delete([3])
    editor.undo()
    model = editor.samples(editor.samples(Model(settings=editor.result.run.settings)))
    taught = {sample.class_name: sample for sample in model.samples}
    assert len(model.samples) == 3
    assert (taught[None].point, taught["b"].point) == ((20, 10), (20, 50))
    assert taught["a"].size == 14 * 14
    assert [known.name for known in model.classes] == ["a", "b"]


def test_history_holds_neither_frames_nor_tables():
    grid = np.kron(np.arange(1, 2501).reshape(50, 50), np.ones((6, 6), int))
    editor = editor_of([grid] * 2, parents=[None] * 2500 + list(range(1, 2501)))
    editor.delete([1])
    tracemalloc.start()
    editor.delete([2])
    before = tracemalloc.get_traced_memory()[0]
    for label in range(3, 8):
        editor.delete([label])
    per_edit = (tracemalloc.get_traced_memory()[0] - before) / 5
    tracemalloc.stop()
    assert per_edit < editor.result.objects.memory_usage().sum() / 10


@pytest.mark.parametrize("shape", [(24, 30), (4, 24, 30)])
@pytest.mark.parametrize("method", ["agita", "mamle"])
@pytest.mark.parametrize("seed", range(2))
def test_random_edits_stay_consistent_and_undo_exactly(seed, method, shape):
    rng = np.random.default_rng(seed)
    plane = discs((8, 8), (8, 19), (17, 13), radius=6, shape=(24, 30))
    labels = np.broadcast_to(plane, shape)
    if method == "mamle" and len(shape) == 3:
        labels = np.where(labels > 0, labels + 3 * np.arange(4)[:, None, None], 0)
    count = labels.max()
    parents = [None] * count + list(range(1, 2 * count + 1)) if seed % 2 else None
    editor = editor_of([labels] * 3, method, rng.random((3, *shape)), parents)
    states = [(editor.result.objects.copy(), editor.result.labels)]
    editor.changed.connect(
        record := lambda: states.append((editor.result.objects.copy(), editor.result.labels))
    )
    while len(states) < 16:
        try:
            random_edit(editor, rng)
        except InputError:
            continue
        assert_consistent(editor)
    editor.changed.disconnect(record)
    for step, expected in [(editor.undo, states[-2::-1]), (editor.redo, states[1:])]:
        for table, movie in expected:
            step()
            pd.testing.assert_frame_equal(editor.result.objects, table)
            np.testing.assert_array_equal(editor.result.labels, movie)


def test_a_table_changed_elsewhere_takes_the_labels_with_it():
    chain = discs((20, 15), (20, 30), (20, 45))
    editor = editor_of([chain] * 2, "mamle", parents=[None, None, None, 1, 2, 3])
    result = editor.result
    table = pd.concat([result.objects[:0:-1], result.objects[:1].assign(label=99)])
    result.objects = table.assign(**{"class": table["class"].mask(table["label"] == 5, "=dead")})
    reconcile(result, None, labels_changed=False)
    assert result.objects["label"].tolist() == [2, 3, 4, 5, 6]
    assert [known.name for known in result.run.classes] == ["a", "b", "=dead"]
    assert result.objects["class_by_user"].tolist() == [False, False, False, True, False]
    assert_consistent(editor)


@pytest.mark.parametrize("method", ["agita", "mamle"])
def test_labels_changed_elsewhere_are_measured_and_made_unique(method):
    editor = editor_of([discs((20, 15), (20, 45))] * 3, method, parents=[None, None, 1, 2, 3, 4])
    editor.reclassify([1, 3], "b")
    result, frames = editor.result, editor.result.labels
    frames[0, :, 18], frames[0, :4, :4] = 0, 5
    frames[1] = np.choose(frames[1], [0, 0, 0, 4, 3])
    frames[2][frames[2] == 6] = 0
    for t, labels in enumerate(frames):
        result.movie.set_frame(t, labels)
    with pytest.raises(InputError, match="image is needed"):
        reconcile(result, None, labels_changed=True)
    reconcile(result, editor.stack, labels_changed=True)
    assert result.objects["label"].tolist() == [1, 2, 3, 4, 5, 7, 8]
    assert result.objects["class"].tolist() == [*"babaa", "unclassified", "b"]
    assert result.movie.frame(1)[20, 15] == 3
    np.testing.assert_array_equal(result.labels > 0, frames > 0)
    assert_consistent(editor)


def test_a_cell_drawn_through_slices_elsewhere_becomes_one_in_each():
    editor = editor_of([[discs((20, 20)), np.zeros((40, 70))]], "mamle")
    editor.result.movie.set_frame(0, np.array([discs((20, 20))] * 2))
    reconcile(editor.result, editor.stack, labels_changed=True)
    assert editor.result.objects["z"].tolist() == [0, 1]
    assert_consistent(editor)


def test_a_label_listed_twice_is_refused():
    result = editor_of([discs((20, 20))]).result
    result.objects = pd.concat([result.objects] * 2)
    with pytest.raises(InputError, match="label 1 twice"):
        reconcile(result, None, labels_changed=False)
