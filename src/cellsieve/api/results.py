"""What can be done with a result, in memory or in its folder."""

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from cellsieve.api.images import PathLike
from cellsieve.engine.analysis.update import update_findings
from cellsieve.engine.data.result import Result
from cellsieve.engine.errors import InputError, InputWarning
from cellsieve.engine.experiment.experiment import Experiment
from cellsieve.engine.lineage.columns import require_time_points
from cellsieve.io.export.formats import EXPORTS, ExportName
from cellsieve.io.results.copies import without_copies
from cellsieve.io.results.files import find_results
from cellsieve.io.results.folder import read_result, reader_of_many, track_stored
from cellsieve.io.results.joined_table import rejoin_tables
from cellsieve.io.results.outdated import note_outputs

Results: TypeAlias = Result | PathLike | Sequence[Result | PathLike]


class Opened(NamedTuple):
    """A result, and its folder if it was read from one."""

    result: Result
    folder: Path | None


def track(results: Result | PathLike) -> None:
    """Link objects over time, find divisions, and mend phases.

    It may be run again at any time: links and classes that a user set are kept.

    Parameters
    ----------
    results
        A result, a result folder, or a folder of those.

    Returns
    -------
    None
        The object table gains ``parent_label``, ``track_id`` and ``flag`` in place.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.mamle("sample_data/colony.tif", frames=range(3))
    >>> cellsieve.track(result)
    >>> lengths = result.objects.pivot(index="t", columns="track_id", values="length_um")
    >>> lengths.index.tolist()
    [0, 1, 2]
    """
    if isinstance(results, Result):
        from cellsieve.engine.lineage.track import track as add_lineages

        require_time_points(results.run.geometry, results.run.name)
        add_lineages(results)
        update_findings(results, None)
        return
    amend_each(stored_results(results), track_stored, "tracked")


def amend_each(folders: list[Path], amend: Callable[[Path], str], done: str) -> None:
    """Amend stored results, and then raise one error for all that could not be `done`."""
    failures = []
    for folder in folders:
        try:
            if mended := amend(folder):
                warnings.warn(f"{folder}: {mended}", InputWarning, stacklevel=3)
        except (InputError, OSError) as error:
            failures.append(str(error))
    rejoin_tables(folders[0].absolute().parent)
    if failures:
        count = f"{len(failures)} of {len(folders)} results were not {done}:"
        raise InputError("\n  ".join([count] * (len(folders) > 1) + failures))


def report(results: Results, path: PathLike, *, control: str | None = None) -> None:
    """Write one self-contained HTML page about the results, which compares their conditions.

    Parameters
    ----------
    results
        A result, a result folder or a folder of those; or a list of any of them.
    path
        The page to write.
    control
        The condition that the others are compared with, as for `summarise`.

    Returns
    -------
    None

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128)).truth
    >>> cellsieve.report(result, "report.html")
    """
    from cellsieve.reports.page import write_report

    opened = opened_results(results)
    write_report(experiment_of(opened, control), Path(path))
    note_outputs([Path(path)], (folder for _, folder in opened))


def export(result: Result | PathLike, format: ExportName, path: PathLike) -> None:
    """Write a result in another program's format.

    Parameters
    ----------
    result
        A result, or its folder.
    format
        "ome-zarr" for labels, "imagej" for ROIs, or "ctc" or "geff" for a tracked result.
    path
        The file or folder to write, which must not exist yet.

    Returns
    -------
    None

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128)).truth
    >>> cellsieve.export(result, "imagej", "RoiSet.zip")
    """
    if format not in EXPORTS:
        raise InputError(f"the format must be one of {', '.join(EXPORTS)}, not {format!r}")
    EXPORTS[format].write(result if isinstance(result, Result) else read_result(result), Path(path))
    note_outputs([Path(path)], [] if isinstance(result, Result) else [Path(result)])


def experiment_of(opened: Sequence[Opened], control: str | None) -> Experiment:
    names = [folder.absolute().name if folder else None for _, folder in opened]
    return Experiment([result for result, _ in opened], control, names)


def opened_results(results: Results) -> list[Opened]:
    """Open each result once, however often it is named or copied: twice would double its weight."""
    named: dict[object, Result | Path] = {}
    for item in [results] if isinstance(results, Result | str | os.PathLike) else results:
        if isinstance(item, Result):
            named[id(item)] = item
        else:
            named |= {folder.resolve(): folder for folder in _found(item)}
    if not named:
        raise InputError("there are no results to work on")
    counted = set(without_copies(item for item in named.values() if isinstance(item, Path)))
    read = reader_of_many()
    return [
        Opened(item, None) if isinstance(item, Result) else Opened(read(item), item)
        for item in named.values()
        if isinstance(item, Result) or item in counted
    ]


def stored_results(folder: PathLike) -> list[Path]:
    """List the results to work on. A user's copy of one is a backup, and is left as it is."""
    return without_copies(_found(folder))


def _found(folder: PathLike) -> list[Path]:
    if found := find_results(Path(folder)):
        return found
    raise InputError(f"{folder} holds no cellsieve result")
