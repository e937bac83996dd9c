"""Bacteria: rods, cocci, chains, filaments, and single files in channels."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from cellsieve.engine.data.arrays import Array
from cellsieve.simulate.bacteria import CELL
from cellsieve.simulate.pushing import axis_offsets
from cellsieve.simulate.specimens.crowds import centres, crowd, rafts
from cellsieve.simulate.specimens.specimen import Optics, Specimen
from cellsieve.simulate.specimens.textures import (
    blur,
    clouds,
    line,
    log_uniform,
    sometimes,
    spots,
    step,
)
from cellsieve.simulate.specimens.tubes import rasterise, tubes

# A waist is how far the round ends of two halves have drawn apart, in radii: at 1 they only touch.
PARTED = 0.95
# People count a constricting cell as two from some waist in this range. In bright field, whose
# fringes mimic a waist, they wait until it has parted.
COUNTED_AS_TWO, IN_BRIGHT_FIELD = (0.42, 0.66), (0.8, 1.0)
SUBPIXELS = 4  # bits of the coordinates at which OpenCV draws


def rods(shape: tuple[int, ...], width: float, optics: Optics, rng: Generator) -> Specimen:
    """Rods of one or two species, some of them filaments."""
    aspect, other = log_uniform(rng, 1.4, 3.8), sometimes(rng, 0.15, 1.3, 2.1)
    filaments, spread = sometimes(rng, 0.2, 0.02, 0.25), rng.uniform(0.02, 0.09)

    def sizes(count: int) -> tuple[Array, Array]:
        widths = width * rng.lognormal(0, spread, count)
        if other:
            widths *= other ** rng.choice([-0.4, 0.6], count, p=[0.65, 0.35])
        long = np.where(rng.random(count) < filaments, rng.uniform(1.5, 3.5, count), 1)
        return aspect * widths * 2 ** rng.uniform(0.1, 1.45, count) * long, widths

    gap, bend = width * rng.uniform(-0.2, 0.03), log_uniform(rng, 0.01, 0.12)
    if rng.random() < 0.45 and not other:
        cells = rafts(sizes, shape, rng, gap)
    else:
        cells = crowd(sizes, shape, rng, dense=0.6, order=rng.uniform(0.75, 1), bend=bend, gap=gap)
    # The long ones are mostly pairs, from the first sign of a waist to sisters that lie end to end.
    age = np.log2(cells["length"] / cells["width"] / aspect) + rng.normal(0, 0.17, len(cells))
    waists = np.clip((age - 0.72) * 2.6, 0, rng.uniform(0.85, 1.2, len(cells)))
    waists *= (age < 1.7) | (rng.random(len(cells)) < 0.4)
    return _draw(cells, np.where(waists > 0, 2, 1), waists, shape, width, optics, rng)


def cocci(shape: tuple[int, ...], width: float, optics: Optics, rng: Generator) -> Specimen:
    """Balls and pairs of balls, in clusters."""

    def sizes(count: int) -> tuple[Array, Array]:
        widths = width * rng.lognormal(0, 0.08, count)
        pairs = rng.random(count) < 0.3
        return widths * (1 + rng.uniform(0, 0.3, count) + 0.68 * pairs), widths

    cells = crowd(sizes, shape, rng, dense=0.35, gap=width * rng.uniform(-0.15, 0.05))
    waists = cells["length"] / cells["width"] - 1
    # A coccus has its septum long before it parts, and is one cell until it does.
    return _draw(
        cells, np.where(waists > 0.1, 2, 1), waists, shape, width, optics, rng, septate=False
    )


def chains(shape: tuple[int, ...], width: float, optics: Optics, rng: Generator) -> Specimen:
    """Rods that stay joined in rows, or filaments with no septum at all."""
    aspect = log_uniform(rng, 2, 6.5)

    def sizes(count: int) -> tuple[Array, Array]:
        return width * rng.uniform(aspect, 20, count), width * rng.lognormal(0, 0.05, count)

    bend = log_uniform(rng, 0.005, 0.07)
    cells = crowd(sizes, shape, rng, dense=0.45, order=1, bend=bend, gap=-0.04 * width)
    pieces = np.maximum(np.round(cells["length"] / width / aspect), 1).astype(int)
    pieces[rng.random(len(cells)) < sometimes(rng, 0.3, 0.3, 1.3)] = 1
    return _draw(cells, pieces, rng.uniform(0.75, 1.1, len(cells)), shape, width, optics, rng)


def filaments(shape: tuple[int, ...], width: float, optics: Optics, rng: Generator) -> Specimen:
    """Long cells with no septum, straight or winding, that lie apart among some short ones."""
    short, thin = rng.uniform(0, 0.7), 1 - sometimes(rng, 0.4, 0, 0.4)

    def sizes(count: int) -> tuple[Array, Array]:
        long = rng.random(count) > short
        lengths = np.where(long, rng.uniform(9, 24, count), rng.uniform(2, 5, count))
        return width * lengths, width * np.where(long, thin, 1) * rng.lognormal(0, 0.05, count)

    bend, gap = log_uniform(rng, 0.002, 0.15), width * rng.uniform(0.3, 3)
    cells = crowd(sizes, shape, rng, dense=0.4, order=rng.uniform(0.6, 1), bend=bend, gap=gap)
    if rng.random() < 0.4:
        # Along the image's axis, a smooth filament looks most like an empty channel.
        turn = np.exp(-1j * cells["angle"][cells["length"].argmax()])
        middle = complex(*shape[::-1]) / 2
        places = middle + turn * (centres(cells) - middle)
        cells["y"], cells["x"] = places.imag, places.real
        cells["angle"] += np.angle(turn)
    pieces, wobble = np.ones(len(cells), int), rng.choice([0.01, 0.4])
    return _draw(cells, pieces, np.zeros(len(cells)), shape, width, optics, rng, wobble)


def channels(shape: tuple[int, ...], width: float, optics: Optics, rng: Generator) -> Specimen:
    """A mother machine: dead-end channels, some of them empty, that open on a trench."""
    heading = np.exp(1j * (np.pi / 2 * rng.integers(4) + rng.normal(0, 0.03)))
    middle, reach = complex(*shape[::-1]) / 2, max(shape) * 0.6
    pitch, aspect = width * rng.uniform(2.3, 6), log_uniform(rng, 2.4, 5)
    lanes = np.arange(-reach, reach, pitch) + rng.uniform(0, pitch)
    closed, mouth = -reach * rng.uniform(0.5, 1.2), reach * rng.uniform(0.45, 1.3)
    cells = np.zeros(len(lanes), CELL)
    filled = np.where(rng.random(len(lanes)) < 0.7, 1, rng.uniform(0.2, 1, len(lanes)))
    cells["length"] = np.maximum((mouth - closed) * filled, 2 * width)
    places = middle + heading * (closed + cells["length"] / 2 + 1j * lanes)
    cells["y"], cells["x"], cells["angle"] = places.imag, places.real, np.angle(heading)
    cells["width"] = width * rng.lognormal(0, 0.04, len(lanes))
    cells = cells[rng.random(len(cells)) >= np.minimum(np.arange(len(cells)) % 3, 0.3)]
    pieces = np.maximum(np.round(cells["length"] / width / aspect), 1).astype(int)
    specimen = _draw(cells, pieces, np.full(len(cells), 1.05), shape, width, optics, rng, 0.03)
    ends = middle + heading * (np.array([closed + width / 2, mouth]) + 1j * lanes[:, None])
    table = tubes(ends, np.array(width * rng.uniform(0.5, 0.8)), np.arange(len(lanes)))
    y, x = np.indices(shape)
    trench = step(((x + 1j * y - middle) / heading).real - mouth, width * rng.uniform(0.2, 1.5))
    hollow = np.maximum(step(rasterise(table, shape, rng).depth), rng.uniform(1.5, 5) * trench)
    # The medium delays light less than the polymer around it does.
    return replace(specimen, device=(-log_uniform(rng, 0.5, 4) * hollow).astype(np.float32))


def _draw(
    bodies: Array,
    pieces: Array,
    waists: Array,
    shape: tuple[int, ...],
    width: float,
    optics: Optics,
    rng: Generator,
    wobble: float = 0.12,
    septate: bool = True,
) -> Specimen:
    """Cut each body into its number of `pieces`, with about its one of `waists` at each cut.

    A `septate` species builds a flat wall before it constricts, which a membrane stain shows.
    """
    body = np.repeat(np.arange(len(bodies)), pieces)
    own, count = bodies[body], pieces[body]
    rank = np.arange(len(body)) - np.repeat(np.cumsum(pieces) - pieces, pieces)
    first, radius = rank == 0, own["width"] / 2
    # Each piece has the cut at its start.
    slip = rng.normal(0, np.where(count > 2, 0.13, 0.03)).clip(-0.25, 0.25) * ~first
    start = ((rank + slip) / count - 0.5) * own["length"]
    progress = waists[body] * np.where(count > 2, rng.uniform(0.8, 1.1, len(body)), 1)
    waist = progress * (
        rng.uniform(0, 1, len(body)) ** 2 if septate and optics == "membrane" else 1
    )
    head = start + radius * np.where(first, 1, waist)
    tail = np.where(np.roll(first, -1), own["length"] / 2 - radius, np.roll(2 * start - head, -1))
    joints = 3 if (tail - head).max() < 5 * width else 7
    along = np.linspace(head, np.maximum(tail, head), joints, axis=1)
    turn = np.exp(1j * own["angle"])
    points = centres(own)[:, None] + turn[:, None] * axis_offsets(along, own["curvature"][:, None])
    counted = IN_BRIGHT_FIELD if septate and optics == "brightfield" else COUNTED_AS_TWO
    two = first | (progress > rng.uniform(*counted, len(body)))
    # Sisters that have parted slip sideways a little.
    loose = ~first & (progress > PARTED)
    points[:, 0] += 1j * turn * loose * rng.normal(0, 0.2 * radius)
    taper = 1 - sometimes(rng, 0.5, 0, 0.28) * np.linspace(-1, 1, joints) ** 4
    table = tubes(points, radius[:, None] * taper, np.cumsum(two) - 1, body)
    raster = rasterise(table, shape, rng, rng.uniform(0, wobble) * width, 2.5 * width)

    cuts = centres(own) + turn * axis_offsets(start, own["curvature"])
    across = 1j * turn * np.exp(1j * start * own["curvature"]) * radius
    septa, division = _septa(cuts[~first], across[~first], progress[~first], shape, width)
    inside, total = step(raster.depth), int(two.sum())
    thickness = raster.thickness(rng.uniform(0.05, 1)) * (2 / width)
    thickness **= log_uniform(rng, 0.4, 1.3)
    thickness *= 1 - sometimes(rng, 0.5, 0, 0.4) * np.minimum(septa, 1)
    texture = clouds(shape, width * rng.uniform(0.3, 0.8), rng)
    granules = spots(shape, sometimes(rng, 0.25, 0, 0.5) * inside.size / width**2, width / 8, rng)
    mass = thickness * raster.per_cell(rng.lognormal(0, rng.uniform(0.02, 0.12), total))
    mass *= 1 + log_uniform(rng, 0.01, 0.13) * texture + rng.uniform(-0.4, 0.5) * granules
    gains = raster.per_cell(rng.lognormal(0, log_uniform(rng, 0.06, 0.5), len(bodies))[body[two]])
    dye = thickness * np.exp(log_uniform(rng, 0.02, 0.25) * texture) * (1 + granules)
    wall = line(raster.inset - rng.uniform(0, 0.09) * width, 0.05 * width)
    membrane = wall * (1 + 0.1 * texture + granules) + rng.uniform(1, 2) * septa * inside
    membrane += sometimes(rng, 0.7, 0, 0.5) * thickness
    return Specimen(width, raster.labels, mass, dye * gains, membrane * np.sqrt(gains), division)


def _septa(
    middles: Array, across: Array, progress: Array, shape: tuple[int, ...], width: float
) -> tuple[Array, Array]:
    """Return the cross walls as lines, and the specimen's `division`."""
    walls, division = np.zeros(shape, np.uint8), np.full(shape, np.nan, np.float32)

    def fixed(point: complex) -> tuple[int, int]:
        return round(point.real * 2**SUBPIXELS), round(point.imag * 2**SUBPIXELS)

    for middle, arm, done in zip(middles.tolist(), across.tolist(), progress.tolist(), strict=True):
        shade = int(255 * min(done / COUNTED_AS_TWO[1], 1) ** 2)
        ends = fixed(middle - 0.8 * arm), fixed(middle + 0.8 * arm)
        cv2.line(walls, *ends, shade, max(round(width / 12), 1), cv2.LINE_AA, SUBPIXELS)
        if 0.15 < done < PARTED:
            reach = round(0.9 * abs(arm) * 2**SUBPIXELS)
            cv2.circle(division, fixed(middle), reach, done / PARTED, -1, cv2.LINE_8, SUBPIXELS)
    return blur(walls.astype(np.float32) / 255, 0.04 * width), division
