"""From pixels to the maps that every later stage reads: contrast, foreground and valleys."""

from typing import NamedTuple

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.filters import smooth, square, thinned
from cellsieve.engine.mamle.optics import NARROWEST, OPTICS, WIDTH
from cellsieve.engine.mamle.settings import Modality
from cellsieve.engine.mamle.survey import Survey

SMOOTHING = 0.08 * WIDTH  # sigma: calms pixel noise and leaves a septum
NOISE_KEPT = 0.35  # the share of white noise that this smoothing lets through
SIGNIFICANT = 6.0  # noise deviations: pure noise all but never has this much contrast
FAINTEST = 0.25  # of the typical contrast of cells: anything fainter is halo or debris
ABOVE_TEXTURE = 2.5  # of the same, where what looked like cells is the background's own texture
DARKEST = 0.25  # of the background's brightness: keeps the logarithm of phase contrast finite
KNEE = 0.5  # of the brightness range: above it, fluorescence is compressed
STRAIGHT = 6.0  # noise deviations over which either curve stays nearly straight
PINHOLE = 0.15 * WIDTH**2  # holes smaller than this are noise
SPECK = 0.45 * WIDTH**2  # less than the foreground of any whole cell
LUMEN = 0.6 * WIDTH  # no point inside a cell is further than this from its membrane
TINY = 1e-6  # of the image's range: the rounding error of float32 filters


class Maps(NamedTuple):
    """One image at the working scale, with cells bright.

    Attributes
    ----------
    contrast
        Brightness above the background.
    peak
        The greatest contrast nearby.
    depth
        The distance to the background; 0 outside the foreground.
    valley, ridge
        How strongly the brightness curves up, as between cells, and down, as along one.
    """

    contrast: Array
    peak: Array
    depth: Array
    valley: Array
    ridge: Array


def make_maps(image: Array, modality: Modality, survey: Survey) -> Maps:
    """Resample an image by the survey's ``cell_width`` and find its foreground."""
    optics, zoom = OPTICS[modality], WIDTH / max(survey["cell_width"], NARROWEST)
    signal = filters.resized(image, tuple(max(round(side * zoom), 1) for side in image.shape))
    # Enlarging hides noise from the second estimate, and correlated noise escapes the first.
    noise = max(
        survey.once("noise", lambda: filters.noise_level(image)) * zoom,
        survey.once("working_noise", lambda: filters.noise_level(signal)),
    )
    signal, slope = _signal(signal, modality, noise, survey)
    floor = SIGNIFICANT * NOISE_KEPT * noise * slope + 100 * TINY
    faintest = ABOVE_TEXTURE if survey.get("texture") else survey.get("faintest", FAINTEST)
    smoothed = smooth(signal, SMOOTHING)
    if modality == "brightfield":
        contrast = smoothed - smooth(smoothed, optics.background)
        peak = _peak(contrast, 0.6 * WIDTH)
        low, high = _two_levels(peak, survey)
        # A lawn has no background: its lower level is cells too, and must not be doubled.
        mask = (contrast > 0) & (peak > max(faintest * high, min(2 * low, 0.45 * high), floor))
        # The halo is as far below the background as the cell is above it.
        contrast += peak
        peak *= 2
    else:
        contrast = filters.top_hat(smoothed, optics.background)
        peak = _peak(contrast, WIDTH)
        low, high = _two_levels(contrast, survey)
        mask = contrast > max(faintest * high, min(low, 0.5 * high))
        mask &= contrast > optics.level * peak
        mask &= smoothed - smooth(smoothed, 0.45 * WIDTH) > -optics.trough * peak
        # Phase contrast's logarithm magnifies the noise as far as the background is dark.
        mask &= contrast > (floor * np.exp(smoothed - contrast) if modality == "phase" else floor)
    del smoothed
    if modality == "membrane":
        mask = filters.morphed(_enclosed(mask), cv2.MORPH_ERODE)
    mask = filters.fill_holes(filters.morphed(mask, cv2.MORPH_OPEN), PINHOLE)
    if survey.get("texture"):
        # The highest peaks of a texture still clear the floor, but only as specks.
        mask = ~filters.fill_holes(~mask, SPECK)
    depth = np.minimum(filters.depth(mask), 4 * WIDTH)
    valley, ridge = filters.curvatures(signal, optics.detail)
    if modality == "membrane":
        # Bright lines part these cells, and where the lines blur together their outline does.
        inside = np.where(mask, np.float32(1.5), np.float32(0))
        waist, body = filters.curvatures(np.minimum(depth / (WIDTH / 2), 1.5), 0.15 * WIDTH)
        valley, ridge = ridge * inside + waist * peak, valley * inside + body * peak
    return Maps(contrast, peak, depth, valley, ridge)


def _signal(image: Array, modality: Modality, noise: float, survey: Survey) -> tuple[Array, float]:
    """Return the image with cells bright and near 1, and the factor that scaled its noise."""
    signal = image * np.float32(survey["polarity"])
    low = survey.once("lowest", lambda: np.quantile(thinned(signal), 0.01))
    top = survey.once("highest", lambda: float(cv2.blur(signal, (3, 3)).max()))
    span = max(top - low, TINY * abs(top), noise) or 1.0
    signal -= low
    signal /= span
    # Noise and texture must see a straight line, or an empty frame's are bent into cells.
    least_bend = 1.0 if survey.get("texture") else max(STRAIGHT * noise / span, 0.01)
    if modality == "phase":
        # Cells absorb: the logarithm opens up the dim gaps inside a colony.
        ground = survey.once("ground", lambda: 1 - np.median(thinned(signal)))
        offset = max(DARKEST * ground, least_bend)
        signal = np.maximum(np.subtract(1, signal, out=signal), 0, out=signal)
        signal += offset
        return np.negative(np.log(signal, out=signal), out=signal), 1 / span
    if modality == "fluorescence":
        # Compression lets a dim cell show beside a bright one.
        bright = survey.once("bright", lambda: max(np.quantile(thinned(signal), 0.99), 0.1))
        knee = max(KNEE * bright, least_bend)
        signal /= knee
        return np.arcsinh(signal, out=signal), 1 / (knee * span)
    return signal, 1 / span


def _peak(contrast: Array, reach: float) -> Array:
    peak = cv2.blur(cv2.dilate(contrast, square(reach)), (5, 5))
    return np.maximum(peak, TINY, out=peak)


def _two_levels(contrast: Array, survey: Survey) -> tuple[float, float]:
    """Return the typical contrast of the background and of the cells."""
    # The root keeps a few bright objects from taking Otsu's upper class for themselves.
    roots = np.sqrt(thinned(contrast))
    upper = roots >= min(filters.otsu(roots), roots.max())
    return (
        survey.typical("background_root", roots[~upper], np.ones_like(roots[~upper])) ** 2,
        survey.typical("foreground_root", roots[upper], np.ones_like(roots[upper])) ** 2,
    )


def _enclosed(membranes: Mask) -> Mask:
    """Add the spaces between membranes that are narrow enough to be a cell's inside."""
    spaces, areas = filters.components(~membranes)
    narrow = np.ones(len(areas), bool)
    narrow[spaces[filters.depth(~membranes) > LUMEN]] = False
    return np.asarray(narrow[spaces])
