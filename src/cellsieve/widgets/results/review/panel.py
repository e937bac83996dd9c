"""The Review tab: the selection from three sides, and in the frames around it."""

import math
from functools import partial

import numpy as np
from qtpy.QtCore import QPointF, QRect, Qt, Signal
from qtpy.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QShowEvent
from qtpy.QtWidgets import QWidget

from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import GAP_PX, tooltip
from cellsieve.widgets.layers.canvas import Hit
from cellsieve.widgets.result_view.selection import SEED_COLOUR
from cellsieve.widgets.results.review.close_ups import CloseUp, CloseUps, close_ups
from cellsieve.widgets.state.document import Document

NOTHING = "Select an object, or press N, to see it closely."
SEED_PX = 3.5


class ReviewPanel(QWidget):
    """Shows close-ups of the selection. `clicked` gives a `Hit` in one, and the modifier keys."""

    clicked = Signal(object, object)

    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self.document: Document | None = None
        self.pictures: CloseUps | None = None
        self._worker = dock.new_worker()
        self.setMinimumHeight(150)
        self.setToolTip(
            tooltip(
                "The selection from each side, and its lineage in the frames before and after. "
                "Click here as in the image: to select, to seed a split or to add an object."
            )
        )

    def refresh(self) -> None:
        document = self.document
        if document is None or not document.selection:
            # The pictures stay, so that a missed object can still be added in them.
            self._worker.drop("pictures")
        elif self.isVisible():
            job = partial(close_ups, document.shown, document.stack, document.selection)
            # An edit may take the object away meanwhile. New pictures follow it.
            self._worker.submit(
                job, self._show, failed=lambda _: self._show(None), topic="pictures"
            )
        self.update()

    def set_document(self, document: Document | None) -> None:
        self.document, self.pictures = document, None
        self.refresh()

    def tiles(self) -> list[tuple[CloseUp, QRect]]:
        """Return each picture with its place: the sides above, as large as fits, then the strip."""
        if self.pictures is None:
            return []
        sides, strip = self.pictures
        width, height = self.width() + GAP_PX, self.height() + GAP_PX
        small = min(width // len(strip), 2 * height // 5) if strip else 0
        large, across = max(
            (min(width // across, (height - small) // math.ceil(len(sides) / across)), across)
            for across in range(1, len(sides) + 1)
        )
        tiles, top = [], 0
        for pictures, size, columns in ((sides, large, across), (strip, small, len(strip) or 1)):
            for place, picture in enumerate(pictures):
                row, column = divmod(place, columns)
                corner = (width - size * columns) // 2 + column * size, top + row * size
                if picture is not None:
                    tiles.append((picture, QRect(*corner, size - GAP_PX, size - GAP_PX)))
            top += size * math.ceil(len(pictures) / columns)
        return tiles

    def _show(self, pictures: CloseUps | None) -> None:
        self.pictures = pictures
        self.update()

    def showEvent(self, event: QShowEvent) -> None:  # noqa: N802
        self.refresh()

    def paintEvent(self, event: QPaintEvent) -> None:  # noqa: N802
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            if self.pictures is None or self.document is None:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, NOTHING)
                return
            now = self.pictures.sides[0].t
            for picture, place in self.tiles():
                size = len(picture.pixels)
                image = QImage(
                    picture.pixels.data, size, size, 3 * size, QImage.Format.Format_RGB888
                )
                painter.drawImage(place, image)
                _caption(painter, place, picture.title, bold=picture.title == str(now))
                painter.setPen(QColor("black"))
                painter.setBrush(QColor(SEED_COLOUR))
                for seed in self.document.drawn_seeds if picture.t == now else ():
                    down, across = picture.shares_of(seed) * place.width()
                    centre = QPointF(place.x() + across, place.y() + down)
                    painter.drawEllipse(centre, SEED_PX, SEED_PX)

    def mousePressEvent(self, event: QMouseEvent) -> None:  # noqa: N802
        at = event.position().toPoint()
        for picture, place in self.tiles():
            if place.contains(at) and self.document and event.button() == Qt.MouseButton.LeftButton:
                shares = np.array([at.y() - place.y(), at.x() - place.x()]) / place.width()
                voxel, shape = (
                    picture.voxel_at(*shares),
                    self.document.result.run.geometry.frame_shape,
                )
                if ((voxel >= 0) & (voxel < shape)).all():
                    self.clicked.emit(Hit(picture.t, voxel[None]), event.modifiers())


def _caption(painter: QPainter, place: QRect, text: str, *, bold: bool) -> None:
    """Write in a picture's corner, on a ground that is legible over any image."""
    size = painter.fontMetrics().size(0, text)
    corner = QRect(place.topLeft(), size).adjusted(0, 0, GAP_PX, 0)
    painter.fillRect(corner, QColor("#0072b2") if bold else QColor(0, 0, 0, 150))
    painter.setPen(QColor("white"))
    painter.drawText(corner, Qt.AlignmentFlag.AlignCenter, text)
