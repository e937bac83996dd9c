"""Corrections carried from a result into a new run."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from engine.edit.drawn_results import assert_consistent, discs, editor_of, random_edit, square

from cellsieve.engine.data.classes import named_classes
from cellsieve.engine.data.result import FrameResult, Result
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.corrections import Corrections
from cellsieve.engine.edit.editor import Editor
from cellsieve.engine.edit.reconcile import reconcile
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.links import link, unlink
from cellsieve.engine.lineage.track import track
from cellsieve.engine.settings import SETTINGS
from cellsieve.engine.training.model import Model

LEFT, MIDDLE, RIGHT = (20, 12), (20, 35), (20, 58)


def rerun(editor, frames, classes="ab"):
    """Return an editor on a new run that finds `frames`, all of its first class."""
    stack, settings = editor.stack, editor.result.run.settings
    fresh = editor_of(frames, settings.method, stack.data).result
    table = fresh.objects.assign(**{"class": classes[0]})
    table = table.rename(columns={"p_a": f"p_{classes[0]}", "p_b": f"p_{classes[1]}"})
    corrections = Corrections.of(editor.result, stack, settings)
    run = corrections.start(fresh.run.model_copy(update={"classes": named_classes(classes)}))
    result = Result(run)
    for t, labels in enumerate(frames):
        rows = table[table["t"] == t].reset_index(drop=True)
        found = FrameResult(t, Runs.pack(np.array(labels)), rows.assign(label=rows.index + 1))
        result.add(corrections.lay_over(found, stack, run))
    corrections.link(result)
    return Editor(result, stack)


def at(editor, point, t=0):
    label = editor.result.movie.frame(t)[point]
    return editor.result.objects.set_index("label", drop=False).loc[label]


def shapes(result):
    """Every object's voxels and class, whatever its label."""
    labels, table = result.labels, result.objects
    rows = zip(table["label"], table["class"], strict=True)
    return sorted((np.flatnonzero(labels == label).tolist(), name) for label, name in rows)


@pytest.mark.parametrize("shape", [(24, 30), (4, 24, 30)])
@pytest.mark.parametrize("method", ["agita", "mamle"])
def test_the_same_run_gives_the_corrected_result_again_and_again(method, shape):
    rng = np.random.default_rng(len(shape))
    labels = np.broadcast_to(discs((8, 8), (8, 19), (17, 13), radius=6, shape=(24, 30)), shape)
    if method == "mamle" and len(shape) == 3:
        labels = np.where(labels > 0, labels + 3 * np.arange(4)[:, None, None], 0)
    editor = editor_of([labels] * 3, method, rng.random((3, *shape)))
    for _ in range(3):
        for _ in range(6):
            try:
                random_edit(editor, rng)
            except InputError:
                continue
        expected, editor = shapes(editor.result), rerun(editor, [labels] * 3)
        assert shapes(editor.result) == expected
        assert_consistent(editor)


def test_a_wider_outline_of_a_checked_object_leaves_no_rim():
    editor = editor_of([discs(LEFT, RIGHT)])
    editor.check([1])
    again = rerun(editor, [discs(LEFT, RIGHT, radius=11)])
    assert len(again.result.objects) == 2
    assert (
        at(again, LEFT)["area_px2"] == at(editor, LEFT)["area_px2"] < at(again, RIGHT)["area_px2"]
    )
    assert at(again, LEFT)[["checked", "doubtful", "confidence"]].tolist() == [True, False, 0.4]
    assert not at(again, RIGHT)["checked"]


def test_a_neighbour_that_the_new_run_merges_with_a_kept_object_survives():
    pair = discs((20, 20), (20, 34))
    editor = editor_of([pair])
    editor.check([1])
    again = rerun(editor, [pair > 0])
    assert shapes(again.result) == shapes(editor.result)
    assert at(again, (20, 34))["confidence"] < 0.4


def test_a_deleted_object_stays_away_in_pieces_but_a_deleted_fragment_is_found_whole():
    first = discs(LEFT, RIGHT)
    first[:, 55:] = 0
    editor = editor_of([first])
    editor.delete([1, 2])
    again = rerun(editor, [discs(LEFT, RIGHT, (21, 13))])
    assert shapes(again.result) == shapes(editor_of([discs(RIGHT)]).result)


def test_undone_and_unchecked_corrections_are_not_kept():
    editor = editor_of([discs(LEFT, MIDDLE, RIGHT)])
    editor.reclassify([2], "b")
    editor.uncheck([2])
    editor.delete([1])
    editor.split(3)
    editor.undo()
    editor.undo()
    assert not editor.result.run.deleted
    wider = [discs(LEFT, MIDDLE, RIGHT, radius=9)]
    assert shapes(rerun(editor, wider).result) == shapes(editor_of(wider).result)


def test_a_users_class_outlasts_a_model_that_lacks_it():
    editor = editor_of([discs(LEFT, MIDDLE, RIGHT)])
    editor.reclassify([1], "b")
    editor.split(2)
    again = rerun(editor, [discs(LEFT, MIDDLE, RIGHT)], classes="xy")
    assert [kind.name for kind in again.result.run.classes] == ["x", "y", "b"]
    assert [at(again, point)["class"] for point in (LEFT, MIDDLE, RIGHT)] == ["b", "x", "x"]
    assert_consistent(again)


def test_links_are_kept_under_new_labels_and_by_tracking():
    editor = editor_of([discs(LEFT, RIGHT)] * 3, parents=[None, None, 1, 2, 3, 4])
    result = editor.result
    editor.replace_objects(link(result.objects, result.run.geometry, 1, 4))
    editor.replace_objects(unlink(result.objects, result.run.geometry, 5))
    again = rerun(editor, [discs(MIDDLE, RIGHT, LEFT), discs(MIDDLE), discs(RIGHT, MIDDLE, LEFT)])
    track(again.result)
    assert at(again, RIGHT, 1)["parent_label"] == at(again, LEFT, 0)["label"]
    assert pd.isna(at(again, LEFT, 2)["parent_label"])
    assert at(again, MIDDLE, 2)["parent_label"] == at(again, MIDDLE, 1)["label"]
    assert again.result.objects["link_by_user"].sum() == 2


def test_changes_made_in_other_programs_are_kept():
    found = [discs(LEFT, MIDDLE, RIGHT)] * 2
    editor = editor_of(found)
    result = editor.result
    result.objects = result.objects[result.objects["label"] != 4]
    reconcile(result, None, labels_changed=False)
    result.movie.set_frame(0, np.where(np.arange(70) > 60, 0, found[0] * (found[0] != 1)))
    reconcile(result, editor.stack, labels_changed=True)
    assert result.objects["outline_by_user"].tolist() == [False, True, False, False]
    assert shapes(rerun(editor, found).result) == shapes(result)


@pytest.mark.parametrize("deleted", [[1], [1, 2]], ids=["some objects left", "none left"])
@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda data: Stack(data[..., ::-1] + 1, "TYX"), "frame 0 of this image differs"),
        (lambda data: Stack(data[..., 1:], "TYX"), r"this image is TYX \(2, 40, 69\)"),
        (lambda data: Stack(data, "ZYX"), "this image is ZYX"),
        (lambda data: Stack(np.stack([data] * 2), "CTYX", channel=1), "made on channel 0"),
    ],
)
def test_corrections_do_not_move_to_another_image(other, message, deleted):
    editor = editor_of([discs(LEFT, RIGHT)] * 2, "mamle")
    editor.delete(deleted)
    settings = editor.result.run.settings
    with pytest.raises(InputError, match=message):
        Corrections.of(editor.result, other(editor.stack.data), settings)
    renamed = replace(editor.stack, name="copy", voxel_um=(0.5, 0.5))
    assert Corrections.of(editor.result, renamed, settings).count == len(deleted)


def test_solid_objects_do_not_move_into_a_run_by_slices():
    editor = editor_of([[discs(LEFT)] * 3])
    editor.check([1])
    with pytest.raises(InputError, match="made with AGITA"):
        Corrections.of(editor.result, editor.stack, SETTINGS["mamle"]())


def test_a_checked_frame_becomes_one_box_that_follows_later_corrections():
    editor = editor_of([discs(LEFT, RIGHT), discs(MIDDLE), np.zeros((40, 70))])
    model = Model(settings=editor.result.run.settings)
    with pytest.raises(InputError, match="2 of its objects are not checked"):
        editor.finished_frame(model, 0)
    with pytest.raises(InputError, match="frame 2 has no objects"):
        editor.check_frame(2)
    editor.check_frame(0)
    model = editor.finished_frame(editor.finished_frame(model, 0), 0)
    (box,) = model.boxes
    np.testing.assert_array_equal(box.labels, discs(LEFT, RIGHT))
    editor.add(0, square(2, 30), "b")
    model = Model.model_validate(dict(editor.samples(model)))
    assert [box.class_names for box in model.boxes] == [("a", "a", "b")]
    assert not model.samples


def test_a_frame_of_flat_cells_gives_a_box_for_each_slice():
    editor = editor_of([[discs(LEFT), 2 * discs(RIGHT)]], "mamle")
    editor.check_frame(0)
    boxes = editor.finished_frame(Model(settings=editor.result.run.settings), 0).boxes
    assert [(box.z, box.labels.shape) for box in boxes] == [(0, (40, 70)), (1, (40, 70))]
