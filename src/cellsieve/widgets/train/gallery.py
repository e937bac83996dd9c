"""Thumbnails of the samples, class by class."""

import numpy as np
from qtpy.QtCore import QSize, Qt, Signal
from qtpy.QtGui import QColor, QIcon, QImage, QPixmap
from qtpy.QtWidgets import QListView, QListWidget, QListWidgetItem, QPlainTextEdit, QWidget
from superqt.utils import signals_blocked

from cellsieve.engine.training.sample import Sample
from cellsieve.widgets.controls.parts import button, column, combo, fill, label, panel, row, tooltip
from cellsieve.widgets.train.layers import REJECTED_COLOUR
from cellsieve.widgets.train.training import REJECTED, Training

THUMBNAIL_PX = 44
# A thumbnail's side, in lengths of its object.
SURROUNDINGS = 1.4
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
                # A sample keeps its pixels when its class changes, and the cache keeps them alive.
                key = id(sample.mask), colours[sample.class_name]
                self._icons[key] = known.get(key) or (sample, _thumbnail(sample, key[1]))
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


def size_unit(unit: str, ndim: int) -> str:
    return unit.replace("um", "µm") + ("³" if ndim == 3 else "²")


def size_text(size: float, unit: str, ndim: int) -> str:
    return f"{size:{',.0f' if size >= 100 else '.3g'}} {size_unit(unit, ndim)}"


def _place(sample: Sample) -> str:
    return f"{sample.image}, frame {sample.t}"


def _thumbnail(sample: Sample, colour: str) -> QIcon:
    """Picture a sample's widest slice, with its outline and a frame in `colour`."""
    crop, mask = sample.crop, sample.mask
    if mask.ndim == 3:
        widest = mask.sum(axis=(1, 2)).argmax()
        crop, mask = crop[widest], mask[widest]
    voxels = np.argwhere(mask)
    centre = (voxels.min(axis=0) + voxels.max(axis=0)) / 2
    side = SURROUNDINGS * (np.ptp(voxels, axis=0).max() + 1)
    rows, columns = np.rint(centre[:, None] + np.linspace(-side, side, THUMBNAIL_PX) / 2).astype(
        int
    )
    # A border of one pixel stands for everything beyond the crop.
    picked = np.ix_(np.clip(rows + 1, 0, len(crop) + 1), np.clip(columns + 1, 0, len(crop.T) + 1))
    grey, inside = np.pad(crop, 1, constant_values=crop.min())[picked], np.pad(mask, 1)[picked]
    grey = (grey - grey.min()) / max(np.ptp(grey), 1e-30)
    pixels = np.repeat((255 * grey).astype(np.uint8)[..., None], 3, axis=2)
    marked = (inside != np.roll(inside, 1, 0)) | (inside != np.roll(inside, 1, 1))
    marked[[0, 1, -2, -1]] = marked[:, [0, 1, -2, -1]] = True
    pixels[marked] = list(bytes.fromhex(QColor(colour).name()[1:]))
    image = QImage(
        pixels.data, THUMBNAIL_PX, THUMBNAIL_PX, 3 * THUMBNAIL_PX, QImage.Format.Format_RGB888
    )
    pixmap = QPixmap.fromImage(image.copy())
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
