"""Bacteria on a pad: a still of any size and density, or a movie of one growing colony."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.data.classes import UNCLASSIFIED
from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle.settings import MamleSettings, Modality
from cellsieve.engine.settings import validated
from cellsieve.simulate import optics
from cellsieve.simulate.bacteria import Form, Layout, Strain, areas, grow, scatter
from cellsieve.simulate.pushing import axis_offsets, axis_points
from cellsieve.simulate.simulation import (
    Simulation,
    assemble,
    expose,
    movie_geometry,
    stage_path,
    truth_table,
)

# The time in which a cell doubles its size, in seconds.
DOUBLING_S = 1800.0


def simulate_colony(
    seed: int = 0,
    *,
    shape: tuple[int, int] = (512, 512),
    modality: Modality = "fluorescence",
    form: Form = "rods",
    layout: Layout = "colony",
    cells: int | None = None,
    frames: int = 1,
    founders: int = 2,
    cell_width: float = 10.0,
    bend: float = 0.03,
    filaments: float = 0.0,
    noise: float = 1.0,
    drift: float = 0.0,
) -> Simulation:
    """Simulate rods or cocci of every age, a micrometre wide.

    Parameters
    ----------
    seed
        Fixes everything that is random.
    shape
        A frame's height and width in pixels.
    modality
        How the cells are imaged: "fluorescence", "phase", "membrane" or "brightfield".
    form
        "rods" or "cocci".
    layout
        "colony" is one dense patch, "lawn" a dense field, and "separate" cells do not touch.
        A movie is always a colony.
    cells
        How many there are (in the last frame); by default, as many as suit the field.
        Those pushed out of the field are not in the truth.
    frames, founders
        With several frames, a colony grows from `founders` cells.
    cell_width
        A cell's width in pixels.
    bend
        The spread of the rods' curvature times their width: 0 is straight and 0.2 a comma.
    filaments
        The share of rods that grow to several times the usual length, with no septum.
    noise
        Scales the shot and read noise; 0 for none.
    drift
        The stage's random step between frames, in pixels.

    Returns
    -------
    Simulation
        The image as `stack`, its labels and table as `truth`, and `clicks` to train on.

    Examples
    --------
    >>> import cellsieve
    >>> colony = cellsieve.simulate_colony(seed=1, shape=(200, 200), modality="phase", cells=30)
    >>> colony.stack.sizes, len(colony.truth.objects)
    ({'Y': 200, 'X': 200}, 30)
    """
    settings = validated(MamleSettings, {"modality": modality})
    if form not in get_args(Form) or layout not in get_args(Layout):
        raise InputError(f"form is one of {get_args(Form)}, and layout one of {get_args(Layout)}")
    if len(shape) != 2 or min(*shape, frames, founders) < 1 or cell_width < 2:
        raise InputError("a colony needs a YX shape, a frame, a founder, and cells 2 pixels wide")
    strain, rng = Strain(form, cell_width, bend, filaments), np.random.default_rng(seed)
    count = strain.capacity(shape, layout) if cells is None else cells
    if count < 1 or (frames > 1 and (layout != "colony" or count < founders)):
        raise InputError("there must be a cell, and a movie is one colony grown from its founders")
    if frames == 1:
        movie, mothers, doublings = [scatter(strain, count, shape, layout, rng)], None, 0.0
    else:
        movie, mothers, doublings = grow(strain, founders, count, frames, rng)
    middles = (np.array(shape) - 1) / 2 + stage_path(frames, drift, rng)
    for state, (y, x) in zip(movie, middles, strict=True):
        state["y"] += y
        state["x"] += x
    movie = [state[_in_view(state, shape)] for state in movie]
    times, shown = np.repeat(np.arange(frames), [len(s) for s in movie]), np.concatenate(movie)
    pixel = 1 / cell_width
    objects = truth_table(
        times,
        np.column_stack([shown["y"], shown["x"]]),
        np.full(len(shown), UNCLASSIFIED),
        {
            "area_um2": areas(shown) * pixel**2,
            "length_um": shown["length"] * pixel,
            "width_um": shown["width"] * pixel,
            "curvature_per_um": np.abs(shown["curvature"]) / pixel,
            "orientation_deg": 90 - (90 + np.degrees(shown["angle"])) % 180,
            "constriction_depth": 1 - np.sqrt(1 - shown["waist"] ** 2),
        },
        shown["id"],
        np.full(count, -1) if mothers is None else mothers,
    )
    drawing = _Colony(seed, shape, modality, cell_width, noise, times, shown)
    geometry = movie_geometry(frames, shape, (pixel, pixel), round(DOUBLING_S * doublings, 1))
    return assemble("colony", settings, geometry, objects, drawing.labels, drawing.render)


def _in_view(cells: Array, shape: tuple[int, int]) -> Array:
    """Return the rows of the cells that have some of their axis inside the field."""
    owners, along = axis_points(cells)
    points = axis_offsets(along, cells["curvature"][owners]) * np.exp(1j * cells["angle"][owners])
    y, x = cells["y"][owners] + points.imag, cells["x"][owners] + points.real
    return np.unique(owners[(y >= 0) & (y <= shape[0] - 1) & (x >= 0) & (x <= shape[1] - 1)])


@dataclass(frozen=True, eq=False)
class _Colony:
    """All that is needed to draw any frame; `times` and `cells` have a row per object."""

    seed: int
    shape: tuple[int, int]
    modality: Modality
    width: float
    noise: float
    times: Array
    cells: Array

    def labels(self, t: int) -> Labels:
        labels, _ = optics.draw(self.cells[self.times == t], self.shape, self.modality)
        earlier = np.uint32(np.searchsorted(self.times, t))
        return np.asarray(np.add(labels, earlier, out=labels, where=labels > 0))

    def render(self, t: int) -> Array:
        _, matter = optics.draw(self.cells[self.times == t], self.shape, self.modality)
        # The mottle belongs to the pad, so it is the same in every frame.
        light = optics.photons(matter, self.modality, self.width, np.random.default_rng(self.seed))
        return expose(light, self.noise, np.random.default_rng((self.seed, t, 1)))
