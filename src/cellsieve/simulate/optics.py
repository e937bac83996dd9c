"""Bacteria drawn as labels, and as each kind of microscope shows them."""

import math

import cv2
import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.mamle.settings import Modality

# The point spread function's sigma in cell widths: 0.12 micrometres beside a cell of one.
_BLUR = 0.12
_GEOMETRY = ("y", "x", "angle", "length", "width", "curvature", "waist")


def draw(cells: Array, shape: tuple[int, ...], modality: Modality) -> tuple[Labels, Array]:
    """Return the labels, 1 to n, and how much there is to see at each pixel: about 1 at most."""
    labels, matter = np.zeros(shape, np.uint32), np.zeros(shape, np.float32)
    # Cells differ far less in density than in how much of a fluorophore they hold.
    gains = cells["brightness"] ** (1.0 if modality in ("fluorescence", "membrane") else 0.25)
    table = np.column_stack([*(cells[name] for name in _GEOMETRY), gains])
    _draw(table, modality == "membrane", labels, matter, np.ones(shape, np.float32))
    return labels, matter


def photons(matter: Array, modality: Modality, width: float, rng: np.random.Generator) -> Array:
    """Return the light that reaches the camera, given what `draw` found there is to see."""
    matter = matter * (1 + 0.05 * _mottle(matter.shape, 0.5 * width, rng))
    sharp = _blur(matter, _BLUR * width)
    if modality == "phase":
        # The phase ring passes coarse detail unshifted: hence the halo, and bright gaps.
        light = 2500 * (np.exp(-1.8 * sharp) * (1 + 1.5 * _blur(matter, 0.9 * width)) + 0.15)
    elif modality == "brightfield":
        # Out of focus, each cell is a weak lens: a bright middle inside a dark rim.
        lens = _blur(matter, 0.16 * width) - _blur(matter, 0.28 * width)
        light = 4000 * (1 + 1.3 * lens + 0.008 * _mottle(matter.shape, 1.2 * width, rng))
    else:
        light = 12 + 260 * sharp + 70 * _blur(matter, 1.5 * width)
    down, right = (np.linspace(-0.8, 1.2, size, dtype=np.float32) ** 2 for size in matter.shape)
    return np.asarray(np.maximum(light, 0) * (1 - 0.04 * (down[:, None] + right)))


def _blur(image: Array, sigma: float) -> Array:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma))


def _mottle(shape: tuple[int, ...], grain: float, rng: np.random.Generator) -> Array:
    """Return smooth noise of about unit spread."""
    coarse = rng.standard_normal([int(size / grain) + 2 for size in shape], np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))


@compiled
def _draw(table: Array, membrane: bool, labels: Array, matter: Array, nearest: Array) -> None:
    """Draw each cell; where two overlap, the pixel goes to the one it lies deeper in."""
    for cell in range(len(table)):
        y, x, angle, length, width, curvature, waist, gain = table[cell]
        radius, sine, cosine = width / 2, math.sin(angle), math.cos(angle)
        curvature = curvature if abs(curvature) > 1e-6 else 1e-6
        half, margin = length / 2 - radius, 1.3 * radius + 1
        sag = abs(curvature) * half**2 / 2
        tall, wide = abs(sine) * half + sag + margin, abs(cosine) * half + sag + margin
        for row in range(max(int(y - tall), 0), min(int(y + tall) + 2, labels.shape[0])):
            for column in range(max(int(x - wide), 0), min(int(x + wide) + 2, labels.shape[1])):
                ahead = (column - x) * cosine + (row - y) * sine
                aside = (row - y) * cosine - (column - x) * sine
                # The place on the arc's circle, seen from its centre, in its radii.
                u, v = abs(ahead * curvature), 1 - aside * curvature
                circle = math.sqrt(u * u + v * v)
                across = (circle - 1) / curvature
                if abs(across) > margin:
                    continue
                along = math.atan2(u, v) / abs(curvature)
                beyond = along - min(max(along, waist * radius), half)
                out = math.sqrt(across**2 + circle * beyond**2) / radius
                thickness = math.sqrt(max(1 - out**2, 0.0))
                if out < nearest[row, column]:
                    nearest[row, column], labels[row, column] = out, cell + 1
                if membrane:
                    wall = math.exp(-(((out - 0.86) / 0.16) ** 2))
                    septum = min(3 * waist, 1.0) * math.exp(-((along / radius / 0.16) ** 2))
                    matter[row, column] += gain * (1.3 * wall + (0.25 + 1.6 * septum) * thickness)
                else:
                    matter[row, column] = max(matter[row, column], gain * thickness)
