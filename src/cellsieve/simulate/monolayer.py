"""A crowded monolayer of cultured cells with labelled histones, filmed every half hour."""

import math
from dataclasses import replace

import numpy as np

from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.errors import InputError
from cellsieve.simulate.chromatin import PHASE_ENDS, looks, phase_index
from cellsieve.simulate.cleavage import Pedigree, grow_pedigree, move_cells, spindles
from cellsieve.simulate.histones import HistoneMovie
from cellsieve.simulate.simulation import Simulation, assemble, movie_geometry, truth_table

_INTERVAL_S, _PIXEL_UM = 1800.0, 0.65
# The point spread function's sigma, in pixels.
_BLUR = 1.1
# The patch's semi-axes as shares of the field. It is so wide that the border cuts some nuclei.
_PATCH = 0.53
# Frames after its birth at which a cell's anaphase and telophase end, and frames before its
# division at which its interphase and prophase end.
_AFTER_BIRTH, _BEFORE_DIVISION = (1, 3), (3, 2)
# The time that cells are given to push and wander between frames, in an embryo's cell cycles.
# They then move by about a third of their radius.
_CRAWL = 0.2
# Beside an embryo's, plates of chromosomes are this much thinner and brighter.
_PLATE_THICKNESS, _PLATE_BRIGHTNESS = 0.75, 1.3
# The greatest length over width of an interphase nucleus.
_ELONGATION = 1.5
# The brightest cells' signal, as a multiple of an embryo's.
_BRIGHTEST = 1.3


def simulate_monolayer(
    seed: int = 0,
    *,
    shape: tuple[int, int] = (400, 400),
    frames: int = 40,
    cells: tuple[int, int] = (80, 140),
    crowding: float = 0.7,
    brightness_range: float = 5.0,
    noise: float = 1.0,
) -> Simulation:
    """Simulate crawling, touching nuclei whose mitosis is brief: anaphase shows in one frame.

    Parameters
    ----------
    seed
        Fixes everything that is random.
    shape
        A frame's height and width in pixels.
    frames, cells
        The movie's length, and its first and last number of cells.
    crowding
        A nucleus's radius over that of the room it has in the last frame. At 0.7 many touch.
    brightness_range
        The brightest family's signal over the dimmest's.
    noise
        Scales the shot and read noise; 0 for none.

    Returns
    -------
    Simulation
        The image as `stack`, its labels and table as `truth`, and `clicks` to train on.

    Examples
    --------
    >>> import cellsieve
    >>> movie = cellsieve.simulate_monolayer(seed=1, shape=(128, 128), frames=20, cells=(8, 12))
    >>> movie.truth.objects.groupby("t").size().iloc[[0, -1]].tolist()
    [8, 12]
    """
    first, last = cells
    if len(shape) != 2 or min(*shape, frames) < 2 or not 1 <= first <= last:
        raise InputError(
            "a monolayer needs a YX shape, at least two frames, and cells that rise from 1 or "
            f"more: got {shape}, {frames} and {cells}"
        )
    if crowding <= 0 or brightness_range < 1:
        raise InputError("crowding must be above 0, and brightness_range at least 1")
    rng, spacing = np.random.default_rng(seed), np.full(2, _PIXEL_UM)
    pedigree = _in_units_of(_CRAWL * (frames - 1), grow_pedigree(first, last, rng))
    count, moments = len(pedigree.mother), _CRAWL * np.arange(frames)
    patch, axes = _PATCH * spacing * shape, spindles(count, 2, rng)
    radii = crowding * math.sqrt(patch.prod() / last) * rng.lognormal(0, 0.08, count)
    centres = move_cells(pedigree, 1.15 * radii, axes, patch, moments, rng)
    alive = [pedigree.alive(moment) for moment in moments]
    times, cell = np.repeat(np.arange(frames), [len(a) for a in alive]), np.concatenate(alive)
    middle = (np.array(shape) - 1) / 2
    centres = np.clip(centres / spacing + middle, 0, 2 * middle)

    ages = _ages(pedigree, cell, moments[times])
    phases, look = np.array(list(PHASE_ENDS))[phase_index(ages)], looks(ages)
    look[np.isin(phases, ["metaphase", "anaphase"]), :3] *= _PLATE_THICKNESS, 1, _PLATE_BRIGHTNESS
    stretch = np.sqrt(rng.uniform(1, _ELONGATION, count))[cell, None]
    look[:, :2] *= np.where((phases == "interphase")[:, None], stretch ** np.array([-1, 1]), 1)
    look[:, 2] *= _expression(pedigree, brightness_range, rng)[cell]
    # Until its envelope has formed, a nucleus lies across its mother's spindle.
    facing = np.where(ages < PHASE_ENDS["telophase"], pedigree.mother[cell], cell)
    drawing = HistoneMovie(
        seed=seed,
        shape=tuple(shape),
        spacing=spacing,
        blur=np.full(2, _BLUR),
        shell=2 * patch,
        middles=np.tile(middle, (frames, 1)),
        signal=np.ones(frames),
        depth_loss=0.0,
        noise=noise,
        times=times,
        cells=cell,
        centres=centres,
        axes=axes[facing],
        radii=radii[cell],
        looks=look,
    )
    areas = {"area_um2": math.pi * radii[cell] ** 2 * look[:, 0] * look[:, 1]}
    objects = truth_table(times, centres, phases, areas, cell, pedigree.mother)
    geometry = movie_geometry(frames, tuple(shape), (_PIXEL_UM,) * 2, _INTERVAL_S)
    return assemble("monolayer", AgitaSettings(), geometry, objects, drawing.labels, drawing.render)


def _in_units_of(end: float, pedigree: Pedigree) -> Pedigree:
    """Stretch a pedigree's time, so that it ends at `end`."""
    factor = end / pedigree.end
    return replace(
        pedigree, birth=pedigree.birth * factor, division=pedigree.division * factor, end=end
    )


def _ages(pedigree: Pedigree, cells: Array, moments: Array) -> Array:
    """Return ages from 0 to 1 in which mitosis takes a few frames, however long the cycle is."""
    lived = (moments - pedigree.birth[cells]) / _CRAWL
    lifetimes = (pedigree.division - pedigree.birth)[cells] / _CRAWL
    ends = [0, *PHASE_ENDS.values()]
    return np.array(
        [
            np.interp(age, np.sort([0, *_AFTER_BIRTH, *life - _BEFORE_DIVISION, life]), ends)
            for age, life in zip(lived, lifetimes, strict=True)
        ]
    )


def _expression(pedigree: Pedigree, spread: float, rng: np.random.Generator) -> Array:
    """Return each cell's signal. Daughters take after their mother."""
    signal = _BRIGHTEST * spread ** -rng.random(len(pedigree.mother))
    for cell in np.flatnonzero(pedigree.mother >= 0):
        signal[cell] = signal[pedigree.mother[cell]] * rng.lognormal(0, 0.05)
    return np.asarray(signal)
