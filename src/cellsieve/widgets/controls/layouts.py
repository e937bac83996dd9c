"""Rows, columns and forms with the same spacing in every dock."""

from collections.abc import Iterable

from qtpy.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QHBoxLayout,
    QLayout,
    QVBoxLayout,
    QWidget,
)

from cellsieve.widgets.controls.elements import GAP_PX, label

LABEL_WIDTH_PX = 58


def row(*parts: QWidget | QLayout | None) -> QBoxLayout:
    """Lay parts side by side; None is empty space."""
    return _arranged(QHBoxLayout(), parts)


def column(*parts: QWidget | QLayout | None) -> QBoxLayout:
    """Lay parts one below another; None is empty space."""
    return _arranged(QVBoxLayout(), parts)


def titled(title: str, *parts: QWidget | QLayout | None) -> QBoxLayout:
    """Make a row that starts with a title of fixed width, so that such rows line up."""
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
