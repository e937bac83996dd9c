"""``foci.csv`` and ``profiles.csv``: the tables that analyses add to a result folder."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from cellsieve.engine.analysis.update import (
    findings_in,
    has_midlines,
    needs_image,
    update_findings,
)
from cellsieve.engine.data.findings import Findings
from cellsieve.engine.data.result import Result
from cellsieve.engine.edit.source_image import as_measured
from cellsieve.engine.errors import InputError
from cellsieve.io.results.files import FOCI, PROFILES, is_ours, vouch_for
from cellsieve.io.results.source_image import source_image
from cellsieve.io.tables import read_table, write_tables
from cellsieve.io.touched_table import read_touched


def read_findings(result: Result, folder: Path) -> None:
    """Give a result that was just read its findings, as far as their files are there."""
    run, (_, foci, profiles) = result.run, Findings.none()
    unit, axes = run.geometry.unit, list(run.geometry.frame_axes.lower())
    along = ["along", f"from_midcell_{unit}"]
    if run.analysis.foci and (folder / FOCI).exists():
        names = [*axes, "amplitude", "brightness", f"sigma_{unit}", "significance"]
        names += [*along, f"across_{unit}"] * has_midlines(run)
        foci = _read(
            folder / FOCI, {"channel": "int64"} | dict.fromkeys(names, "float64"), "channel"
        )
    if run.analysis.profiles and (folder / PROFILES).exists():
        signals = result.objects.filter(regex=r"^corrected_mean_c\d+$").columns
        names = [*along, *axes, f"width_{unit}", *signals]
        profiles = _read(folder / PROFILES, dict.fromkeys(names, "float32"), "along")
    if run.analysis:
        result.findings = findings_in(result, foci, profiles)


def _read(path: Path, types: dict[str, str], order: str) -> pd.DataFrame:
    """Read the columns that are in `types`, also after a user has deleted or sorted rows."""
    keys = ["label", "t"]
    types = dict.fromkeys(keys, "int64") | types
    try:
        table = read_table(path, types) if is_ours(path) else read_touched(path, types, keys)
        if missing := [name for name in types if name not in table]:
            raise InputError(f"{path.name} lacks the column {missing[0]!r}")
    except InputError as error:
        raise InputError(f"{error}. Delete {path} to have it made again") from error
    return table[list(types)].sort_values(["label", order], kind="stable", ignore_index=True)


def with_current_findings(result: Result) -> Result:
    """Return a view that is ready to save, opening the image if it is needed and is there."""
    view, stack = result.view(), None
    if needs_image(view):
        with suppress(InputError):
            stack = as_measured(source_image(view), view)
    update_findings(view, stack)
    return view


def write_findings(result: Result, draft: Path) -> None:
    """Write those tables that the result has, beside its record."""
    for name, table in ((FOCI, result.foci), (PROFILES, result.profiles)):
        if "t" in table:
            write_tables([table.assign(**result.run.groups)], draft / name)
            vouch_for(draft, name)
