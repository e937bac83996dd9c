"""A simulated image with its truth, both made a frame at a time when they are asked for."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.classes import named_classes
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.label_movie import LabelMovie
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.clicks import Click

# Counts that the camera adds to every pixel, and the spread of its read noise.
_CAMERA_OFFSET = 100.0
READ_NOISE = 3.0
# A click lands among this share of an object's voxels, those nearest to its middle.
_CLICKED_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Simulation:
    """An image and what it shows.

    Attributes
    ----------
    stack
        The image, to pass to `agita` or `mamle`.
    truth
        The labels, and a table of each object's true position, class, size and lineage.
    """

    stack: Stack
    truth: Result

    def clicks(self, per_class: int, seed: int = 0) -> list[Click]:
        """Click near the middle of `per_class` objects of each class, spread over the movie.

        Parameters
        ----------
        per_class
            The number of clicks. A class with fewer objects gets one click on each.
        seed
            Fixes which objects are clicked, and where.

        Returns
        -------
        list of Click
            The clicks, with no sizes, to pass to `train`.
        """
        rng = np.random.default_rng(seed)
        objects = self.truth.objects
        # Every frame is as likely as any other, however many objects it holds.
        crowd = objects.groupby("t")["label"].transform("size")
        order = np.argsort(rng.exponential(size=len(objects)) * crowd.to_numpy())
        chosen = objects.iloc[order].groupby("class").head(per_class).sort_values("label")
        clicks = []
        for label, t, name in zip(chosen["label"], chosen["t"], chosen["class"], strict=True):
            labels = self.truth.movie.frame(t)
            voxels = np.array(np.unravel_index(np.flatnonzero(labels == label), labels.shape)).T
            away = np.square((voxels - voxels.mean(axis=0)) * self.stack.geometry.spacing).sum(1)
            point = voxels[rng.choice(np.flatnonzero(away <= np.quantile(away, _CLICKED_SHARE)))]
            clicks.append(Click(self.stack, t, tuple(map(int, point)), name))
        return clicks


class RenderedMovie:
    """A uint16 array, time first if it has time, whose frames are rendered when they are read."""

    dtype = np.dtype(np.uint16)

    def __init__(self, geometry: Geometry, render: Callable[[int], Array]) -> None:
        self.shape, self.ndim = geometry.shape, len(geometry.shape)
        self.size = math.prod(self.shape)
        self._timed = "T" in geometry.axes
        self._render = render
        self._latest: tuple[int, Array] | None = None

    def __getitem__(self, index: Any) -> Array:
        index = index if isinstance(index, tuple) else (index,)
        if not self._timed:
            return np.array(self._frame(0)[index])
        when, rest = (slice(None), index) if index[0] is Ellipsis else (index[0], index[1:])
        times = np.arange(self.shape[0])[when]
        if times.ndim == 0:
            return np.array(self._frame(int(times))[rest])
        return np.array([self._frame(int(t))[rest] for t in times], self.dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def _frame(self, t: int) -> Array:
        latest = self._latest
        if latest is None or latest[0] != t:
            latest = self._latest = t, self._render(t)
        return latest[1]


def movie_geometry(
    frames: int, shape: tuple[int, ...], voxel_um: tuple[float, ...], interval_s: float
) -> Geometry:
    """Describe a movie, or a still without a time axis if there is one frame."""
    axes = "ZYX"[-len(shape) :]
    if frames == 1:
        return Geometry(axes=axes, shape=shape, voxel_um=voxel_um)
    return Geometry(
        axes="T" + axes, shape=(frames, *shape), voxel_um=voxel_um, interval_s=interval_s
    )


def assemble(
    name: str,
    settings: Settings,
    geometry: Geometry,
    objects: pd.DataFrame,
    draw_labels: Callable[[int], Array],
    render: Callable[[int], Array],
) -> Simulation:
    """Wrap the functions that draw a frame's labels and its picture."""
    data = RenderedMovie(geometry, render)
    stack = Stack(data, geometry.axes, geometry.voxel_um, geometry.interval_s, name=name)
    classes = named_classes(objects["class"].unique())
    run = Run(name=name, settings=settings, geometry=geometry, classes=classes)
    return Simulation(stack, Result(run, LabelMovie(geometry, draw_labels), objects))


def truth_table(
    times: Array,
    centres: Array,
    classes: Array,
    measures: dict[str, Array],
    cells: Array,
    mothers: Array,
) -> pd.DataFrame:
    """Label the objects 1 to n, and link each to itself or its ancestor in the frame before.

    Parameters
    ----------
    cells
        The cell that each object shows, counted from 0.
    mothers
        Each cell's mother; -1 for a founder.
    """
    parents, before = np.zeros(len(times), np.int64), np.zeros(len(mothers) + 1, np.int64)
    for rows in np.split(np.arange(len(times)), np.flatnonzero(np.diff(times)) + 1):
        ancestors = cells[rows]
        while (unseen := (before[ancestors] == 0) & (ancestors >= 0)).any():
            ancestors = np.where(unseen, mothers[ancestors], ancestors)
        parents[rows] = before[ancestors]
        before[cells[rows]] = rows + 1
    return pd.DataFrame(
        {
            "label": np.arange(1, len(times) + 1),
            "t": times,
            **dict(zip("zyx"[-centres.shape[1] :], centres.T, strict=True)),
            "class": classes,
            "confidence": 1.0,
            "doubtful": False,
            **measures,
            "track_id": pd.array(cells + 1, "Int64"),
            "parent_label": pd.arrays.IntegerArray(parents, parents == 0),
        }
    )


def stage_path(frames: int, drift: float, rng: np.random.Generator) -> Array:
    """Return each frame's Y and X shift, about zero: a random walk of `drift` pixels a step."""
    path = np.cumsum(rng.normal(0, drift / math.sqrt(2), (frames, 2)), axis=0)
    return np.asarray(path - (path.max(axis=0) + path.min(axis=0)) / 2)


def expose(photons: Array, noise: float, rng: np.random.Generator) -> Array:
    """Record a float32 image as a 16-bit camera does, with shot and read noise times `noise`."""
    counts = rng.standard_normal(photons.shape, np.float32)
    counts *= np.sqrt((photons + READ_NOISE**2) * noise**2)
    counts += photons
    counts += _CAMERA_OFFSET + 0.5
    return np.asarray(np.clip(counts, 0, 2**16 - 1, out=counts), np.uint16)
