"""The message line that every dock has."""

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QLabel,
)

from cellsieve.widgets.controls.elements import GAP_PX

# Both colours are legible in napari's dark and light themes.
ADVICE_COLOUR = "#56b4e9"
ERROR_COLOUR = "#e5534b"


class Hint(QLabel):
    """The line that says what to do next, or what went wrong."""

    def __init__(self) -> None:
        super().__init__()
        self.is_error = False
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.reserve(lines=2)
        self._mark(ADVICE_COLOUR)

    def reserve(self, lines: int) -> None:
        """Keep room for a typical message, so that the buttons below do not move."""
        self.setMinimumSize(1, lines * (self.fontMetrics().lineSpacing() + 2) + 2 * GAP_PX)

    def say(self, text: str) -> None:
        self.tell(text, False)

    def fail(self, text: str) -> None:
        self.tell(text, True)

    def tell(self, text: str, is_error: bool) -> None:
        self.setText(text)
        if is_error != self.is_error:
            self.is_error = is_error
            self._mark(ERROR_COLOUR if is_error else ADVICE_COLOUR)

    def _mark(self, colour: str) -> None:
        # Qt reads a colour of eight digits as opacity, red, green and blue.
        look = f"border-left: 3px solid {colour}; padding: 2px; background: #24{colour[1:]};"
        self.setStyleSheet(f"Hint {{ {look} }}")
