"""Images pooled into replicates, and conditions compared with the replicate as the unit."""

import difflib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from natsort import natsorted

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment import effects
from cellsieve.engine.experiment.caveats import caveats
from cellsieve.engine.experiment.field import Field
from cellsieve.engine.experiment.groups import (
    CONDITION,
    REPLICATE,
    completed_groups,
    control_first,
)
from cellsieve.engine.lineage.clock import Clock


class Experiment:
    """Results that are looked at together.

    Attributes
    ----------
    conditions
        Their names. The first is the control, with which each other is compared.
    replicates
        The images of each condition and replicate, in that order.
    """

    def __init__(
        self,
        results: Sequence[Result],
        control: str | None = None,
        names: Sequence[str | None] | None = None,
    ) -> None:
        if not results:
            raise InputError("there are no results to work on")
        runs = completed_groups([result.run for result in results])
        self.fields = [
            Field(result.view(run=run), name)
            for result, run, name in zip(results, runs, _distinct(runs, names), strict=True)
        ]
        self.conditions = control_first((field.condition for field in self.fields), control)
        self.replicates: dict[tuple[str, str], list[Field]] = {}
        places = {name: place for place, name in enumerate(self.conditions)}
        for field in natsorted(self.fields, key=lambda f: (places[f.condition], f.replicate)):
            self.replicates.setdefault((field.condition, field.replicate), []).append(field)

    @cached_property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(name for field in self.fields for name in field.values))

    def values(self, measure: str) -> dict[tuple[str, str], Array]:
        """Pool the images' values within each condition and replicate that has any."""
        self._require(measure)
        found = {
            key: [field.values[measure] for field in fields if measure in field.values]
            for key, fields in self.replicates.items()
        }
        return {key: np.concatenate(parts) for key, parts in found.items() if parts}

    def means(self, measure: str) -> "dict[str, pd.Series[float]]":
        """Return each condition's replicate means, by the replicates' names."""
        means: dict[str, dict[str, float]] = {name: {} for name in self.conditions}
        for (condition, replicate), values in self.values(measure).items():
            means[condition][replicate] = float(values.mean())
        return {name: pd.Series(found, dtype=float) for name, found in means.items()}

    def over_time(self, measure: str) -> dict[str, pd.DataFrame]:
        """Return each condition's means of a measure, with a column per replicate, by time.

        The times are those of the condition's longest movie, at which the others are interpolated.
        """
        self._require(measure)
        if len({Clock.of(field.result.run.geometry).unit for field in self.fields}) > 1:
            raise InputError("only some of the movies have a frame interval: give the others one")
        sums: dict[str, dict[str, list[pd.DataFrame]]] = {name: {} for name in self.conditions}
        for (condition, replicate), fields in self.replicates.items():
            sums[condition][replicate] = [field.over_time(measure) for field in fields]
        return {condition: _means_by_time(own) for condition, own in sums.items()}

    def compare(self, measure: str) -> pd.DataFrame:
        """Describe each condition by its replicate means, and set it against the control."""
        means, control, rows = self.means(measure), self.conditions[0], []
        for condition, values in means.items():
            row: dict[str, object] = {"measure": measure, CONDITION: condition}
            row |= {"replicates": len(values), "sd": values.std()}
            estimates = {"mean": effects.mean(values)}
            if condition != control:
                row |= {"control": control, "paired": effects.are_paired(values, means[control])}
                estimates["difference"] = effects.difference(values, means[control])
                estimates["ratio"] = effects.ratio(values, means[control])
            for name, (value, low, high) in estimates.items():
                row |= {name: value, f"{name}_low": low, f"{name}_high": high}
            rows.append(row)
        return pd.DataFrame(rows, columns=_COMPARED)

    @property
    def caveat(self) -> str:
        """Say why the conditions cannot be compared with confidence; empty if they can."""
        return " ".join(caveats(self.replicates))

    def _require(self, measure: str) -> None:
        if measure not in self.measures:
            near = difflib.get_close_matches(measure, self.measures, cutoff=0.5) or self.measures
            advice = f"choose from {', '.join(near)}" if near else "the gate leaves nothing"
            raise InputError(f"there is no measure “{measure}”: {advice}")


_COMPARED = [
    *("measure", CONDITION, "replicates", "mean", "sd", "mean_low", "mean_high", "control"),
    *("paired", "difference", "difference_low", "difference_high"),
    *("ratio", "ratio_low", "ratio_high"),
]


def _means_by_time(replicates: dict[str, list[pd.DataFrame]]) -> pd.DataFrame:
    times = max((table.index for tables in replicates.values() for table in tables), key=len)
    # A movie whose clock ran a little differently still has its first and its last frame.
    slack = np.median(np.diff(times)) / 2 if len(times) > 1 else 0
    means = {}
    for name, tables in replicates.items():
        totals = np.zeros((2, len(times)))
        for table in filter(len, tables):
            spanned = (times >= table.index[0] - slack) & (times <= table.index[-1] + slack)
            totals += [spanned * np.interp(times, table.index, table[part]) for part in table]
        means[name] = totals[0] / np.where(totals[1] > 0, totals[1], np.nan)
    return pd.DataFrame(means, times).dropna(how="all")


def grouped_name(run: Run, name: str) -> str:
    """Put a run's condition and replicate in front of a name: ``WT_rep1_field1``."""
    return "_".join(filter(None, [run.groups.get(CONDITION), run.groups.get(REPLICATE), name]))


def _distinct(runs: Sequence[Run], given: Sequence[str | None] | None) -> list[str]:
    """Name each image. Where names repeat, put its groups in front, or else a number."""
    names = [name or run.name for run, name in zip(runs, given or [None] * len(runs), strict=True)]
    if len(set(names)) < len(names):
        names = list(map(grouped_name, runs, names))
    if len(set(names)) < len(names):
        names = [f"{number}. {name}" for number, name in enumerate(names, 1)]
    return names
