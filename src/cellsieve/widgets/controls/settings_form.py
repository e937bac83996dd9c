"""A form made from a method's settings model."""

from functools import partial
from typing import Any

from magicgui.widgets import CheckBox, ComboBox, FloatSpinBox
from magicgui.widgets.bases import ValueWidget
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QWidget

from cellsieve.engine.settings import Settings, validated
from cellsieve.widgets.controls.collapsible import CollapsibleSection
from cellsieve.widgets.controls.elements import tooltip
from cellsieve.widgets.controls.layouts import column, form

LARGEST_NUMBER = 10**7


class SettingsForm(QWidget):
    """One field for each setting, the advanced ones folded away."""

    changed = Signal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._shown = settings
        self.fields: dict[str, ValueWidget[Any]] = {}
        # The minimum of each optional number. One step below it, the box shows "automatic".
        self._least: dict[str, float] = {}
        plain, advanced = form(), form()
        for name, schema in settings.model_json_schema()["properties"].items():
            if "const" not in schema:
                field = self.fields[name] = self._field(name, schema)
                field.native.setToolTip(tooltip(schema["description"]))
                field.changed.connect(partial(self._on_edit, name))
                (advanced if schema.get("advanced") else plain).addRow(
                    schema["title"], field.native
                )
        layout = column(plain)
        if advanced.rowCount():
            layout.addWidget(
                CollapsibleSection("Advanced", "Settings that are rarely needed.", advanced)
            )
        self.setLayout(layout)
        self.set(settings)

    def get(self) -> Settings:
        """Return the settings in the form. A value that was not edited keeps all its digits."""
        return self._shown

    def set(self, settings: Settings) -> None:
        self._shown = settings
        for name, field in self.fields.items():
            value = getattr(settings, name)
            with field.changed.blocked():
                field.value = field.native.minimum() if self._unset(name, value) else value

    def _unset(self, name: str, value: Any) -> bool:
        return name in self._least and (value is None or value < self._least[name])

    def _on_edit(self, name: str, value: Any) -> None:
        values = {**self._shown.model_dump(), name: None if self._unset(name, value) else value}
        self._shown = validated(type(self._shown), values)
        self.changed.emit()

    def _field(self, name: str, schema: dict[str, Any]) -> ValueWidget[Any]:
        kind, *optional = schema.get("anyOf", [schema])
        if "enum" in kind:
            choices = [(choice, choice) for choice in kind["enum"]]
            return ComboBox(choices=[("automatic", None)] * len(optional) + choices)
        if kind["type"] == "boolean":
            return CheckBox()
        whole = kind["type"] == "integer"
        finest = 1 if whole else 0.01
        least = kind.get("minimum", kind.get("exclusiveMinimum", -LARGEST_NUMBER) + finest)
        most = kind.get("maximum", kind.get("exclusiveMaximum", LARGEST_NUMBER) - finest)
        step = 0.05 if most - least <= 2 and not whole else 1
        field = FloatSpinBox(
            min=least - step * len(optional), max=most, step=step, value=max(least, min(most, 0))
        )
        field.native.setKeyboardTracking(False)
        field.native.setDecimals(0 if whole else 2)
        if "unit" in schema:
            field.native.setSuffix(f" {schema['unit']}")
        if optional:
            self._least[name] = least
            field.native.setSpecialValueText("automatic")
        return field
