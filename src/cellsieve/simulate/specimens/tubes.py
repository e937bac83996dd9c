"""Any outline as a union of round-ended tubes. Points are complex numbers, x + iy, in pixels."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array
from cellsieve.simulate.specimens.textures import mottle

FAR = -6.0  # px: the depth of any pixel that is not near a tube


class Raster(NamedTuple):
    """Tubes drawn on pixels. Where two overlap, a pixel goes to the one that it lies deeper in.

    Attributes
    ----------
    owner
        The nearest tube's cell, from 0.
    depth
        The signed distance from that cell's free surface, positive inside.
    inset
        The same, but also counting the flat faces where it presses on other bodies.
    radius
        The nearest tube's.
    """

    owner: Array
    depth: Array
    inset: Array
    radius: Array

    @property
    def labels(self) -> Array:
        return np.where(self.depth > 0, self.owner + 1, 0).astype(np.int32)

    def thickness(self, parted: float = 1.0) -> Array:
        """Return the height of round cells; `parted` is how deep the grooves between them are."""
        depth = np.clip(self.depth + parted * (self.inset - self.depth), 0, self.radius)
        return np.asarray(np.sqrt(depth * (2 * self.radius - depth)))

    def per_cell(self, values: Array) -> Array:
        """Paint one value for each cell."""
        return np.asarray(values.astype(np.float32)[self.owner])


def tubes(points: Array, radii: Array, cells: Array, bodies: Array | None = None) -> Array:
    """Join each row of `points` into a chain of tubes that belongs to one of `cells`.

    Cells that share one of `bodies` have no groove between them, like halves of a dividing rod.
    """
    radii = np.broadcast_to(radii, points.shape)
    ends = [(p.imag, p.real, r) for p, r in ((points[:, s], radii[:, s]) for s in _ENDS)]
    owners = cells[:, None], (cells if bodies is None else bodies)[:, None]
    return np.stack(np.broadcast_arrays(*ends[0], *ends[1], *owners), axis=-1).reshape(-1, 8)


_ENDS = slice(None, -1), slice(1, None)


def ellipses(centres: Array, lengths: Array, widths: Array, angles: Array) -> Array:
    """Return the tubes of an ellipse for each cell, along its medial axis."""
    along = np.linspace(-1, 1, 5)
    flat = 1 - np.minimum(widths / lengths, 1)[:, None] ** 2
    points = centres[:, None] + along * flat * (lengths / 2 * np.exp(1j * angles))[:, None]
    radii = widths[:, None] / 2 * np.sqrt(1 - along**2 * flat)
    return tubes(points, radii, np.arange(len(centres)))


def rasterise(
    table: Array, shape: tuple[int, ...], rng: Generator, wobble: float = 0.0, grain: float = 10.0
) -> Raster:
    """Draw tubes, displaced by smooth noise of `wobble` pixels that varies over `grain` pixels."""
    shifts = np.zeros((2, *shape), np.float32)
    if wobble:
        shifts += wobble * np.clip([mottle(shape, grain, rng) for _ in "yx"], -2, 2)
    owner, body = np.zeros(shape, np.int32), np.full(shape, -1, np.int32)
    depth, rival = np.full((2, *shape), FAR, np.float32)
    radius = np.ones(shape, np.float32)
    _draw(table, shifts, 2 * wobble + 3, owner, body, depth, rival, radius)
    inset = np.where(rival > FAR, np.minimum(depth, (depth - rival) / 2), depth)
    return Raster(owner, depth, inset, radius)


@compiled
def _draw(
    table: Array,
    shifts: Array,
    margin: float,
    owner: Array,
    body: Array,
    depth: Array,
    rival: Array,
    radius: Array,
) -> None:
    height, width = owner.shape
    for tube in range(len(table)):
        y0, x0, r0, y1, x1, r1, cell, own_body = table[tube]
        down, right, reach = y1 - y0, x1 - x0, max(r0, r1) + margin
        scale = 1 / (down * down + right * right + 1e-9)
        left, beyond = max(int(min(x0, x1) - reach), 0), min(int(max(x0, x1) + reach) + 1, width)
        for y in range(max(int(min(y0, y1) - reach), 0), min(int(max(y0, y1) + reach) + 1, height)):
            for x in range(left, beyond):
                dy, dx = y + shifts[0, y, x] - y0, x + shifts[1, y, x] - x0
                share = min(max((dy * down + dx * right) * scale, 0.0), 1.0)
                here = r0 + share * (r1 - r0)
                inside = here - math.sqrt((dy - share * down) ** 2 + (dx - share * right) ** 2)
                if own_body != body[y, x]:
                    rival[y, x] = max(rival[y, x], min(inside, depth[y, x]))
                if inside > depth[y, x]:
                    depth[y, x], radius[y, x], owner[y, x], body[y, x] = (
                        inside,
                        here,
                        cell,
                        own_body,
                    )
