"""The ticks that say which analyses a result is to have."""

from qtpy.QtWidgets import QCheckBox, QWidget

from cellsieve.engine.analysis.settings import Analysis
from cellsieve.widgets.controls.elements import tooltip
from cellsieve.widgets.controls.layouts import column


def _tick(text: str, tip: str) -> QCheckBox:
    tick = QCheckBox(text)
    tick.setToolTip(tooltip(tip))
    tick.setMinimumWidth(1)  # A long channel name must not widen the dock.
    return tick


class AnalysisChoices(QWidget):
    """A tick for the foci of each channel, one for profiles and one for the ring."""

    def __init__(self) -> None:
        super().__init__()
        self.foci: list[QCheckBox] = []
        self.profiles = _tick(
            "Profiles along each cell",
            "The midline of each cell, and every channel's intensity along it.",
        )
        self.ring = _tick(
            "Ring, for the nuclear to cytoplasmic ratio",
            "A ring of cytoplasm around each nucleus, measured in every channel.",
        )
        self._shown = Analysis()
        self._channels = column()
        self.setLayout(column(self._channels, self.profiles, self.ring))

    def present(self, analysis: Analysis, channels: list[str], midlines: bool) -> None:
        """Tick what a result has, and offer what suits it."""
        self._shown = analysis
        for tick in self.foci:
            tick.setParent(None)
        tip = "Find, count and measure the bright spots in each object. No threshold is needed."
        # Qt would take a single ampersand for the mark of a shortcut.
        self.foci = [_tick(f"Foci in {name.replace('&', '&&')}", tip) for name in channels]
        for number, tick in enumerate(self.foci):
            tick.setChecked(number in analysis.foci)
            self._channels.addWidget(tick)
        self.profiles.setVisible(midlines)
        self.profiles.setChecked(analysis.profiles)
        self.ring.setChecked(analysis.ring)

    @property
    def analysis(self) -> Analysis:
        ring = self.ring.isChecked()
        return Analysis(
            foci=tuple(number for number, tick in enumerate(self.foci) if tick.isChecked()),
            ring=ring,
            ring_width=self._shown.ring_width if ring else None,
            profiles=self.profiles.isChecked(),
        )
