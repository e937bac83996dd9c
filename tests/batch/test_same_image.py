"""Results follow their images, and none passes for what it is not."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile

import cellsieve
from cellsieve.api.results import opened_results
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputWarning
from cellsieve.io import fingerprint
from cellsieve.io.results.source_image import source_image


@pytest.fixture
def project(tmp_path, rods):
    """Two images with different numbers of cells, and their results."""
    (images := tmp_path / "project" / "images").mkdir(parents=True)
    tifffile.imwrite(images / "a.tif", rods[0])
    tifffile.imwrite(images / "b.tif", rods[-1])
    run(images)
    return images.parent


def run(images, **options):
    return cellsieve.run_batch("mamle", images, images.parent / "out", **options)


def counts(project):
    return pd.read_csv(project / "out" / "objects.csv").groupby("image").size().to_dict()


def image_of(folder):
    return Path(cellsieve.read_result(folder).run.source.path)


@pytest.mark.parametrize("move", [shutil.copytree, shutil.move])
@pytest.mark.parametrize("whole", [True, False])
def test_moved_or_copied_images_are_counted_once(project, move, whole):
    before = counts(project)
    if whole:
        project = Path(move(project, project.with_name("other")))
        images = project / "images"
        assert image_of(project / "out" / "a") == images / "a.tif"
    else:
        images = Path(move(project / "images", project / "raw"))
    os.utime(images / "a.tif", (0, 0))
    assert [done.kept for done in run(images).finished] == [True, True]
    assert counts(project) == before
    assert image_of(project / "out" / "a") == images / "a.tif"


def test_results_take_their_images_new_names_even_if_swapped(project):
    before, images = counts(project), project / "images"
    for old, new in ["ac", "ba", "cb"]:
        (images / f"{old}.tif").rename(images / f"{new}.tif")
    assert [done.kept for done in run(images).finished] == [True, True]
    assert counts(project) == {"a": before["b"], "b": before["a"]} != before
    assert cellsieve.read_result(project / "out" / "a").run.name == "a"


def test_a_copy_under_another_name_is_an_image_of_its_own(project):
    shutil.copy(project / "images" / "a.tif", project / "images" / "0.tif")
    assert {f.folder.name: f.kept for f in run(project / "images").finished} == {
        "0": False,
        "a": True,
        "b": True,
    }


def test_one_scene_and_then_all_counts_each_once(tmp_path, rods):
    with tifffile.TiffWriter(plate := tmp_path / "plate.tif", ome=True) as file:
        file.write(rods[0])
        file.write(rods[5])
    for scene in (1, None, 0):
        assert not run(plate, scene=scene).failed
    assert list(counts(tmp_path)) == ["plate_scene0", "plate_scene1"]


@pytest.mark.parametrize("drop", [False, True])
def test_another_image_of_the_same_size_and_date_never_loses_the_first_result(project, rods, drop):
    before, image = counts(project), project / "images" / "a.tif"
    dates = image.stat()
    tifffile.imwrite(image, rods[-1, ::-1])
    os.utime(image, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert "differs in its image" in run(project / "images").failed[0].reason
    run(project / "images", overwrite=True, drop_corrections=drop)
    assert len(cellsieve.read_result(project / "out" / "a" / "old1").objects) == before["a"]
    assert counts(project)["a"] == before["b"]


@pytest.mark.parametrize("frames", [None, range(1, 2)])
def test_one_changed_pixel_of_a_large_image_is_noticed(rods_file, monkeypatch, frames):
    monkeypatch.setattr(fingerprint, "_BLOCKS", 2)
    monkeypatch.setattr(fingerprint, "_BLOCK_BYTES", 64)
    run(rods_file, frames=frames)
    os.utime(rods_file, (0, 0))
    assert run(rods_file, frames=frames).finished[0].kept
    tifffile.memmap(rods_file)[1, 100, 100] += 1
    assert "differs in its image" in run(rods_file, frames=frames).failed[0].reason


@pytest.mark.parametrize("frames", [None, range(1, 4, 2)])
def test_a_run_in_python_notices_one_changed_cell_of_a_large_image(rods_file, monkeypatch, frames):
    monkeypatch.setattr(fingerprint, "_BLOCKS", 2)
    monkeypatch.setattr(fingerprint, "_BLOCK_BYTES", 64)
    result = cellsieve.mamle(rods_file, frames=frames)
    os.utime(rods_file, (0, 0))
    assert source_image(result).name == "rods"
    tifffile.memmap(rods_file)[1][result.movie.frame(1) > 0] += 1
    with pytest.raises(cellsieve.InputError, match="no longer the image"):
        source_image(result)


def test_a_large_file_is_read_once_for_all_its_scenes(rods_file, monkeypatch):
    reads, blocks = [], fingerprint._blocks
    monkeypatch.setattr(fingerprint, "_BLOCKS", 1)
    monkeypatch.setattr(fingerprint, "_blocks", lambda *given: reads.append(1) or blocks(*given))
    scenes = [Source(path=str(rods_file), scene=scene) for scene in range(3)]
    assert len(set(map(fingerprint.all_bytes, scenes))) == 3
    assert len(reads) == 1


def test_nothing_is_measured_on_an_image_that_took_the_place_of_another(project, rods):
    folder, image = project / "out" / "a", project / "images" / "a.tif"
    tifffile.imwrite(image, rods[0], compression="zlib")
    assert source_image(cellsieve.read_result(folder)).name == "a"
    tifffile.imwrite(image, rods[-1])
    with pytest.raises(cellsieve.InputError, match="no longer the image"):
        source_image(cellsieve.read_result(folder))
    tifffile.imwrite(folder / "labels.tif", tifffile.imread(folder / "labels.tif"))
    with pytest.raises(cellsieve.InputError, match="no longer the image"):
        cellsieve.read_result(folder)


@pytest.mark.parametrize("name", ["labels.tif", "objects.csv", "run.json"])
@pytest.mark.parametrize("share", [None, 0, 0.7])
def test_a_damaged_result_is_never_kept(project, cli, name, share):
    before, file = counts(project), project / "out" / "a" / name
    whole = file.read_bytes()
    file.unlink()
    if share is not None:
        file.write_bytes(whole[: int(share * len(whole))])
    words = ["mamle", project / "images", "-o", project / "out"]
    outcome = cli(*words)
    assert (outcome.status, outcome.out.count("kept from")) == (1, 1)
    assert name in outcome.err
    assert "--overwrite" in outcome.err
    assert cli(*words, "--overwrite").status == 0
    assert counts(project) == before


def test_exports_and_reports_are_set_aside_when_their_result_changes(project, cli):
    out = project / "out"
    cli("export", out, "--format", "imagej")
    for folder in (out, out / "a"):
        (folder / "report.html").write_text("the page")
    cli("summarise", out)
    outputs = [
        out / "per_image.csv",
        out / "report.html",
        out / "a" / "report.html",
        out / "a" / "RoiSet.zip",
    ]
    run(project / "images")
    assert all(map(Path.exists, outputs))
    result = cellsieve.read_result(out / "a")
    cellsieve.Editor(result, source_image(result)).delete([1])
    cellsieve.write_result(result, out / "a", overwrite=True)
    assert not any(map(Path.exists, outputs))
    assert (out / "report.old1.html").read_text() == "the page"
    assert (out / "b" / "RoiSet.zip").exists()


def test_outputs_under_any_name_do_not_pass_for_current_ones(project):
    out, own = project / "out", project / "out" / "a"
    inside, beside, far, replaced = own / "x.zip", out / "y.zip", project / "z.zip", own / "w.zip"
    cellsieve.export(cellsieve.read_result(own), "imagej", inside)
    for path in beside, far, replaced:
        cellsieve.export(own, "imagej", path)
    replaced.write_text("the user's own")
    result = cellsieve.read_result(own)
    result.objects = result.objects.assign(note=1)
    cellsieve.write_result(result, own, overwrite=True)
    assert {path.name for path in project.rglob("*.zip*")} == {
        *("x.old1.zip", "y.old1.zip", "z.zip", "z.zip.OUTDATED.txt", "w.zip")
    }
    far.unlink()
    cellsieve.export(own, "imagej", far)
    assert not list(project.glob("*.txt"))


def test_a_backup_of_a_result_is_left_as_it_is(rods_file, cli):
    run(rods_file, frames=range(2))
    out = rods_file.parent / "out"
    backup = Path(shutil.copytree(out / "rods", out / "rods copy"))
    before = {file.name: file.read_bytes() for file in backup.iterdir()}
    for words in ["track"], ["analyse", "--profiles"], ["export", "--format", "imagej"]:
        assert cli(words[0], out, *words[1:]).status == 0
    assert {file.name: file.read_bytes() for file in backup.iterdir()} == before
    assert (out / "rods" / "RoiSet.zip").exists()


def test_score_judges_the_frames_that_were_run(tmp_path, rods_file):
    whole = cellsieve.mamle(rods_file, frames=range(3))
    truth = np.where(np.arange(6)[:, None, None] < 3, whole.labels, 1)
    cellsieve.run_batch("mamle", rods_file, tmp_path / "out", frames=range(1, 3))
    for found in (whole, tmp_path / "out" / "rods", tmp_path / "out" / "rods" / "labels.tif"):
        assert cellsieve.score(truth, found).f1 == 1


def test_score_takes_an_output_folder_only_if_it_holds_one_result(project):
    out = project / "out"
    with pytest.raises(cellsieve.InputError, match="holds 2 results"):
        cellsieve.score(out / "a", out)
    shutil.rmtree(out / "b")
    assert cellsieve.score(out / "a" / "labels.tif", out).f1 == 1


def test_tracking_one_time_point_is_refused(tmp_path, rods, cli):
    tifffile.imwrite(image := tmp_path / "a.tif", rods[:2], imagej=True, metadata={"axes": "ZYX"})
    words = ["mamle", image, "-o", tmp_path / "out"]
    assert "2 slices are time points" in cli(*words, "--track").err
    assert not (tmp_path / "out" / "a").exists()
    with pytest.raises(cellsieve.InputError, match="--axes"):
        cellsieve.mamle(image, track=True)
    cli(*words)
    for result in (tmp_path / "out", cellsieve.read_result(tmp_path / "out" / "a")):
        with pytest.raises(cellsieve.InputError, match="--axes"):
            cellsieve.track(result)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_names_that_are_not_unicode_work_throughout(tmp_path, rods_file, cli):
    (images := tmp_path / os.fsdecode(b"10\xb5M")).mkdir()
    image = rods_file.rename(images / os.fsdecode(b"5\xb5m.tif"))
    words = ["mamle", images, "-o", tmp_path / "out", "--frames", "0-1", "--track"]
    assert cli(*words).status == cli("report", tmp_path / "out").status == 0
    assert "kept from" in cli(*words).out
    (name,) = counts(tmp_path)
    assert image_of(tmp_path / "out" / name) == image


def test_corrections_in_a_table_that_was_rounded_outlast_a_rerun(project):
    before, table = counts(project), project / "out" / "b" / "objects.csv"
    pd.read_csv(table).iloc[1:].round(1).to_csv(table)
    batch = run(project / "images", overwrite=True)
    assert [done.corrections for done in batch.finished if not done.kept] == [1]
    assert counts(project)["b"] == before["b"] - 1


@pytest.mark.parametrize("frames", [range(2, 1), range(10**15)])
def test_frames_that_the_image_lacks_are_refused_though_a_result_is_there(project, frames):
    batch = run(project / "images", frames=frames, overwrite=True)
    assert ["are not all in" in each.reason for each in batch.failed] == [True, True]


def test_a_result_does_not_keep_the_name_of_a_condition_that_its_image_has_left(tmp_path, rods):
    for strain, image in ("WT", rods[0]), ("mutant", rods[-1]):
        (tmp_path / "images" / strain).mkdir(parents=True)
        tifffile.imwrite(tmp_path / "images" / strain / "a.tif", image)
    run(tmp_path / "images")
    (tmp_path / "images" / "mutant").rename(tmp_path / "images" / "dnaA")
    assert all(done.kept for done in run(tmp_path / "images").finished)
    assert set(counts(tmp_path)) == {"WT_a", "dnaA_a"}


def test_what_is_erased_on_giving_an_earlier_result_its_condition_is_reported(project, rods):
    table = project / "out" / "b" / "objects.csv"
    pd.read_csv(table).iloc[1:].to_csv(table)
    (project / "mutant").mkdir()
    tifffile.imwrite(project / "mutant" / "c.tif", rods[2])
    with pytest.warns(cellsieve.InputWarning, match="erased from the labels"):
        run(project / "mutant")


@pytest.mark.parametrize("name", ["cycles.csv", "foci.csv", "profiles.csv"])
def test_the_same_run_makes_a_deleted_table_again(rods_file, name):
    options = {"track": True, "foci": 0, "profiles": True, "frames": range(2)}
    table = run(rods_file, **options).finished[0].folder / name
    before = table.read_bytes()
    table.unlink()
    assert run(rods_file, **options).finished[0].kept
    assert table.read_bytes() == before


def test_an_infinite_measurement_is_an_empty_one(project):
    table = project / "out" / "b" / "objects.csv"
    pd.read_csv(table).assign(length_px=np.inf).to_csv(table)
    assert cellsieve.read_result(table.parent).objects["length_px"].isna().all()


def test_a_ring_keeps_its_width_when_the_image_is_given_a_pixel_size(project):
    run(project / "images", ring=True, ring_width=4)
    folder = run(project / "images", voxel_um=0.1, overwrite=True).finished[0].folder
    assert cellsieve.read_result(folder).run.analysis.ring_width == pytest.approx(0.4)


def test_a_finished_frame_that_was_cut_off_is_run_again(rods_file):
    def cut(event):
        if getattr(event, "done", 0) == 6:
            for part in rods_file.parent.glob("out/.unfinished/**/2.npz"):
                part.write_bytes(part.read_bytes()[:100])

    batch = run(rods_file, track=True, workers=1, on_event=cut)
    assert batch.finished[0].objects == len(cellsieve.mamle(rods_file, track=True).objects)


@pytest.mark.parametrize("copy", ["a copy", "a_backup", "0"])
@pytest.mark.parametrize("name", ["a", "renamed"])
def test_a_copy_of_a_result_is_kept_and_counts_once(project, copy, name):
    out, before = project / "out", counts(project)
    shutil.copytree(out / "a", out / copy)
    (project / "images" / "a.tif").rename(project / "images" / f"{name}.tif")
    with pytest.warns(InputWarning, match=f"{copy} is left out.* as {name},"):
        run(project / "images")
    assert counts(project) == {name: before["a"], "b": before["b"]}
    with pytest.warns(InputWarning, match=f"{copy} is left out"):
        assert {folder.name for _, folder in opened_results(out)} == {name, "b"}
    assert len(cellsieve.read_result(out / copy).objects) == before["a"]


@pytest.mark.parametrize("drop", [False, True])
@pytest.mark.parametrize("in_python", [False, True])
def test_a_column_that_a_user_added_outlasts_overwriting(project, in_python, drop):
    folder = project / "out" / "a"
    result = cellsieve.read_result(folder)
    result.objects["mine"] = 7
    if in_python:
        cellsieve.write_result(result, folder, overwrite=True)
    else:
        result.objects.to_csv(folder / "objects.csv", index=False)
    run(project / "images", division=0.6, overwrite=True, drop_corrections=drop)
    assert set(cellsieve.read_result(folder / "old1").objects["mine"]) == {7}
    assert not (project / "out" / "b" / "old1").exists()
