"""From folders of images to a figure, with given labels so that every number is known."""

import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
import roifile
import tifffile

import cellsieve

SIDES = {"WT": (4, 5, 6), "mutant": (6, 8, 9)}


@pytest.fixture(autouse=True)
def experiment(tmp_path, monkeypatch):
    """Each field has a square of its replicate's side at the left, and a speck at the right."""
    monkeypatch.chdir(tmp_path)
    for strain, sides in SIDES.items():
        for day, side in enumerate(sides, 1):
            labels = np.zeros((32, 48), np.uint8)
            labels[4 : 4 + side, 4 : 4 + side], labels[20:23, 40:43] = 1, 2
            for root in ("raw", "outlines"):
                (folder := tmp_path / root / strain / f"rep{day}").mkdir(parents=True)
                tifffile.imwrite(folder / "field1.tif", labels)


@pytest.fixture
def measure(cli):
    def run(*words, images="raw", status=0):
        outcome = cli("measure", images, "--labels", "outlines", "-o", "out", *words)
        assert outcome.status == status, outcome.err
        return outcome

    return run


def mean_areas(cli):
    assert cli("summarise", "out").status == 0
    return pd.read_csv("out/per_replicate.csv")["area_px2_mean"].tolist()


def test_folders_give_names_and_conditions_to_every_table(measure, cli):
    measure()
    joined = pd.read_csv("out/objects.csv").set_index("image")
    assert set(joined.loc["mutant_rep2_field1", ["condition", "replicate"]].stack()) == {
        "mutant",
        "rep2",
    }
    assert cli("summarise", "out").err == ""
    areas = pd.read_csv("out/per_condition.csv").query("measure == 'area_px2'")
    assert areas["replicates"].tolist() == [3, 3]
    assert areas["difference"].iloc[1] == pytest.approx((36 + 64 + 81 - 16 - 25 - 36) / 6)
    assert "kept from an earlier run" in measure().out


def test_a_second_run_tells_the_first_one_s_results_their_condition(measure, cli):
    measure(images="raw/WT/rep1")
    measure(images="raw/mutant/rep1")
    joined = pd.read_csv("out/objects.csv").groupby("image")["condition"].first()
    assert joined.to_dict() == {"field1": "WT", "mutant_field1": "mutant"}
    assert "Too few replicates" in cli("summarise", "out").err
    assert measure(images="raw/WT/rep1").out.count("out/field1: 2 objects, kept") == 1


def test_a_sheet_is_checked_before_the_run_and_outlasts_a_rerun(measure, cli, tmp_path):
    (tmp_path / "sheet.csv").write_text("folder,condition,dose\nWT,control,0\n")
    assert "no row for" in measure("--samples", "sheet.csv", status=1).err
    assert not list(tmp_path.glob("out/*/run.json"))
    (tmp_path / "sheet.csv").write_text("folder,condition,dose\nWT,control,0\nmutant,=drug,5\n")
    measure("--samples", "sheet.csv", "--gate", "area_px2 > 10")
    measure("--overwrite", "--measurements", "rod")
    run = cellsieve.read_result("out/mutant_rep1_field1").run
    assert (run.groups, run.gate) == ({"condition": "=drug", "dose": "5"}, "area_px2 > 10")
    assert set(pd.read_csv("out/objects.csv")["condition"]) == {"control", "'=drug"}
    assert "rep3" in cli("conditions", "out").out
    assert set(pd.read_csv("out/objects.csv")["condition"]) == {"WT", "mutant"}


def test_a_gate_is_obeyed_used_again_and_undone(measure, cli, tmp_path):
    measure()
    before = (tmp_path / "out/objects.csv").read_text()
    assert cli("gate", "out/WT_rep1_field1", "--gate", "area_px2>10").status == 0
    assert cli("gate", "out", "--gate", "out/WT_rep1_field1").status == 0
    assert mean_areas(cli) == [16, 25, 36, 36, 64, 81]
    assert pd.read_csv("out/objects.csv")["in_gate"].tolist() == [True, False] * 6
    assert "did you mean area_px2" in cli("gate", "out", "--gate", "area < 3").err
    assert cli("plot", "out", "comparison", "area_px2", "-o", "f.pdf").status == 0
    assert pd.read_csv("f.data.csv")["area_px2"].min() == 16
    assert cli("gate", "out", "--clear").status == 0
    assert (tmp_path / "out/objects.csv").read_text() == before


def test_a_region_is_a_mask_or_imagej_s_rois_or_a_folder_of_masks(measure, cli, tmp_path):
    right = np.zeros((32, 48), np.uint8)
    right[:, 30:] = 255
    tifffile.imwrite("right.tif", right)
    measure("--region", "right.tif")
    assert mean_areas(cli) == [9] * 6
    roifile.ImagejRoi.frompoints([[0, 0], [20, 0], [20, 30], [0, 30]]).tofile("left.roi")
    assert cli("gate", "out", "--region", "left.roi").status == 0
    assert mean_areas(cli) == [16, 25, 36, 36, 64, 81]
    shutil.copytree("outlines", "regions")
    shutil.copy("right.tif", "regions/WT/rep2/field1.tif")
    assert cli("gate", "out", "--region", "regions", "--gate", "region = 1").status == 0
    assert mean_areas(cli) == [16, 9, 36, 36, 64, 81]


def test_an_overlay_needs_its_image_and_never_replaces_it(measure, cli, tmp_path):
    measure(images="raw/WT/rep1")
    assert cli("overlay", "out/field1", "-o", "o.png").status == 0
    assert cli("overlay", "out/field1", "-o", "o.png").status == 0
    assert cv2.imread("o.png").shape == (666, 1000, 3)
    assert "may be data" in cli("overlay", "out/field1", "-o", "raw/WT/rep1/field1.tif").err
    assert "may be data" in cli("overlay", "out/field1", "-o", "out/field1/labels.tif").err
    shutil.move("raw/WT/rep1/field1.tif", "moved.tif")
    assert "has moved" in cli("overlay", "out/field1", "-o", "o.svg").err
    assert cli("overlay", "out/field1", "-o", "o.svg", "--image", "moved.tif").status == 0
    assert "10 px</text>" in (tmp_path / "o.svg").read_text("utf-8")


def test_more_results_than_files_may_be_open(cli, measure):
    resource, process = pytest.importorskip("resource"), pytest.importorskip("psutil").Process()
    for number in range(2, 32):
        for root in ("raw", "outlines"):
            shutil.copy(f"{root}/WT/rep1/field1.tif", f"{root}/WT/rep1/field{number}.tif")
    measure()
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (process.num_fds() + 20, before[1]))
    try:
        outcomes = [cli(*words, "out") for words in (["gate", "--gate", "x < 30"], ["summarise"])]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    assert [outcome.status for outcome in outcomes] == [0, 0], outcomes
    assert len(pd.read_csv("out/per_image.csv")) == 36
