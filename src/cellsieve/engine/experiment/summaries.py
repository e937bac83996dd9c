"""An experiment as tables, from single objects up to conditions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from natsort import natsorted

from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.experiment import Experiment
from cellsieve.engine.experiment.field import Field
from cellsieve.engine.experiment.gates import IN_GATE, REGION, gate_in_words
from cellsieve.engine.experiment.groups import CONDITION, REPLICATE
from cellsieve.engine.experiment.stored_columns import stored_objects


class Summaries(NamedTuple):
    """The tables of an experiment. All of them hold only what is in the gate.

    Attributes
    ----------
    objects, cycles
        The rows of all images, after their image, condition and replicate.
    images, replicates
        A row for each: counts, each class's share, and each measurement's mean and median.
    conditions
        A row per measure and condition: the mean of its replicates, and its difference from the
        control and ratio to it, each with the ends of its 95% confidence interval.
    prism
        The replicates' means with a row per measure, and a column per condition and replicate.
    caveat
        Empty, or why the comparison is in doubt, such as too few replicates.
    foci
        The foci of all those objects, after their image, condition and replicate.
    """

    objects: pd.DataFrame
    cycles: pd.DataFrame
    images: pd.DataFrame
    replicates: pd.DataFrame
    conditions: pd.DataFrame
    prism: pd.DataFrame
    caveat: str
    foci: pd.DataFrame


def summaries(experiment: Experiment) -> Summaries:
    if not experiment.measures:
        raise InputError("the gate leaves no frame to sum up")
    fields = experiment.fields
    objects = [stored_objects(field.counted.objects, field.result.run) for field in fields]
    images = [{"image": field.name} | _row([field]) for field in fields]
    replicates = [_row(members) for members in experiment.replicates.values()]
    return Summaries(
        _pooled(fields, objects).drop(columns=IN_GATE, errors="ignore"),
        _pooled(fields, [field.tracks for field in fields]),
        pd.DataFrame(images).drop(columns="images"),
        pd.DataFrame(replicates),
        pd.concat(map(experiment.compare, experiment.measures), ignore_index=True),
        _grouped(experiment),
        experiment.caveat,
        _pooled(fields, [field.counted.foci for field in fields]),
    )


def _groups(field: Field) -> dict[str, str]:
    return {CONDITION: field.condition, REPLICATE: field.replicate} | field.result.run.groups


def _pooled(fields: Sequence[Field], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    heads = [{"image": field.name} | _groups(field) for field in fields]
    named = [t.assign(**head) for t, head in zip(tables, heads, strict=True) if len(t)]
    first = list(dict.fromkeys(name for head in heads for name in head))
    pooled = pd.concat(named, ignore_index=True) if named else pd.DataFrame()
    return pooled.reindex(columns=[*first, *pooled.columns.difference(first, sort=False)])


def _row(fields: Sequence[Field]) -> dict[str, object]:
    """Sum up some images, with the groups on which they all agree."""
    groups = [_groups(field) for field in fields]
    agreed = (pair for pair in groups[0].items() if all(pair in each.items() for each in groups))
    row = dict[str, object](agreed)
    row |= {"images": len(fields), "frames": sum(len(field.frames) for field in fields)}
    row["objects"] = counted = sum(len(field.counted.objects) for field in fields)
    if gates := [words for field in fields if (words := gate_in_words(field.result.run))]:
        row["gate"] = "; ".join(dict.fromkeys(gates))
        row["objects_outside_gate"] = sum(len(field.result.objects) for field in fields) - counted
    row |= _regions(fields)
    if any(len(field.tracks) for field in fields):
        row["cycles"] = sum(len(field.cycles) for field in fields)
        row["cycles_left_out"] = sum(field.cycles_left_out for field in fields)
    for name in dict.fromkeys(name for field in fields for name in field.values):
        values = np.concatenate([field.values[name] for field in fields if name in field.values])
        if any(name in field.measurements for field in fields):
            row |= {f"{name}_mean": values.mean(), f"{name}_median": np.median(values)}
        else:
            row[name] = values.mean()
    return row


def _regions(fields: Sequence[Field]) -> dict[str, int]:
    """Count the objects in each region, where a mask has several."""
    counts: dict[int, int] = {}
    for field in fields:
        if (region := field.result.run.region) is not None:
            numbers = region.numbers(field.counted.objects)
            for number in map(int, np.flatnonzero(np.bincount(region.mask.ravel())[1:]) + 1):
                counts[number] = counts.get(number, 0) + int(np.sum(numbers == number))
    return {f"objects_in_{REGION}_{n}": counts[n] for n in sorted(counts) if len(counts) > 1}


def _grouped(experiment: Experiment) -> pd.DataFrame:
    """Lay the replicates out as Prism's grouped tables do: as many columns for each condition."""
    names = {
        condition: [name for owner, name in experiment.replicates if owner == condition]
        for condition in experiment.conditions
    }
    width, rows = max(map(len, names.values())), []
    # Where the conditions share their replicates, one that is missing leaves its own column empty.
    if len(shared := natsorted({name for _, name in experiment.replicates})) == width:
        names = dict.fromkeys(names, shared)
    for measure in experiment.measures:
        row: dict[str, object] = {"measure": measure}
        for condition, means in experiment.means(measure).items():
            spare = [f"(empty {n})" for n in range(1, 1 + width - len(names[condition]))]
            means = means.reindex(names[condition] + spare)
            row |= {f"{condition} {name}".strip(): mean for name, mean in means.items()}
        rows.append(row)
    return pd.DataFrame(rows)
