"""What is not a cell: specks, fibres, pillars, walls, dust on the optics, and filled borders."""

import math

import numpy as np
from numpy.random import Generator

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.simulate.specimens.textures import blur, clouds, line, log_uniform, spots, step
from cellsieve.simulate.specimens.tubes import rasterise, tubes


def debris(shape: tuple[int, ...], width: float, rng: Generator) -> Array:
    """Return the mass of specks and fibres, which are far thinner than a cell."""
    mass = np.zeros(shape, np.float32)
    if rng.random() < 0.5:
        count = log_uniform(rng, 0.005, 0.3) * mass.size / width**2
        sigma = width * rng.uniform(0.03, 0.11)
        mass += log_uniform(rng, 0.1, 0.9) * spots(shape, count, sigma, rng)
    if rng.random() < 0.15:
        starts = rng.random((2, 2)) * shape @ [1j, 1]
        turns = np.cumsum(rng.normal(0, rng.uniform(0, 0.4), (2, 8)), 1) + rng.uniform(0, 7, (2, 1))
        points = starts[:, None] + np.cumsum(np.exp(1j * turns), 1) * width * rng.uniform(1, 4)
        table = tubes(points, np.array(width * rng.uniform(0.03, 0.12)), np.arange(2))
        mass += log_uniform(rng, 0.05, 0.5) * step(rasterise(table, shape, rng).depth)
    return mass


def obstacles(shape: tuple[int, ...], width: float, rng: Generator) -> Array:
    """Return the signed depth in a wall, or in a few pillars far wider than a cell."""
    if rng.random() < 0.35:
        return _beyond_a_line(shape, rng)
    y, x = np.indices(shape, np.float32)
    radius, power = width * rng.uniform(1.5, 3.5), rng.uniform(2, 5)
    depths = [
        radius - (abs(y - row) ** power + abs(x - column) ** power) ** (1 / power)
        for row, column in (rng.random((rng.integers(1, 4), 2)) * shape).tolist()
    ]
    return np.asarray(np.max(depths, axis=0))


def shadows(shape: tuple[int, ...], width: float, dirty: float, rng: Generator) -> Array:
    """Return a background's unevenness, in units of the cells' contrast; `dirty` is a chance."""
    image = log_uniform(rng, 0.004, 0.1) * clouds(shape, width * log_uniform(rng, 0.2, 3), rng)
    image += log_uniform(rng, 0.01, 0.5) * clouds(shape, width * rng.uniform(14, 30), rng)
    if rng.random() < dirty:
        dirt = clouds(shape, width * rng.uniform(0.25, 0.8), rng)
        image += rng.uniform(0.04, 0.17) * np.clip(
            dirt + rng.uniform(0, 1), -2, rng.uniform(0, 2.5)
        )
    if rng.random() < 0.35:  # dirt far out of focus
        count = log_uniform(rng, 0.003, 0.15) * image.size / width**2
        blots = spots(shape, count, width * rng.uniform(0.2, 0.7), rng)
        image += log_uniform(rng, 0.05, 0.35) * rng.choice([-1, -1, 1]).item() * blots
    if rng.random() < 0.2:  # dust on a lens casts rings
        y, x = np.indices(shape, np.float32)
        for row, column in (rng.random((3, 2)) * shape).tolist():
            away = np.hypot(y - row, x - column) / (width * rng.uniform(0.4, 1.5))
            image += rng.normal(0, 0.12) * np.cos(3 * away**1.4) * line(away, 1.1)
    if rng.random() < 0.1:  # a camera's columns
        image += blur(rng.normal(0, 0.03, (1, shape[1])).astype(np.float32), rng.uniform(0, 2))
    return image


def filled_border(shape: tuple[int, ...], rng: Generator) -> Mask:
    """Return the pixels that aligning or rotating an image would leave blank."""
    return np.asarray(_beyond_a_line(shape, rng) > 0)


def _beyond_a_line(shape: tuple[int, ...], rng: Generator) -> Array:
    y, x = np.indices(shape, np.float32)
    angle = math.pi / 2 * int(rng.integers(4)) + rng.normal(0, 0.3) * (rng.random() < 0.5)
    along = (y / shape[0] - 0.5) * math.sin(angle) + (x / shape[1] - 0.5) * math.cos(angle)
    return np.asarray((along - rng.uniform(0.2, 0.45)) * min(shape))
