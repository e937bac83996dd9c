"""Saved corrections, through the commands and the functions that run an image again."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile

import cellsieve
from cellsieve.engine.edit.editor import Editor
from cellsieve.engine.lineage.links import unlink
from cellsieve.engine.training.model import Model

RERUN = ("--cell-width", 9, "--overwrite")


@pytest.fixture
def folder(tmp_path, rods_file):
    """A result in which a cell was deleted in frame 0, split in frame 1 and cut off in frame 4."""
    cellsieve.run_batch("mamle", rods_file, tmp_path / "out", track=True)
    result = cellsieve.read_result(tmp_path / "out" / "rods")
    editor, first = Editor(result, cellsieve.open_image(rods_file)), result.objects.groupby("t")
    labels = first["label"].first()
    editor.delete([labels[0]])
    editor.split(labels[1])
    editor.replace_objects(unlink(result.objects, result.run.geometry, labels[4]))
    cellsieve.write_result(result, tmp_path / "out" / "rods", overwrite=True)
    return tmp_path / "out" / "rods"


def assert_corrected(result):
    objects, (deletion,) = result.objects, result.run.deleted
    assert (result.movie.frame(0)[deletion.box][deletion.mask] > 0).mean() < 0.2
    assert objects["t"][objects["outline_by_user"]].tolist() == [1, 1]
    (cut_off,) = objects[objects["link_by_user"]].itertuples()
    assert (cut_off.t, cut_off.parent_label) == (4, pd.NA)
    assert objects["label"].tolist() == np.unique(result.labels)[1:].tolist()


def drawn(result):
    return np.isin(result.labels, result.objects["label"][result.objects["outline_by_user"]])


def test_overwrite_keeps_corrections_as_python_does(folder, rods_file, cli):
    before = drawn(cellsieve.read_result(folder))
    direct = cellsieve.mamle(rods_file, cell_width=9, corrections=folder)
    outcome = cli("mamle", rods_file, "-o", folder.parent, *RERUN)
    assert "corrections kept: 4" in outcome.out
    stored = cellsieve.read_result(folder)
    assert_corrected(stored)
    assert stored.run.settings.cell_width == 9
    np.testing.assert_array_equal(drawn(stored), before)
    np.testing.assert_array_equal(stored.labels, direct.labels)
    pd.testing.assert_frame_equal(stored.objects, direct.objects)
    assert "kept from an earlier run" in cli("mamle", rods_file, "-o", folder.parent, *RERUN).out


def test_a_run_on_other_frames_takes_the_corrected_ones_along(folder, rods_file):
    cellsieve.run_batch("mamle", rods_file, folder.parent, frames=range(2, 3), overwrite=True)
    result = cellsieve.read_result(folder)
    assert_corrected(result)
    assert set(result.objects["t"]) == {0, 1, 2, 4}


def test_a_single_picture_keeps_its_corrections(tmp_path, rods):
    tifffile.imwrite(image := tmp_path / "still.tif", rods[-1])
    result = cellsieve.mamle(image)
    Editor(result, cellsieve.open_image(image)).delete(result.objects["label"])
    cellsieve.write_result(result, tmp_path / "out" / "still")
    (done,) = cellsieve.run_batch("mamle", image, tmp_path / "out", overwrite=True).finished
    assert (done.objects, done.kept) == (0, False)


def test_corrections_are_dropped_only_on_request(folder, rods_file, cli):
    words = ("mamle", rods_file, "-o", folder.parent, "--track", "--drop-corrections")
    assert "needs --overwrite" in cli(*words).err
    assert cli(*words, "--overwrite").status == 0
    result = cellsieve.read_result(folder)
    assert not result.run.edited
    np.testing.assert_array_equal(result.labels, cellsieve.mamle(rods_file).labels)


def test_another_image_under_the_same_name_stops_the_run(folder, rods_file, rods, cli):
    before = (folder / "labels.tif").read_bytes()
    tifffile.imwrite(rods_file, rods[:, ::-1], metadata={"axes": "TYX"})
    outcome = cli("mamle", rods_file, "-o", folder.parent, *RERUN)
    assert outcome.status == 1
    assert "frame 0 of this image differs" in outcome.err
    assert "--drop-corrections" in outcome.err
    assert (folder / "labels.tif").read_bytes() == before
    with pytest.raises(cellsieve.InputError, match="other pixels"):
        cellsieve.mamle(rods_file, corrections=folder)


def test_a_result_that_cannot_be_read_is_kept_aside(folder, rods_file, cli):
    (folder / "objects.csv").write_text("label;t\n1;0\n")
    outcome = cli("mamle", rods_file, "-o", folder.parent, *RERUN)
    assert outcome.status == 0
    assert "no correction could be read" in outcome.err
    assert (folder / "old1" / "objects.csv").read_text() == "label;t\n1;0\n"


def test_corrections_of_version_1_are_kept_as_far_as_it_recorded_them(folder, rods_file, cli):
    before = cellsieve.read_result(folder)
    before.objects = before.objects.drop(columns=["checked", "outline_by_user"])
    cellsieve.write_result(before, folder, overwrite=True)
    record = json.loads((folder / "run.json").read_text()) | {"format_version": 1}
    del record["deleted"], record["unrecorded_deletions"]
    (folder / "run.json").write_text(json.dumps(record))
    corrected = drawn(cellsieve.read_result(folder))
    assert corrected[1].any()
    assert "did not record deletions" in cli("mamle", rods_file, "-o", folder.parent, *RERUN).err
    np.testing.assert_array_equal(drawn(cellsieve.read_result(folder)), corrected)
    np.testing.assert_array_equal(cellsieve.read_result(folder / "old1").labels, before.labels)


def test_saving_a_fresh_run_over_corrections_keeps_them_aside(folder, rods_file):
    with pytest.warns(UserWarning, match="held corrections"):
        cellsieve.write_result(cellsieve.mamle(rods_file, frames=range(1)), folder, overwrite=True)
    assert_corrected(cellsieve.read_result(folder / "old1"))


def test_a_result_records_its_model_however_it_was_run(rods_file, tmp_path):
    model = Model(settings=cellsieve.mamle(rods_file, frames=range(1)).run.settings)
    cellsieve.run_batch("mamle", rods_file, tmp_path / "out", model, frames=range(1))
    recorded = cellsieve.read_result(tmp_path / "out" / "rods").run.recipe["model"]
    assert recorded
    assert cellsieve.mamle(rods_file, model, frames=range(1)).run.recipe["model"] == recorded


def test_a_reopened_result_teaches_what_was_corrected(folder, rods_file):
    result = cellsieve.read_result(folder)
    editor = Editor(result, cellsieve.open_image(rods_file))
    samples = editor.samples(Model(settings=result.run.settings)).samples
    assert [(each.t, each.class_name) for each in samples] == [(0, None), (1, "cell"), (1, "cell")]


@pytest.mark.parametrize("damage", [{"bits": "AAAA"}, {"t": 6}, {"origin": [127, 127]}])
def test_a_damaged_deletion_is_named(folder, tmp_path, damage):
    copy = shutil.copytree(folder, tmp_path / "copy")
    record = json.loads((copy / "run.json").read_text())
    record["deleted"][0] |= damage
    (copy / "run.json").write_text(json.dumps(record))
    with pytest.raises(cellsieve.InputError, match=r"run\.json is damaged.*deletion"):
        cellsieve.read_result(copy)
