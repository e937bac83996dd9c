"""Small widgets and layouts with one look across the docks."""

import html
from collections.abc import Callable, Iterable
from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)
from superqt.utils import signals_blocked

GAP_PX = 4
LABEL_WIDTH_PX = 58
# Both read well on napari's dark and light backgrounds.
ADVICE_COLOUR = "#56b4e9"
ERROR_COLOUR = "#e5534b"
CLASS_KEYS = "123456789"
MODEL_FILES = "cellsieve models (*.json)"


def tooltip(text: str) -> str:
    """Make a tooltip that wraps, and in which a user's ``<b>`` stays text."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>"


def button(
    text: str, tip: str, action: Callable[[], object] | None = None, *, checkable: bool = False
) -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tooltip(tip))
    widget.setCheckable(checkable)
    widget.setMinimumWidth(widget.fontMetrics().horizontalAdvance(text) + 3 * GAP_PX)
    if action is not None:
        widget.clicked.connect(lambda: action())
    return widget


def main_button(text: str, tip: str, action: Callable[[], object]) -> QPushButton:
    """Make the button that leads on to the next step."""
    widget = button(text, tip, action)
    widget.setStyleSheet(
        "QPushButton:enabled { background: #0072b2; color: white; }"
        "QPushButton:enabled:hover { background: #1a8ad0; }"
    )
    return widget


def combo(tip: str) -> QComboBox:
    """Make a drop-down list that long names cannot widen."""
    widget = QComboBox()
    widget.setToolTip(tooltip(tip))
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(3)
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return widget


def fill(widget: QComboBox, texts: Iterable[str], current: str | int | None = None) -> None:
    """Replace a list's entries without a signal, choosing `current` by its text or place."""
    texts = list(texts)
    with signals_blocked(widget):
        widget.clear()
        widget.addItems(texts)
        if isinstance(current, int):
            widget.setCurrentIndex(current)
        elif current in texts:
            widget.setCurrentIndex(texts.index(current))


def label(text: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    if wrap:
        # A long path has nowhere to wrap, and must not widen the dock.
        widget.setMinimumWidth(1)
    return widget


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(12, 12)
    pixmap.fill(QColor(colour))
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def row(*parts: QWidget | QLayout | None) -> QBoxLayout:
    """Lay parts side by side; None is empty space."""
    return _arranged(QHBoxLayout(), parts)


def column(*parts: QWidget | QLayout | None) -> QBoxLayout:
    """Lay parts one below another; None is empty space."""
    return _arranged(QVBoxLayout(), parts)


def titled(title: str, *parts: QWidget | QLayout | None) -> QBoxLayout:
    """Make a row whose title lines up with those of the others."""
    heading = label(title)
    heading.setFixedWidth(LABEL_WIDTH_PX)
    return row(heading, *parts)


def form() -> QFormLayout:
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(GAP_PX)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


def panel(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def _arranged(layout: QBoxLayout, parts: Iterable[QWidget | QLayout | None]) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(GAP_PX)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)
    return layout


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def ask_open(parent: QWidget, title: str, kinds: str) -> Path | None:
    path = QFileDialog.getOpenFileName(parent, title, "", kinds)[0]
    return Path(path) if path else None


def ask_save(parent: QWidget, title: str, suggested: Path, kinds: str = "") -> Path | None:
    path = QFileDialog.getSaveFileName(parent, title, str(suggested), kinds)[0]
    return Path(path) if path else None


def ask_folder(parent: QWidget, title: str) -> Path | None:
    path = QFileDialog.getExistingDirectory(parent, title)
    return Path(path) if path else None


class Hint(QLabel):
    """The line that says what to do next, or what went wrong."""

    def __init__(self, lines: int = 2) -> None:
        super().__init__()
        self.is_error = False
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        # Room for the usual messages, so that the buttons below hold still.
        self.setMinimumSize(1, lines * (self.fontMetrics().lineSpacing() + 2) + 2 * GAP_PX)
        self._mark(ADVICE_COLOUR)

    def say(self, text: str) -> None:
        self.setText(text)
        if self.is_error:
            self.is_error = False
            self._mark(ADVICE_COLOUR)

    def fail(self, text: str) -> None:
        self.setText(text)
        self.is_error = True
        self._mark(ERROR_COLOUR)

    def _mark(self, colour: str) -> None:
        red, green, blue = (int(colour[at : at + 2], 16) for at in (1, 3, 5))
        self.setStyleSheet(
            f"Hint {{ border-left: 3px solid {colour}; padding: 2px;"
            f" background: rgba({red}, {green}, {blue}, 36); }}"
        )


class Fold(QWidget):
    """A section that stays folded under its title until it is wanted."""

    def __init__(self, title: str, tip: str, content: QLayout) -> None:
        super().__init__()
        self._title = title
        self._content = panel(content)
        self._content.hide()
        self.toggle = button("", tip, checkable=True)
        self.toggle.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.toggle.setStyleSheet(
            "text-align: left; background: transparent; border: 0; padding: 2px;"
        )
        self.toggle.toggled.connect(self._unfold)
        self.setLayout(column(self.toggle, self._content))
        self.set_title(title)

    def set_title(self, title: str) -> None:
        self._title = title
        self.toggle.setText(f"{'▾' if self.toggle.isChecked() else '▸'} {title}")

    def _unfold(self, unfolded: bool) -> None:
        self._content.setVisible(unfolded)
        self.set_title(self._title)
