"""Describe an outlined nucleus for its class: shape, size, brightness and texture."""

from collections.abc import Sequence

import numpy as np

from cellsieve.engine.agita.ellipsoids import Ellipsoids, directions
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.lighting import Lighting
from cellsieve.engine.agita.rays import Rays, known_mean
from cellsieve.engine.arrays import Array, Mask
from cellsieve.engine.measure.shape import describe_mask

# Texture is read at these shares of the model's typical radius: chromatin grains to chromosomes.
_GRAINS = (0.04, 0.07, 0.12, 0.2, 0.35)
# Texture is read this deep in the ellipsoid, clear of the edge.
_CORE = 0.7
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


def appearance(grid: Grid, mask: Mask, lighting: Lighting, typical: float) -> dict[str, float]:
    spacing = grid.step
    d = {k: np.log(v + 1e-4) for k, v in describe_mask(mask, tuple(spacing)).items()}
    shape = Ellipsoids.of_mask(mask, spacing)
    radius, ndim = shape.radii[0], mask.ndim
    turn, lengths, own = np.linalg.svd(shape.axes[0])
    d["size"], d["long"], d["short"] = np.log([radius, lengths[0], lengths[-1]])
    d["relative_size"] = np.log(radius / lighting.grain)
    d["depth"] = (
        (grid.origin[0] + shape.centres[0, 0]) / spacing[0] / lighting.slices if ndim == 3 else 0
    )
    grid = Grid.of(grid.values, tuple(spacing))
    smooth = grid.smoothed(0.05 * radius)
    rays = Rays.cast(smooth, shape)
    outside = rays.outside[0]
    contrast = max(grid.values[mask].mean() - outside, 1e-3 * lighting.bright, 1e-30)
    d["brightness"] = np.log(contrast / max(lighting.bright, 1e-30))
    values = (rays.values[0] - outside) / contrast
    known = values == values
    for name, weights in (
        ("all", np.ones(len(values))),
        ("long", (directions(ndim) @ own[0]) ** 8),
        ("short", (directions(ndim) @ own[-1]) ** 8),
    ):
        profile = weights @ np.where(known, values, 0) / (weights @ known + 1e-9)
        d |= {
            f"{name}_{stop}": profile[stop]
            for stop in ((0, 3, 5, 7, 9, 11, 13) if name == "all" else (2, 4, 6, 8, 12))
        }
    inside = (smooth.values[mask] - outside) / contrast
    d |= dict(
        zip(
            map("q_{}".format, _QUANTILES),
            np.sort(inside)[(np.array(_QUANTILES) * len(inside)).astype(int)],
        )
    )
    spread = inside.std() + 1e-3
    d["q_sd"], d["q_skew"] = np.log(spread), np.mean(((inside - inside.mean()) / spread) ** 3)
    at = np.flatnonzero(mask)
    points = np.array(np.unravel_index(at, mask.shape)).T * spacing
    depth = np.square((points - shape.centres) @ shape.inverse[0].T).sum(axis=1)
    core, rim = at[depth <= max(_CORE**2, depth.min())], at[depth >= min(_CORE**2, depth.max())]
    before = None
    for grain in _GRAINS:
        grid = grid.smoothed(grain * typical)
        flat, wide = grid.values.ravel(), mask.shape[-1]
        unit = grain * typical / spacing[-1]

        def around(at):
            return [
                flat.take(at + step, mode="clip") / contrast for step in (0, 1, -1, wide, -wide)
            ]

        c, e, w, s, n = around(core)
        curve = (4 * c - e - w - s - n) * unit**2
        d[f"l_{grain}"] = np.log(curve.std() + 1e-4)
        d[f"n_{grain}"] = np.log(np.sqrt(np.square(np.minimum(curve, 0)).mean()) + 3e-3)
        d[f"k_{grain}"] = np.mean(((curve - curve.mean()) / (curve.std() + 1e-4)) ** 3)
        d[f"g_{grain}"] = np.log(np.hypot(e - w, s - n).mean() * unit + 1e-4)
        c, e, w, s, n = around(rim)
        d[f"e_{grain}"] = np.log(np.hypot(e - w, s - n).mean() * unit + 1e-4)
        if before is not None:
            d[f"r_{grain}"] = d[f"l_{grain}"] - before
        before = d[f"l_{grain}"]
    return d
