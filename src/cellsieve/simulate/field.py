"""One field of cells of any kind, through a microscope that is drawn at random."""

from typing import get_args

import numpy as np

from cellsieve.engine.data.classes import UNCLASSIFIED
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle.outline import largest_pieces
from cellsieve.engine.mamle.regions import AREA, X, Y, region_moments
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.simulate.simulation import Simulation, assemble, truth_table
from cellsieve.simulate.specimens.photograph import RECIPES, Focus, Kind, photograph
from cellsieve.simulate.specimens.specimen import Optics

# The picture spans this many counts of a 16-bit camera.
_COUNTS = 20_000


def simulate_field(
    seed: int = 0,
    *,
    kind: Kind = "rods",
    optics: Optics | None = None,
    shape: tuple[int, int] = (256, 256),
    cell_width: float = 14.0,
    focus: Focus = "sharp",
) -> Simulation:
    """Simulate a still picture of cells, with its true outlines.

    The seed also draws the crowding, the cells' proportions and texture, the blur, the noise, the
    shading, and any dirt, pillars or blank borders, so some fields are much harder than others.

    Parameters
    ----------
    seed
        The same seed gives the same field.
    kind
        ``"rods"``, ``"cocci"``, ``"chains"``, ``"filaments"``, ``"channels"`` (a mother
        machine), ``"yeast"``, ``"traps"`` (yeast between pillars), ``"nuclei"``, ``"flat"``
        (cultured cells) or ``"epithelium"``.
    optics
        ``"fluorescence"``, ``"membrane"``, ``"phase"``, ``"brightfield"``, ``"dic"`` or
        ``"stained"``; by default, the most usual for the kind.
    shape
        The picture's height and width in pixels.
    cell_width
        That of a typical cell, in pixels.
    focus
        ``"lost"`` blurs the cells to a haze, and ``"empty"`` leaves all but the cells. The truth
        then has no objects.

    Returns
    -------
    Simulation
        The picture as `stack`, uncalibrated, and the labels and their table as `truth`.

    Examples
    --------
    >>> import cellsieve
    >>> field = cellsieve.simulate_field(3, kind="yeast", optics="brightfield")
    >>> field.truth.labels.shape
    (256, 256)
    """
    for name, value, values in (
        ("kind", kind, Kind),
        ("optics", optics or "phase", Optics),
        ("focus", focus, Focus),
    ):
        if value not in get_args(values):
            raise InputError(f"{name} is one of {get_args(values)}, not {value!r}")
    if len(shape) != 2 or not 4 <= cell_width <= min(shape) / 2:
        raise InputError("a field needs a YX shape, and cells from 4 pixels to half of it wide")
    recipe, rng = RECIPES[kind], np.random.default_rng(seed)
    optics = optics or max(recipe.optics, key=recipe.optics.__getitem__)
    image, drawn = photograph(recipe.draw(shape, cell_width, optics, rng), optics, rng, focus)
    counts = ((image - image.min()) * (_COUNTS / np.ptp(image))).astype(np.uint16)
    labels, _ = largest_pieces(drawn)
    moments = region_moments(labels)
    count = len(moments)
    objects = truth_table(
        np.zeros(count, int),
        moments[:, [Y, X]] / moments[:, AREA, None],
        np.full(count, UNCLASSIFIED),
        {"area_px2": moments[:, AREA]},
        np.arange(count),
        np.full(count, -1),
    )
    geometry = Geometry(axes="YX", shape=shape)
    return assemble(kind, MamleSettings(), geometry, objects, lambda t: labels, lambda t: counts)
