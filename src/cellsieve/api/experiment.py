"""From results to a finding: conditions, gates, and summaries by replicate."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from cellsieve.api.images import PathLike
from cellsieve.api.results import Opened, Results, experiment_of, opened_results
from cellsieve.batch.inputs.design import region_sources
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.region import Region
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.gates import in_gate, with_gate, with_region
from cellsieve.engine.experiment.groups import groups_from_folders, with_groups
from cellsieve.engine.experiment.summaries import Summaries, summaries
from cellsieve.io.experiment.gate_file import gate_rules
from cellsieve.io.experiment.region_files import read_region
from cellsieve.io.experiment.sample_sheet import Sample, read_sample_sheet
from cellsieve.io.experiment.summary_files import FILES, write_summaries
from cellsieve.io.results.folder import amend_stored
from cellsieve.io.results.joined_table import rejoin_tables
from cellsieve.io.results.outdated import note_outputs


def set_conditions(
    results: Results, samples: PathLike | None = None, **groups: object
) -> pd.DataFrame:
    """Say which condition and replicate each result belongs to. Stored results are updated.

    With neither a sheet nor keywords, the folders that the images are in decide.

    Parameters
    ----------
    results
        A result, a result folder or a folder of those; or a list of any of them.
    samples
        A sample sheet, with the columns ``image``, ``condition``, ``replicate`` and any others.
    **groups
        Values for all the results, such as ``condition="WT"``. Groups that are not named stay.

    Returns
    -------
    pandas.DataFrame
        Each result's name and groups, which is itself a sample sheet.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128)).truth
    >>> sheet = cellsieve.set_conditions(result, condition="WT", replicate=1)
    >>> result.run.groups
    {'condition': 'WT', 'replicate': '1'}
    """
    opened = opened_results(results)
    named = [Sample.of(result.run, folder) for result, folder in opened]
    if samples is not None:
        found = read_sample_sheet(Path(samples), named)
    elif groups:
        found = [result.run.groups for result, _ in opened]
    elif all(sample.source for sample in named):
        found = groups_from_folders(list(map(str, named)))
    else:
        raise InputError("an image that came from no file has no folder: name its condition")
    runs = [
        with_groups(result, {**own, **groups}, by_user=bool(samples or groups))
        for (result, _), own in zip(opened, found, strict=True)
    ]
    keep_runs(opened, runs)
    return pd.DataFrame({"image": s.name} | run.groups for s, run in zip(named, runs, strict=True))


def set_gate(
    results: Results,
    rules: str | PathLike | None = None,
    *,
    region: Array | PathLike | None = None,
) -> pd.DataFrame:
    """Choose the objects that count in summaries, plots and reports. Nothing is deleted.

    Stored results are updated: their tables keep every row, and gain the column ``in_gate``.

    Parameters
    ----------
    results
        A result, a result folder or a folder of those; or a list of any of them.
    rules
        Such as ``"area_um2 > 1, class = metaphase"``, a text file of them, or a result folder
        whose gate is to be used again. ``""`` removes the gate, and None leaves it.
    region
        A mask as an array or a file, a file of ImageJ ROIs, or a folder with a mask named after
        each image. An object counts if its centroid lies in it. ``""`` removes the region.

    Returns
    -------
    pandas.DataFrame
        Each result's name, its number of ``objects``, and how many are ``in_gate``.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128), cells=8).truth
    >>> counts = cellsieve.set_gate(result, "label <= 3")
    >>> counts[["objects", "in_gate"]].values.tolist()
    [[8, 3]]
    """
    opened, text = opened_results(results), None if rules is None else gate_rules(rules)
    named = [Sample.of(result.run, folder) for result, folder in opened]
    runs, counts, regions = [], [], _regions(region, opened, named)
    for (result, _), sample, own in zip(opened, named, regions, strict=True):
        within = result.view(run=with_region(result, own))
        runs.append(with_gate(within, result.run.gate if text is None else text))
        passed = in_gate(result.objects, runs[-1])
        counts.append({"image": sample.name, "objects": len(passed), "in_gate": passed.sum()})
    keep_runs(opened, runs)
    return pd.DataFrame(counts)


def gated_objects(result: Result) -> pd.DataFrame:
    """Return the rows of the objects that are in a result's gate and region.

    Parameters
    ----------
    result
        A result. Without a gate or a region, all its objects count.

    Returns
    -------
    pandas.DataFrame
        Those rows of ``result.objects``.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128), cells=8).truth
    >>> counts = cellsieve.set_gate(result, "label <= 3")
    >>> cellsieve.gated_objects(result)["label"].tolist()
    [1, 2, 3]
    """
    return result.objects[in_gate(result.objects, result.run)]


def summarise(
    results: Results, out: PathLike | None = None, *, control: str | None = None
) -> Summaries:
    """Sum up each image and replicate, and compare the conditions by their replicates.

    Parameters
    ----------
    results
        A result, a result folder or a folder of those; or a list of any of them.
    out
        A folder to write the tables into, as CSV files.
    control
        The condition that the others are compared with. By default it is one with a name such as
        "WT", "control" or "DMSO", or else the first by name.

    Returns
    -------
    Summaries
        The tables `objects`, `cycles`, `foci`, `images`, `replicates`, `conditions` and `prism`.

    Examples
    --------
    >>> import cellsieve
    >>> results = [cellsieve.simulate_colony(seed, shape=(128, 128)).truth for seed in range(3)]
    >>> for day, result in enumerate(results):
    ...     sheet = cellsieve.set_conditions(result, condition="WT", replicate=day)
    >>> conditions = cellsieve.summarise(results).conditions.set_index("measure")
    >>> int(conditions.loc["length_um", "replicates"])
    3
    """
    opened = opened_results(results)
    tables = summaries(experiment_of(opened, control))
    if out is not None:
        write_summaries(tables, Path(out))
        note_outputs((Path(out, name) for name in FILES.values()), (each for _, each in opened))
    return tables


def _regions(
    region: Array | PathLike | None, opened: Sequence[Opened], named: Sequence[Sample]
) -> list[Region | None]:
    runs = [result.run for result, _ in opened]
    if region is None:
        return [run.region for run in runs]
    if not isinstance(region, str | os.PathLike):
        return [Region.of(np.asarray(region), run.geometry) for run in runs]
    if region == "":
        return [None] * len(runs)
    files = region_sources(Path(region), named)
    return [read_region(file, run.geometry) for file, run in zip(files, runs, strict=True)]


def keep_runs(opened: Sequence[Opened], runs: Sequence[Run]) -> None:
    """Give each result its new run. All were checked first, so that a slip changes none."""
    changed = set()
    try:
        for (result, folder), run in zip(opened, runs, strict=True):
            if folder is None:
                result.run = run
            elif run != result.run:
                amend_stored(folder, partial(_set_run, run=run))
                changed.add(folder.absolute().parent)
    finally:
        for out in changed:
            rejoin_tables(out)


def _set_run(result: Result, run: Run) -> None:
    result.run = run
