"""A result folder: ``labels.tif``, ``objects.csv`` and ``run.json``."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from os import PathLike
from pathlib import Path

import pandas as pd

from cellsieve.engine.analysis.update import update_findings
from cellsieve.engine.data.arrays import Labels
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.edit.marks import has_mark, with_version_1_marks
from cellsieve.engine.edit.reconcile import agreeing, reconcile
from cellsieve.engine.edit.source_image import as_measured
from cellsieve.engine.errors import InputError, InputWarning
from cellsieve.engine.experiment.stored_columns import opened_objects, stored_cycles, stored_objects
from cellsieve.engine.lineage.columns import is_tracked, require_time_points
from cellsieve.io.atomic import keep_copy, require_closed
from cellsieve.io.results.cycles import earlier_notes
from cellsieve.io.results.files import (
    CYCLES,
    LABELS,
    OBJECTS,
    Record,
    checksum,
    holds_result_files,
    is_ours,
    keep_result,
    read_record,
    replacing_files,
    vouch_for,
)
from cellsieve.io.results.findings import read_findings, with_current_findings, write_findings
from cellsieve.io.results.joined_table import rejoin_tables
from cellsieve.io.results.label_tiff import LabelReader, on_demand, read_labels, write_labels
from cellsieve.io.results.source_image import source_image
from cellsieve.io.tables import Written, read_table, write_tables


def read_result(folder: str | PathLike[str]) -> Result:
    """Open a result folder. Labels are read a frame at a time, when they are used.

    Where another program has changed the labels or the table, the two are made to agree. A
    warning says what was erased for that.

    Parameters
    ----------
    folder
        One image's result folder.

    Returns
    -------
    Result
        The labels, the object table and the record of the run.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128), cells=8).truth
    >>> cellsieve.write_result(result, "results/colony")
    >>> len(cellsieve.read_result("results/colony").objects)
    8
    """
    return _read(Path(folder), read_labels)


def reader_of_many() -> Callable[[Path], Result]:
    """Return a `read_result` whose results, however many, share one open file."""
    return partial(_read, labels=on_demand())


def _read(folder: Path, labels: LabelReader) -> Result:
    result, mended = open_stored(folder, labels)
    if mended:
        warnings.warn(f"{folder}: {mended}", InputWarning, stacklevel=3)
    return result


def open_stored(folder: Path, labels: LabelReader = read_labels) -> tuple[Result, str]:
    """Open a result, and say what had to be erased from it to make its files agree."""
    record = read_record(folder)
    changed, run = record.changed_files(folder), record.run(folder)
    try:
        if OBJECTS in changed:
            table, added = record.touched_table(folder)
            run = run.model_copy(update={"added_columns": added})
        else:
            table = read_table(folder / OBJECTS, record.columns, run.added_columns)
        objects, run = opened_objects(table, run)
        result = Result(run, labels(folder / LABELS, record.geometry), objects)
        if record.is_edited_version_1:
            result.objects = with_version_1_marks(result.objects)
        read_findings(result, folder)
        redrawn = LABELS in changed
        image = source_image(result, redrawn=True) if redrawn and run.source else None
        mended = reconcile(result, image, redrawn) if changed else ""
        update_findings(result, image and as_measured(image, result))
        return result, mended
    except InputError as error:
        if not changed:
            raise
        files = " and ".join(changed)
        raise InputError(f"{folder} cannot be used since its {files} changed: {error}") from error


def write_result(result: Result, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
    """Save ``labels.tif``, ``objects.csv``, ``run.json``, and any cycles, foci and profiles.

    Objects whose rows were taken out of the table are left out of the saved labels, with a warning.

    Parameters
    ----------
    result
        The result to save.
    folder
        The folder for this one result. It is made if need be.
    overwrite
        Replace a result that is already there. If that one has corrections and this one has
        none, it is kept in the subfolder ``old1``, with a warning.

    Returns
    -------
    None

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128), cells=8).truth
    >>> cellsieve.write_result(result, "results/colony")
    """
    folder = Path(folder)
    if holds_result_files(folder):
        if not overwrite:
            raise InputError(f"{folder} already holds a result: choose another folder")
        require_closed([folder / OBJECTS])
        if _would_lose_work(folder, result):
            warnings.warn(
                f"{folder} held corrections that this result may lack; they are kept in "
                f"{keep_result(folder)}. To carry corrections into a run, pass corrections=",
                stacklevel=2,
            )
        result.movie.detach()
    saved = agreeing(result).view()
    saved.findings = result.findings
    _save(with_current_findings(saved), folder)
    try:
        rejoin_tables(folder.absolute().parent)
    except InputError as error:
        warnings.warn(str(error), InputWarning, stacklevel=2)


def _save(result: Result, folder: Path) -> None:
    run = result.run.model_copy(update={"edited": _is_edited(result)})
    with replacing_files(folder) as draft:
        write_files(draft, folder, run, result.movie.as_held, [result.objects])
        _write_cycles(result, draft, folder)
        write_findings(result, draft)


def _is_edited(result: Result) -> bool:
    # A script may set links without an editor.
    return result.run.edited or bool(has_mark(result.objects).any())


def _would_lose_work(folder: Path, result: Result) -> bool:
    try:
        record = read_record(folder)
        columns = set(record.added_columns) - set(result.objects.columns)
        corrected = record.edited and not _is_edited(result)
        return corrected or bool(columns or record.changed_files(folder))
    except (InputError, OSError):
        return False


def track_stored(
    folder: Path, prepare: Callable[[Result], object] | None = None, *, home: Path | None = None
) -> str:
    """Add lineages to the result in `folder`, as `amend_stored` would.

    `prepare` may change the result's table first.
    """
    from cellsieve.engine.lineage.track import track

    def add_lineages(result: Result) -> None:
        require_time_points(result.run.geometry, result.run.name)
        if prepare is not None:
            prepare(result)
        track(result)

    return amend_stored(folder, add_lineages, home=home)


def amend_stored(
    folder: Path, change: Callable[[Result], object] | None = None, *, home: Path | None = None
) -> str:
    """Let `change` alter the table or the run, but not the labels, of the result in `folder`.

    If `folder` is a draft, `home` is where it will go. Returns what was erased to make its files
    agree, if another program had changed them.
    """
    record, home = read_record(folder), home or folder
    changed = record.changed_files(folder)
    result, mended = open_stored(folder, on_demand())
    if change is not None:
        change(result)
    result = with_current_findings(result)
    require_closed([folder / OBJECTS])
    if OBJECTS in changed or mended:
        keep_copy(folder / OBJECTS)
    if LABELS in changed or mended:
        kept = keep_copy(folder / LABELS)
        result.movie.detach()
        _save(result, folder)
        return mended and f"{mended}. The labels as they were are in {kept.name}"
    with replacing_files(folder) as draft:
        table = _write_objects(draft, result.run, [result.objects])
        Record.of(result.run, home, table, record.checksums[LABELS]).write(draft)
        _write_cycles(result, draft, home)
        write_findings(result, draft)
    return ""


def _write_objects(draft: Path, run: Run, tables: Iterable[pd.DataFrame]) -> Written:
    stored = (stored_objects(objects, run) for objects in tables)
    return write_tables(stored, draft / OBJECTS, run.added_columns)


def _write_cycles(result: Result, draft: Path, folder: Path) -> None:
    if is_tracked(result.objects):
        from cellsieve.engine.lineage.cycles import cell_cycles

        cycles = stored_cycles(cell_cycles(result), result)
        notes = cycles[[]] if is_ours(folder / CYCLES) else earlier_notes(folder / CYCLES, cycles)
        write_tables([cycles.join(notes)], draft / CYCLES, list(notes.columns))
        typed = notes[notes.fillna("").ne("").any(axis=1)]
        vouch_for(draft, CYCLES, typed.to_csv(index=False) * bool(len(notes.columns)))


def write_files(
    draft: Path,
    folder: Path,
    run: Run,
    frame: Callable[[int], Labels | Runs],
    tables: Iterable[pd.DataFrame],
) -> None:
    """Write the three files into `draft` for `folder`: all `tables` first, then each frame."""
    table = _write_objects(draft, run, tables)
    write_labels(draft / LABELS, run.geometry, frame)
    Record.of(run, folder, table, checksum(draft / LABELS)).write(draft)
