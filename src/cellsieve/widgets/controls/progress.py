"""A progress bar with the time left, and Cancel."""

import time
from collections.abc import Callable

from qtpy.QtWidgets import QProgressBar, QWidget

from cellsieve.widgets.controls.elements import button
from cellsieve.widgets.controls.layouts import row
from cellsieve.widgets.wording import duration

STEPS = 1000


class ProgressRow(QWidget):
    """Hidden until `begin`."""

    def __init__(self, cancel: Callable[[], None]) -> None:
        super().__init__()
        self._first: tuple[float, float] | None = None
        self.bar = QProgressBar()
        self.cancel = button("Cancel", "Stop, and keep what is done.", cancel)
        self.setLayout(row(self.bar, self.cancel))
        self.hide()

    def begin(self, text: str) -> None:
        self._first = None
        self.bar.setRange(0, STEPS)
        self.bar.setValue(0)
        self.bar.setFormat(text)
        self.show()

    def advance(self, share: float, text: str) -> None:
        """Show that `share` of the work is done. Start-up is left out of the estimate."""
        now = time.monotonic()
        self._first = self._first or (now, share)
        began, share_then = self._first
        if share_then < share < 1:
            text += f" · {duration((now - began) * (1 - share) / (share - share_then))} left"
        # With updates enabled, setValue repaints the whole window, including the canvas.
        self.bar.setUpdatesEnabled(False)
        self.bar.setValue(round(share * STEPS))
        self.bar.setUpdatesEnabled(True)
        self.bar.setFormat(text)
