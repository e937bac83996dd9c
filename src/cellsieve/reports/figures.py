"""The page's pictures, each embedded as a data URL."""

import base64
from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellsieve.engine.data.classes import PALETTE
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.phase_order import phases_among
from cellsieve.plots.counts import mitotic_index, plot_class_counts, plot_mitotic_index
from cellsieve.plots.demograph import plot_demograph
from cellsieve.plots.durations import plot_groups, plot_phase_durations
from cellsieve.plots.measurements import bin_edges, plot_histogram
from cellsieve.plots.overlay import plot_overlay
from cellsieve.plots.style import column_title, dress
from cellsieve.plots.tree import plot_lineage_tree
from cellsieve.reports.subject import Subject

# Twice a screen's, so that the page is sharp on dense displays and on paper.
DPI = 190
CARD_INCHES, WIDE_INCHES = (5.4, 3.3), (11.4, 5.6)


class Picture(NamedTuple):
    caption: str
    address: str


class Section(NamedTuple):
    """A topic's pictures; `per_row` of them stand side by side."""

    title: str
    explanation: str
    pictures: list[Picture]
    per_row: int


def embedded(draw: Callable[[Axes], object], inches: tuple[float, float]) -> str:
    """Draw a plot and return it as a lossless picture."""
    figure = Figure(inches, DPI, facecolor="white", layout="constrained")
    draw(figure.add_subplot(facecolor="white"))
    return _address(figure, "png")


def embedded_photo(draw: Callable[[Axes], object], inches: tuple[float, float]) -> str:
    """Draw an image without margins, in a lossy format that keeps noisy images small."""
    figure = Figure(inches, DPI, facecolor="black")
    ax = figure.add_axes((0, 0, 1, 1))
    draw(ax)
    ax.set_axis_off()
    return _address(figure, "webp", quality=90)


def _address(figure: Figure, kind: str, **options: int) -> str:
    buffer = BytesIO()
    figure.savefig(buffer, format=kind, dpi=DPI, facecolor="auto", pil_kwargs=options)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def overlays(subjects: Sequence[Subject]) -> Section:
    """Show a movie's first, middle and last frame with objects, or a still's only one."""
    pictures, movies = [], any(subject.is_movie for subject in subjects)
    for subject in subjects:
        geometry = subject.result.run.geometry
        frames = np.unique(subject.objects["t"]) if len(subject.objects) else np.zeros(1, int)
        height, width = np.multiply(geometry.frame_shape, geometry.spacing)[-2:]
        across = 3.8 if movies else 5.4
        inches = across, across * float(np.clip(height / width, 0.2, 1.5))
        times, unit = Clock.of(geometry)
        for t in np.unique(frames[[0, len(frames) // 2, -1]]).tolist():
            details = [subject.name] * (len(subjects) > 1)
            if geometry.frame_count > 1:
                details.append(f"frame {t}" + (f" ({times[t]:,.4g} min)" if unit == "min" else ""))
            details.append(f"{np.count_nonzero(subject.objects['t'] == t):,} objects")
            if subject.stack is None:
                details.append("image not available")
            draw = partial(plot_overlay, result=subject.result, t=t, image=subject.image(t))
            pictures.append(Picture(" · ".join(details), embedded_photo(draw, inches)))
    explanation = "Outlines are coloured by class."
    if any(subject.result.run.geometry.size("Z") > 1 for subject in subjects):
        explanation += " Volumes are shown as maximum projections."
    return Section("Segmentation", explanation, pictures, 3 if movies else 2)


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
            dress(ax, column_title(column))

        if len(places) > 1:
            inches = CARD_INCHES[0], 0.9 + 0.42 * len(places)
            pictures.append(Picture(column_title(column), embedded(draw, inches)))
    explanation = (
        "Each dot is an object or a cell cycle (at most 300 are drawn); "
        "boxes give the median and quartiles of all of them."
    )
    return Section("Comparison", explanation, pictures, 2)


def topics(subjects: Sequence[Subject]) -> list[Section]:
    """Draw each topic for the images that have something to show on it."""
    filled, alone = [subject for subject in subjects if len(subject.objects)], len(subjects) == 1

    def section(
        title: str,
        explanation: str,
        plots: Callable[[Subject], dict[str, Callable[[Axes], object]]],
        wide: bool = False,
    ) -> Section:
        drawn = [(subject, *plot) for subject in filled for plot in plots(subject).items()]
        # The same plot of different images stands side by side.
        order = list(dict.fromkeys(caption for _, caption, _ in drawn))
        pictures = [
            Picture(
                caption if alone else f"{subject.name} · {caption}",
                embedded(draw, WIDE_INCHES if wide else CARD_INCHES),
            )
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
        section("Lineage", "Each line is a cell, and each fork a division.", _tree, wide=alone),
        section("Size", "", partial(_sizes, peers=filled)),
    ]


def _counts(subject: Subject) -> dict[str, Callable[[Axes], object]]:
    result, plots = subject.result, dict[str, Callable[[Axes], object]]()
    if subject.is_movie or len(result.run.classes) > 1:
        caption = "Objects by class" if len(result.run.classes) > 1 else "Objects in each frame"
        plots[caption] = partial(plot_class_counts, result=result)
    if subject.is_movie and mitotic_index(result) is not None:
        plots["Mitotic index"] = partial(plot_mitotic_index, result=result)
    return plots


def _timing(subject: Subject) -> dict[str, Callable[[Axes], object]]:
    plots: dict[str, Callable[[Axes], object]] = {}
    classes = (kind.name for kind in subject.result.run.classes)
    if subject.has_lineage and len(phases_among(classes)) > 1:
        plots["Phase durations"] = partial(plot_phase_durations, result=subject.result)
    if any(name.startswith("cell_cycle") for name in subject.measures):
        plots["Cell cycle by generation"] = partial(_plot_cycles, subject=subject)
        if subject.has_rods:
            plots["Length at birth and at division"] = partial(_plot_lengths, subject=subject)
    return plots


def _plot_lengths(ax: Axes, subject: Subject) -> None:
    unit = subject.result.run.geometry.unit
    x, y = f"birth_length_{unit}", f"division_length_{unit}"
    ax.plot(subject.cycles[x], subject.cycles[y], "o", color=PALETTE[0], ms=3.5, mew=0, alpha=0.7)
    dress(ax, column_title(x), column_title(y))


def _plot_cycles(ax: Axes, subject: Subject) -> None:
    unit = Clock.of(subject.result.run.geometry).unit
    complete = subject.cycles[subject.cycles["complete"]]
    groups = complete.groupby("generation")[f"duration_{unit}"]
    names = [f"generation {generation}" for generation, _ in groups]
    plot_groups(ax, names, [values.to_numpy() for _, values in groups], PALETTE[:1] * len(names))
    ax.set_xlim(0, 1.05 * complete[f"duration_{unit}"].max())
    dress(ax, f"Birth to division ({unit})")


def _tree(subject: Subject) -> dict[str, Callable[[Axes], object]]:
    draw = partial(plot_lineage_tree, result=subject.result)
    return {"Lineage tree": draw} if subject.has_lineage else {}


def _sizes(subject: Subject, peers: Sequence[Subject]) -> dict[str, Callable[[Axes], object]]:
    """Draw histograms on bins that all the `peers` share."""
    result, plots = subject.result, dict[str, Callable[[Axes], object]]()
    for column in subject.size_columns:
        pooled = [peer.measures[column] for peer in peers if column in peer.measures]
        plots[column_title(column)] = partial(
            plot_histogram, result=subject.whole, column=column, edges=bin_edges(np.hstack(pooled))
        )
    if subject.has_rods:
        plots["Demograph"] = partial(plot_demograph, result=result, stack=subject.stack)
    return plots


def _shortened(name: str) -> str:
    return name if len(name) <= 24 else f"{name[:11]}…{name[-12:]}"
