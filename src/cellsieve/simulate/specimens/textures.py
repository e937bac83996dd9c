"""Random numbers and random float32 images."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from cellsieve.engine.data.arrays import Array


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return low * math.pow(high / low, rng.random())


def sometimes(rng: Generator, chance: float, low: float, high: float) -> float:
    """Draw a uniform number with this chance, and otherwise 0."""
    return rng.uniform(low, high) if rng.random() < chance else 0.0


def blur(image: Array, sigma: float) -> Array:
    """Blur with a Gaussian; a wide one works on a shrunken copy, which is far quicker."""
    if sigma < 0.2:
        return image
    if sigma < 4:
        return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma, borderType=cv2.BORDER_REFLECT))
    size = image.shape[1::-1]
    coarse = [max(round(2 * side / sigma), 1) for side in size]
    small = blur(cv2.resize(image, coarse, interpolation=cv2.INTER_AREA), 1.95)
    return np.asarray(cv2.resize(small, size, interpolation=cv2.INTER_CUBIC))


def mottle(shape: tuple[int, ...], grain: float, rng: Generator) -> Array:
    """Return smooth noise of about unit spread, with features about `grain` pixels across."""
    coarse = rng.standard_normal([int(size / grain) + 2 for size in shape], np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))


def clouds(shape: tuple[int, ...], grain: float, rng: Generator) -> Array:
    """Return noise of about unit spread with features of three sizes around `grain`."""
    weights = np.sqrt(rng.dirichlet([1, 2, 1])).tolist()
    grains = (max(grain * factor, 1) for factor in (0.43, 1, 2.3))
    layers = [w * mottle(shape, g, rng) for w, g in zip(weights, grains, strict=True)]
    return np.asarray(np.sum(layers, axis=0))


def spots(shape: tuple[int, ...], count: float, sigma: float, rng: Generator) -> Array:
    """Return about `count` Gaussian spots with peaks around 1."""
    image, sigma = np.zeros(shape, np.float32), max(sigma, 0.5)
    places = rng.integers(image.size, size=rng.poisson(count))
    image.flat[places] = rng.lognormal(0, 0.4, len(places)) * 2 * np.pi * sigma**2
    return blur(image, sigma)


def fibres(shape: tuple[int, ...], grain: float, rng: Generator) -> Array:
    """Return wavy streaks of about unit spread, about `grain` pixels wide."""
    y, x = np.indices(shape, np.float32)
    angle, stretch = rng.uniform(0, np.pi), rng.uniform(2, 8)
    along = (y * math.sin(angle) + x * math.cos(angle)) / stretch
    across = y * math.cos(angle) - x * math.sin(angle) + 3 * grain * mottle(shape, 14 * grain, rng)
    noise = rng.standard_normal((128, 128), np.float32)
    return np.asarray(
        cv2.remap(noise, along / grain, across / grain, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)
    )


def step(distance: Array, softness: float = 1.0) -> Array:
    """Turn a signed distance into a mask whose edge is `softness` pixels wide."""
    return np.asarray(np.clip(distance / softness + 0.5, 0, 1))


def line(distance: Array, sigma: float) -> Array:
    """Turn a signed distance into a line along its zero."""
    return np.asarray(np.exp(-np.minimum(np.square(distance / max(sigma, 0.45)) / 2, 20)))
