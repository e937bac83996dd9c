"""Budding yeast, free or held in traps."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from cellsieve.engine.data.arrays import Array
from cellsieve.simulate.bacteria import CELL
from cellsieve.simulate.pushing import push_apart
from cellsieve.simulate.specimens.crowds import centres, crowd
from cellsieve.simulate.specimens.specimen import Optics, Specimen
from cellsieve.simulate.specimens.textures import clouds, line, log_uniform, sometimes, spots, step
from cellsieve.simulate.specimens.tubes import ellipses, rasterise, tubes


def yeast(shape: tuple[int, ...], width: float, optics: Optics, rng: Generator) -> Specimen:
    """Ovals with buds and vacuoles; in some fields they grow mating projections."""
    spread, oval = rng.uniform(0.06, 0.25), rng.uniform(0.05, 0.5)

    def sizes(count: int) -> tuple[Array, Array]:
        widths = 1.08 * width * rng.lognormal(0, spread, count)
        return widths * (1 + oval * rng.random(count)), widths

    cells = _budded(crowd(sizes, shape, rng, dense=0.35), rng)
    push_apart(cells, -width * rng.uniform(0.02, 0.14), 12)
    return _draw(cells, shape, width, rng)


def traps(shape: tuple[int, ...], width: float, optics: Optics, rng: Generator) -> Specimen:
    """A lattice of pairs of pillars, most of which hold a cell or a few."""
    pitch, heading = width * rng.uniform(4, 7), np.exp(1j * rng.uniform(0, 7))
    rows, columns = (np.arange(rng.uniform(0, min(pitch, side)), side, pitch) for side in shape)
    places = (columns + 1j * rows[:, None]).ravel()
    long, wide = width * rng.uniform(1.1, 1.6), width * rng.uniform(0.6, 1)
    sides, splay = np.tile([1, -1], len(places)), rng.uniform(0.2, 0.9)
    jaws = np.repeat(places, 2) + heading * (0.35 * width + 0.6j * sides * (width + wide))
    lengths, widths = np.full(len(jaws), long), np.full(len(jaws), wide)
    table = ellipses(jaws, lengths, widths, np.angle(heading) - splay * sides)
    pillars = rasterise(table, shape, rng, 0.02 * width, width)
    held = np.repeat(places, rng.integers(np.arange(len(places)) == 0, 4))
    held -= (
        heading
        * width
        * rng.uniform(0, 0.7, len(held))
        * np.exp(rng.normal(0, 0.3, len(held)) * 1j)
    )
    cells = np.zeros(len(held), CELL)
    cells["y"], cells["x"], cells["angle"] = held.imag, held.real, rng.uniform(0, 7, len(held))
    cells["width"] = 1.1 * width * rng.lognormal(0, 0.15, len(held))
    cells["length"] = cells["width"] * rng.uniform(1, 1.25, len(held))
    cells = _budded(cells, rng)
    push_apart(cells, -0.08 * width, 15)
    specimen = _draw(cells, shape, width, rng, pillars.depth)
    return replace(specimen, device=rng.uniform(1.5, 3) * step(pillars.depth, 0.15 * width))


def _budded(cells: Array, rng: Generator) -> Array:
    buds = cells[rng.random(len(cells)) < rng.uniform(0, 0.6)]
    buds["angle"] += rng.normal(0, 0.6, len(buds)) + np.pi * rng.integers(2, size=len(buds))
    widths = buds["width"] * rng.uniform(0.3, 0.8, len(buds))
    places = centres(buds) + 0.45 * (buds["length"] + widths) * np.exp(1j * buds["angle"])
    buds["y"], buds["x"], buds["width"] = places.imag, places.real, widths
    buds["length"] = widths * rng.uniform(1, 1.2, len(buds))
    return np.concatenate([cells, buds])


def _draw(
    cells: Array, shape: tuple[int, ...], width: float, rng: Generator, solid: Array | None = None
) -> Specimen:
    """Draw the cells, keeping them out of where the depth in `solid` is positive."""
    count, middles, widths = len(cells), centres(cells), cells["width"]
    mating = np.flatnonzero(rng.random(count) < sometimes(rng, 0.25, 0.2, 0.9))
    tips = np.exp(1j * cells["angle"]) * cells["length"] * rng.uniform(0.4, 0.8, count)
    points = middles[:, None] + tips[:, None] * [0, 0.6, 1]
    table = np.vstack(
        [
            ellipses(middles, cells["length"], widths, cells["angle"]),
            tubes(points[mating], widths[mating, None] * [0.48, 0.27, 0.19], mating),
        ]
    )
    raster = rasterise(table, shape, rng, 0.03 * width * rng.random(), width)
    if solid is not None:
        free = np.where(solid > -3, -solid, np.inf)
        raster = raster._replace(
            depth=np.minimum(raster.depth, free), inset=np.minimum(raster.inset, free)
        )
    bubbles = widths * rng.uniform(0.1, 0.65, count) * rng.uniform(0.5, 1)
    aside = 0.35 * (widths - bubbles) * np.exp(1j * rng.uniform(0, 7, count))
    vacuoles = rasterise(ellipses(middles + aside, bubbles, bubbles, bubbles), shape, rng)
    thickness = raster.thickness(rng.uniform(0.7, 1)) * (2 / width)
    thickness = np.minimum(thickness, rng.uniform(0.6, 2))  # a chamber flattens them
    hollow = rng.uniform(0, 1.3) / width * vacuoles.thickness()
    texture = clouds(shape, width * rng.uniform(0.1, 0.3), rng)
    granules = spots(shape, log_uniform(rng, 0.1, 5) * thickness.size / width**2, width / 20, rng)
    rim = width * rng.uniform(0.025, 0.08)
    inside, wall = step(raster.inset), line(raster.inset - 1.2 * rim, rim)
    contents = np.maximum(thickness - hollow, 0) + rng.uniform(0, 0.2) * granules * inside
    mass = (
        contents * (1 + log_uniform(rng, 0.01, 0.1) * texture) + sometimes(rng, 0.6, 0, 0.4) * wall
    )
    mass *= raster.per_cell(rng.lognormal(0, 0.12, count))
    gains = raster.per_cell(rng.lognormal(0, rng.uniform(0.05, 0.45), count))
    dye = gains * contents * np.exp(rng.uniform(0, 0.2) * texture)
    membrane = gains * (wall * (1 + 0.15 * texture) + rng.uniform(0, 0.4) * contents)
    return Specimen(width, raster.labels, mass, dye, membrane, finest=rng.uniform(0.04, 0.085))
