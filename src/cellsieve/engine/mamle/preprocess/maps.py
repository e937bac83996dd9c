"""The network's view of an image."""

from dataclasses import dataclass
from fractions import Fraction

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.constants import STRIDE
from cellsieve.engine.mamle.networks import run_network
from cellsieve.engine.mamle.preprocess.contrast import local_contrast
from cellsieve.engine.mamle.preprocess.scale import padded_to, zoomed

COARSE = 4  # px


@dataclass(frozen=True, eq=False)
class Maps:
    """One image at the working scale.

    Attributes
    ----------
    shape, zoom
        The image's own shape, and the factor by which it was resampled.
    contrast
        What the network was shown.
    detail
        The fine detail, over the contrast floor. Unlike `contrast`, it is as faint as the image is.
    foreground
        The probability of lying in a cell.
    depth
        The distance from the cell's edge, over the greatest in that cell.
    contact
        The probability of lying between two cells that touch.
    scale
        The logits of background and of each of the `WIDTH_CLASSES`, for blocks `COARSE` wide.
    layers
        The network's own features, at 1/2, 1/4 and 1/8 of the resolution.
    """

    shape: tuple[int, ...]
    zoom: Fraction
    contrast: Array
    detail: Array
    foreground: Array
    depth: Array
    contact: Array
    scale: Array
    layers: tuple[Array, ...]


def preprocess(image: Array, zoom: Fraction, floor: float) -> Maps:
    """Resample a 2D image, even out its contrast down to `floor`, and run the network."""
    working = zoomed(image, zoom)
    rows, columns = working.shape
    contrast = local_contrast(padded_to(working, STRIDE), floor)
    fine, scale, *layers = (out[0] for out in run_network("maps", contrast[None, None]))
    contrast, foreground, depth, contact = (
        np.ascontiguousarray(plane[:rows, :columns]) for plane in (contrast, *fine)
    )
    blocks = np.s_[:, : -(-rows // COARSE), : -(-columns // COARSE)]
    detail = (cv2.blur(working, (3, 3)) - cv2.blur(working, (7, 7))) / floor
    planes = contrast, detail, foreground, depth, contact, scale[blocks]
    return Maps(image.shape, zoom, *planes, tuple(layers))
