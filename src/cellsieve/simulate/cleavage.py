"""An embryo's cells: when they divide, and how they push each other about inside the shell.

Time is in units of the first cell cycle.
"""

import heapq
import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from cellsieve.engine.data.arrays import Array

# Each generation's cycle is this much longer than the last, and varies by this share.
_SLOWING = 1.06
_CYCLE_SPREAD = 0.13
# Steps of the mechanics per cycle, and the share of an overlap that each step removes.
_STEPS_PER_CYCLE = 80
_YIELD = 0.12
# The speed of a cell's wandering, in cell radii per cycle, and the steps it keeps its heading.
_WANDER = 1.2
_PERSISTENCE = 12
# Spindles lie near the image plane, as in an embryo flattened under a coverslip.
_SPINDLE_TILT = 0.25
# Each set of chromosomes starts this many cell radii from the metaphase plate.
_FIRST_SEPARATION = 0.36


@dataclass(frozen=True)
class Pedigree:
    """Every cell that lives during the movie, which ends at time `end`."""

    mother: Array
    birth: Array
    division: Array
    generation: Array
    end: float

    def alive(self, time: float) -> Array:
        return np.flatnonzero((self.birth <= time) & (time < self.division))


def grow_pedigree(first: int, last: int, rng: np.random.Generator) -> Pedigree:
    """Divide `first` cells, spread over their cycle, until there are `last`."""
    ages = 0.2 + 0.7 * (rng.permutation(first) + rng.uniform(0.2, 0.8, first)) / first
    cells = [(-1, -age, 1 - age, 0) for age in ages]
    waiting = sorted((cell[2], number) for number, cell in enumerate(cells))
    time = 0.0
    while len(waiting) < last:
        time, mother = heapq.heappop(waiting)
        generation = cells[mother][3] + 1
        for cycle in _SLOWING**generation * rng.lognormal(0, _CYCLE_SPREAD, 2):
            heapq.heappush(waiting, (time + cycle, len(cells)))
            cells.append((mother, time, time + cycle, generation))
    mothers, births, divisions, generations = map(np.array, zip(*cells, strict=True))
    return Pedigree(mothers, births, divisions, generations, (time + waiting[0][0]) / 2)


def spindles(count: int, ndim: int, rng: np.random.Generator) -> Array:
    """Return the unit vector along which each cell will divide."""
    turn = rng.uniform(0, 2 * np.pi, count)
    axes = np.column_stack([rng.normal(0, _SPINDLE_TILT, count), np.sin(turn), np.cos(turn)])
    return np.asarray(axes[:, -ndim:] / np.linalg.norm(axes[:, -ndim:], axis=1, keepdims=True))


def move_cells(
    pedigree: Pedigree,
    radii: Array,
    axes: Array,
    shell: Array,
    times: Array,
    rng: np.random.Generator,
) -> Array:
    """Return the centres of the cells alive at each of `times`, one time after another.

    Cells are soft balls of the given `radii` that divide along `axes`, inside an ellipsoid
    with the semi-axes `shell`.
    """
    centres = rng.uniform(-0.4, 0.4, axes.shape) * shell
    headings = rng.normal(size=axes.shape)
    placed = pedigree.mother < 0
    founders = np.flatnonzero(placed)
    for _ in range(_STEPS_PER_CYCLE):
        centres[founders] = _pushed(centres[founders], radii[founders], shell, _YIELD)
    now, recorded = 0.0, []
    for time in times:
        steps = max(math.ceil((time - now) * _STEPS_PER_CYCLE), 1)
        pace = (time - now) * _STEPS_PER_CYCLE / steps
        for moment in np.linspace(now, time, steps + 1)[1:]:
            alive = pedigree.alive(moment)
            born = alive[~placed[alive]]
            mothers, sides = pedigree.mother[born], born % 2 * 2 - 1
            reach = sides * _FIRST_SEPARATION * radii[mothers]
            centres[born] = centres[mothers] + reach[:, None] * axes[mothers]
            headings[born], placed[born] = headings[mothers], True
            memory = math.exp(-pace / _PERSISTENCE)
            headings = memory * headings + math.sqrt(1 - memory**2) * rng.normal(size=axes.shape)
            wander = headings[alive] * radii[alive, None] * _WANDER * pace / _STEPS_PER_CYCLE
            centres[alive] = _pushed(centres[alive] + wander, radii[alive], shell, _YIELD * pace)
        now = time
        recorded.append(centres[alive])
    return np.concatenate(recorded)


def _pushed(centres: Array, radii: Array, shell: Array, share: float) -> Array:
    """Undo a `share` of each overlap, and keep the cells inside the shell."""
    one, other = KDTree(centres).query_pairs(2 * radii.max(), output_type="ndarray").T
    apart = centres[one] - centres[other]
    distance = np.linalg.norm(apart, axis=1)
    overlap = np.maximum(radii[one] + radii[other] - distance, 0)
    push = apart * (share * overlap / 2 / np.maximum(distance, 1e-9))[:, None]
    moved = centres.copy()
    np.add.at(moved, one, push)
    np.subtract.at(moved, other, push)
    room = np.maximum(shell - 0.8 * radii[:, None], 0.25 * shell)
    outside = np.maximum(np.linalg.norm(moved / room, axis=1, keepdims=True), 1)
    return np.asarray(moved * (1 + min(4 * share, 1) * (1 / outside - 1)))
