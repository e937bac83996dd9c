"""The Plots tab."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from qtpy.QtCore import Signal
from qtpy.QtGui import QShowEvent
from qtpy.QtWidgets import QComboBox, QWidget

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.experiment.experiment import Experiment
from cellsieve.engine.experiment.gates import in_gate
from cellsieve.engine.experiment.rules import Rule
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import size_column
from cellsieve.plots.catalogue import (
    ALONG_TRACKS,
    COUNTS,
    HISTOGRAM,
    MITOSES,
    PLOTS,
    SCATTER,
    TREE,
    PlotKind,
)
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, combo, fill, tooltip
from cellsieve.widgets.controls.layouts import column, row
from cellsieve.widgets.results.experiment.members import Member, Members
from cellsieve.widgets.results.object_figure import ObjectFigure
from cellsieve.widgets.state.document import Document

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class PlotTab(QWidget):
    """The plots that suit the result. `gated` gives the rules of a range that the user chose."""

    frame_chosen = Signal(int)
    gated = Signal(list)

    def __init__(self, dock: Dock, members: Members) -> None:
        super().__init__()
        self._members, self._worker = members, dock.worker
        self._range: list[Rule] = []
        # What the user last chose in each list. It comes back when a result offers it again.
        self._wanted: dict[QComboBox, str] = {}
        self.figure = ObjectFigure(dock)
        self.kind = combo("What to plot.")
        self.across, self.up = combo("What is measured."), combo("The vertical axis.")
        self.control = combo("The control, with which the other conditions are compared.")
        self.channel = combo("The channel to show.")
        self.gate = button(
            "Gate",
            "Drag over the plot, then press this to count only the objects in that range.",
            lambda: self.gated.emit(self._range),
        )
        self.save = button(
            "Save…", "Save the plot as SVG or PDF, and its numbers.", self.figure.save
        )
        choices = (self.across, self.up, self.control, self.channel)
        for choice in (self.kind, *choices):
            choice.currentTextChanged.connect(partial(self._on_choice, choice))
        for part in (*choices, self.gate):
            part.hide()
        self.figure.clicked.connect(self._on_click)
        self.figure.dragged.connect(self._select_in)
        self.setLayout(column(row(self.kind, self.gate, self.save), row(*choices), self.figure))
        members.changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:  # noqa: N802
        self.refresh()

    def refresh(self, *, keep_zoom: bool = True) -> None:
        if not keep_zoom:
            self._range = []
            self.figure.plot(None)
        if (document := self.figure.document) is None or not self.isVisible():
            return
        result = document.result.view(document.objects)
        # The tree has a tab of its own.
        self._offer(self.kind, [n for n, k in PLOTS.items() if n != TREE and k.suits(result)])
        name = self.kind.currentText()
        kind = PLOTS[name]
        self.across.setVisible(kind.columns > 0)
        self.up.setVisible(kind.columns > 1)
        self.control.setVisible(kind.compares)
        self.channel.setVisible(kind.image or kind.by_channel)
        self.gate.setVisible(name in (HISTOGRAM, SCATTER))
        self.gate.setEnabled(bool(self._range) and not document.running)
        self.figure.setToolTip(tooltip(f"{kind.advice} The wheel zooms.".strip()))
        self._worker.drop("comparison")
        if kind.compares:
            self._compare(document)
            return
        names = [name for name in result.objects.select_dtypes("number") if name != "label"]
        self._offer(self.across, list(map(str, names)), _usual(document))
        self._offer(self.up, list(map(str, names)), "confidence")
        self._offer_channels(document)
        channel = self.channel.currentIndex() if self.channel.count() > 1 else None
        if kind.pooled and len(members := self._members.alike()) > 1:
            self.figure.plot(partial(_draw_pooled, kind, members, channel), keep_zoom=True)
            return
        follows = kind.by_track and document.selection
        track = int(document.row(document.selection[-1])["track_id"]) if follows else None
        self.figure.draw(name, *self._chosen(), channel=channel, track=track, keep_zoom=not follows)

    def show_selection(self) -> None:
        kind = PLOTS.get(self.kind.currentText())
        if kind and (kind.by_track or self.kind.currentText() in (SCATTER, ALONG_TRACKS)):
            self.refresh()

    def _on_choice(self, choice: QComboBox, text: str) -> None:
        self._wanted[choice] = text
        if choice is self.control:
            self._members.control = text
        self.refresh(keep_zoom=False)

    def _offer(self, choice: QComboBox, names: list[str], usual: str = "") -> None:
        wanted = self._wanted.get(choice)
        current = wanted if wanted in names else usual if usual in names else "".join(names[:1])
        listed = [choice.itemText(place) for place in range(choice.count())]
        if (names, current) != (listed, choice.currentText()):
            fill(choice, names, current)

    def _offer_channels(self, document: Document) -> None:
        run, total = document.result.run, document.stack.channel_count if document.stack else 1
        names = list(run.channel_names) or [f"channel {number}" for number in range(total)]
        others = [name for number, name in enumerate(names) if number != run.channel]
        with_foci = [names[int(number)] for number in run.analysis.foci if int(number) < len(names)]
        self._offer(self.channel, names, "".join((with_foci or others)[:1]))

    def _compare(self, document: Document) -> None:
        """Gather the members on a worker, since some may have to be read from disk."""
        members, name = self._members.listed(), self.kind.currentText()
        gather = self._members.experiment(members)

        def gathered() -> tuple[Experiment, list[str]]:
            return (experiment := gather()), experiment.measures

        def show(found: tuple[Experiment, list[str]]) -> None:
            experiment, measures = found
            self._offer(self.across, measures, _usual(document))
            fill(self.control, experiment.conditions, 0)
            self.control.setVisible(len(experiment.conditions) > 1)
            results = [field.result for field in experiment.fields]
            draw = partial(PLOTS[name].draw, results=results, columns=self._chosen())
            self.figure.plot(partial(draw, control=experiment.conditions[0]), keep_zoom=True)

        if members:
            self._worker.submit(gathered, show, topic="comparison")

    def _chosen(self) -> list[str]:
        names = [self.across.currentText(), self.up.currentText()]
        return names[: PLOTS[self.kind.currentText()].columns]

    def _on_click(self, x: float, _: float) -> None:
        document, kind = self.figure.document, self.kind.currentText()
        if document is None or document.objects.empty:
            return
        if kind in (COUNTS, MITOSES) and document.objects["t"].nunique() > 1:
            self.frame_chosen.emit(Clock.of(document.result.run.geometry).nearest_frame(x))
        elif kind == HISTOGRAM and self.figure.picture and self.figure.picture.axes.patches:
            bars: Any = self.figure.picture.axes.patches[0]
            edges = np.array([-np.inf, *bars.get_data().edges, np.inf])
            bar = int(np.searchsorted(edges, x))
            self._select_in(edges[bar - 1 : bar + 1, None])

    def _select_in(self, box: Array) -> None:
        document = self.figure.document
        if document is None or self.kind.currentText() not in (HISTOGRAM, SCATTER):
            return
        self._range = [
            Rule(name, sign, (_rounded(end, high - low),))
            for name, low, high in zip(self._chosen(), *box, strict=False)
            for sign, end in ((">=", low), ("<=", high))
            if np.isfinite(end)
        ]
        self.gate.setEnabled(not document.running)
        met = [rule.met_by(document.objects) for rule in self._range]
        drawn = in_gate(document.objects, document.result.run)
        document.select(document.labels[np.all([drawn, *met], axis=0)])


def _draw_pooled(kind: PlotKind, members: list[Member], channel: int | None, axes: "Axes") -> None:
    results = [member.read().view(run=member.run) for member in members]
    kind.draw(axes, results, stack=members[0].stack, channel=channel)


def _usual(document: Document) -> str:
    """Name what is plotted first: a ratio that was measured on request, or else the size."""
    own = f"nc_ratio_c{document.result.run.channel}"
    ratios = [name for name in document.objects.filter(regex="^nc_ratio_c") if name != own]
    return str(ratios[0]) if ratios else size_column(document.result.run.geometry, document.objects)


def _rounded(end: float, span: float) -> str:
    """Write the end of a range to about a thousandth of its span, which no mouse resolves."""
    digits = 2 - int(np.floor(np.log10(span))) if 0 < span < np.inf else 6
    return f"{round(end, digits):.12g}"
