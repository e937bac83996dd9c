"""A specimen of any kind, and one noisy picture of it among dirt and obstacles."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from cellsieve.engine.data.arrays import Array
from cellsieve.simulate.specimens import animal, clutter, rods, yeast
from cellsieve.simulate.specimens.microscope import light
from cellsieve.simulate.specimens.specimen import Optics, Specimen
from cellsieve.simulate.specimens.textures import blur, log_uniform, sometimes, step

Kind = Literal[
    "rods",
    "cocci",
    "chains",
    "filaments",
    "channels",
    "yeast",
    "traps",
    "nuclei",
    "flat",
    "epithelium",
]
Focus = Literal["sharp", "lost", "empty"]


class Recipe(NamedTuple):
    """How a kind of specimen is drawn, and how often it is seen through each of the optics."""

    draw: Callable[[tuple[int, ...], float, Optics, Generator], Specimen]
    optics: dict[Optics, float]


RECIPES: dict[Kind, Recipe] = {
    "rods": Recipe(
        rods.rods, {"phase": 12, "fluorescence": 3.5, "brightfield": 1.2, "membrane": 2, "dic": 0.5}
    ),
    "cocci": Recipe(rods.cocci, {"phase": 3, "fluorescence": 2, "brightfield": 2, "membrane": 3}),
    "chains": Recipe(rods.chains, {"phase": 4, "fluorescence": 1, "brightfield": 1, "membrane": 4}),
    "filaments": Recipe(rods.filaments, {"phase": 5, "fluorescence": 4, "membrane": 1}),
    "channels": Recipe(rods.channels, {"phase": 7, "fluorescence": 1.5, "brightfield": 1.5}),
    "yeast": Recipe(
        yeast.yeast, {"phase": 3, "fluorescence": 1, "brightfield": 5, "membrane": 0.5, "dic": 1}
    ),
    "traps": Recipe(yeast.traps, {"brightfield": 4, "phase": 1}),
    "nuclei": Recipe(animal.nuclei, {"stained": 7, "fluorescence": 3}),
    "flat": Recipe(
        animal.flat_cells,
        {"phase": 4, "brightfield": 4, "dic": 0.7, "fluorescence": 1, "membrane": 0.5},
    ),
    "epithelium": Recipe(animal.epithelium, {"membrane": 8, "stained": 1, "fluorescence": 0.7}),
}


def photograph(
    specimen: Specimen, optics: Optics, rng: Generator, focus: Focus = "sharp"
) -> tuple[Array, Array]:
    """Return a float32 picture, in units of the cells' contrast, and the labels that it shows.

    With the `focus` lost, the cells are only a haze; an empty field has all but the cells.
    """
    shape, width = specimen.labels.shape, specimen.width
    if rng.random() < 0.14 and np.isscalar(specimen.device):
        solid = clutter.obstacles(shape, width, rng)
        specimen = _without(specimen, np.unique(specimen.labels[solid > 0]))
        specimen = replace(specimen, device=rng.uniform(0.6, 4) * step(solid, 0.2 * width + 1))
    dirt, lamp = clutter.debris(shape, width, rng), int(rng.integers(2**32))
    image = light(specimen, dirt, optics, np.random.default_rng(lamp))
    cells = image[specimen.labels > 0] if specimen.labels.any() else image
    ground = image[specimen.labels == 0][::7]
    low, high = np.quantile(cells[::3], [0.03, 0.97])
    level = np.median(ground) if ground.size else low
    contrast = float(max(high, level) - min(low, level)) or 1.0
    if focus == "empty":
        specimen = _without(specimen, np.unique(specimen.labels))
        image = light(specimen, dirt, optics, np.random.default_rng(lamp))
    elif focus == "lost":
        image = blur(image, width * rng.uniform(0.75, 1.6))
    image = (image - image.min()) / contrast
    emitted = optics in ("fluorescence", "membrane")
    noise = log_uniform(rng, 0.008, 0.16 if emitted else 0.1) * min(width / 11, 1.4) ** 0.7
    grain = blur(rng.standard_normal(shape, np.float32), sometimes(rng, 0.3, 0.4, 1.1))
    grain *= noise / float(grain.std()) ** 0.6
    image += grain * (np.sqrt(rng.uniform(0.05, 0.7) + image) if emitted else 1)
    image += clutter.shadows(shape, width, 0.45 if optics == "brightfield" else 0.15, rng) * (
        0.4 if emitted else 1
    )
    labels = specimen.labels * (focus == "sharp")
    if rng.random() < 0.05:
        blank = clutter.filled_border(shape, rng)
        image[blank], labels[blank] = image.min() - log_uniform(rng, 0.1, 6), 0
    return image.astype(np.float32), labels


def _without(specimen: Specimen, labels: Array) -> Specimen:
    """Take some cells away, with whatever of their maps reaches just past their outlines."""
    gone = np.isin(specimen.labels, labels[labels > 0])
    left = (specimen.labels > 0) & ~gone
    kept = left | (blur(gone.astype(np.float32), 0.1 * specimen.width + 1) < 0.01)
    return replace(
        specimen,
        labels=specimen.labels * left,
        mass=specimen.mass * kept,
        dye=specimen.dye * kept,
        membrane=specimen.membrane * kept,
    )
