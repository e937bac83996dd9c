import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile

import cellsieve
from cellsieve.batch.command import command_line
from cellsieve.engine.data.source import Source
from cellsieve.engine.mamle.settings import MamleSettings

SAMPLES = Path(__file__).parents[2] / "sample_data"


def test_info_prints_json(cli, rods_file):
    facts = json.loads(cli("info", rods_file, "--json").out)
    assert facts["sizes"] == {"T": 6, "Y": 128, "X": 128}
    assert (facts["voxel_um"], facts["interval_s"]) == ([0.1, 0.1], 60)


def test_clicks_become_a_model_and_the_model_a_result(cli, tmp_path):
    model = tmp_path / "model.json"
    assert "Cross-validation" in cli("train", SAMPLES / "embryo_clicks.csv", "-o", model).out
    assert cli("agita", SAMPLES / "embryo.tif", "--model", model, "-o", tmp_path).status == 0
    objects = pd.read_csv(tmp_path / "embryo" / "objects.csv")
    assert list(objects)[:8] == ["label", "t", "time_min", "z", "y", "x", "class", "confidence"]
    assert objects.groupby("t").size().iloc[[0, -1]].tolist() == [4, 14]
    assert objects["class"].nunique() == 5


def test_a_model_remembers_its_settings_and_options_override_them(cli, tmp_path):
    model, words = tmp_path / "model.json", ["--modality", "phase", "--division", 0.3]
    cli("train", SAMPLES / "colony_clicks.csv", "--method", "mamle", *words, "-o", model)
    words = ["--model", model, "--division", 0.6, "--frames", 0]
    cli("mamle", SAMPLES / "colony.tif", *words, "-o", tmp_path)
    settings = cellsieve.read_result(tmp_path / "colony").run.settings
    assert (settings.modality, settings.division) == ("phase", 0.6)


def test_training_again_keeps_the_earlier_model(cli, tmp_path):
    words = ["train", SAMPLES / "embryo_clicks.csv", "-o", tmp_path / "model.json"]
    cli(*words)
    cli(*words, "--size-range", "metaphase=2,90,1,80", "--may-not-contain", "interphase=anaphase")
    earlier, later = (cellsieve.read_model(tmp_path / n) for n in ("model.old1.json", "model.json"))
    assert earlier.classes[2].size_last is None
    assert later.classes[2].size_last == (1, 80)
    assert later.classes[0].may_not_contain == ("anaphase",)


def test_a_copied_command_repeats_the_run(cli, tmp_path, rods_file):
    source = Source(path=str(rods_file), voxel_um=(0.2, 0.2), axes="TYX")
    settings = MamleSettings(cell_width=9, division=0.25)
    line = command_line(source, tmp_path / "my results", settings, frames=range(1, 3), track=True)
    assert cli(*shlex.split(line)[1:]).status == 0
    result = cellsieve.read_result(tmp_path / "my results" / "rods")
    assert (result.run.source, result.run.settings) == (source, settings)
    assert set(result.objects["t"]) == {1, 2}
    assert result.objects["parent_label"].notna().any()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["mamle", "absent.tif"], "absent.tif: no such file"),
        (["mamle", "rods.tif", "--cell-width", "-3"], "cell_width"),
        (["mamle", "rods.tif", "--channel", "2"], "no channel 2"),
        (["mamle", "rods.tif", "--axes", "YX"], "do not fit"),
        (["mamle", "rods.tif", "--frames", "4-9"], "from 0 to 5"),
        (["mamle", "rods.tif", "--model", SAMPLES / "embryo_model.json"], "trained for agita"),
        (["agita", "rods.tif", "--model", "rods.tif"], "not a cellsieve model"),
        (["train", SAMPLES / "embryo_clicks.csv", "--modality", "phase"], "not a setting of agita"),
        (["train", SAMPLES / "embryo_clicks.csv", "--size-range", "egg=1,2"], "class 'egg'"),
        (["report", "."], "holds no cellsieve result"),
    ],
)
def test_bad_input_is_named_and_writes_no_result(cli, rods_file, monkeypatch, words, message):
    monkeypatch.chdir(rods_file.parent)
    outcome = cli(*words, "-o", "out")
    assert outcome.status == 1
    assert message in outcome.err
    assert not list(Path("out").glob("[!.]*"))


def test_tracking_a_folder_of_stills_asks_whether_it_is_a_movie(cli, tmp_path, rods):
    (tmp_path / "movie").mkdir()
    for t, frame in enumerate(rods):
        tifffile.imwrite(tmp_path / "movie" / f"t{t}.tif", frame)
    words = ["mamle", tmp_path / "movie", "--track", "-o", tmp_path / "out"]
    assert "--sequence" in cli(*words).err
    assert cli(*words, "--sequence").status == 0
    assert cellsieve.read_result(tmp_path / "out" / "movie").labels.shape == rods.shape


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import cellsieve.cli.app", {"numpy", "pandas"}),
        (
            "import cellsieve; [getattr(cellsieve, n) for n in cellsieve.__all__]",
            {"napari", "qtpy"},
        ),
        (
            f"import cellsieve; cellsieve.mamle({str(SAMPLES / 'colony.tif')!r}, frames=range(1))",
            {"napari", "qtpy", "sklearn", "dask", "matplotlib", "ortools"},
        ),
    ],
)
def test_nothing_heavy_is_loaded_before_it_is_needed(code, unwanted):
    words = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not unwanted & set(subprocess.check_output(words, text=True).split())


def test_an_image_with_no_known_cells_gets_advice_everywhere(cli, tmp_path):
    noise = np.random.default_rng(0).poisson(50, (128, 128)).astype(np.uint16)
    tifffile.imwrite(tmp_path / "noise.tif", noise)
    assert "Train dock" in cli("mamle", tmp_path / "noise.tif", "-o", tmp_path / "out").err
    with pytest.warns(cellsieve.InputWarning, match="No cells were recognised"):
        result = cellsieve.mamle(noise)
    cellsieve.report(result, tmp_path / "page.html")
    assert "No cells were recognised" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert not cellsieve.mamle(cellsieve.simulate_colony(shape=(128, 128)).stack).run.advice
