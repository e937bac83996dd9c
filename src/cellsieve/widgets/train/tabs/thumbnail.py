"""A sample or a box drawn as a small icon."""

import numpy as np
from qtpy.QtGui import QColor, QIcon, QImage, QPixmap

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.outline import bounding_box
from cellsieve.engine.training.sample import Sample
from cellsieve.widgets.controls.elements import untinted_icon

THUMBNAIL_PX = 44
# A thumbnail's side, as a multiple of the object's longest extent.
SURROUNDINGS = 1.4


def thumbnail(sample: Sample, colour: str) -> QIcon:
    """Draw a sample's widest slice, with its outline and a frame in `colour`."""
    crop, mask = sample.crop, sample.mask
    if mask.ndim == 3:
        widest = mask.sum(axis=(1, 2)).argmax()
        crop, mask = crop[widest], mask[widest]
    return _icon(crop, mask, mask, SURROUNDINGS, colour)


def box_thumbnail(box: FinishedBox, colour: str) -> QIcon:
    """Draw a box's fullest slice, with its outlines and a frame in `colour`."""
    crop, labels = box.crop, box.labels
    if labels.ndim == 3:
        fullest = (labels.clip(-1, 1) + 1).sum(axis=(1, 2)).argmax()
        crop, labels = crop[fullest], labels[fullest]
    return _icon(crop, labels.clip(0), labels >= 0, 1, colour)


def _icon(crop: Array, labels: Array, subject: Array, widening: float, colour: str) -> QIcon:
    sides = bounding_box(subject)
    centre = np.array([(side.start + side.stop - 1) / 2 for side in sides])
    side = widening * max(side.stop - side.start for side in sides)
    rows, columns = np.rint(centre[:, None] + np.linspace(-side, side, THUMBNAIL_PX) / 2).astype(
        int
    )
    # Positions outside the crop are clipped to a one-pixel border of background.
    picked = np.ix_(np.clip(rows + 1, 0, len(crop) + 1), np.clip(columns + 1, 0, len(crop.T) + 1))
    grey, inside = np.pad(crop, 1, constant_values=crop.min())[picked], np.pad(labels, 1)[picked]
    grey = (grey - grey.min()) / max(np.ptp(grey), 1e-30)
    pixels = np.repeat((255 * grey).astype(np.uint8)[..., None], 3, axis=2)
    marked = (inside != np.roll(inside, 1, 0)) | (inside != np.roll(inside, 1, 1))
    marked[[0, 1, -2, -1]] = marked[:, [0, 1, -2, -1]] = True
    pixels[marked] = list(bytes.fromhex(QColor(colour).name()[1:]))
    image = QImage(
        pixels.data, THUMBNAIL_PX, THUMBNAIL_PX, 3 * THUMBNAIL_PX, QImage.Format.Format_RGB888
    )
    return untinted_icon(QPixmap.fromImage(image.copy()))
