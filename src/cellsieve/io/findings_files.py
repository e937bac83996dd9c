"""``foci.csv`` and ``profiles.csv``: the tables that analyses add to a result folder."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from cellsieve.engine.analysis.update import findings_in, needs_image, update_findings
from cellsieve.engine.data.findings import Findings
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.edit.source_image import as_measured
from cellsieve.engine.errors import InputError
from cellsieve.io.images import open_image
from cellsieve.io.result_files import FOCI, PROFILES
from cellsieve.io.tables import read_table, write_tables


def read_findings(result: Result, folder: Path) -> None:
    """Give a result that was just read its findings, as far as their files are there."""
    run, (_, foci, profiles) = result.run, Findings.none()
    if run.analysis.foci and (folder / FOCI).exists():
        foci = _read(folder / FOCI, run, {"channel": "int64", "brightness": "float64"}, "float64")
    if run.analysis.profiles and (folder / PROFILES).exists():
        profiles = _read(folder / PROFILES, run, {}, "float32")
    if run.analysis:
        result.findings = findings_in(result, foci, profiles)


def _read(path: Path, run: Run, needed: dict[str, str], rest: str) -> pd.DataFrame:
    places = dict.fromkeys(run.geometry.frame_axes.lower(), rest)
    try:
        table = read_table(path, {"label": "int64", "t": "int64", **places, **needed})
    except InputError as error:
        raise InputError(f"{error}. Delete the file to have it made again") from error
    table = table.drop(columns=list(run.groups), errors="ignore")
    for name in table.filter(regex=r"^(from_midcell|across|width|corrected_mean)_|^along$"):
        table[name] = pd.to_numeric(table[name], errors="coerce").astype(rest)
    return table.sort_values("label", kind="stable", ignore_index=True)


def catch_up(result: Result) -> None:
    """Bring a result's findings up to date. Its image is opened if that is needed, and there."""
    stack = None
    if result.run.source is not None and needs_image(result):
        with suppress(InputError):
            stack = as_measured(open_image(result.run.source), result)
    update_findings(result, stack)


def write_findings(result: Result, draft: Path) -> None:
    """Write those tables that the result has."""
    for name, table in ((FOCI, result.foci), (PROFILES, result.profiles)):
        if "t" in table:
            write_tables([table.assign(**result.run.groups)], draft / name)
