"""From a specimen to the light that reaches the camera."""

import math

import cv2
import numpy as np
from numpy.random import Generator
from scipy import fft

from cellsieve.engine.data.arrays import Array
from cellsieve.simulate.specimens.specimen import Optics, Specimen
from cellsieve.simulate.specimens.textures import blur, log_uniform, sometimes

LEAST_BLUR = 0.5  # px: a pixel's own


def light(specimen: Specimen, dirt: Array, optics: Optics, rng: Generator) -> Array:
    """Image a specimen with the mass in `dirt`, through a microscope that is drawn at random."""
    width = specimen.width
    sigma = max(specimen.finest * width * log_uniform(rng, 0.6, 1.65), LEAST_BLUR)
    if optics in ("fluorescence", "membrane"):
        glow = specimen.dye if optics == "fluorescence" else specimen.membrane
        glow = glow + dirt + sometimes(rng, 0.5, 0, 0.05) * np.abs(specimen.device)
        image = blur(glow, sigma * (0.8 if optics == "membrane" else 1))
        if rng.random() < 0.12:  # deconvolved
            return np.maximum(image - rng.uniform(0.3, 0.9) * blur(image, 2.5 * sigma), 0)
        return np.asarray(image + rng.uniform(0, 1.2) * blur(glow, width * rng.uniform(0.3, 1.5)))
    mass = specimen.mass + dirt + specimen.device
    if optics == "stained":
        return np.asarray(np.exp(-log_uniform(rng, 0.8, 4) * blur(mass, sigma)))
    if optics == "phase":
        return _phase_contrast(mass, width, sigma, specimen.finest, rng)
    angle = rng.uniform(0, 7)
    sharp = blur(mass, sigma)
    down, right = (cv2.Sobel(sharp, -1, *order, scale=sigma / 4) for order in ((0, 1), (1, 0)))
    relief = math.sin(angle) * down + math.cos(angle) * right
    if optics == "dic":
        return np.asarray(1 + relief + rng.normal(0, 0.04) * sharp)
    image = _defocused(mass, sigma, rng)
    # Steep sides bend light out of the objective, cells and their walls absorb it, and the lamp
    # may be off centre.
    contrast = float(np.abs(image - 1).max())
    image *= np.exp(-sometimes(rng, 0.6, 0, 3) * contrast * (down**2 + right**2))
    image *= np.exp(-sometimes(rng, 0.4, 0, 0.5) * contrast * np.abs(sharp))
    image *= np.exp(-sometimes(rng, 0.3, 0.5, 3) * contrast * blur(specimen.membrane, sigma))
    return np.asarray(image + sometimes(rng, 0.35, 0, 0.6) * contrast * relief)


def _phase_contrast(
    mass: Array, width: float, sigma: float, finest: float, rng: Generator
) -> Array:
    """Zernike's ring dims and advances the coarse part of the wave: hence halos and shade-off."""
    # Large cells are thicker, and may delay the wave so much that they turn bright.
    delay = log_uniform(rng, 0.3, 1.0 if finest > 0.1 else 2.6) * blur(mass, 0.6 * sigma)
    wave = np.dstack([np.cos(delay), np.sin(delay)])
    wave = blur(wave, 0.5 * sigma)
    halo = sigma * log_uniform(rng, 2.5, 9)
    near = rng.uniform(0.3, 1)
    coarse = near * blur(wave, halo) + (1 - near) * rng.uniform(0.5, 1) * blur(wave, 3 * halo)
    ring = rng.uniform(0.3, 0.65)
    passed = wave - coarse
    real, imaginary = passed[..., 0] + ring * coarse[..., 1], passed[..., 1] - ring * coarse[..., 0]
    image = blur(real**2 + imaginary**2, 0.65 * sigma)
    if rng.random() < 0.45:  # a little out of focus
        fringes = blur(image, sigma) - blur(image, 1.8 * sigma)
        image = image + rng.uniform(-0.7, 1.2) * fringes
    return image


def _defocused(mass: Array, sigma: float, rng: Generator) -> Array:
    """Propagate the wave a little way past the focus, where cells act as lenses."""
    margin = int(6 * sigma) + 2
    padding = [
        (margin, fft.next_fast_len(side + 2 * margin) - side - margin) for side in mass.shape
    ]
    delay = np.pad(mass, padding, mode="edge") * log_uniform(rng, 0.3, 2)
    rows, columns = (2 * np.pi * sigma * fft.fftfreq(side).astype("f4") for side in delay.shape)
    distance = rng.choice([-1, 1]).item() * log_uniform(rng, 0.3, 2.2)
    exponent = np.complex64(-rng.uniform(0.1, 0.45) + 1j * distance)
    spectrum = fft.fft2(np.cos(delay) + 1j * np.sin(delay))
    spectrum *= np.exp(exponent * rows**2)[:, None] * np.exp(exponent * columns**2)
    wave = fft.ifft2(spectrum)[margin : margin + mass.shape[0], margin : margin + mass.shape[1]]
    image = (wave.real**2 + wave.imag**2).astype(np.float32)
    return blur(image, sigma * rng.uniform(0.3, 0.7) * max(abs(distance), 1))
