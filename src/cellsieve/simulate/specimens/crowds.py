"""Where cells lie: alone, in clumps, in colonies or in a lawn."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from cellsieve.engine.data.arrays import Array
from cellsieve.simulate.bacteria import CELL
from cellsieve.simulate.pushing import axis_offsets, push_apart
from cellsieve.simulate.specimens.textures import log_uniform

GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
Sizes = Callable[[int], tuple[Array, Array]]


def crowd(
    sizes: Sizes,
    shape: tuple[int, ...],
    rng: Generator,
    *,
    dense: float,
    order: float = 0.0,
    bend: float = 0.0,
    gap: float = 0.0,
) -> Array:
    """Lay out cells, as `CELL` records.

    Parameters
    ----------
    sizes
        Draws the lengths and widths of so many cells.
    dense
        The chance of one large colony, which may cover the field, instead of small groups.
    order
        How well neighbours line up, from 0 to 1.
    bend
        The spread of the cells' curvature times their width.
    gap
        The distance that cells keep, in pixels; negative if they press into each other.
    """
    lengths, widths = sizes(50)
    width = float(np.median(widths))
    ground = float(np.mean((lengths + gap) * (widths + gap) - 0.21 * (widths + gap) ** 2))
    ground /= rng.uniform(0.85, 1.03)
    if rng.random() < dense:
        groups = np.array([int(log_uniform(rng, 0.25, 4) * math.prod(shape) / ground) + 2])
    else:
        typical = log_uniform(rng, 1, 8)
        count = log_uniform(rng, 0.04, 0.6) * math.prod(shape) / ground / typical
        groups = rng.geometric(1 / typical, int(count) + 1)
    rank = np.concatenate([np.arange(size) for size in groups])
    spread = 0.25 if len(groups) == 1 else 0.5
    middles = np.array([1j, 1]) * shape @ rng.uniform(0.5 - spread, 0.5 + spread, (2, len(groups)))
    places = np.sqrt(rank * ground / np.pi) * np.exp(1j * GOLDEN_ANGLE * rank)
    places *= np.repeat(np.exp(1j * rng.uniform(0, 7, len(groups))), groups)
    places += np.repeat(middles, groups) + rng.normal(0, 0.25 * width, (len(rank), 2)) @ [1, 1j]
    beyond = np.maximum(
        abs(places.real - shape[1] / 2) - shape[1] / 2,
        abs(places.imag - shape[0] / 2) - shape[0] / 2,
    )
    places = places[beyond < max(np.median(lengths) / 2, 2 * width, beyond.min() + 1)]
    cells = np.zeros(len(places), CELL)
    cells["y"], cells["x"] = places.imag, places.real
    lengths, cells["width"] = sizes(len(cells))
    lengths = np.maximum(lengths, cells["width"])
    waves = rng.normal(0, 0.5 / np.median(lengths), (6, 2)) @ [cells["y"], cells["x"]]
    patches = np.angle(np.exp(1j * (waves + rng.uniform(0, 7, (6, 1)))).sum(axis=0)) / 2
    cells["angle"] = patches + rng.normal(0, 0.05 + 1.5 * (1 - order), len(cells))
    tightest = 2 / lengths
    cells["curvature"] = np.clip(rng.normal(0, bend / width, len(cells)), -tightest, tightest)
    # Long cells swell in place, or they would start across each other and stay so.
    for grown in np.linspace(0, 1, int(np.clip(lengths.max() / width, 1, 6)) + 1)[1:]:
        cells["length"] = np.maximum(grown * lengths, cells["width"])
        push_apart(cells, gap, 24 if grown == 1 else 8)
    return cells


def rafts(sizes: Sizes, shape: tuple[int, ...], rng: Generator, gap: float) -> Array:
    """Lay rods end to end in lanes that bend together, as they lie when a colony has grown."""
    width, side = float(np.median(sizes(50)[1])), int(rng.integers(1, 3))
    rows = []
    for row, column in np.ndindex(side, side):
        middle = complex((column + 0.5) * shape[1], (row + 0.5) * shape[0]) / side
        long = min(shape) / side * rng.uniform(0.3, 0.5 if side > 1 else 0.9)
        wide, heading = long * rng.uniform(0.15, 0.9), rng.uniform(0, 7)
        curvature = rng.uniform(-0.6, 0.6) / max(long, 6 * width)
        for aside in np.arange(-wide, wide, width + gap):
            lengths, widths = sizes(12)
            span = 2 * long * math.sqrt(max(1 - (aside / wide) ** 2, 0.1))
            count = max(int(np.searchsorted(np.cumsum(lengths), span)), 1)
            lengths, stretch = lengths[:count], 1 - curvature * aside
            along = (
                np.cumsum(lengths + gap) - lengths / 2 - lengths.sum() / 2 + rng.normal(0, width)
            )
            along /= stretch
            turns = heading + curvature * along
            places = middle + np.exp(1j * heading) * axis_offsets(along, np.array(curvature))
            places += 1j * aside * np.exp(1j * turns)
            lane = np.zeros(count, CELL)
            lane["y"], lane["x"], lane["angle"] = places.imag, places.real, turns
            lane["length"], lane["width"] = lengths, widths[:count]
            lane["curvature"] = curvature / stretch
            rows.append(lane)
    cells = np.concatenate(rows)
    # Shaken and pushed, the lanes lose their order here and there.
    disorder = rng.uniform(0, 0.5) * width
    cells["angle"] += rng.normal(0, 2 * disorder / cells["length"])
    for axis in "yx":
        cells[axis] += rng.normal(0, 0.5 * disorder, len(cells))
    push_apart(cells, gap, 14)
    return cells


def centres(cells: Array) -> Array:
    """Return the cells' middles as x + iy."""
    return np.asarray(cells["x"] + 1j * cells["y"])
