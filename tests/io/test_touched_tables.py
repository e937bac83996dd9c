"""Tables that were saved again by a spreadsheet or a script, or filtered in Python."""

import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

import cellsieve
from cellsieve.io.tables import write_tables
from cellsieve.io.touched_table import read_touched


@pytest.fixture
def folder(tmp_path, rods_file):
    cellsieve.run_batch("mamle", rods_file, tmp_path / "out", frames=range(3), track=True)
    return tmp_path / "out" / "rods"


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def save(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def in_german(rows):
    words = {"True": "WAHR", "False": "FALSCH"}
    return [[words.get(cell, cell.replace(".", ",")) for cell in row] for row in rows]


def saved_labels(folder):
    return np.unique(tifffile.imread(folder / "labels.tif"))[1:].tolist()


@pytest.mark.parametrize(
    ("touch", "dialect"),
    [
        (in_german, {"delimiter": ";", "encoding": "utf-8-sig"}),
        (in_german, {}),
        (lambda rows: [["Experiment 4"], [], *rows[:3], [""] * 9, *rows[3:]], {"delimiter": "\t"}),
        (lambda rows: [rows[0], *rows[:0:-1]], {"quoting": csv.QUOTE_ALL}),
        (lambda rows: [[n or "", *row, ""] for n, row in enumerate(rows)], {}),
        (lambda rows: [[c.replace("cell", "Cell ") for c in row] for row in rows], {}),
    ],
    ids=["semicolons", "decimal commas", "title and cleared row", "sorted", "row numbers", "case"],
)
def test_a_table_that_was_only_saved_again_reads_the_same(folder, rods_file, touch, dialect):
    before, joined = cellsieve.read_result(folder), (folder.parent / "objects.csv").read_bytes()
    save(folder / "objects.csv", touch(rows_of(folder / "objects.csv")), **dialect)
    after = cellsieve.read_result(folder)
    pd.testing.assert_frame_equal(after.objects, before.objects)
    assert after.run == before.run
    assert cellsieve.run_batch("mamle", rods_file, folder.parent, frames=range(3)).finished[0].kept
    tables = [pd.read_csv(each) for each in (folder.parent / "objects.csv", io.BytesIO(joined))]
    pd.testing.assert_frame_equal(*tables)


def test_added_columns_come_through_untouched(folder, rods_file):
    typed = {"well": "007", "batch": "1.10", "drug": "+IPTG", "dose": "-3", "note": "NA"}
    for name in ("objects.csv", "cycles.csv"):
        header, *rows = rows_of(folder / name)
        save(folder / name, [[*header, *typed], *([*row, *typed.values()] for row in rows)])
    for _ in range(2):
        cellsieve.track(folder.parent)
    cellsieve.write_result(cellsieve.read_result(folder), folder, overwrite=True)
    for path in (folder / "objects.csv", folder / "cycles.csv", folder.parent / "objects.csv"):
        cells = pd.read_csv(path, dtype=str, keep_default_na=False)[list(typed)]
        assert cells.drop_duplicates().to_dict("records") == [typed]
    assert cellsieve.read_result(folder).objects["dose"].mean() == -3
    cellsieve.run_batch("mamle", rods_file, folder.parent, frames=range(2), overwrite=True)
    assert "007" in (folder / "old1" / "objects.csv").read_text()
    assert "007" in (folder / "old1" / "cycles.csv").read_text()


def test_a_changed_cycles_table_is_kept_and_our_own_is_not(folder):
    cellsieve.track(folder)
    assert not list(folder.glob("*.old*"))
    save(folder / "cycles.csv", rows := rows_of(folder / "cycles.csv")[:2])
    cellsieve.track(folder)
    assert rows_of(folder / "cycles.old1.csv") == rows


def test_a_cycles_table_is_copied_again_only_if_a_note_would_be_lost(folder):
    cellsieve.track(folder)
    head, *rows = rows_of(folder / "cycles.csv")
    save(folder / "cycles.csv", [[*head, "note"], *([*row, "007"] for row in rows), ["Mean"]])
    for condition in "abc":
        cellsieve.set_conditions(result := cellsieve.read_result(folder), condition=condition)
        cellsieve.write_result(result, folder, overwrite=True)
    assert rows_of(folder / "cycles.csv")[1][-1] == "007"
    assert len(list(folder.glob("cycles.old*"))) == 1
    result.objects = result.objects.drop(columns=["track_id", "parent_label"])
    cellsieve.write_result(result, folder, overwrite=True)
    assert rows_of(folder / "cycles.old2.csv")[1][-1] == "007"


@pytest.mark.parametrize("command", ["track", "mamle"])
def test_what_is_erased_to_make_the_files_agree_is_reported(folder, rods_file, cli, command):
    rows = rows_of(folder / "objects.csv")
    save(folder / "objects.csv", rows[:-3])
    with pytest.warns(cellsieve.InputWarning, match=r"erased from the labels \(3\)"):
        cellsieve.read_result(folder)
    words = [rods_file, "--frames", "0-2", "-o"] * (command == "mamle")
    outcome = cli(command, *words, folder.parent)
    assert re.search(r"erased from the labels \(3\).*labels.old1.tif", outcome.out + outcome.err)
    assert saved_labels(folder) == [int(row[0]) for row in rows[1:-3]]


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("x", "1.2.3", "row 3: x is '1.2.3', which is not a number"),
        ("label", "", "row 3: label is '', which is not a whole number"),
        ("t", "0.5", "row 3: t is '0.5'"),
        ("t", "99", "t of 99 does not fit"),
        ("area_um2", "-3", "area_um2 of -3"),
        ("x", "", "needs a value for 'x'"),
        ("doubtful", "maybe", "not True or False"),
        ("class", "", "needs a value for 'class'"),
    ],
)
def test_a_cell_that_makes_no_sense_is_named(folder, column, cell, message):
    rows = rows_of(folder / "objects.csv")
    rows[2][rows[0].index(column)] = cell
    save(folder / "objects.csv", rows)
    with pytest.raises(cellsieve.InputError, match=message):
        cellsieve.read_result(folder)


def test_a_table_filtered_in_python_is_saved_and_exported_with_its_labels(folder, tmp_path):
    result = cellsieve.read_result(folder)
    labels = result.labels
    result.objects = result.objects[result.objects["label"] % 3 != 1]
    with pytest.warns(cellsieve.InputWarning, match="erased from the labels"):
        cellsieve.write_result(result, tmp_path / "some")
    with pytest.warns(cellsieve.InputWarning, match="erased from the labels"):
        cellsieve.export(result, "ome-zarr", tmp_path / "some.zarr")
    kept, saved = result.objects["label"].tolist(), pd.read_csv(tmp_path / "some" / "objects.csv")
    assert saved["label"].tolist() == saved_labels(tmp_path / "some") == kept
    assert set(saved["parent_label"].dropna()) <= set(kept)
    assert np.unique(cellsieve.open_image(tmp_path / "some.zarr").data[...])[1:].tolist() == kept
    np.testing.assert_array_equal(result.labels, labels)


@given(st.lists(st.text("'=+-.,;0 17e\"\nNAµ"), min_size=1), st.sampled_from(",;\t"))
def test_any_typed_cell_is_written_back_as_it_was(tmp_path_factory, cells, delimiter):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    rows = [["label", "note"], *([str(n), cell] for n, cell in enumerate(cells))]
    save(path, rows, delimiter=delimiter)
    write_tables([read_touched(path, {"label": "int64"}, ["label"])], path, ["note"])
    assert rows_of(path) == rows
