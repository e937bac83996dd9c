"""The part of the page that compares conditions by their replicates."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cellsieve.engine.experiment.experiment import Experiment
from cellsieve.engine.experiment.field import MITOTIC_INDEX, OBJECTS_PER_FRAME
from cellsieve.plots.comparison import plot_comparison
from cellsieve.plots.style import column_title, number
from cellsieve.reports.pictures import Picture, plotted
from cellsieve.reports.subject import Subject


class Comparison(NamedTuple):
    """The rows of the two tables, as text, and a SuperPlot for each measure.

    Attributes
    ----------
    design
        Each condition's replicates, images and objects.
    effects
        By measure, each condition's mean, and its difference from the control and ratio to it.
    """

    control: str
    caveat: str
    design: list[list[str]]
    effects: dict[str, list[list[str]]]
    pictures: list[Picture]


def compare_conditions(experiment: Experiment, subjects: Sequence[Subject]) -> Comparison | None:
    """Return None unless there are several conditions, or several replicates of one."""
    if len(experiment.replicates) < 2:
        return None
    channels, effects, pictures = subjects[0].result.run.channel_names, {}, []
    for measure in _headline_measures(experiment, subjects):
        title = column_title(measure, channels)
        effects[title] = list(map(_effect, experiment.compare(measure).to_dict("records")))
        draw = partial(plot_comparison, results=experiment, measure=measure)
        pictures.append(plotted(title, draw))
    design = [_design(experiment, condition) for condition in experiment.conditions]
    return Comparison(experiment.conditions[0], experiment.caveat, design, effects, pictures)


def _headline_measures(experiment: Experiment, subjects: Sequence[Subject]) -> list[str]:
    names = [name for subject in subjects for name in subject.measures]
    for subject in subjects:
        # The channel that was segmented shows the objects. The others were taken for their signal.
        own = f"corrected_mean_c{subject.result.run.channel}"
        names += [n for n in subject.values if n.startswith("corrected_mean_c") and n != own]
        names += [MITOTIC_INDEX] if MITOTIC_INDEX in subject.shares else subject.shares
    return [n for n in dict.fromkeys([*names, OBJECTS_PER_FRAME]) if n in experiment.measures]


def _design(experiment: Experiment, condition: str) -> list[str]:
    own = {name: fs for (owner, name), fs in experiment.replicates.items() if owner == condition}
    fields = [field for members in own.values() for field in members]
    names = f": {', '.join(filter(None, own))}" if any(own) else ""
    objects = sum(len(field.counted.objects) for field in fields)
    return [condition, f"{len(own)}{names}", f"{len(fields):,}", f"{objects:,}"]


def _effect(row: Mapping[Any, Any]) -> list[str]:
    cells = [row["condition"], str(row["replicates"])]
    for name in ("mean", "difference", "ratio"):
        value, low, high = row[name], row[f"{name}_low"], row[f"{name}_high"]
        text = number(value, signed=name == "difference") if np.isfinite(value) else ""
        cells.append(text + (f" ({number(low)} to {number(high)})" if np.isfinite(low) else ""))
    return [*cells, {True: "paired", False: "unpaired"}.get(row["paired"], "") * ("(" in cells[3])]
