"""The part of the page that compares conditions by their replicates."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cellsieve.engine.experiment.experiment import Experiment
from cellsieve.engine.experiment.field import MITOTIC_INDEX, OBJECTS_PER_FRAME
from cellsieve.plots.catalogue import PLOTS
from cellsieve.plots.comparison import plot_comparison
from cellsieve.plots.drawing.style import column_title, number
from cellsieve.plots.time_course import plot_time_course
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
    pictures += _pooled(experiment, subjects)
    design = [_design(experiment, condition) for condition in experiment.conditions]
    return Comparison(experiment.conditions[0], experiment.caveat, design, effects, pictures)


def _pooled(experiment: Experiment, subjects: Sequence[Subject]) -> Iterator[Picture]:
    """Draw the plots that take all the images at once, if they suit most of them."""

    def suits(name: str) -> bool:
        return 2 * sum(PLOTS[name].suits(subject.result) for subject in subjects) > len(subjects)

    if suits("time course"):
        for measure in [*subjects[0].signals[:1], OBJECTS_PER_FRAME]:
            title = f"{column_title(measure, subjects[0].result.run.channel_names)}, over time"
            yield plotted(title, partial(plot_time_course, results=experiment, measure=measure))
    results = [subject.result for subject in subjects]
    for name in filter(suits, ("demograph", "foci map")):
        draw = partial(PLOTS[name].draw, results=results, stack=subjects[0].stack)
        yield plotted(name.capitalize(), draw)


def _headline_measures(experiment: Experiment, subjects: Sequence[Subject]) -> list[str]:
    names = [name for subject in subjects for name in subject.measures]
    for subject in subjects:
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
