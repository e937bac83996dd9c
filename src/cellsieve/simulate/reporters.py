"""A fluorescent channel added to any simulation: foci, or a reporter that enters the nucleus."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Box, Labels
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.measure.spans import Spans
from cellsieve.simulate.simulation import READ_NOISE, RenderedMovie, Simulation, expose

Place: TypeAlias = Literal["anywhere", "midcell", "poles"]

# Photons in a pixel that shows no cell.
_MEDIUM = 20.0
# The spread of the logarithm of the glow from cell to cell, and of a reporter's ratio.
_VARIATION = 0.2
# The glow varies by this share within a cell, over a few pixels.
_MOTTLE = 0.04
# Light from above and below the focal plane, as a share of the glow.
_HAZE = 0.2
# The point spread function's sigma along Z, in slices.
_AXIAL_BLUR = 1.1
# Foci lie at least this many sigmas apart; closer ones look like one.
_APART = 3.0
# A focus lies at least this many pixels inside its object.
_INSET = 2.0
# Where foci lie: the distance from the middle, and its spread, as shares of the object's length.
_PLACES = {"anywhere": (0.0, np.inf), "midcell": (0.0, 0.06), "poles": (0.42, 0.04)}
# The cytoplasm reaches this many nuclear radii beyond the nucleus.
_CYTOPLASM_REACH = 1.2


@dataclass(frozen=True, eq=False)
class FociSimulation(Simulation):
    """A simulation that also knows its `foci`: ``label``, ``t``, position and ``amplitude``."""

    foci: pd.DataFrame


def simulate_foci(
    cells: Simulation,
    seed: int = 0,
    *,
    mean_count: float = 1.5,
    place: Place = "anywhere",
    snr: float = 5.0,
    glow: float = 250.0,
    blur: float = 1.3,
) -> FociSimulation:
    """Add a channel in which every object glows, and has a random number of foci.

    Parameters
    ----------
    cells
        Any simulation: 2D or 3D, a still or a movie. Foci are placed anew in each frame.
    seed
        Fixes everything that is random.
    mean_count
        The foci per object, from a Poisson distribution. Those that find no room are left out.
    place
        "anywhere", "midcell" or "poles".
    snr
        A focus's peak above the glow, over the noise of one pixel of its object's brightest glow.
    glow
        The photons in a pixel at the middle of a typical object.
    blur
        A focus's sigma in pixels. Along Z it is 1.1 slices.

    Returns
    -------
    FociSimulation
        With the new channel last in `stack`, the same `truth`, and a table of the `foci`.

    Examples
    --------
    >>> import cellsieve
    >>> rods = cellsieve.simulate_colony(shape=(128, 128), modality="phase", cells=12)
    >>> tagged = cellsieve.simulate_foci(rods, place="poles")
    >>> tagged.stack.sizes
    {'C': 2, 'Y': 128, 'X': 128}
    """
    if place not in get_args(Place) or min(mean_count, snr, glow) < 0 or blur <= 0:
        raise InputError(f"place is one of {get_args(Place)}, and the numbers must be positive")
    truth, rng = cells.truth, np.random.default_rng(seed)
    geometry, axes = truth.run.geometry, list(truth.run.geometry.frame_axes.lower())
    sigmas = np.array([_AXIAL_BLUR, blur, blur][-len(axes) :])
    gains, rows = glow * _per_cell(truth, rng), []
    for t in range(geometry.frame_count):
        for label, box, depth in _depths(truth.movie.frame(t), geometry.spacing):
            amplitude = snr * np.sqrt(_MEDIUM + (1 + _HAZE / 2) * gains[label] + READ_NOISE**2)
            points = _scatter(depth, rng.poisson(mean_count), place, sigmas, rng)
            corner = [side.start for side in box]
            rows += [(label, t, *(point + corner), amplitude) for point in points]
    foci = pd.DataFrame(rows, columns=["label", "t", *axes, "amplitude"])

    def photons(t: int) -> Array:
        matter = np.zeros(geometry.frame_shape, np.float32)
        for label, box, depth in _depths(truth.movie.frame(t), geometry.spacing):
            # A flat picture adds up the cell's thickness, whereas a slice cuts through it.
            filled = depth > 0 if depth.ndim == 3 else np.sqrt(1 - (1 - depth / depth.max()) ** 2)
            matter[box] += gains[label] * filled
        mottle = ndimage.gaussian_filter(
            np.random.default_rng((seed, t)).normal(size=matter.shape), 3
        )
        matter *= 1 + _MOTTLE * mottle / mottle.std()
        light = ndimage.gaussian_filter(matter, sigmas)
        light += _MEDIUM + _HAZE * ndimage.gaussian_filter(matter, 6 * sigmas)
        for *point, amplitude in foci.loc[foci["t"] == t, [*axes, "amplitude"]].to_numpy():
            _add_spot(light, np.array(point), sigmas, amplitude)
        return np.asarray(light)

    return FociSimulation(_with_channel(cells.stack, "foci", photons, seed), truth, foci)


def simulate_reporter(
    nuclei: Simulation, seed: int = 0, *, ratio: float = 2.0, glow: float = 150.0
) -> Simulation:
    """Add a channel with a reporter that is shared between each nucleus and its cytoplasm.

    Parameters
    ----------
    nuclei
        Any simulation of nuclei: 2D or 3D, a still or a movie.
    seed
        Fixes everything that is random.
    ratio
        The median nuclear to cytoplasmic ratio. Cells differ from it by about a fifth.
    glow
        The photons in a pixel of a typical cytoplasm.

    Returns
    -------
    Simulation
        With the new channel last in `stack`, and each ``true_ratio`` in the table of `truth`.

    Examples
    --------
    >>> import cellsieve
    >>> nuclei = cellsieve.simulate_field(1, kind="nuclei", shape=(128, 128))
    >>> cellsieve.simulate_reporter(nuclei, ratio=3).stack.channel_count
    2
    """
    if min(ratio, glow) < 0:
        raise InputError("the ratio and the glow must be positive")
    truth, rng = nuclei.truth, np.random.default_rng(seed)
    gains, ratios = glow * _per_cell(truth, rng), ratio * _per_cell(truth, rng)
    spacing = np.divide(truth.run.geometry.spacing, truth.run.geometry.spacing[-1])

    def photons(t: int) -> Array:
        labels = truth.movie.frame(t)
        radii = [depth.max() for _, _, depth in _depths(labels, tuple(spacing))] or [0.0]
        away, nearest = ndimage.distance_transform_edt(labels == 0, spacing, return_indices=True)
        cells = labels[tuple(nearest)] * (away <= _CYTOPLASM_REACH * np.median(radii))
        matter = gains[cells] * np.where(labels > 0, ratios[labels], 1)
        return np.asarray(_MEDIUM + ndimage.gaussian_filter(matter, 1 / spacing))

    objects = truth.objects.assign(true_ratio=ratios[truth.objects["label"]])
    stack = _with_channel(nuclei.stack, "reporter", photons, seed)
    return Simulation(stack, Result(truth.run, truth.movie, objects))


def _per_cell(truth: Result, rng: np.random.Generator) -> Array:
    """Return a factor of about 1 for each label, which is steady along a track; 0 for label 0."""
    labels = truth.objects["label"].to_numpy(int)
    cells = truth.objects.get("track_id", truth.objects["label"]).to_numpy(int)
    factors = np.zeros(labels.max(initial=0) + 1)
    factors[labels] = rng.lognormal(0, _VARIATION, cells.max(initial=0) + 1)[cells]
    return factors


def _depths(labels: Labels, spacing: tuple[float, ...]) -> Iterator[tuple[int, Box, Array]]:
    """Yield each object's label, its box, and each voxel's distance in pixels from the outside."""
    spans, inner = Spans.of(labels), (slice(1, -1),) * labels.ndim
    for label, low, high in zip(spans.labels.tolist(), spans.low.T, spans.high.T, strict=True):
        box = tuple(map(slice, low, high + 1))
        mask = np.pad(labels[box] == label, 1)
        yield (
            label,
            box,
            ndimage.distance_transform_edt(mask, np.divide(spacing, spacing[-1]))[inner],
        )


def _scatter(
    depth: Array, count: int, place: Place, sigmas: Array, rng: np.random.Generator
) -> list[Array]:
    """Choose up to `count` points in an object, apart from each other."""
    voxels = np.argwhere(depth > 0)
    centred = voxels - voxels.mean(axis=0)
    along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    away, spread = _PLACES[place]
    misplaced = (np.abs(along) / (np.ptp(along) + 1) - away) / spread
    odds = np.exp(-(misplaced**2) / 2) * (depth[depth > 0] >= _INSET) * (np.abs(misplaced) < 2)
    points: list[Array] = []
    while len(points) < count and odds.any():
        voxel = voxels[rng.choice(len(voxels), p=odds / odds.sum())]
        points.append(voxel + rng.uniform(-0.5, 0.5, len(voxel)))
        nearest = np.maximum(np.abs(voxels - points[-1]) - 0.5, 0)
        odds[np.linalg.norm(nearest / sigmas, axis=1) < _APART] = 0
    return points


def _add_spot(light: Array, point: Array, sigmas: Array, amplitude: float) -> None:
    low = np.maximum(point - 4 * sigmas, 0).astype(int)
    high = np.minimum(point + 4 * sigmas + 2, light.shape).astype(int)
    box = tuple(map(slice, low, high))
    squares = sum(
        ((at - p) / s) ** 2 for at, p, s in zip(np.ogrid[box], point, sigmas, strict=True)
    )
    light[box] += amplitude * np.exp(-squares / 2)


def _with_channel(stack: Stack, name: str, photons: Callable[[int], Array], seed: int) -> Stack:
    """Return the stack with one more channel, which shows `photons` with a camera's noise."""
    geometry = stack.geometry
    time = {"T": geometry.frame_count} if "T" in geometry.axes else {}
    space = dict(zip(geometry.frame_axes, geometry.frame_shape, strict=True))
    sizes = time | {"C": stack.channel_count + 1} | space

    def render(t: int) -> Array:
        added = expose(photons(t).astype(np.float32), 1.0, np.random.default_rng((seed, t, 2)))
        return np.stack([*stack.frame(t).channels, added])

    layout = Geometry(axes="".join(sizes), shape=tuple(sizes.values()))
    names = (*(stack.channel_names or ("cells",)), name)
    data = RenderedMovie(layout, render)
    return replace(stack, data=data, axes=layout.axes, channel=0, channel_names=names)
