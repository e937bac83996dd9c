"""The tabs side by side, kept in step with the model."""

from qtpy.QtWidgets import QScrollArea, QTabWidget

from cellsieve.engine.methods import method_of
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import GAP_PX
from cellsieve.widgets.controls.layouts import column, panel
from cellsieve.widgets.controls.settings_form import SettingsForm
from cellsieve.widgets.state.training import Training
from cellsieve.widgets.train.tabs.accuracy import AccuracyPlot
from cellsieve.widgets.train.tabs.gallery import Gallery
from cellsieve.widgets.train.tabs.rules import ClassRules


class TrainTabs(QTabWidget):
    """Samples, Accuracy, Sizes and rules, and Settings."""

    def __init__(self, dock: Dock, training: Training) -> None:
        super().__init__()
        self._training = training
        self.gallery = Gallery(training)
        self.accuracy = AccuracyPlot(dock)
        self.rules = ClassRules(training)
        self.rules.failed.connect(dock.hint.fail)
        self._settings_tab = QScrollArea(widgetResizable=True)
        self._make_settings_form()
        self.addTab(self.gallery, "Samples")
        self._accuracy_tab = panel(column(self.accuracy))
        self.addTab(self._accuracy_tab, "Accuracy")
        self.addTab(self.rules, "Sizes and rules")
        self.addTab(self._settings_tab, "Settings")

    def refresh(self) -> None:
        model = self._training.model
        self.setTabVisible(self.indexOf(self.rules), method_of(model.settings).has_class_rules)
        # With one class and no rejections, there is nothing to mistake a sample for.
        can_err = len(model.classes) > 1 or len(model.accepted) < len(model.samples)
        self.setTabVisible(self.indexOf(self._accuracy_tab), can_err)
        held = len(model.samples) + len(model.boxes) + len(model.unfinished)
        self.setTabText(self.indexOf(self.gallery), f"Samples ({held})")
        if model.settings.method != self.settings.get().method:
            self._make_settings_form()
        self.settings.set(model.settings)
        self.gallery.refresh()
        self.accuracy.set_model(model)

    def _make_settings_form(self) -> None:
        self.settings = SettingsForm(self._training.model.settings)
        self.settings.changed.connect(lambda: self._training.set_settings(self.settings.get()))
        layout = column(self.settings, None)
        layout.setContentsMargins(0, GAP_PX, 0, 0)
        self._settings_tab.setWidget(panel(layout))
