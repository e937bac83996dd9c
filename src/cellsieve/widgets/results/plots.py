"""The Plots tab."""

from typing import Any

import numpy as np
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QWidget

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import size_column
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import combo, fill, tooltip
from cellsieve.widgets.controls.layouts import column, panel, row
from cellsieve.widgets.results.object_figure import ObjectFigure

COUNTS, HISTOGRAM, SCATTER, MITOSES = "class counts", "histogram", "scatter", "mitotic index"
# Each plot's function, how many columns it takes, and what the mouse does in it.
PLOTS = {
    COUNTS: ("counts.plot_class_counts", 0, "Click to go to that frame."),
    HISTOGRAM: ("measurements.plot_histogram", 1, "Click a bar, or drag over several, to select."),
    SCATTER: ("measurements.plot_scatter", 2, "Click a dot, or drag a box, to select."),
    MITOSES: ("counts.plot_mitotic_index", 0, "Click to go to that frame."),
    "phase durations": ("durations.plot_phase_durations", 0, "Needs tracked nuclei with phases."),
}


class PlotTab(QWidget):
    """Counts over time, and a histogram or scatter of any measurements."""

    frame_chosen = Signal(int)

    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self.figure = ObjectFigure(dock)
        self.kind = combo("What to plot.")
        self.kind.addItems(list(PLOTS))
        self.across, self.up = combo("The horizontal axis."), combo("The vertical axis.")
        self._columns = panel(row(self.across, self.up))
        for choice in (self.kind, self.across, self.up):
            choice.currentIndexChanged.connect(lambda: self.refresh(keep_zoom=False))
        self.figure.clicked.connect(self._on_click)
        self.figure.dragged.connect(self._select_in)
        self.setLayout(column(self.kind, self._columns, self.figure))

    def refresh(self, *, keep_zoom: bool = True) -> None:
        function, taken, advice = PLOTS[self.kind.currentText()]
        if (document := self.figure.document) is not None:
            objects = document.objects
            names = [name for name in objects.select_dtypes("number").columns if name != "label"]
            size = size_column(document.result.run.geometry, objects)
            for choice, usual in ((self.across, size), (self.up, "confidence")):
                if names != [choice.itemText(place) for place in range(choice.count())]:
                    current = choice.currentText()
                    fill(
                        choice, names, current if current in names and choice.count() > 5 else usual
                    )
        self._columns.setVisible(taken > 0)
        self.up.setVisible(taken > 1)
        self.figure.setToolTip(tooltip(f"{advice} The wheel zooms."))
        self.figure.draw(function, *self._chosen(), keep_zoom=keep_zoom)

    def show_selection(self) -> None:
        if self.kind.currentText() == SCATTER:
            self.refresh()

    def _chosen(self) -> list[str]:
        return [self.across.currentText(), self.up.currentText()][
            : PLOTS[self.kind.currentText()][1]
        ]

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
        if (document := self.figure.document) is not None and self._chosen():
            values = document.objects[self._chosen()].to_numpy(float, na_value=np.nan)
            low, high = box[:, : values.shape[1]]
            document.select(document.labels[((values >= low) & (values <= high)).all(axis=1)])
