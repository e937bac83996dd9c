"""Small named cases for MAMLE: cells drawn as thick lines, then blurred and made noisy."""

import cv2
import numpy as np

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.mamle import method
from cellsieve.engine.mamle.settings import MamleSettings

FINE = 4  # cells are drawn this many times larger, for smooth edges


def stroke(shape, points, width=10):
    """The share of each pixel that a round-ended line through (y, x) points covers."""
    canvas = np.zeros((shape[0] * FINE, shape[1] * FINE), np.uint8)
    path = np.round(np.array(points, float)[:, ::-1] * FINE).astype(np.int32)
    cv2.polylines(canvas, [np.vstack([path, path[-1:]])], False, 1, round(width * FINE))
    return cv2.resize(canvas.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA)


def photograph(cover, modality="fluorescence", seed=0):
    blurred = cv2.GaussianBlur(cover.astype(np.float32), (0, 0), 1.1)
    photons = 100 + 900 * blurred if modality == "fluorescence" else 3000 - 1800 * blurred
    return np.random.default_rng(seed).poisson(photons).astype(np.float32)


def bystanders(shape=(200, 200), length=18, width=10):
    """Ordinary cells along the top and the bottom, which leave the middle free."""
    spots = [(y, x) for y in (18, shape[0] - 18) for x in range(15, shape[1] - 30, 42)]
    return sum(stroke(shape, [(y, x), (y, x + length)], width) for y, x in spots)


def dividing_rod(centre, neck, shape=(200, 200)):
    """Two daughters end to end, joined by a neck that is `neck` pixels wide."""
    y, x = centre
    parts = [[(y, x - 21), (y, x - 5)], [(y, x + 5), (y, x + 21)]]
    daughters = [stroke(shape, part) for part in parts]
    return np.max([*daughters, stroke(shape, [(y, x - 5), (y, x + 5)], neck)], axis=0)


def stack_of(image):
    return image if isinstance(image, Stack) else Stack(image, "YX")


def segment(image, model=None, **options):
    """Return the Segmentation of an image's first frame."""
    settings = (model.settings if model else MamleSettings()).model_copy(update=options)
    segmenter, stack = method.segmenter(settings, model), stack_of(image)
    return segmenter.segment(stack.frame(), segmenter.calibrate(stack))


def labels_in(labels, cover):
    """The labels that hold a fair part of a drawn shape."""
    inside = labels[cover > 0.5]
    return {int(k) for k in np.unique(inside) if k and np.mean(inside == k) > 0.1}
