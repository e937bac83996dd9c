"""The settings that must be chosen before the first click, shown beside the method."""

from functools import partial

from qtpy.QtWidgets import QComboBox, QWidget

from cellsieve.engine.methods import method_of
from cellsieve.widgets.controls.elements import combo, fill
from cellsieve.widgets.controls.layouts import row
from cellsieve.widgets.state.training import Training


class SamplingSettings(QWidget):
    """A drop-down list for each of the method's `sampling_settings`; hidden if it has none."""

    def __init__(self, training: Training) -> None:
        super().__init__()
        self._training = training
        self.lists: dict[str, QComboBox] = {}
        self._row = row()
        self.setLayout(self._row)

    def refresh(self) -> None:
        settings = self._training.model.settings
        names = method_of(settings).sampling_settings
        for name in names:
            if name not in self.lists:
                schema = settings.model_json_schema()["properties"][name]
                self.lists[name] = choices = combo(schema["description"])
                fill(choices, schema["enum"])
                choices.textActivated.connect(partial(self._set, name))
                self._row.addWidget(choices)
            self.lists[name].setCurrentText(getattr(settings, name))
        for name, choices in self.lists.items():
            choices.setVisible(name in names)
        self.setVisible(bool(names))

    def _set(self, name: str, value: str) -> None:
        self._training.set_settings(self._training.model.settings.model_copy(update={name: value}))
