"""A first guess at the cell width, from the network's scale output at each octave."""

from fractions import Fraction

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.calibration.windows import busiest_windows
from cellsieve.engine.mamle.constants import (
    CONTRAST_FLOOR,
    SCALE_WINDOW,
    SCALE_WINDOWS,
    STRIDE,
    WIDTH_CLASSES,
)
from cellsieve.engine.mamle.preprocess.maps import preprocess
from cellsieve.engine.mamle.preprocess.scale import zoomed

# How much each of the `WIDTH_CLASSES` counts: the open-ended ones say only "not at this octave".
TRUST = np.array([0, 0.5, 1, 1, 1, 1, 0.5, 0])
LEAST_VOTES = 1.0  # blocks of 4 x 4 pixels: less than any cell has
RIVAL = 0.25  # of the best width's votes: another peak this high is worth trying too
# Coarser octaves are skipped where there are clear votes for the narrower classes, and beside
# those a negligible share for the widest three.
CLEAR_VOTES, NO_VOTES, WIDE_CLASSES = 50, 0.003, 3


def likely_widths(image: Array, brightness_range: float) -> list[float]:
    """Return the one or two widths at which the network sees most cells, the better first."""
    votes = width_votes(image, brightness_range)
    padded = np.pad(votes, 1)
    around = padded[:-2] + votes + padded[2:]
    peaks = np.flatnonzero((votes >= padded[:-2]) & (votes > padded[2:]) & (around > LEAST_VOTES))
    peaks = peaks[np.argsort(-around[peaks], kind="stable")][:2]
    peaks = peaks[around[peaks] > RIVAL * around.max()]
    steps = peaks + (padded[2:] - padded[:-2])[peaks] / around[peaks]
    return [float(WIDTH_CLASSES[0] * 2 ** (step / 2)) for step in steps]


def width_votes(image: Array, brightness_range: float) -> Array:
    """Count the blocks that lie in cells of each width: the first class, and half octaves up."""
    octaves: list[Array] = []
    while not octaves or min(image.shape) >= STRIDE:
        votes, zoom = np.zeros(len(WIDTH_CLASSES)), Fraction(1)
        for window in busiest_windows(image, brightness_range, zoom, SCALE_WINDOW, SCALE_WINDOWS):
            logits = preprocess(image[window], zoom, CONTRAST_FLOOR * brightness_range).scale
            shares = np.exp(logits - logits.max(axis=0))
            shares /= shares.sum(axis=0)
            # Squared, so that wide areas of slight suspicion do not outvote a few clear cells.
            votes += np.square(shares[1:]).sum(axis=(1, 2))
        octaves.append(votes * TRUST)
        narrow, wide = votes[:-WIDE_CLASSES].sum(), votes[-WIDE_CLASSES:].sum()
        if narrow > CLEAR_VOTES and wide < NO_VOTES * narrow:
            break
        image = zoomed(image, Fraction(1, 2))
    total = np.zeros(2 * len(octaves) + len(WIDTH_CLASSES))
    for octave, votes in enumerate(octaves):
        total[2 * octave : 2 * octave + len(votes)] += votes
    return total
