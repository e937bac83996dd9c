import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
import yaozarrs
from hypothesis import given
from hypothesis import strategies as st

import cellsieve
from cellsieve import InputError
from cellsieve.engine.data.classes import named_classes
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.result import FrameResult, Result, Run
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.io.results.joined_table import join_tables
from cellsieve.io.tables import csv_text, read_table, write_tables

SAMPLES = Path(__file__).parents[2] / "sample_data"


def one_object_per_voxel(axes, shape, name="cell", **calibration):
    geometry = Geometry(axes=axes, shape=shape, **calibration)
    classes = named_classes([name])
    result = Result(Run(name="a", settings=MamleSettings(), geometry=geometry, classes=classes))
    labels = np.arange(1, np.prod(geometry.frame_shape) + 1)
    for t in range(geometry.frame_count):
        objects = pd.DataFrame({"label": labels, "t": t, "x": labels / 7, "class": name})
        result.add(FrameResult(t, Runs.pack(labels), objects))
    return result


@pytest.mark.parametrize(
    ("axes", "shape"),
    [
        ("YX", (5, 6)),
        ("TYX", (1, 5, 6)),
        ("ZYX", (1, 5, 6)),
        ("TZYX", (5, 3, 5, 4)),
        ("TZYX", (2, 1, 5, 3)),
        ("ZTYX", (2, 3, 5, 6)),
        ("TYX", (2, 1, 6)),
        ("YX", (5, 1)),
    ],
)
def test_a_result_reopens_as_it_was(tmp_path, axes, shape):
    result = one_object_per_voxel(axes, shape)
    cellsieve.write_result(result, tmp_path / "a")
    reopened = cellsieve.read_result(tmp_path / "a")
    assert reopened.run == result.run
    pd.testing.assert_frame_equal(reopened.objects, result.objects)
    np.testing.assert_array_equal(reopened.labels, result.labels, strict=True)
    on_disk = tifffile.imread(tmp_path / "a" / "labels.tif")
    np.testing.assert_array_equal(on_disk, result.labels, strict=True)


def test_labels_beyond_16_bits_and_the_calibration_reach_every_file(tmp_path):
    result = one_object_per_voxel("TYX", (2, 200, 200), voxel_um=(0.1, 0.1), interval_s=60)
    cellsieve.write_result(result, tmp_path / "a")
    cellsieve.export(tmp_path / "a", "ome-zarr", tmp_path / "a.zarr")
    yaozarrs.validate_zarr_store(tmp_path / "a.zarr")
    assert pd.read_csv(tmp_path / "a" / "objects.csv")["label"].nunique() == 80_000
    for path in (tmp_path / "a" / "labels.tif", tmp_path / "a.zarr"):
        stack = cellsieve.open_image(path)
        assert stack.geometry == result.run.geometry
        assert len(np.unique(stack.data[...])) == 80_000


def test_saving_over_a_result_needs_consent_and_keeps_the_users_files(tmp_path):
    cellsieve.write_result(one_object_per_voxel("TYX", (3, 4, 4)), tmp_path / "a")
    (tmp_path / "a" / "notes.txt").write_text("mine")
    result = cellsieve.read_result(tmp_path / "a")
    result.movie.set_frame(1, np.zeros((4, 4), np.uint32))
    with pytest.raises(InputError, match="already holds"):
        cellsieve.write_result(result, tmp_path / "a")
    cellsieve.write_result(result, tmp_path / "a", overwrite=True)
    assert cellsieve.read_result(tmp_path / "a").labels.max(axis=(1, 2)).tolist() == [16, 0, 48]
    assert (tmp_path / "a" / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("moves_before_the_crash", range(4))
def test_a_crash_while_saving_leaves_the_old_result_or_the_new(
    tmp_path, monkeypatch, moves_before_the_crash
):
    old, new = (one_object_per_voxel("YX", (n, n)) for n in (3, 4))
    cellsieve.write_result(old, tmp_path / "a")
    replace, allowed = Path.replace, iter(range(moves_before_the_crash))

    def replace_or_crash(path, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Path, "replace", replace_or_crash)
        cellsieve.write_result(new, tmp_path / "a", overwrite=True)
    found, expected = cellsieve.read_result(tmp_path / "a"), new if moves_before_the_crash else old
    np.testing.assert_array_equal(found.labels, expected.labels)
    assert len(found.objects) == len(expected.objects)


def test_a_result_finds_its_image_after_both_have_moved(tmp_path, rods_file):
    (tmp_path / "here").mkdir()
    image = rods_file.rename(tmp_path / "here" / "rods.tif")
    cellsieve.write_result(cellsieve.mamle(image, frames=range(1)), tmp_path / "here" / "out")
    shutil.move(tmp_path / "here", tmp_path / "there")
    source = cellsieve.read_result(tmp_path / "there" / "out").run.source
    assert Path(source.path) == tmp_path / "there" / "rods.tif"


@pytest.mark.parametrize("name", ["=1+1", "+x", "-x", "@x", "<b>", "NA", "007", "'", 'a,"é"\nb'])
def test_a_class_name_stays_text(tmp_path, name):
    cellsieve.write_result(one_object_per_voxel("YX", (2, 2), name), tmp_path / "a")
    assert set(cellsieve.read_result(tmp_path / "a").objects["class"]) == {name}
    written = pd.read_csv(tmp_path / "a" / "objects.csv", dtype=str, keep_default_na=False)
    assert written["class"][0][0] not in "=+-@"


@given(st.lists(st.text("'=+-@ ,\"a1\n"), min_size=1), st.floats(allow_nan=False))
def test_tables_round_trip(tmp_path_factory, texts, number):
    table = pd.DataFrame(
        {"text": texts, "=n": number, "parent": pd.array([None] * len(texts), "Int64")}
    )
    written = write_tables([table], tmp_path_factory.mktemp("table") / "a.csv")
    pd.testing.assert_frame_equal(read_table(written.path, written.types), table, check_exact=True)


@given(st.lists(st.floats()))
def test_numbers_are_spelt_as_pandas_spells_them(numbers):
    table = pd.DataFrame({"a": pd.Series(numbers, dtype=float)})
    table = table.assign(b=table["a"].clip(-1e30, 1e30).astype("float32"), c=table.index * 3)
    table = table.assign(d=table["a"] > 0, e=table["c"].astype("Int64").where(table["a"] > 0))
    for part in (table, table[["a"]]):
        assert csv_text(part) == part.to_csv(index=False, lineterminator="\n")


def test_the_joined_table_keeps_line_breaks_and_other_columns(tmp_path):
    names = {"a,1": 'two\n"lines"', "b": "cell"}
    for folder, name in names.items():
        result = one_object_per_voxel("YX", (1, 2), name)
        result.objects = result.objects.assign(**{"extra": 1.5} if folder == "a,1" else {})
        cellsieve.write_result(result, tmp_path / folder)
    join_tables(tmp_path)
    joined = pd.read_csv(tmp_path / "objects.csv")
    assert list(zip(joined["image"], joined["class"], strict=True))[::2] == list(names.items())
    assert joined["extra"].isna().tolist() == [False, False, True, True]


def test_a_result_from_a_newer_version_is_refused(tmp_path):
    cellsieve.write_result(one_object_per_voxel("YX", (2, 2)), tmp_path / "a")
    record = tmp_path / "a" / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="newer cellsieve"):
        cellsieve.read_result(tmp_path / "a")


def test_tracking_follows_edits_made_in_other_programs(tmp_path, rods_file):
    cellsieve.run_batch("mamle", rods_file, tmp_path / "out")
    folder = tmp_path / "out" / "rods"
    labels = tifffile.imread(folder / "labels.tif")
    labels[labels == 1] = 0
    labels[0, :4, :9] = 60_000
    tifffile.imwrite(folder / "labels.tif", labels.astype(np.uint16))
    cellsieve.track(tmp_path / "out")
    joined = pd.read_csv(tmp_path / "out" / "objects.csv")
    assert sorted(joined["label"]) == np.unique(tifffile.imread(folder / "labels.tif"))[1:].tolist()
    assert 1 not in set(joined["label"])
    assert joined["area_um2"].min() == pytest.approx(0.36)
    assert joined["parent_label"].notna().any()
    np.testing.assert_array_equal(tifffile.imread(folder / "labels.old1.tif"), labels)


@pytest.mark.parametrize("tracked", [False, True])
def test_a_phase_typed_into_the_table_outlasts_tracking(tmp_path, tracked):
    image, model = SAMPLES / "embryo.tif", SAMPLES / "embryo_model.json"
    cellsieve.run_batch("agita", image, tmp_path, model, frames=range(6), track=tracked)
    path = tmp_path / "embryo" / "objects.csv"
    table = pd.read_csv(path)
    row = table["p_interphase"].idxmax()
    table.loc[row, "class"] = "anaphase"
    table.to_csv(path, index=False)
    cellsieve.track(tmp_path)
    table = pd.read_csv(path)
    assert table["class"][row] == "anaphase"
    assert table.index[table["class_by_user"]].tolist() == [row]
