"""Thumbnails of the boxes, and of the samples class by class."""

from collections import Counter

from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtGui import QIcon
from qtpy.QtWidgets import QListView, QListWidget, QListWidgetItem, QPlainTextEdit, QWidget
from superqt.utils import signals_blocked

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.methods import REJECTED
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.sample import Sample
from cellsieve.widgets.controls.elements import button, combo, fill, label, tooltip
from cellsieve.widgets.controls.layouts import column, panel, row
from cellsieve.widgets.layers.colours import REJECTED_COLOUR
from cellsieve.widgets.state.training import Training
from cellsieve.widgets.train.layers import FINISHED_COLOUR, UNFINISHED_COLOUR
from cellsieve.widgets.train.tabs.thumbnail import THUMBNAIL_PX, box_thumbnail, thumbnail
from cellsieve.widgets.wording import count, size_text

DETAILS_WIDTH_PX = 150

Example = Sample | FinishedBox


class Gallery(QWidget):
    """The chosen sample can be given another class, the chosen box reopened, and both removed."""

    chosen = Signal(object)
    reopened = Signal(object)

    def __init__(self, training: Training) -> None:
        super().__init__()
        self._training = training
        self._examples: list[Example] = []
        self._icons: dict[tuple[int, str], tuple[Example, QIcon]] = {}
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
        self.reopen = button("Reopen", "Go on editing this box.", self._reopen)
        self.remove = button("Remove", "Remove this from the model.", self._remove)
        self._details = panel(column(self.kind, self.descriptors, row(self.reopen, self.remove)))
        self._details.setFixedWidth(DETAILS_WIDTH_PX)
        self._details.hide()
        self._empty = label("Your outlines and boxes are collected here.", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(row(self._empty, view, self._details))

    @property
    def current(self) -> Example | None:
        places = self.thumbnails.selectedIndexes()
        return self._examples[places[0].row()] if places else None

    def refresh(self) -> None:
        model, current = self._training.model, self.current
        colours = {kind.name: kind.colour for kind in model.classes} | {None: REJECTED_COLOUR}
        order = list(colours)
        samples = sorted(model.samples, key=lambda sample: order.index(sample.class_name))
        self._examples = [*model.unfinished, *model.boxes, *samples]
        known, self._icons = self._icons, {}
        scrolled = self.thumbnails.verticalScrollBar().value()
        with signals_blocked(self.thumbnails):
            self.thumbnails.clear()
            for example in self._examples:
                if isinstance(example, Sample):
                    colour = colours[example.class_name]
                else:
                    colour = FINISHED_COLOUR if self._is_finished(example) else UNFINISHED_COLOUR
                # The cache holds the example, so that the id of its outlines is not reused.
                key = id(_outlines(example)), colour
                self._icons[key] = known.get(key) or (example, _icon(example, colour))
                item = QListWidgetItem(self.thumbnails)
                item.setIcon(self._icons[key][1])
                item.setSizeHint(QSize(THUMBNAIL_PX + 6, THUMBNAIL_PX + 6))
                item.setToolTip(tooltip(f"{self._title(example)}\n{_place(example)}"))
                item.setSelected(current is not None and _outlines(example) is _outlines(current))
        self.thumbnails.verticalScrollBar().setValue(scrolled)
        self.thumbnails.setVisible(bool(self._examples))
        self._empty.setVisible(not self._examples)
        self._describe()

    def _on_choice(self) -> None:
        self._describe()
        if self.current is not None:
            self.chosen.emit(self.current)

    def _describe(self) -> None:
        sample = self.current
        self._details.setVisible(sample is not None)
        self.kind.setVisible(isinstance(sample, Sample))
        self.reopen.setVisible(isinstance(sample, FinishedBox))
        if isinstance(sample, FinishedBox):
            lines = [self._title(sample), _place(sample)]
            lines += [f"{name}: {n:,}" for name, n in Counter(sample.class_names).items()]
            self.descriptors.setPlainText("\n".join(lines))
        elif sample is not None:
            fill(self.kind, [*self._training.names, REJECTED], sample.class_name or REJECTED)
            lines = [
                _place(sample),
                f"size: {size_text(sample.size, sample.unit, sample.mask.ndim)}",
            ]
            lines += [f"{n.replace('_', ' ')}: {v:.3g}" for n, v in sample.descriptors.items()]
            self.descriptors.setPlainText("\n".join(lines))

    def _is_finished(self, box: FinishedBox) -> bool:
        return all(box is not other for other in self._training.model.unfinished)

    def _title(self, example: Example) -> str:
        if isinstance(example, Sample):
            return example.class_name or REJECTED
        state = "Box" if self._is_finished(example) else "Unfinished box"
        return f"{state} of {count(len(example.class_names), 'object')}"

    def _reopen(self) -> None:
        self.reopened.emit(self.current)

    def _reclassify(self, place: int) -> None:
        if isinstance(self.current, Sample):
            self._training.reclassify(self.current, [*self._training.names, None][place])

    def _remove(self) -> None:
        if isinstance(self.current, Sample):
            self._training.remove_sample(self.current)
        elif self.current is not None:
            self._training.remove_box(self.current)


def _outlines(example: Example) -> Array:
    """Return the array that identifies an example even after its classes change."""
    return example.mask if isinstance(example, Sample) else example.labels


def _icon(example: Example, colour: str) -> QIcon:
    if isinstance(example, Sample):
        return thumbnail(example, colour)
    return box_thumbnail(example, colour)


def _place(example: Example) -> str:
    return f"{example.image}, frame {example.t}"
