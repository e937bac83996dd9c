"""Bacteria as stiff, round-ended arcs that grow, divide and push each other. Lengths are pixels."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.errors import InputError
from cellsieve.simulate.pushing import push_apart

Form = Literal["rods", "cocci"]
Layout = Literal["colony", "lawn", "separate"]

# `size` doubles over a cycle and is near 2 at division, when it reaches `goal`. `girth` is the
# cell's own width; `waist` is how far the two halves' round ends have drawn apart, in radii.
CELL = np.dtype(
    [
        *((name, float) for name in ("y", "x", "angle", "length", "width", "curvature", "waist")),
        *((name, float) for name in ("size", "goal", "girth", "brightness")),
        ("id", np.int64),
    ]
)
# A newborn rod's length in widths, as in E. coli in rich medium.
_BIRTH_LENGTH = 2.3
# A cell constricts over this last share of its growth, and parts when its waist reaches this.
_CONSTRICTING, _LAST_WAIST = 0.2, 0.8
# A filament's size at division, beside a normal cell's 2.
_FILAMENT_GOALS = (7.0, 12.0)
# The share of the ground that cells cover when they are packed, and when they lie apart.
_PACKED, _SCATTERED = 0.85, 0.14
# The least gap between cells that lie apart, in widths.
_GAP = 0.6
# Steps of growth per doubling, and rounds of pushing after each.
_STEPS_PER_DOUBLING, _ROUNDS = 20, 30


@dataclass(frozen=True)
class Strain:
    """What a population's cells have in common; `bend` is their curvature times their width."""

    form: Form
    width: float
    bend: float
    filaments: float

    def newborn(self, count: int, rng: np.random.Generator) -> Array:
        cells = np.zeros(count, CELL)
        cells["id"] = np.arange(count)
        cells["angle"] = rng.uniform(0, np.pi, count)
        cells["girth"] = self.width * rng.lognormal(0, 0.04, count)
        cells["brightness"] = rng.lognormal(0, 0.16, count)
        cells["goal"] = 2 * rng.lognormal(0, 0.09, count)
        if self.form == "rods":
            cells["curvature"] = rng.normal(0, self.bend / self.width, count)
            long = rng.random(count) < self.filaments
            cells["goal"][long] = rng.uniform(*_FILAMENT_GOALS, long.sum())
        cells["size"] = cells["goal"] / 2
        return cells

    def population(self, count: int, rng: np.random.Generator) -> Array:
        """Return cells of every age, the young twice as common as the old."""
        cells = self.newborn(count, rng)
        ages = 2 / (2 - rng.random(count))
        # Filaments have no septum.
        cells["size"] *= np.where(cells["goal"] >= _FILAMENT_GOALS[0], ages**0.6, ages)
        self.shape(cells)
        return cells

    def shape(self, cells: Array) -> None:
        """Set each cell's length, width and waist from its size."""
        closing = np.clip((cells["size"] / cells["goal"] - 1) / _CONSTRICTING + 1, 0, 1)
        if self.form == "rods":
            cells["width"] = cells["girth"]
            cells["length"] = _BIRTH_LENGTH * self.width * cells["size"]
            cells["waist"] = _LAST_WAIST * closing
        else:
            # Cocci swell first, then draw out into two joined balls.
            cells["waist"] = 0.35 * closing
            area = 0.7 * cells["size"] / (1 + 4 / np.pi * cells["waist"])
            cells["width"] = cells["girth"] * np.sqrt(area)
            cells["length"] = cells["width"] * (1 + cells["waist"])
        cells["length"] = np.maximum(cells["length"], cells["width"])
        # No cell closes on itself, or bends more tightly than its own width allows.
        tightest = np.minimum(2.5 / cells["length"], 0.6 / cells["width"])
        cells["curvature"] = np.clip(cells["curvature"], -tightest, tightest)

    def capacity(self, shape: tuple[int, ...], layout: Layout) -> int:
        """Return the number of cells that fill a field in the given layout."""
        ground = math.pi * (0.42 * min(shape)) ** 2 if layout == "colony" else math.prod(shape)
        typical = areas(self.population(1000, np.random.default_rng(0))).mean()
        return max(int(ground * (_SCATTERED if layout == "separate" else _PACKED) / typical), 1)


def areas(cells: Array) -> Array:
    radius, waist = cells["width"] / 2, cells["waist"]
    notches = 4 * waist - 2 * (waist * np.sqrt(1 - waist**2) + np.arcsin(waist))
    return np.asarray(cells["width"] * cells["length"] - (4 - np.pi + notches) * radius**2)


def scatter(
    strain: Strain, count: int, shape: tuple[int, ...], layout: Layout, rng: np.random.Generator
) -> Array:
    """Lay cells out for a still, by letting them swell in place until they are full-sized."""
    most = strain.capacity(shape, layout) * (2 if layout == "separate" else 1)
    if layout != "colony" and count > most:
        raise InputError(f"a {layout} field of shape {shape} holds {most} cells, not {count}")
    cells = strain.population(count, rng)
    if layout == "colony":
        radius = math.sqrt(areas(cells).sum() / _PACKED / math.pi)
        turn = cells["id"] * math.pi * (3 - math.sqrt(5))
        lobes = sum(rng.normal(0, 0.03) * np.cos(k * turn + rng.uniform(0, 7)) for k in (2, 3, 5))
        away = radius * np.sqrt(cells["id"] / count) * (1 + lobes)
        cells["y"], cells["x"] = rng.normal(
            [away * np.sin(turn), away * np.cos(turn)], 0.3 * strain.width
        )
    elif layout == "lawn":
        # A jittered lattice leaves no crowded patch that would take long to even out.
        columns = math.ceil(math.sqrt(count * shape[1] / shape[0]))
        rows = math.ceil(count / columns)
        row, column = np.divmod(np.sort(rng.permutation(rows * columns)[:count]), columns)
        cells["y"] = ((row + rng.random(count)) / rows - 0.5) * shape[0]
        cells["x"] = ((column + rng.random(count)) / columns - 0.5) * shape[1]
    else:
        cells["y"] = np.sort(rng.uniform(-0.5, 0.5, count)) * shape[0]
        cells["x"] = rng.uniform(-0.5, 0.5, count) * shape[1]
    if layout != "separate":
        # Packed rods line up with their neighbours, in patches a few cells across.
        waves = rng.normal(0, 0.2 / strain.width, (8, 2)) @ [cells["y"], cells["x"]]
        patches = np.angle(np.exp(1j * (waves + rng.uniform(0, 7, (8, 1)))).sum(axis=0)) / 2
        cells["angle"] = patches + rng.normal(0, 0.1, count)
    lengths, gap = cells["length"].copy(), _GAP * strain.width * (layout == "separate")
    # Filaments swell in smaller steps, or they would reach across each other in one.
    for grown in np.linspace(0, 1, 21) if strain.filaments else (0.4, 0.6, 0.8, 0.9, 1.0):
        cells["length"] = np.maximum(grown * lengths, cells["width"])
        push_apart(cells, gap, _ROUNDS * 2 if grown == 1 else _ROUNDS // 2)
    return cells


def grow(
    strain: Strain, founders: int, count: int, frames: int, rng: np.random.Generator
) -> tuple[list[Array], Array, float]:
    """Grow a colony until it has `count` cells.

    Returns the cells of each frame, each cell's mother, and the doublings between two frames.
    """
    cells = scatter(strain, founders, (1, 1), "colony", rng)
    # Divisions do not depend on the mechanics, so they are drawn first, to learn when to stop.
    pool = strain.newborn(2 * count - founders, rng)
    pool[:founders], mothers = cells, np.full(len(pool), -1)
    births, due = np.zeros(len(pool)), np.full(len(pool), np.inf)
    due[:founders] = np.log2(cells["goal"] / cells["size"])
    for first in range(founders, len(pool), 2):
        mother, pair = int(due.argmin()), slice(first, first + 2)
        mothers[pair], births[pair], due[mother] = mother, due[mother], np.inf
        pool["size"][pair] = pool["goal"][mother] * (0.5 + rng.normal(0, 0.01) * np.array([1, -1]))
        pool["goal"][pair] = np.maximum(pool["goal"][pair], 1.5 * pool["size"][pair])
        for inherited in ("girth", "brightness"):
            pool[inherited][pair] = 0.7 * pool[inherited][mother] + 0.3 * pool[inherited][pair]
        due[pair] = births[pair] + np.log2(pool["goal"][pair] / pool["size"][pair])
    interval = (births.max() + due.min()) / 2 / (frames - 1)
    steps = math.ceil(interval * _STEPS_PER_DOUBLING)
    movie, born = [cells.copy()], founders
    for step in range(1, (frames - 1) * steps + 1):
        now, growth = step * interval / steps, 2 ** (interval / steps)
        cells["size"] *= growth
        strain.shape(cells)
        _spread(cells, growth)
        until = int(np.searchsorted(births, now, side="right"))
        daughters = pool[born:until].copy()
        daughters["size"] *= 2 ** (now - births[born:until])
        cells = _divide(strain, cells, daughters, mothers[born:until], rng)
        born = until
        push_apart(cells, 0.0, _ROUNDS)
        if step % steps == 0:
            movie.append(cells.copy())
    return movie, mothers, interval


def _spread(cells: Array, growth: float) -> None:
    """Stretch the colony towards a packed disc, as the pad's grip does; pushing does the rest."""
    places = np.column_stack([cells["y"], cells["x"]])
    places -= places.mean(axis=0)
    variances, axes = np.linalg.eigh(places.T @ places / len(cells))
    variances += np.mean(cells["length"] ** 2) / 16
    wanted = areas(cells).sum() / _PACKED / (4 * np.pi)
    stretch = np.clip(np.sqrt(wanted / variances), growth**-0.7, growth**0.7)
    cells["y"], cells["x"] = (places @ axes * stretch @ axes.T).T


def _divide(
    strain: Strain, cells: Array, daughters: Array, mothers: Array, rng: np.random.Generator
) -> Array:
    """Put each pair of `daughters` in its mother's two halves."""
    parents = cells[np.searchsorted(cells["id"], mothers)]
    daughters["curvature"] = 0.6 * parents["curvature"] + 0.8 * daughters["curvature"]
    strain.shape(daughters)
    along = (np.arange(len(daughters)) % 2 - 0.5) * daughters["length"]
    turn = parents["curvature"] * along
    daughters["y"] = parents["y"] + along * np.sin(parents["angle"] + turn / 2)
    daughters["x"] = parents["x"] + along * np.cos(parents["angle"] + turn / 2)
    # Rods slip a little as they part; cocci divide across their last plane.
    swivel = rng.normal(0, 0.08, len(daughters)) + np.pi / 2 * (strain.form == "cocci")
    daughters["angle"] = parents["angle"] + turn + swivel
    return np.concatenate([cells[~np.isin(cells["id"], mothers)], daughters])
