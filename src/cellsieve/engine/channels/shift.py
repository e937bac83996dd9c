"""Measuring and undoing the shift between two channels, to a fraction of a pixel.

Channels need not look alike: a cell may be dark in one, and a ring or a spot in the other. Their
cross-correlation then has no peak at the shift, but over many cells it is symmetric about it.
So the shift is taken to be the correlation's centre of symmetry, where its convolution with
itself peaks.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import fft, ndimage

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.invalid.faults import faults_of
from cellsieve.engine.robust import MAD_TO_SD

# In pixels: the largest shift that is looked for, enough for two cameras on one stand.
MOST_SHIFT = 32
# In pixels: how far the correlation is followed around its centre, about a cell's width.
REACH = 16
# In pixels: Gaussians between which detail is kept. Finer is noise, and coarser is shading.
FINE, COARSE = 1.0, 4.0
# A frame is judged in its few most contrasted tiles, of at most this size along Z, Y and X.
TILE, TILES = (32, 384, 384), 4
# Fewer slices than this cannot show a shift along Z, and count as separate pictures.
FEWEST_SLICES = 8
# In standard deviations of the correlation: a lower peak may be chance.
LEAST_PEAK = 6.0
# Unrelated pictures of colonies reach a symmetry of 0.8, and related ones 0.9 or more.
LEAST_SYMMETRY = 0.85
# In standard deviations: brighter detail is capped, so that a speck of dirt does not decide.
CAP = 5.0
# In pixels: the steps in which the centre is sought, each around the best of the one before.
_STEPS = (0.2, 0.04, 0.01)


def measure_shifts(
    frames: Iterable[Sequence[Array]], reference: int
) -> list[tuple[float, ...] | None]:
    """Return how far each channel lies from `reference`, in pixels along each axis of the frames.

    A channel that shares no structure with it gets None.
    """
    sums: dict[int, Array] = {}
    for channels in frames:
        # Filled borders and hot pixels lie at the same place in all channels, whatever the shift.
        faults = [faults_of(channel).invalid for channel in channels]
        for box in _tiles(channels[reference]):
            spectra = [
                _spectrum(channel[box], None if invalid is None else invalid[box])
                for channel, invalid in zip(channels, faults, strict=True)
            ]
            for number, spectrum in enumerate(spectra):
                sums[number] = sums.get(number, 0) + spectrum * spectra[reference].conj()
    ndim, shifts = channels[reference].ndim, list[tuple[float, ...] | None]()
    for number, cross in sums.items():
        # The slices of a thin stack are summed, which leaves the shift within the plane.
        cross = cross.sum(axis=0) if ndim == 3 and len(cross) < FEWEST_SLICES else cross
        centre = np.zeros(0) if number == reference else _centre(fft.ifftn(cross).real)
        shifts.append(None if centre is None else (0.0,) * (ndim - len(centre)) + _rounded(centre))
    return shifts


def shifted_back(pixels: Array, shift: Sequence[float]) -> Array:
    """Move a channel onto the reference, by cubic interpolation. What comes into view is NaN."""
    for axis, distance in enumerate(shift):
        if distance:
            pixels = _moved(
                pixels.astype(np.result_type(pixels, np.float32), copy=False), distance, axis
            )
    return pixels


def _moved(pixels: Array, distance: float, axis: int) -> Array:
    whole, length = round(distance), pixels.shape[axis]
    if rest := distance - whole:
        # Keys' kernel keeps a spot's total brightness, and blurs it less than a linear one.
        x = np.abs(np.arange(-2, 3) - rest)
        near, far = (1.5 * x - 2.5) * x**2 + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2
        weights = np.select([x <= 1, x < 2], [near, far])
        pixels = ndimage.correlate1d(pixels, weights, axis, mode="nearest")
    sources = np.arange(length) + whole
    moved = pixels.take(sources, axis, mode="clip")
    np.moveaxis(moved, axis, 0)[(sources < 0) | (sources >= length)] = np.nan
    return moved


def _tiles(pixels: Array) -> Iterator[tuple[slice, ...]]:
    """Yield the tiles, all of one shape, with the most contrast between nearby pixels."""
    size = np.minimum(TILE[-pixels.ndim :], pixels.shape)
    counts = np.ceil(pixels.shape / size).astype(int)
    starts = [
        np.linspace(0, n - s, c).astype(int)
        for n, s, c in zip(pixels.shape, size, counts, strict=True)
    ]
    boxes = [
        tuple(slice(at[n], at[n] + s) for at, n, s in zip(starts, place, size, strict=True))
        for place in np.ndindex(*counts)
    ]

    def contrast(box: tuple[slice, ...]) -> float:
        return float(np.nansum(np.diff(pixels[box][..., ::4, ::4].astype(np.float32)) ** 2))

    yield from sorted(boxes, key=contrast, reverse=True)[: TILES if pixels.ndim == 2 else 1]


def _spectrum(pixels: Array, invalid: Mask | None) -> Array:
    """Return the Fourier transform of a tile's detail, at unit contrast and fading at the edges."""
    weight = np.ones(pixels.shape, np.float32) if invalid is None else (~invalid).astype(np.float32)
    image = np.where(weight, pixels, 0).astype(np.float32)

    def blurred(sigma: float) -> Array:
        total, share = (ndimage.gaussian_filter(a, sigma, axes=(-2, -1)) for a in (image, weight))
        return np.asarray(total / np.maximum(share, 1e-3))

    detail = (blurred(FINE) - blurred(COARSE)) * weight
    axes = range(image.ndim) if len(image) >= FEWEST_SLICES else (-2, -1)
    # Below this, what is left of a flat picture is the rounding of float32.
    if (spread := detail.std()) <= 1e-6 * np.abs(image).max():
        detail, spread = detail * 0, 1
    detail = np.clip(detail / spread, -CAP, CAP)
    for axis in axes:
        np.moveaxis(detail, axis, -1)[...] *= _fade(image.shape[axis])
    return np.asarray(fft.fftn(detail, axes=axes))


def _fade(length: int) -> Array:
    """Return weights that fall to 0 at both ends, so that the frame's edge is no structure."""
    inward = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    return np.asarray(np.sin(np.pi / 2 * np.minimum(inward / min(8, length / 4), 1)) ** 2)


def _centre(correlation: Array) -> Array | None:
    """Return the centre of symmetry of a circular correlation; None if chance explains it."""
    shape = np.array(correlation.shape)
    most = np.minimum(MOST_SHIFT, shape // 4)
    near = np.abs(_around(correlation, np.zeros_like(most), most))
    if not near.max() > LEAST_PEAK * MAD_TO_SD * np.median(near):
        return None
    # A window over every possible shift finds the centre; narrow ones, moved onto it, refine it.
    centre = np.zeros(len(shape))
    for width in (MOST_SHIFT + REACH, REACH, REACH, REACH):
        whole, reach = np.rint(centre).astype(int), np.minimum(width, shape // 2)
        window = _around(correlation, whole, reach)
        for axis, (half, off) in enumerate(zip(reach, centre - whole, strict=True)):
            lags = np.clip((np.arange(-half, half + 1) - off) / half, -1, 1)
            np.moveaxis(window, axis, -1)[...] *= np.cos(np.pi / 2 * lags**4)
        peak, symmetry = _self_convolution_peak(window)
        centre = whole + peak / 2 - reach
    return centre if symmetry >= LEAST_SYMMETRY else None


def _around(correlation: Array, centre: Array, reach: Array) -> Array:
    lags = [
        np.arange(c - r, c + r + 1) % n
        for c, r, n in zip(centre, reach, correlation.shape, strict=True)
    ]
    return np.asarray(correlation[np.ix_(*lags)])


def _self_convolution_peak(window: Array) -> tuple[Array, float]:
    """Return where a window convolved with itself is farthest from 0, and how symmetric it is.

    The symmetry is 1 if it is perfect. The peak is negative for a relief such as DIC's, whose
    correlation is odd about its centre.
    """
    shape = [fft.next_fast_len(2 * n) for n in window.shape]
    squared = fft.fftn(window, shape) ** 2
    peak = np.array(np.unravel_index(np.abs(fft.ifftn(squared)).argmax(), shape), float)
    for step in _STEPS:
        offsets, values = step * np.arange(-5, 6), squared
        for at, n in zip(peak, shape, strict=True):
            waves = np.exp(2j * math.pi * np.outer(fft.fftfreq(n), at + offsets))
            values = np.tensordot(values, waves, (0, 0))
        peak += offsets[list(np.unravel_index(np.abs(values).argmax(), values.shape))]
    return peak, float(np.abs(values).max() / (np.abs(squared).sum()))


def _rounded(centre: Array) -> tuple[float, ...]:
    # Adding zero turns -0.0 into 0.0.
    return tuple((centre.round(2) + 0.0).tolist())
