"""A result folder: ``labels.tif``, ``objects.csv`` and ``run.json``."""

import warnings
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

import pandas as pd

from cellsieve.engine.data.arrays import Labels
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.edit.marks import has_mark, with_version_1_marks
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.stored_columns import opened_objects, stored_cycles, stored_objects
from cellsieve.engine.lineage.columns import is_tracked
from cellsieve.io.atomic import keep_copy
from cellsieve.io.images import open_image
from cellsieve.io.joined_table import rejoin_tables
from cellsieve.io.label_tiff import read_labels, write_labels
from cellsieve.io.result_files import (
    CYCLES,
    LABELS,
    OBJECTS,
    Record,
    checksum,
    holds_result_files,
    keep_result,
    read_record,
    replacing_files,
)
from cellsieve.io.tables import read_table, write_tables


def read_result(folder: str | PathLike[str]) -> Result:
    """Open a result folder. Labels are read a frame at a time, when they are used.

    Where another program has changed the labels or the table, the two are made to agree.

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
    folder = Path(folder)
    record = read_record(folder)
    return _opened(folder, record, record.changed_files(folder))


def _opened(folder: Path, record: Record, changed: list[str]) -> Result:
    movie = read_labels(folder / LABELS, record.geometry)
    objects, run = opened_objects(read_table(folder / OBJECTS, record.columns), record.run(folder))
    result = Result(run, movie, objects)
    if record.is_edited_version_1:
        result.objects = with_version_1_marks(result.objects)
    if changed:
        from cellsieve.engine.edit.reconcile import reconcile

        source, redrawn = result.run.source, LABELS in changed
        try:
            reconcile(result, open_image(source) if source and redrawn else None, redrawn)
        except InputError as error:
            raise InputError(f"{folder / changed[0]} was changed, and {error}") from error
    return result


def write_result(result: Result, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
    """Save ``labels.tif``, ``objects.csv``, ``run.json``, and ``cycles.csv`` if tracked.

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
    run = result.run
    if has_mark(result.objects).any():  # A script may set links without an editor.
        run = run.model_copy(update={"edited": True})
    if holds_result_files(folder):
        if not overwrite:
            raise InputError(f"{folder} already holds a result: choose another folder")
        result.movie.detach()
        if _would_lose_corrections(folder, run):
            warnings.warn(
                f"{folder} held corrections that this result lacks; they are kept in "
                f"{keep_result(folder)}. To carry corrections into a run, pass corrections=",
                stacklevel=2,
            )
    with replacing_files(folder) as draft:
        write_files(draft, folder, run, result.movie.frame, [result.objects])
        _write_cycles(result, draft)
    rejoin_tables(folder.absolute().parent)


def _would_lose_corrections(folder: Path, run: Run) -> bool:
    try:
        record = read_record(folder)
        return not run.edited and (record.edited or bool(record.changed_files(folder)))
    except (InputError, OSError):
        return False


def track_stored(
    folder: Path, home: Path, prepare: Callable[[Result], object] | None = None
) -> None:
    """Add lineages to the result in `folder`. `home` is its final path, if it is a draft.

    `prepare` may change the result's table first.
    """
    from cellsieve.engine.lineage.track import track

    def add_lineages(result: Result) -> None:
        if prepare is not None:
            prepare(result)
        track(result)

    amend_stored(folder, home, add_lineages)


def amend_stored(folder: Path, home: Path, change: Callable[[Result], object]) -> None:
    """Let `change` alter the table or the run, but not the labels, of the result in `folder`."""
    record = read_record(folder)
    changed = record.changed_files(folder)
    result = _opened(folder, record, changed)
    change(result)
    if changed:
        # Opening it may have changed the labels, as by erasing objects whose rows were deleted.
        keep_copy(folder / LABELS)
        write_result(result, folder, overwrite=True)
        return
    with replacing_files(folder) as draft:
        table = write_tables([stored_objects(result.objects, result.run)], draft / OBJECTS)
        Record.of(result.run, home, table, record.checksums[LABELS]).write(draft)
        _write_cycles(result, draft)


def _write_cycles(result: Result, draft: Path) -> None:
    if is_tracked(result.objects):
        from cellsieve.engine.lineage.cycles import cell_cycles

        write_tables([stored_cycles(cell_cycles(result), result)], draft / CYCLES)


def write_files(
    draft: Path,
    folder: Path,
    run: Run,
    frame: Callable[[int], Labels],
    tables: Iterable[pd.DataFrame],
) -> None:
    """Write the three files into `draft` for `folder`: all `tables` first, then each frame."""
    table = write_tables((stored_objects(objects, run) for objects in tables), draft / OBJECTS)
    write_labels(draft / LABELS, run.geometry, frame)
    Record.of(run, folder, table, checksum(draft / LABELS)).write(draft)
