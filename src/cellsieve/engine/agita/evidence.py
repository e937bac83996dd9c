"""Describe: how much each candidate looks like one whole nucleus."""

import numpy as np

from cellsieve.engine.agita.candidates import FIT_LEVEL
from cellsieve.engine.agita.lighting import Lighting
from cellsieve.engine.agita.rays import Rays, known_mean, known_quantiles
from cellsieve.engine.arrays import Array

Evidence = dict[str, Array]


def evidence(rays: Rays, lighting: Lighting) -> dict[str, Array]:
    """Describe candidates by their rays. Nothing here changes with gain or offset."""
    contrast, shapes = rays.contrast, rays.shapes
    scale = contrast[:, None, None].astype(np.float32)
    values = (rays.values - rays.outside[:, None, None].astype(np.float32)) / scale
    distances, _, falls = rays.edges(FIT_LEVEL)
    misfit = np.where(
        np.isnan(values[:, :, 11]), np.nan, np.where(falls > 0, abs(distances - 1), 0.6)
    )
    inward = np.moveaxis(values[:, :, 9::-1], 2, 0).copy()
    dips = np.fmax.reduce(np.fmax.accumulate(inward) - inward)
    edge = known_quantiles(
        (rays.values[:, :, 8] - rays.beyond(12)) / contrast[:, None], [0.05, 0.2, 0.5]
    )
    profile = known_mean(values)
    spread = np.sqrt(known_mean(np.square(values - profile[:, None].astype(np.float32))))
    lengths = np.log(np.linalg.svd(shapes.axes, compute_uv=False))
    return {
        "size": np.log(shapes.radii),
        "elongation": lengths[:, 0] - lengths[:, 1],
        "flatness": lengths[:, -2] - lengths[:, -1],
        "brightness": brightness(rays, lighting),
        "clarity": np.log(contrast / np.maximum(lighting.noise, contrast / 200)),
        "pedestal": (rays.outside - lighting.floor)
        / (contrast + abs(rays.outside - lighting.floor)),
        "misfit": known_mean(misfit),
        "dip": known_mean(dips),
        "seen": (values[:, :, 12] == values[:, :, 12]).mean(axis=1),
        "edge_weakest": edge[:, 0],
        "edge_weak": edge[:, 1],
        "edge": edge[:, 2],
        **{f"profile_{stop}": profile[:, stop] for stop in (0, 8, 12, 16)},
        **{f"spread_{stop}": spread[:, stop] for stop in (3, 6, 9, 12, 15)},
    }


def brightness(rays: Rays, lighting: Lighting) -> Array:
    """Return the log of each candidate's contrast over that of the frame's typical object."""
    return np.asarray(np.log(rays.contrast / np.maximum(lighting.bright, rays.contrast / 6)))


def wholeness(described: dict[str, Array]) -> Array:
    return 12 * described["edge_weak"] - 18 * described["misfit"] - 2 * described["elongation"]
