"""The "Sizes and rules" tab: a class's range of sizes, and the classes that it cannot contain."""

from functools import partial

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QSizePolicy, QWidget

from cellsieve.engine.errors import InputError
from cellsieve.widgets.controls.elements import GAP_PX, label, tooltip
from cellsieve.widgets.controls.layouts import form, row
from cellsieve.widgets.state.training import Training

RANGES = {"size_first": "First frame", "size_last": "Last frame"}


class ClassRules(QWidget):
    """Edits the optional size ranges and inclusion rules of the current class."""

    failed = Signal(str)

    def __init__(self, training: Training) -> None:
        super().__init__()
        self._training, self._name = training, ""
        self._heading = label(wrap=True)
        layout = form()
        layout.setContentsMargins(GAP_PX, GAP_PX, GAP_PX, GAP_PX)
        layout.addRow(self._heading)
        self.sizes: dict[str, tuple[QLineEdit, QLineEdit]] = {}
        for field, title in RANGES.items():
            least, most = self.sizes[field] = QLineEdit(), QLineEdit()
            for edit in (least, most):
                edit.setPlaceholderText("learnt")
                edit.setToolTip(tooltip("Leave both empty to learn the range from the samples."))
                edit.editingFinished.connect(partial(self._on_size, field))
            layout.addRow(title, row(least, label("to"), most))
        self.excluded: dict[str, QCheckBox] = {}
        self._boxes = QGridLayout()
        layout.addRow(label("It may not contain an object of class:"))
        layout.addRow(self._boxes)
        self.setLayout(layout)

    def refresh(self, name: str, unit: str) -> None:
        self._name = name
        kind = self._training.model.classes[self._training.names.index(name)]
        self._heading.setText(f"Optional: sizes of {name}, in {unit}")
        for field, edits in self.sizes.items():
            for edit, size in zip(edits, getattr(kind, field) or (None, None), strict=True):
                edit.setText("" if size is None else f"{size:.10g}")
        if list(self.excluded) != self._training.names:
            for box in self.excluded.values():
                box.hide()
                box.deleteLater()
            self.excluded = {n: QCheckBox(n.replace("&", "&&")) for n in self._training.names}
            for place, box in enumerate(self.excluded.values()):
                box.setToolTip(
                    tooltip("Whatever looks like this inside it is taken for a part of it.")
                )
                box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                box.clicked.connect(self._on_rule)
                self._boxes.addWidget(box, *divmod(place, 3))
        for other, box in self.excluded.items():
            box.setChecked(other in kind.may_not_contain)

    def _on_size(self, field: str) -> None:
        texts = [edit.text().strip() for edit in self.sizes[field]]
        if any(texts) and not all(texts):
            return  # The other end is still to be typed.
        try:
            self._training.edit_class(self._name, **{field: texts if all(texts) else None})
        except InputError:
            self.failed.emit("A size range is two numbers above zero, the smaller first.")

    def _on_rule(self) -> None:
        ruled = [name for name, box in self.excluded.items() if box.isChecked()]
        self._training.edit_class(self._name, may_not_contain=ruled)
