"""The plots that the Plots tab, the ``plot`` command and `save_plot` offer.

Nothing here loads matplotlib, so that a dock can list the plots before any is drawn.
"""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.field import has_mitotic_index
from cellsieve.engine.experiment.gates import gated, gated_families
from cellsieve.engine.lineage.columns import is_tracked
from cellsieve.engine.lineage.linking.constants import ROD_ELONGATION
from cellsieve.engine.lineage.linking.kinds import elongation
from cellsieve.engine.lineage.phase_order import phases_among

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def has_lineage(result: Result) -> bool:
    return is_tracked(result.objects) and result.objects["t"].nunique() > 1


def has_rods(result: Result) -> bool:
    return elongation(result) > ROD_ELONGATION


def has_timed_phases(result: Result) -> bool:
    return has_lineage(result) and len(phases_among(c.name for c in result.run.classes)) > 1


class PlotKind(NamedTuple):
    """A plot, and what its function takes after the Axes.

    Attributes
    ----------
    function
        Its module in this package, and its name.
    suits
        Whether a result has what the plot shows.
    columns
        How many names of columns follow the result.
    advice
        What the mouse does in it, or how to read it.
    optional
        How many more names of columns may follow.
    view
        What the plot gets of a result: by default, the objects in the gate.
    pooled
        It takes a list of results in place of one.
    image
        It takes the keywords `stack` and `channel`.
    by_channel
        It takes the keyword `channel` but no image.
    by_track
        It takes the keyword `track`.
    compares
        Its column is a measure of an `Experiment`, and it takes the keyword `control`.
    """

    function: str
    suits: Callable[[Result], bool] = lambda _: True
    columns: int = 0
    advice: str = ""
    optional: int = 0
    view: Callable[[Result], Result] = gated
    pooled: bool = False
    image: bool = False
    by_channel: bool = False
    by_track: bool = False
    compares: bool = False

    def draw(
        self,
        ax: "Axes",
        results: Sequence[Result],
        columns: Sequence[str] = (),
        *,
        stack: Stack | None = None,
        channel: int | None = None,
        track: int | None = None,
        control: str | None = None,
        **options: object,
    ) -> Any:
        """Draw the plot, and return what its function does. `stack` is the first result's.

        Any other `options` go to that function as they are.
        """
        if len(results) > 1 and not self.pooled:
            raise InputError(f"this plot shows one result, not {len(results)}: name its folder")
        if not 0 <= len(columns) - self.columns <= self.optional:
            raise InputError(f"this plot takes {self.columns} column names, not {len(columns)}")
        module, name = self.function.split(".")
        plot = getattr(import_module(f"cellsieve.plots.{module}"), name)
        views = list(map(self.view, results))
        options |= {"stack": stack} if self.image else {}
        options |= {"channel": channel} if self.image or self.by_channel else {}
        options |= {"track": track} if self.by_track else {}
        options |= {"control": control} if self.compares else {}
        return plot(ax, views if self.pooled else views[0], *columns, **options)


COUNTS, HISTOGRAM, SCATTER, MITOSES = "class counts", "histogram", "scatter", "mitotic index"
COMPARISON, TREE, ALONG_TRACKS = "comparison", "lineage tree", "along tracks"
_TO_FRAME = "Click to go to that frame."
PLOTS = {
    COUNTS: PlotKind("counts.plot_class_counts", advice=_TO_FRAME),
    HISTOGRAM: PlotKind(
        "measurements.plot_histogram",
        columns=1,
        advice="Click a bar, or drag over several, to select.",
    ),
    SCATTER: PlotKind(
        "measurements.plot_scatter", columns=2, advice="Click a dot, or drag a box, to select."
    ),
    COMPARISON: PlotKind(
        "comparison.plot_comparison",
        columns=1,
        advice="The results under Experiment, by condition. Large dots are replicates' means.",
        view=lambda result: result,
        pooled=True,
        compares=True,
    ),
    "time course": PlotKind(
        "time_course.plot_time_course",
        lambda result: result.objects["t"].nunique() > 1,
        columns=1,
        advice="The results under Experiment, by condition. Thin lines are replicates.",
        view=lambda result: result,
        pooled=True,
        compares=True,
    ),
    MITOSES: PlotKind(
        "counts.plot_mitotic_index",
        lambda result: has_mitotic_index(result) and result.run.geometry.frame_count > 1,
        advice=_TO_FRAME,
    ),
    "phase durations": PlotKind(
        "durations.plot_phase_durations", has_timed_phases, view=gated_families
    ),
    "cell cycles": PlotKind("durations.plot_cycle_durations", has_lineage, view=gated_families),
    "birth and division": PlotKind(
        "durations.plot_division_lengths",
        lambda result: has_lineage(result) and has_rods(result),
        view=gated_families,
    ),
    "demograph": PlotKind("demograph.plot_demograph", has_rods, pooled=True, image=True),
    "kymograph": PlotKind(
        "kymograph.plot_kymograph",
        lambda result: has_lineage(result) and has_rods(result),
        advice="Select a cell to see it and its ancestors.",
        view=gated_families,
        image=True,
        by_track=True,
    ),
    "foci map": PlotKind(
        "signals.plot_foci_map",
        lambda result: "along" in result.findings.foci,
        pooled=True,
        by_channel=True,
    ),
    ALONG_TRACKS: PlotKind(
        "signals.plot_track_signal",
        has_lineage,
        columns=1,
        advice="Click a line to select that cell.",
        view=gated_families,
    ),
    TREE: PlotKind("tree.plot_lineage_tree", has_lineage, optional=1, view=gated_families),
}


def plot_named(name: str) -> PlotKind:
    """Look a plot up; hyphens may stand for the spaces in its name."""
    if (kind := PLOTS.get(name.replace("-", " ").replace("_", " "))) is None:
        names = ", ".join(known.replace(" ", "-") for known in PLOTS)
        raise InputError(f"there is no plot “{name}”: choose from {names}")
    return kind
