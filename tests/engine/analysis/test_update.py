"""Findings agree with the objects after any edit, rerun, save or change in another program."""

import contextlib

import numpy as np
import pandas as pd
import pytest
import tifffile
from engine.edit.drawn_results import random_edit

import cellsieve

ALL = {"foci": 1, "ring": True, "profiles": True}


@pytest.fixture(scope="module")
def tagged():
    colony = cellsieve.simulate_colony(1, shape=(110, 110), cells=8, founders=4, frames=3)
    return cellsieve.simulate_foci(colony, snr=12)


@pytest.fixture
def result(tagged):
    result = cellsieve.measure(tagged.stack, tagged.truth, track=True, measurements="rod")
    cellsieve.analyse(result, tagged.stack, **ALL)
    return result


@pytest.fixture
def folder(tagged, tmp_path, cli):
    metadata = {"axes": "TCYX", "Channel": {"Name": ["cells", "GFP"]}}
    tifffile.imwrite(tmp_path / "a.tif", np.asarray(tagged.stack.data), ome=True, metadata=metadata)
    tifffile.imwrite(
        tmp_path / "masks.tif",
        tagged.truth.labels,
        metadata={"axes": "TYX"},
        photometric="minisblack",
    )
    words = ("--labels", tmp_path / "masks.tif", "--channel", 0, "--foci", "GFP", "--profiles")
    outcome = cli("measure", tmp_path / "a.tif", "-o", tmp_path / "out", *words)
    assert outcome.status == 0, outcome.err
    return tmp_path / "out" / "a"


def assert_as_if_analysed_anew(result, stack):
    anew = result.view()
    cellsieve.analyse(anew, stack)
    # The background is read when an object is analysed.
    steady = "^(?!.*(corrected|ratio))"
    for name in ("objects", "foci", "profiles"):
        tables = (getattr(each, name).filter(regex=steady) for each in (result, anew))
        pd.testing.assert_frame_equal(*tables, check_like=True, atol=1e-4)


def assert_files_agree(folder):
    objects, foci, profiles = (
        pd.read_csv(folder / f"{n}.csv") for n in ("objects", "foci", "profiles")
    )
    assert sorted(foci["label"]) == objects["label"].repeat(objects["foci_c1"]).tolist()
    starts = profiles.groupby("label")["x"].first()
    assert starts.index.tolist() == objects["label"].tolist()
    np.testing.assert_allclose(starts, objects["pole1_x"], atol=1e-3)
    return len(foci)


def test_findings_follow_random_edits_and_their_undoing(result, tagged):
    editor, rng, foci = (
        cellsieve.Editor(result, tagged.stack),
        np.random.default_rng(0),
        result.foci,
    )
    for _ in range(6):
        with contextlib.suppress(cellsieve.InputError):
            random_edit(editor, rng)
        assert_as_if_analysed_anew(result, tagged.stack)
    while editor.can_undo:
        editor.undo()
    pd.testing.assert_frame_equal(result.foci, foci, atol=1e-4)


def test_undoing_an_edit_from_before_the_analysis_keeps_the_counts(tagged):
    result = cellsieve.measure(tagged.stack, tagged.truth)
    editor = cellsieve.Editor(result, tagged.stack)
    editor.check([1, 2, 3])
    editor.delete([4])
    cellsieve.analyse(result, tagged.stack, foci=1)
    editor.undo()
    editor.undo()
    assert result.objects["foci_c1"].sum() == pytest.approx(len(tagged.foci), abs=1)
    assert_as_if_analysed_anew(result, tagged.stack)


def test_only_the_columns_of_analyses_are_taken_away(result, tagged, tmp_path):
    editor = cellsieve.Editor(result, tagged.stack)
    editor.delete([1])
    cellsieve.analyse(result, tagged.stack, foci=False, ring=False, profiles=False)
    editor.undo()
    assert result.objects.filter(regex="foci|ring|pole").columns.empty
    cellsieve.write_result(result, tmp_path / "plain")
    own = cellsieve.read_result(tmp_path / "plain")
    own.objects = own.objects.assign(foci_c1=7)
    cellsieve.write_result(own, tmp_path / "own")
    assert (cellsieve.read_result(tmp_path / "own").objects["foci_c1"] == 7).all()
    with pytest.raises(cellsieve.InputError, match="rename"):
        cellsieve.analyse(own, tagged.stack, foci=1)


def test_a_rerun_repeats_the_analyses(result, tagged):
    cellsieve.Editor(result, tagged.stack).delete([1])
    again = cellsieve.mamle(tagged.stack, corrections=result, track=True)
    assert again.run.analysis == result.run.analysis
    assert len(again.foci) == pytest.approx(len(result.foci), abs=2)
    assert_as_if_analysed_anew(again, tagged.stack)


def test_a_filtered_table_is_saved_with_its_own_foci(result, tmp_path):
    result.objects = result.objects.query("t > 0")
    with pytest.warns(cellsieve.InputWarning):
        cellsieve.write_result(result, tmp_path / "some")
    assert assert_files_agree(tmp_path / "some") == len(result.foci)


def test_stored_files_agree_after_each_command(folder, result, cli):
    image, masks = (folder.parents[1] / name for name in ("a.tif", "masks.tif"))
    assert assert_files_agree(folder) == len(result.foci)
    assert cli("track", folder).status == 0
    assert cellsieve.read_result(folder).objects["old_pole_known"].any()
    assert assert_files_agree(folder) == len(result.foci)
    rerun = ("measure", image, "--labels", masks, "--channel", 0, "-o", folder.parent)
    assert cli(*rerun, "--frames", "0", "--overwrite").status == 0
    assert assert_files_agree(folder) == (result.foci["t"] == 0).sum()
    assert cli(*rerun, "--frames", "0", "--ring").status == 0
    assert cli("analyse", folder.parent, "--no-foci", "--no-profiles").status == 0
    assert sorted(path.name for path in folder.glob("*.csv")) == ["objects.csv"]
    joined = pd.read_csv(folder.parent / "objects.csv")
    assert list(joined.filter(regex="foci|pole|ring_raw")) == ["ring_raw_c0", "ring_raw_c1"]


def test_changes_in_other_programs_are_followed(folder):
    foci = pd.read_csv(folder / "foci.csv")
    foci[1:].sort_values("x").to_csv(folder / "foci.csv", sep=";", decimal=",", index=False)
    assert cellsieve.read_result(folder).objects["foci_c1"].sum() == len(foci) - 1
    (folder / "foci.csv").unlink()
    labels = tifffile.imread(folder / "labels.tif")
    labels[:, :, 55:57] = 0
    tifffile.imwrite(folder / "labels.tif", labels, photometric="minisblack")
    assert_as_if_analysed_anew(
        cellsieve.read_result(folder), cellsieve.open_image(folder.parents[1] / "a.tif")
    )


def test_counts_outlive_their_table_and_their_image(folder, result):
    (folder / "foci.csv").unlink()
    (folder.parents[1] / "a.tif").unlink()
    cellsieve.track(folder)
    assert cellsieve.read_result(folder).objects["foci_c1"].sum() == len(result.foci)


def test_a_channel_that_was_not_recorded_gives_no_count(tagged):
    pixels = np.array(tagged.stack.data, np.float32)
    pixels[1, 1] = np.nan
    stack = cellsieve.open_image(pixels, axes="TCYX", channel=0)
    result = cellsieve.measure(stack, tagged.truth.labels)
    cellsieve.analyse(result, stack, foci=1)
    assert (result.objects["foci_c1"].isna() == (result.objects["t"] == 1)).all()


def test_a_result_without_objects_is_analysed_and_saved(tmp_path):
    image = np.random.default_rng(0).normal(100, 3, (64, 64))
    with pytest.warns(cellsieve.InputWarning):
        result = cellsieve.mamle(image)
    cellsieve.analyse(result, image, foci=0, ring=True, profiles=True)
    cellsieve.write_result(result, tmp_path / "none")
    again = cellsieve.read_result(tmp_path / "none")
    assert {"foci_c0", "nc_ratio_c0"} <= set(again.objects)
    assert list(again.foci) == list(result.foci)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"foci": 2}, "no channel"),
        ({"foci": True}, "foci"),
        ({"ring_width": 0}, "ring_width"),
        ({"ring_width": 900}, "wider"),
    ],
)
def test_a_bad_request_changes_nothing(result, tagged, asked, message):
    objects = result.objects
    with pytest.raises(cellsieve.InputError, match=message):
        cellsieve.analyse(result, tagged.stack, **asked)
    assert result.objects is objects


def test_another_image_is_refused(result, tagged):
    with pytest.raises(cellsieve.InputError, match="other pixels"):
        cellsieve.analyse(result, np.asarray(tagged.stack.data)[:, ::-1], axes="TCYX")
    with pytest.raises(cellsieve.InputError, match="name its image"):
        cellsieve.analyse(result)
