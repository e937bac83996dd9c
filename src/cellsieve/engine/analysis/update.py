"""Keeping a result's findings in step with its objects.

An object's findings follow from the pixels and outlines around it. So after any change, those
objects are analysed again whose place or size is not as it was, with their neighbours.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from cellsieve.engine.analysis.poles import POLES, pole_ages
from cellsieve.engine.analysis.settings import Analysis
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.findings import Findings, rows_of
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.same_image import other_pixels
from cellsieve.engine.edit.source_image import as_measured
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import positions, radii, rows_by_frame, size_column
from cellsieve.engine.methods import method_of

OnProgress = Callable[[int, int], object]

# The object table's columns that are measured, and those that follow from them and the lineage.
_MEASURED = r"^(foci|foci_brightness|ring_raw|ring_corrected|nc_ratio)_c\d+$|^pole[12]_[yx]$"
_ALL = rf"{_MEASURED}|^old_pole_(known|age)$"
# An object's findings depend on outlines within this many of its radii, and so many pixels more.
_REACH_RADII, _REACH_PX = 2.5, 6.0


def analyse_result(
    result: Result, stack: Stack, analysis: Analysis, progress: OnProgress | None = None
) -> None:
    """Give `result` exactly these analyses. If that fails, it stays as it was."""
    stack = as_measured(stack, result)
    if why := other_pixels(result, stack, result.objects["t"].unique()[:1].tolist()):
        raise InputError(f"the outlines of {result.run.name} do not fit {stack.name}: {why}")
    if not result.run.analysis and len(own := result.objects.filter(regex=_ALL).columns):
        raise InputError(f"the table has a column “{own[0]}” of its own: rename it first")
    run = result.run.model_copy(update={"analysis": fitted(analysis, stack, result.run)})
    fresh = result.view(_with_corrected_intensities(result, stack), run)
    fresh.findings = Findings.none()._replace(objects=_outlines(fresh)[:0])
    update_findings(fresh, stack, progress)
    result.run, result.findings, result.objects = fresh.run, fresh.findings, fresh.objects


def _with_corrected_intensities(result: Result, stack: Stack) -> pd.DataFrame:
    """Return the object table, with the intensity columns that a table from 0.1 lacks."""
    objects, kind = result.objects, method_of(result.run.settings).measurements
    if "corrected_mean_c0" in objects:
        return objects
    from cellsieve.engine.measure.table import measure_objects

    frames = list(rows_by_frame(objects)) or [0]
    measured = pd.concat(
        measure_objects(stack.frame(t), result.movie.frame(t), kind) for t in frames
    )
    added = measured.set_index("label").filter(regex="^(raw|corrected|background)_")
    return objects.join(added.drop(columns=objects.columns, errors="ignore"), on="label")


def fitted(analysis: Analysis, stack: Stack, run: Run) -> Analysis:
    """Return `analysis` with its channels as numbers, or say why it does not suit the run."""
    if analysis.profiles and not has_midlines(run):
        raise InputError("profiles run along cells, but these objects are measured as nuclei")
    field = max(np.multiply(run.geometry.frame_shape, run.geometry.spacing)[-2:])
    if (analysis.ring_width or 0) > field:
        raise InputError(
            f"the ring is wider than the image, which spans {field:g} {run.geometry.unit}"
        )
    numbers = sorted({stack.channel_number(channel) for channel in analysis.foci})
    return analysis.model_copy(update={"foci": tuple(numbers)})


def has_midlines(run: Run) -> bool:
    return method_of(run.settings).measurements == "rod"


def findings_in(result: Result, foci: pd.DataFrame, profiles: pd.DataFrame) -> Findings:
    """Return the findings of a result as it was stored: its table has the objects' values."""
    values = result.objects.filter(regex=_MEASURED).astype(float)
    if values.columns.empty:
        return Findings.none()
    return Findings(
        _outlines(result).join(values.set_axis(result.objects["label"])), foci, profiles
    )


def needs_image(result: Result) -> bool:
    """Tell whether the findings can be brought up to date only by reading the image."""
    return bool(result.run.analysis) and (lacks_findings(result) or bool(_changed(result).any()))


def lacks_findings(result: Result) -> bool:
    """Tell whether one of the run's analyses has left nothing, as before it is first done."""
    analysis, (values, foci, profiles) = result.run.analysis, result.findings
    return (
        bool(analysis.foci and "t" not in foci)
        or (analysis.profiles and "t" not in profiles)
        or (analysis.ring and "ring_raw_c0" not in values)
    )


def _as_far_as_possible(run: Run, stack: Stack) -> Run:
    """Drop what a rerun took over but cannot have, since its method or its image is another."""
    foci = tuple(number for number in run.analysis.foci if int(number) < stack.channel_count)
    possible = {"foci": foci, "profiles": run.analysis.profiles and has_midlines(run)}
    return run.model_copy(update={"analysis": run.analysis.model_copy(update=possible)})


def _changed(result: Result) -> Mask:
    """Mark the rows of the object table that are new or changed since they were analysed."""
    now = _outlines(result)
    then = result.findings.objects.reindex(index=now.index, columns=now.columns)
    # The tolerance allows for a spreadsheet's rounding.
    return np.asarray(~np.isclose(then.to_numpy(float), now, rtol=1e-7).all(axis=1))


def update_findings(
    result: Result, stack: Stack | None, progress: OnProgress | None = None
) -> None:
    """Bring the findings, and their columns in the object table, up to date.

    Without `stack`, objects that are new or changed get empty values, and no foci or profile.
    """
    # In a result that was never analysed, columns of these names are the user's. In one whose
    # analyses were taken away, undoing an edit may have brought them back.
    if not result.run.analysis and result.findings.objects.columns.empty:
        return
    objects = result.objects.drop(columns=result.objects.filter(regex=_ALL).columns)
    if result.run.analysis and stack is not None:
        result.run = _as_far_as_possible(result.run, stack)
    if result.run.analysis:
        stale, parts = _changed(result), []
        if stack is not None:
            stale |= lacks_findings(result)
            stale |= _beside_changes(result, stale)
            parts = _analysed(result, stack, stale, progress)
        kept, known = pd.Index(objects["label"][~stale]), result.findings
        parts.append(
            Findings(
                known.objects.loc[kept], rows_of(known.foci, kept), rows_of(known.profiles, kept)
            )
        )
        values, foci, profiles = map(_joined, zip(*parts, strict=True))
        result.findings, poles = _oriented(Findings(values, foci, profiles), result)
        columns = _columns(result.findings).reindex(objects["label"]).set_axis(objects.index)
        objects = pd.concat([objects, columns, poles], axis=1)
    result.objects = objects


def _outlines(result: Result) -> pd.DataFrame:
    """Return what tells whether an outline has changed, and how far its findings reach."""
    objects, geometry = result.objects, result.run.geometry
    size, length = size_column(geometry, objects), f"length_{geometry.unit}"
    table = objects.reindex(columns=["t", *geometry.frame_axes.lower(), size, length]).astype(float)
    table["reach"] = np.fmax(_REACH_RADII * radii(table, geometry), table.pop(length) / 2)
    return table.set_axis(pd.Index(objects["label"].astype(np.int64)))


def _beside_changes(result: Result, stale: Mask) -> Mask:
    """Mark the objects near one that has come, gone or changed."""
    from scipy.spatial import KDTree

    now, then, geometry = _outlines(result), result.findings.objects, result.run.geometry
    near = np.zeros(len(now), bool)
    if stale.all():
        return near
    changes = pd.concat([now[stale], then.loc[~then.index.isin(now.index[~stale]), now.columns]])
    margin = _REACH_PX * geometry.spacing[-1] + 2 * (result.run.analysis.ring_width or 0)
    for t, changed in changes.groupby("t"):
        rows = np.flatnonzero(now["t"] == t)
        if len(rows):
            here = now.iloc[rows]
            reach = changed["reach"].to_numpy() + here["reach"].max() + margin
            tree = KDTree(positions(here, geometry))
            for found in tree.query_ball_point(positions(changed, geometry), reach):
                near[rows[found]] = True
    return near


def _analysed(
    result: Result, stack: Stack, stale: Mask, progress: OnProgress | None
) -> list[Findings]:
    # Imported here, because reading and saving a result seldom need it.
    from cellsieve.engine.analysis.frame import analyse_frame

    objects, outlines, run = result.objects[stale], _outlines(result), result.run
    frames = rows_by_frame(objects)
    if not frames and lacks_findings(result):
        frames = {0: np.array([], int)}  # A result with no object still gets the columns.
    parts = []
    for done, (t, rows) in enumerate(frames.items(), 1):
        labels = result.movie.frame(t)
        part = analyse_frame(
            stack.frame(t), labels, objects.iloc[rows], run.analysis, has_midlines(run)
        )
        parts.append(part._replace(objects=outlines.loc[part.objects.index].join(part.objects)))
        if progress:
            progress(done, len(frames))
    return parts


def _joined(tables: tuple[pd.DataFrame, ...]) -> pd.DataFrame:
    first, *others = [table for table in tables if len(table)] or tables[:1]
    if not others:
        return first
    joined = pd.concat([first, *others])
    return joined.sort_values("label", kind="stable", ignore_index="label" in joined)


def _columns(findings: Findings) -> pd.DataFrame:
    """Return the objects' values, with their foci counted from the table of foci."""
    values, foci = findings.objects.filter(regex=_MEASURED), findings.foci
    for name in values.filter(regex=r"^foci_c"):
        number, seen = int(str(name).removeprefix("foci_c")), values[name].notna()
        if "channel" in foci:
            light = foci[foci["channel"] == number].groupby("label")["brightness"]
            totals = light.agg(["size", "sum"]).reindex(values.index, fill_value=0).where(seen)
            values[name], values[f"foci_brightness_c{number}"] = totals["size"], totals["sum"]
        values[name] = values[name].astype("Int64")
    return values


def _oriented(findings: Findings, result: Result) -> tuple[Findings, pd.DataFrame]:
    """Turn cells so that pole 1 is the old pole, or else the one further left.

    Also returns the columns on the old pole, for each row of the object table.
    """
    objects, geometry, values = result.objects, result.run.geometry, findings.objects
    if POLES[0] not in values:
        return findings, objects[[]]
    poles = values.reindex(index=objects["label"], columns=POLES).to_numpy(float)
    ages = pole_ages(objects, poles, geometry.spacing, geometry.unit)
    known, oldest = ages[:, 0] != ages[:, 1], ages.max(axis=1)
    backwards = np.where(known, ages[:, 1] > ages[:, 0], poles[:, 3] < poles[:, 1])
    if len(turned := objects["label"].to_numpy()[backwards]):
        values = values.copy()
        values.loc[turned, POLES] = poles[backwards][:, [2, 3, 0, 1]]
        profiles = _turned(findings.profiles, turned)
        if len(profiles):
            profiles = profiles.take(np.lexsort((profiles["along"], profiles["label"])))
        findings = Findings(values, _turned(findings.foci, turned), profiles.reset_index(drop=True))
    age = pd.Series(oldest, objects.index).where(np.isfinite(oldest)).astype("Int64")
    return findings, pd.DataFrame({"old_pole_known": known, "old_pole_age": age})


def _turned(table: pd.DataFrame, labels: Array) -> pd.DataFrame:
    """Count the places of these cells from their other pole."""
    if "along" not in table:
        return table
    rows, signed = table["label"].isin(labels), table.filter(regex="^(from_midcell|across)_")
    changed = {str(name): column.mask(rows, -column) for name, column in signed.items()}
    return table.assign(along=table["along"].mask(rows, 1 - table["along"]), **changed)
