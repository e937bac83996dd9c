"""Animal cells: nuclei, flat cells in culture, and epithelia."""

import numpy as np
from numpy.random import Generator

from cellsieve.engine.data.arrays import Array
from cellsieve.simulate.specimens.crowds import centres, crowd
from cellsieve.simulate.specimens.specimen import Optics, Specimen
from cellsieve.simulate.specimens.textures import (
    blur,
    clouds,
    fibres,
    line,
    log_uniform,
    mottle,
    sometimes,
    spots,
    step,
)
from cellsieve.simulate.specimens.tubes import ellipses, rasterise, tubes


def nuclei(shape: tuple[int, ...], width: float, optics: Optics, rng: Generator) -> Specimen:
    """Nuclei with chromatin and nucleoli. Their `mass` includes the tissue around them."""
    spread, oval = rng.uniform(0.08, 0.3), log_uniform(rng, 0.1, 0.8)

    def sizes(count: int) -> tuple[Array, Array]:
        widths = width * rng.lognormal(0, spread, count)
        return widths * (1 + np.minimum(rng.gamma(2, oval / 2, count), 2.5)), widths

    gap = width * rng.uniform(-0.15, 0.5)
    cells = crowd(sizes, shape, rng, dense=0.5, order=rng.random(), gap=gap)
    cells = cells[rng.random(len(cells)) >= np.minimum(np.arange(len(cells)), rng.uniform(0, 0.4))]
    count = len(cells)
    middles = centres(cells) + rng.normal(0, 0.12 * width, (count, 2)) @ [1, 1j]
    table = ellipses(middles, cells["length"], cells["width"], cells["angle"])
    raster = rasterise(table, shape, rng, width * rng.uniform(0.01, 0.08), 0.6 * width)
    body = (raster.thickness(rng.uniform(0.3, 1)) / raster.radius) ** rng.uniform(0.25, 1)
    grainy = raster.per_cell(log_uniform(rng, 0.04, 0.3) * rng.uniform(0.4, 1.4, count))
    chromatin = np.exp(grainy * clouds(shape, width * rng.uniform(0.1, 0.3), rng))
    density = body.size / width**2
    nucleoli = spots(shape, rng.uniform(0, 3) * density, width * rng.uniform(0.05, 0.12), rng)
    chromatin *= np.exp(rng.uniform(-0.7, 0.7) * np.minimum(nucleoli, 1.5))
    wall = line(raster.inset - 0.05 * width, 0.05 * width)
    pale = raster.per_cell(rng.random(count) * sometimes(rng, 0.4, 0.1, 0.6))
    dye = body * chromatin * (1 - pale + 1.3 * pale * wall)
    tissue = 1 + rng.uniform(0.1, 0.3) * clouds(shape, width * rng.uniform(0.25, 1.5), rng)
    tissue += rng.uniform(0, 0.4) * fibres(shape, width * rng.uniform(0.12, 0.4), rng)
    near = blur(body, 0.35 * width)
    gaps = clouds(shape, width * rng.uniform(0.6, 2), rng) + rng.uniform(0, 4) * near
    tissue = np.maximum(tissue, 0) * step(gaps + rng.uniform(-0.5, 1.5), rng.uniform(0.3, 1.5))
    tissue *= rng.uniform(0.15, 0.75) * (1 - 0.6 * step(raster.depth))
    tissue *= 1 - sometimes(rng, 0.3, 0, 0.7) * line(raster.depth + 0.1 * width, 0.07 * width)
    mass = dye * raster.per_cell(rng.lognormal(0, 0.2, count)) + tissue
    dye *= raster.per_cell(rng.lognormal(0, rng.uniform(0.1, 0.5), count))
    dye += sometimes(rng, 0.4, 0, 0.5) * tissue + sometimes(rng, 0.3, 0, 0.5) * near
    return Specimen(width, raster.labels, mass, dye, wall + 0.3 * dye, finest=0.06)


def flat_cells(shape: tuple[int, ...], width: float, optics: Optics, rng: Generator) -> Specimen:
    """Adherent cells: a thin skirt with corners and tails around a grainy mound and a nucleus."""
    spread, slender = rng.uniform(0.1, 0.28), log_uniform(rng, 0.25, 1.2)

    def sizes(count: int) -> tuple[Array, Array]:
        aspect = 1 + np.minimum(rng.gamma(1.5, slender / 1.5, count), 3)
        widths = 1.12 * width * rng.lognormal(0, spread, count) * aspect**-0.25
        return widths * aspect, widths

    gap = width * rng.uniform(-0.25, 0.05) + sometimes(rng, 0.35, 0, 0.7 * width)
    cells = crowd(sizes, shape, rng, dense=0.35, order=rng.uniform(0.3, 0.95), gap=gap)
    count, middles, angles = len(cells), centres(cells), cells["angle"]
    rounded = rng.random(count) < rng.uniform(0, 0.2)  # in mitosis, or loosely attached
    widths = np.where(rounded, 0.7 * width, cells["width"])
    lengths = np.where(rounded, 1.08 * widths, cells["length"])
    # Arms leave mostly from the ends, and taper quickly at first, so that edges curve inwards.
    arm = np.repeat(np.arange(count), rng.poisson(rng.uniform(0.5, 4), count) * ~rounded)
    turn = rng.normal(0, 1.1 * (widths / lengths)[arm]) + np.pi * rng.integers(2, size=len(arm))
    reach = lengths[arm] * np.cos(turn) + 1j * widths[arm] * np.sin(turn)
    reach *= np.exp(1j * angles[arm]) * (0.5 + rng.gamma(2, rng.uniform(0.04, 0.13), len(arm)))
    points = middles[arm, None] + reach[:, None] * [0.1, 0.6, 1]
    radii = widths[arm, None] * rng.uniform([0.38, 0.16, 0.03], [0.46, 0.3, 0.14], (len(arm), 3))
    table = np.vstack([ellipses(middles, lengths, widths, angles), tubes(points, radii, arm)])
    raster = rasterise(table, shape, rng, width * rng.uniform(0.01, 0.05), 0.5 * width)
    inset, own_width = np.maximum(raster.inset, 0), raster.per_cell(widths)
    inside, round_cell = step(raster.inset - 0.2), raster.per_cell(rounded)

    kernel = np.minimum(0.7 * widths, width * rng.uniform(0.35, 0.6))
    aside = rng.normal(0, 0.06 * width, (count, 2)) @ [1, 1j]
    table = ellipses(middles + aside, kernel * (lengths / widths) ** 0.4 * 1.1, kernel, angles)
    core = rasterise(table, shape, rng).depth
    nucleus = step(core) * inside * (1 - round_cell)
    # Narrow cells are tall and steep; spread ones have a skirt that is nearly invisible.
    steep = raster.per_cell(
        log_uniform(rng, 0.4, 3.5) * rng.lognormal(0, 0.3, count) * widths / width
    )
    steep = np.maximum(steep * np.exp(0.3 * mottle(shape, width, rng)), 0.4)
    mound = blur(np.minimum(2.2 * inset / own_width, 1) ** steep, 0.025 * width)
    mound *= raster.per_cell(rng.lognormal(0, 0.2, count) * (width / widths) ** 0.7)
    ruffles = np.exp(0.6 * mottle(shape, 0.3 * width, rng))
    wall = line(raster.inset - 0.02 * width, 0.02 * width) * ruffles
    skirt = log_uniform(rng, 0.02, 0.3) * (inside + rng.uniform(0, 0.8) * wall)
    texture = clouds(shape, max(width * rng.uniform(0.04, 0.1), 1.2), rng)
    density = inset.size / width**2
    granules = spots(shape, log_uniform(rng, 2, 40) * density, 0.025 * width, rng)
    nucleoli = spots(shape, rng.uniform(4, 14) * density, 0.04 * width, rng) * step(core - 1.5)
    grain = log_uniform(rng, 0.03, 0.18) * texture + rng.uniform(-0.1, 0.35) * granules
    mass = rng.uniform(0.4, 1) * mound + skirt
    mass += grain * (0.5 * skirt + mound) * (1 - rng.uniform(0, 0.8) * nucleus)
    mass += nucleus * (rng.uniform(-0.2, 0.1) + rng.uniform(0, 0.5) * nucleoli)
    mass += rng.uniform(0, 0.12) * line(core, 0.02 * width) * inside
    mass += round_cell * raster.thickness() * (rng.uniform(2, 6) / width)
    gains = raster.per_cell(rng.lognormal(0, rng.uniform(0.1, 0.45), count))
    dye = (
        (mound + rng.uniform(0.2, 0.6) * inside)
        * np.exp(1.5 * grain)
        * (1 + rng.uniform(-0.8, 0.7) * nucleus)
    )
    membrane = wall + rng.uniform(0.1, 0.6) * dye * (1 - 0.7 * nucleus)
    # People trace such cells a little outside their faint edge.
    labels = raster._replace(depth=raster.depth + 0.04 * width).labels
    return Specimen(width, labels, mass, gains * dye, gains * membrane, finest=0.026)


def epithelium(shape: tuple[int, ...], width: float, optics: Optics, rng: Generator) -> Specimen:
    """A sheet of polygons with stained junctions, which may end inside the field."""
    spread, stretch = rng.uniform(0.08, 0.35), log_uniform(rng, 0.05, 1.2)

    def sizes(count: int) -> tuple[Array, Array]:
        widths = width * rng.lognormal(0, spread, count)
        return widths * (1 + stretch * rng.random(count)), widths

    cells = crowd(sizes, shape, rng, dense=1, order=rng.uniform(0.5, 1))
    count = len(cells)
    # Swollen until they fill every gap between them.
    swelling = width * rng.uniform(0.7, 1.1)
    middles = centres(cells) + rng.normal(0, 0.1 * width, (count, 2)) @ [1, 1j]
    axes = (cells["length"] - cells["width"]) / 2 * np.exp(1j * cells["angle"])
    radii = (0.3 * cells["width"] + 0.2 * width + swelling / 2)[:, None]
    table = tubes(middles[:, None] + axes[:, None] * [-0.6, 0.6], radii, np.arange(count))
    raster = rasterise(table, shape, rng, width * rng.uniform(0.01, 0.09), 0.7 * width)
    uneven = np.exp(rng.uniform(0.1, 0.5) * clouds(shape, width * rng.uniform(0.25, 1), rng))
    wall = line(raster.inset, width * rng.uniform(0.02, 0.08)) * uneven
    inside = step(raster.depth) * raster.per_cell(rng.lognormal(0, rng.uniform(0, 0.5), count))
    haze = inside * np.exp(0.3 * clouds(shape, 0.3 * width, rng))
    vesicles = spots(shape, log_uniform(rng, 0.02, 2) * wall.size / width**2, 0.06 * width, rng)
    membrane = wall + rng.uniform(0, 0.35) * haze + rng.uniform(0, 0.8) * vesicles * inside
    dye = haze * (1 - 0.8 * np.minimum(wall, 1))
    return Specimen(width, raster.labels, 0.5 * membrane, dye, membrane, finest=0.05)
