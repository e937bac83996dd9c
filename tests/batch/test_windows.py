"""What Windows does differently, emulated on any system."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import tifffile
import typer.core

import cellsieve
from cellsieve.batch import command, executors
from cellsieve.engine.data.source import Source
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.io.atomic import extended_length
from cellsieve.io.results.source_image import source_image


def seeing(module, **changes):
    return SimpleNamespace(**vars(module) | changes)


@pytest.fixture
def open_elsewhere(monkeypatch):
    """Refuse to move or delete the files in this set, and those that this process has open."""
    files = set()

    def guarded(real):
        def call(*paths, **options):
            held = files | {Path(each.path) for each in psutil.Process().open_files()}
            if any(file.is_relative_to(path) for file in held for path in paths):
                raise PermissionError(13, "The file is being used by another process")
            return real(*paths, **options)

        return call

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    return files


@pytest.fixture
def folder(tmp_path, rods_file, open_elsewhere):
    batch = cellsieve.run_batch("mamle", rods_file, tmp_path / "out", frames=range(2), track=True)
    return batch.finished[0].folder


def corrected(folder):
    result = cellsieve.read_result(folder)
    cellsieve.Editor(result, source_image(result)).delete([1])
    return result


@pytest.mark.parametrize("name", ["objects.csv", "cycles.csv", "labels.tif", "run.json"])
def test_a_save_with_a_file_open_elsewhere_changes_nothing(folder, open_elsewhere, name):
    before, result = {file: file.read_bytes() for file in folder.iterdir()}, corrected(folder)
    open_elsewhere.add(folder / name)
    with pytest.raises(cellsieve.InputError, match=f"{name} is open in another program"):
        cellsieve.write_result(result, folder, overwrite=True)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    open_elsewhere.clear()
    cellsieve.write_result(result, folder, overwrite=True)
    assert 1 not in cellsieve.read_result(folder).labels


def test_an_open_joined_table_does_not_stop_a_save(folder, open_elsewhere):
    open_elsewhere.add(folder.parent / "objects.csv")
    with pytest.warns(cellsieve.InputWarning, match="saved, but not joined"):
        cellsieve.write_result(corrected(folder), folder, overwrite=True)
    assert 1 not in cellsieve.read_result(folder).labels


def test_no_command_holds_open_a_file_that_it_replaces(folder, rods_file, cli):
    cellsieve.write_result(corrected(folder), folder, overwrite=True)
    tifffile.imwrite(folder / "labels.tif", tifffile.imread(folder / "labels.tif"))
    words = ["mamle", rods_file, "-o", folder.parent, "--frames", "0-2", "--overwrite", "--track"]
    for step in (["track", folder], words, ["export", folder, "--format", "geff"]):
        outcome = cli(*step)
        assert outcome.status == 0, outcome.err


def test_no_folder_is_made_private_and_no_draft_lengthens_a_path(tmp_path, rods_file, monkeypatch):
    made, mkdir = {}, os.mkdir

    def record(path, mode=0o777):
        made[os.fspath(path)] = mode
        mkdir(path, mode)

    monkeypatch.setattr(os, "mkdir", record)
    result = cellsieve.mamle(rods_file, frames=range(2), track=True)
    cellsieve.write_result(result, tmp_path / "result")
    cellsieve.export(result, "geff", tmp_path / "lineage_of.geff")
    ours = {path: mode for path, mode in made.items() if path.startswith(str(tmp_path))}
    assert set(ours.values()) == {0o777}
    assert max(map(len, ours)) <= max(len(str(p)) for p in tmp_path.rglob("*") if p.is_dir())


@pytest.mark.parametrize(
    ("path", "extended"),
    [
        (r"C:\a\b", r"\\?\C:\a\b"),
        (r"\\server\share\a", r"\\?\UNC\server\share\a"),
        (r"\\?\C:\a", r"\\?\C:\a"),
    ],
)
def test_long_paths_take_the_form_without_a_limit(path, extended):
    assert extended_length(path) == extended


def test_a_pattern_stays_one_movie(tmp_path, rods, cli, monkeypatch):
    monkeypatch.setattr(typer.core, "os", seeing(os, name="nt"))
    for t in range(2):
        tifffile.imwrite(tmp_path / f"t{t}.tif", rods[t])
    assert cli("info", tmp_path / "t*.tif").out.split()[1:3] == ["T", "2"]


def test_a_copied_command_is_quoted_for_the_command_prompt(monkeypatch):
    monkeypatch.setattr(command, "os", seeing(os, name="nt"))
    source = Source(path="D:\\R&D(2)\\", voxel_um=(0.1, 0.2))
    line = command.command_line(source, Path("a[1]^"), MamleSettings())
    assert line == r'cellsieve mamle "D:\R&D(2)\\" -o "a[1]^" --voxel-size "0.1,0.2"'


def test_no_more_workers_are_started_than_windows_allows(monkeypatch):
    monkeypatch.setattr(executors, "sys", seeing(sys, platform="win32"))
    with executors.workers_for(128, None, int) as workers:
        assert workers.slots == 61
