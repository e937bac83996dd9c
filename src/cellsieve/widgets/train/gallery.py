"""Thumbnails of the samples, class by class."""

from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtGui import QIcon
from qtpy.QtWidgets import QListView, QListWidget, QListWidgetItem, QPlainTextEdit, QWidget
from superqt.utils import signals_blocked

from cellsieve.engine.training.sample import Sample
from cellsieve.widgets.controls.elements import button, combo, fill, label, tooltip
from cellsieve.widgets.controls.layouts import column, panel, row
from cellsieve.widgets.layers.colours import REJECTED_COLOUR
from cellsieve.widgets.state.training import REJECTED, Training
from cellsieve.widgets.train.thumbnail import THUMBNAIL_PX, thumbnail
from cellsieve.widgets.wording import size_text

DETAILS_WIDTH_PX = 170


class Gallery(QWidget):
    """Shows the samples; the chosen one can be read, given another class or removed."""

    chosen = Signal(object)

    def __init__(self, training: Training) -> None:
        super().__init__()
        self._training = training
        self._samples: list[Sample] = []
        self._icons: dict[tuple[int, str], tuple[Sample, QIcon]] = {}
        self.thumbnails = view = QListWidget()
        view.setViewMode(QListView.ViewMode.IconMode)
        view.setMovement(QListView.Movement.Static)
        view.setResizeMode(QListView.ResizeMode.Adjust)
        view.setIconSize(QSize(THUMBNAIL_PX, THUMBNAIL_PX))
        view.setUniformItemSizes(True)
        view.setStyleSheet("QListWidget::item:selected { background: #ffd000; }")
        view.setMinimumHeight(THUMBNAIL_PX + 16)
        view.itemSelectionChanged.connect(self._on_choice)
        view.itemClicked.connect(self._on_choice)

        self.descriptors = QPlainTextEdit()
        self.descriptors.setReadOnly(True)
        self.descriptors.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.descriptors.setMinimumHeight(1)
        self.kind = combo("The class of this sample.")
        self.kind.activated.connect(self._reclassify)
        self.remove = button("Remove", "Remove this sample from the model.", self._remove)
        self._details = panel(column(row(self.kind, self.remove), self.descriptors))
        self._details.setFixedWidth(DETAILS_WIDTH_PX)
        self._details.hide()
        self._empty = label("Outlines that you accept or reject are collected here.", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(row(self._empty, view, self._details))

    @property
    def current(self) -> Sample | None:
        places = self.thumbnails.selectedIndexes()
        return self._samples[places[0].row()] if places else None

    def refresh(self) -> None:
        model, current = self._training.model, self.current
        colours = {kind.name: kind.colour for kind in model.classes} | {None: REJECTED_COLOUR}
        order = list(colours)
        self._samples = sorted(model.samples, key=lambda sample: order.index(sample.class_name))
        known, self._icons = self._icons, {}
        scrolled = self.thumbnails.verticalScrollBar().value()
        with signals_blocked(self.thumbnails):
            self.thumbnails.clear()
            for sample in self._samples:
                # The mask identifies a sample even after its class changes. The cache holds the
                # sample, so that the mask's id is not reused.
                key = id(sample.mask), colours[sample.class_name]
                self._icons[key] = known.get(key) or (sample, thumbnail(sample, key[1]))
                item = QListWidgetItem(self.thumbnails)
                item.setIcon(self._icons[key][1])
                item.setSizeHint(QSize(THUMBNAIL_PX + 6, THUMBNAIL_PX + 6))
                item.setToolTip(tooltip(f"{sample.class_name or REJECTED}\n{_place(sample)}"))
                item.setSelected(current is not None and sample.mask is current.mask)
        self.thumbnails.verticalScrollBar().setValue(scrolled)
        self.thumbnails.setVisible(bool(self._samples))
        self._empty.setVisible(not self._samples)
        self._describe()

    def _on_choice(self) -> None:
        self._describe()
        if self.current is not None:
            self.chosen.emit(self.current)

    def _describe(self) -> None:
        sample = self.current
        self._details.setVisible(sample is not None)
        if sample is not None:
            fill(self.kind, [*self._training.names, REJECTED], sample.class_name or REJECTED)
            lines = [
                _place(sample),
                f"size: {size_text(sample.size, sample.unit, sample.mask.ndim)}",
            ]
            lines += [f"{n.replace('_', ' ')}: {v:.3g}" for n, v in sample.descriptors.items()]
            self.descriptors.setPlainText("\n".join(lines))

    def _reclassify(self, place: int) -> None:
        if self.current is not None:
            self._training.reclassify(self.current, [*self._training.names, None][place])

    def _remove(self) -> None:
        if self.current is not None:
            self._training.remove_sample(self.current)


def _place(sample: Sample) -> str:
    return f"{sample.image}, frame {sample.t}"
