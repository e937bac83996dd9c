"""The selection and the seeds of a split, drawn so that they hide little of the image."""

import numpy as np
from scipy import ndimage

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.edit.masks import box_around, outlines
from cellsieve.widgets.layers.colours import HIGHLIGHT
from cellsieve.widgets.state.document import Document

# Selected objects take turns with these, so that the parts of a split can be told apart.
SELECTION_COLOURS = (HIGHLIGHT, "#00ffff", "#ff9500")
SEED_COLOUR, SEED = "#ffffff", len(SELECTION_COLOURS) + 1
# A seed's radius, as a share of its object's.
SEED_RADII = 0.2


def selection_marks(document: Document, t: int, *, as_hoops: bool) -> Array | None:
    """Return a frame with the selected objects and the seeds numbered by colour; None if empty.

    A slice of it is shown as contours. napari has none in 3D, so there each object is three hoops.
    """
    selection = np.array(document.selection, np.int64)
    here = np.isin(selection, document.labels[document.objects["t"] == t])
    if not here.any():
        return None
    labels = document.frame(t)
    marks = np.zeros(labels.shape, np.uint8)
    turns = dict(zip(selection[here].tolist(), range(len(selection)), strict=False))
    for label, outline in outlines(labels, selection[here]):
        mask = _hoops(outline.mask) if as_hoops and labels.ndim == 3 else outline.mask
        marks[outline.box][mask] = turns[label] % len(SELECTION_COLOURS) + 1
    spacing = np.array(document.result.run.geometry.spacing)
    for seed in map(np.array, document.drawn_seeds):
        reach = np.maximum(SEED_RADII * document.radius(selection[0]), spacing[-1]) / spacing
        box = box_around(seed - reach.astype(int), seed + reach.astype(int), labels.shape)
        offsets = (np.moveaxis(np.mgrid[box], 0, -1) - seed) / reach
        marks[box][np.linalg.norm(offsets, axis=-1) <= 1] = SEED
    return marks


def _hoops(mask: Array) -> Array:
    """Return the edges of a mask's three middle sections."""
    hoops = np.zeros_like(mask)
    for axis, middle in enumerate(np.rint(ndimage.center_of_mass(mask)).astype(int)):
        section = np.moveaxis(mask, axis, 0)[middle]
        np.moveaxis(hoops, axis, 0)[middle] |= section & ~ndimage.binary_erosion(section)
    return hoops
