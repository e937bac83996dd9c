"""A sample drawn as a small icon."""

import numpy as np
from qtpy.QtGui import QColor, QIcon, QImage, QPixmap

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
    voxels = np.argwhere(mask)
    centre = (voxels.min(axis=0) + voxels.max(axis=0)) / 2
    side = SURROUNDINGS * (np.ptp(voxels, axis=0).max() + 1)
    rows, columns = np.rint(centre[:, None] + np.linspace(-side, side, THUMBNAIL_PX) / 2).astype(
        int
    )
    # Positions outside the crop are clipped to a one-pixel border of background.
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
    return untinted_icon(QPixmap.fromImage(image.copy()))
