"""Work that must run on the viewer's thread, in steps short enough to keep it responsive."""

import time
from collections.abc import Iterator
from functools import partial

from qtpy.QtCore import QTimer

# The pause between two batches of steps, in which Qt paints and handles the mouse.
STEP_PAUSE_MS = 5
# Steps run back to back for about this long, so that quick ones share one redraw.
BATCH_S = 0.008
_END = object()


class StepRunner:
    """Runs a generator on the viewer's thread, pausing at its yields for Qt's events."""

    # All runners pause together, or their batches would add up to one stall.
    _pause_ends = 0.0

    def __init__(self) -> None:
        self._steps: Iterator[None] | None = None

    @property
    def busy(self) -> bool:
        return self._steps is not None

    def start(self, steps: Iterator[None]) -> None:
        """Begin `steps`, abandoning any that are under way."""
        self._steps = steps
        QTimer.singleShot(0, partial(self._step, steps))

    def stop(self) -> None:
        self._steps = None

    def _step(self, steps: Iterator[None]) -> None:
        if steps is not self._steps:
            return
        if time.monotonic() < StepRunner._pause_ends:
            QTimer.singleShot(STEP_PAUSE_MS, partial(self._step, steps))
            return
        deadline = time.monotonic() + BATCH_S
        try:
            while steps is self._steps and time.monotonic() < deadline:
                if next(steps, _END) is _END and steps is self._steps:
                    self._steps = None
        finally:
            StepRunner._pause_ends = time.monotonic() + STEP_PAUSE_MS / 1000
            QTimer.singleShot(STEP_PAUSE_MS, partial(self._step, steps))
