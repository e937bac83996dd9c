"""The choice of frames: all, the current one, or a range."""

from qtpy.QtWidgets import QCheckBox, QSpinBox, QWidget

from cellsieve.widgets.controls.elements import combo, label, tooltip
from cellsieve.widgets.controls.layouts import column, panel, titled

ALL, CURRENT, RANGE = range(3)


class FramePicker(QWidget):
    """Chooses the frames, and whether to track them, which needs more than one."""

    def __init__(self) -> None:
        super().__init__()
        self._count = 0
        self.scope = combo("The frames to segment.")
        self.scope.addItems(["all", "this frame", "a range"])
        self.scope.currentIndexChanged.connect(self._arrange)
        self.first, self.last = QSpinBox(), QSpinBox()
        self.first.setToolTip(tooltip("The first frame, counted from 0."))
        self.last.setToolTip(tooltip("The last frame, which is included."))
        self._range = panel(titled("", self.first, label("to"), self.last, None))
        self.track = QCheckBox("Track cells and their divisions")
        self.track.setToolTip(
            tooltip(
                "Link the objects over time into lineages. This can also be done afterwards. It "
                "needs several time points: if a movie's frames pass for slices, change its axes."
            )
        )
        self.setLayout(column(titled("Frames", self.scope), self._range, titled("", self.track)))
        self._arrange()

    def set_count(self, count: int) -> None:
        """Fit the choice to a movie of `count` frames; 0 if there is no image."""
        if count != self._count:
            self._count = count
            for box in (self.first, self.last):
                box.setMaximum(max(count - 1, 0))
            self.first.setValue(0)
            self.last.setValue(count - 1)
            self.scope.setItemText(ALL, f"all {count:,}" if count > 1 else "all")
            self._arrange()

    def frames(self, current: int) -> range | None:
        """Return the chosen frames; None for all."""
        if self._count <= 1 or self.scope.currentIndex() == ALL:
            return None
        if self.scope.currentIndex() == CURRENT:
            return range(current, current + 1)
        first, last = sorted((self.first.value(), self.last.value()))
        return range(first, last + 1)

    @property
    def tracking(self) -> bool:
        return self.track.isChecked() and self._may_track()

    def _may_track(self) -> bool:
        return self._count == 0 or (self._count > 1 and self.scope.currentIndex() != CURRENT)

    def _arrange(self) -> None:
        self.scope.setEnabled(self._count > 1)
        self._range.setVisible(self._count > 1 and self.scope.currentIndex() == RANGE)
        self.track.setEnabled(self._may_track())
