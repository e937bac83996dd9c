"""``foci.csv`` and ``profiles.csv``: the tables that analyses add to a result folder."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from cellsieve.engine.analysis.update import findings_in, unanalysed, update_findings
from cellsieve.engine.data.findings import Findings
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.edit.source_image import as_measured
from cellsieve.engine.errors import InputError
from cellsieve.io.images import open_image
from cellsieve.io.result_files import FOCI, PROFILES
from cellsieve.io.tables import read_table, write_tables


def read_findings(result: Result, folder: Path) -> None:
    """Give a result that was just read its findings. If a file is gone, it has none so far."""
    wanted = {FOCI: bool(result.run.analysis.foci), PROFILES: result.run.analysis.profiles}
    if all((folder / name).exists() for name in wanted if wanted[name]):
        _, foci, profiles = Findings.none()
        if wanted[FOCI]:
            types = {"channel": "int64", "brightness": "float64"}
            foci = _read(folder / FOCI, result.run, types, "float64")
        if wanted[PROFILES]:
            profiles = _read(folder / PROFILES, result.run, {"along": "float32"}, "float32")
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
    if result.run.source is not None and unanalysed(result).any():
        with suppress(InputError):
            stack = as_measured(open_image(result.run.source), result)
    update_findings(result, stack)


def write_findings(result: Result, draft: Path) -> None:
    analysis = result.run.analysis
    for name, table in ((FOCI, analysis.foci and result.foci), (PROFILES, analysis.profiles and result.profiles)):
        if isinstance(table, pd.DataFrame) and "t" in table:
            write_tables([table.assign(**result.run.groups)], draft / name)
