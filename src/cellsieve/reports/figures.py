"""The page's plots of single images."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cellsieve.engine.data.classes import PALETTE
from cellsieve.plots.catalogue import ALONG_TRACKS, COUNTS, MITOSES, PLOTS, TREE
from cellsieve.plots.drawing.data import attach_data
from cellsieve.plots.drawing.style import column_title, label_axes
from cellsieve.plots.durations import plot_groups
from cellsieve.plots.measurements import bin_edges, plot_histogram
from cellsieve.reports.pictures import CARD_INCHES, WIDE_INCHES, Section, plotted
from cellsieve.reports.subject import Subject

# Each plot's caption, and what draws it.
Plots: TypeAlias = dict[str, Callable[[Axes], object]]


def comparison(subjects: Sequence[Subject]) -> Section:
    """Set the images' distributions side by side, one plot for each measure that they share."""
    pictures = []
    for column in dict.fromkeys(name for subject in subjects for name in subject.measures):
        places = [place for place, subject in enumerate(subjects) if column in subject.measures]

        def draw(ax: Axes, column: str = column, places: list[int] = places) -> None:
            plot_groups(
                ax,
                [_shortened(subjects[place].name) for place in places],
                [subjects[place].measures[column] for place in places],
                [PALETTE[place % len(PALETTE)] for place in places],
            )
            label_axes(ax, column_title(column))
            values = {subjects[p].name: pd.Series(subjects[p].measures[column]) for p in places}
            attach_data(ax, pd.concat(values, names=["image"]).rename(column).reset_index(0))

        if len(places) > 1:
            inches = CARD_INCHES[0], 0.9 + 0.42 * len(places)
            pictures.append(plotted(column_title(column), draw, inches))
    explanation = (
        "Each dot is an object or a cell cycle (at most 300 are drawn); "
        "boxes give the median and quartiles of all of them. "
        "The images have no conditions, so they are described and no difference is estimated."
    )
    return Section("Comparison", explanation, pictures)


def topics(subjects: Sequence[Subject], *, pooled: bool) -> list[Section]:
    """Draw each topic for the images that have something to show on it.

    Signals and sizes are left out if they have been `pooled` by condition.
    """
    filled, alone = [subject for subject in subjects if len(subject.objects)], len(subjects) == 1

    def section(
        title: str, explanation: str, plots: Callable[[Subject], Plots], wide: bool = False
    ) -> Section:
        drawn = [(subject, *plot) for subject in filled for plot in plots(subject).items()]
        # The same plot of different images stands side by side.
        order = list(dict.fromkeys(caption for _, caption, _ in drawn))
        inches = WIDE_INCHES if wide else CARD_INCHES
        pictures = [
            plotted(caption if alone else f"{subject.name} · {caption}", draw, inches)
            for subject, caption, draw in sorted(drawn, key=lambda plot: order.index(plot[1]))
        ]
        return Section(title, explanation, pictures, 1 if wide else 2)

    return [
        section("Counts", "", _counts),
        section(
            "Timing",
            "Only phases and cycles that were seen from start to end are timed, "
            "so those that are long beside the movie are under-represented.",
            _timing,
        ),
        section(
            "Lineage",
            "Each line is a cell, and each fork a division.",
            partial(_suiting, captions={TREE: "Lineage tree"}),
            wide=alone,
        ),
        *([] if pooled else [section("Signal", "", _signals)]),
        *([] if pooled else [section("Size", "", partial(_sizes, peers=filled))]),
    ]


def _suiting(subject: Subject, captions: dict[str, str]) -> Plots:
    """Return those of the catalogue's plots that suit a result, under their captions."""
    return {
        caption: partial(PLOTS[name].draw, results=[subject.result], stack=subject.stack)
        for name, caption in captions.items()
        if PLOTS[name].suits(subject.result)
    }


def _counts(subject: Subject) -> Plots:
    classed, captions = len(subject.result.run.classes) > 1, {}
    if subject.is_movie or classed:
        captions[COUNTS] = "Objects by class" if classed else "Objects in each frame"
    return _suiting(subject, captions | ({MITOSES: "Mitotic index"} if subject.is_movie else {}))


def _timing(subject: Subject) -> Plots:
    captions = {"phase durations": "Phase durations"}
    if len(subject.cycles):
        captions["cell cycles"] = "Cell cycle by generation"
        captions["birth and division"] = "Length at birth and at division"
    return _suiting(subject, captions)


def _signals(subject: Subject) -> Plots:
    plots, result = dict[str, Callable[[Axes], object]](), subject.result
    for column in subject.signals:
        title = column_title(column, result.run.channel_names)
        plots[title] = partial(plot_histogram, result=subject.whole, column=column)
        if subject.has_lineage:
            draw = partial(PLOTS[ALONG_TRACKS].draw, results=[result], columns=[column])
            plots[f"{title}, along tracks"] = draw
    return plots | _suiting(subject, {"foci map": "Foci map"})


def _sizes(subject: Subject, peers: Sequence[Subject]) -> Plots:
    """Draw histograms on bins that all the `peers` share."""
    plots: Plots = {}
    for column in subject.size_columns:
        pooled = [peer.measures[column] for peer in peers if column in peer.measures]
        plots[column_title(column)] = partial(
            plot_histogram, result=subject.whole, column=column, edges=bin_edges(np.hstack(pooled))
        )
    return plots | _suiting(subject, {"demograph": "Demograph"})


def _shortened(name: str) -> str:
    return name if len(name) <= 24 else f"{name[:11]}…{name[-12:]}"
