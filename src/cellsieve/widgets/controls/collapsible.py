"""A section of a dock that opens when its title is clicked."""

from qtpy.QtWidgets import (
    QLayout,
    QSizePolicy,
    QWidget,
)

from cellsieve.widgets.controls.elements import button
from cellsieve.widgets.controls.layouts import column, panel


class CollapsibleSection(QWidget):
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
