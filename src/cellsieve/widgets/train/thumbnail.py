"""A sample drawn as a small icon."""

import numpy as np
from qtpy.QtGui import QColor, QIcon, QImage, QPixmap

from cellsieve.engine.training.sample import Sample

THUMBNAIL_PX = 44
# A thumbnail's side, in lengths of its object.
SURROUNDINGS = 1.4


def thumbnail(sample: Sample, colour: str) -> QIcon:
    """RenderedPlot a sample's widest slice, with its outline and a frame in `colour`."""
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
