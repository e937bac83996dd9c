"""From a run's object tables to what the tracker knows of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import marked, positions, radii, size_column
from cellsieve.engine.lineage.family_trees import NO_PARENT
from cellsieve.engine.lineage.linking import constants as c
from cellsieve.engine.lineage.linking.cells import Cells
from cellsieve.engine.lineage.linking.kinds import Bacteria, CellKind, Nuclei, are_bacteria
from cellsieve.engine.lineage.phase_order import phases_among
from cellsieve.engine.lineage.phases import phase_probabilities
from cellsieve.engine.methods import method_of


@dataclass(frozen=True, eq=False)
class Describer:
    """Describes the objects of one run.

    Attributes
    ----------
    dimmest
        The least brightness that a nucleus is taken to have; None if brightness is not used.
    spacing
        The voxel's size for the tracker.
    counts, times
        `Cells.t` and `Cells.time` of each frame.
    """

    run: Run
    bacteria: bool
    dimmest: float | None
    spacing: tuple[float, ...]
    counts: Array
    times: Array

    @classmethod
    def of(cls, run: Run, frames: Array, objects: pd.DataFrame) -> "Describer":
        """Prepare for a run of these rising frame numbers, whose objects are like `objects`."""
        geometry = run.geometry
        spacing = geometry.spacing
        if method_of(run.settings).slice_by_slice and len(spacing) == 3:
            # Each slice was segmented on its own, so slices are set too far apart to be linked.
            spacing = (10 * max(geometry.frame_shape) * spacing[-1], *spacing[1:])
        # Where only every nth frame was run, the others were not missed. Two frames do not tell.
        stride = int(np.gcd.reduce(np.diff(frames))) if len(frames) > 2 else 1
        numbers, times = np.arange(geometry.frame_count), Clock.of(geometry).times
        filmed = numbers - np.searchsorted(geometry.missing, numbers)
        steps = times / np.median(np.diff(times)) / stride
        bacteria, means = are_bacteria(Result(run, objects=objects)), _brightness(objects, run)
        glows = not bacteria and np.mean(means > 0) > c.GLOWING_SHARE
        dimmest = c.DIMMEST * float(np.nanmedian(means)) if glows else None
        return cls(run, bacteria, dimmest, spacing, filmed // stride, steps)

    @property
    def phases(self) -> list[str]:
        return phases_among(kind.name for kind in self.run.classes)

    def kind(self) -> CellKind:
        """Return the kind of these objects, with nothing learnt yet."""
        return (Bacteria if self.bacteria else Nuclei)(self.phases)

    def cells(self, objects: pd.DataFrame) -> Cells:
        """Describe a table's objects, without their outlines."""
        geometry, count, phases = self.run.geometry, len(objects), self.phases
        place = positions(objects, geometry) / geometry.spacing * self.spacing
        frames, at_border = objects["t"].to_numpy(np.int64), marked(objects, "touches_border")
        extent = objects[size_column(geometry, objects)].to_numpy(float)
        touching = objects["neighbours"].to_numpy() > 0 if self.bacteria else False
        brightness = np.ones(count)
        if self.dimmest is not None:
            brightness = np.fmax(_brightness(objects, self.run), self.dimmest)
        return Cells(
            row=np.arange(count),
            label=objects["label"].to_numpy(np.uint32),
            t=self.counts[frames],
            time=self.times[frames],
            seen=self.counts[frames],
            place=place,
            size=extent * brightness,
            radius=radii(objects, geometry),
            brightness=brightness,
            at_border=at_border,
            in_colony=touching & ~at_border,
            phases=phase_probabilities(objects, phases) if phases else np.empty((count, 0)),
            footprint=np.empty((count, 0, 2)),
            spread=np.empty((count, 0, 0)),
            step=np.zeros_like(place),
            born=np.full(count, -1),
            mother=np.full(count, NO_PARENT),
        )


def _brightness(objects: pd.DataFrame, run: Run) -> Array:
    """Return each object's mean, less the background if the table has that; else zeros."""
    for name in f"corrected_mean_c{run.channel or 0}", f"mean_intensity_c{run.channel or 0}":
        if name in objects:
            return objects[name].to_numpy(float)
    return np.zeros(len(objects))


def typical_radius(radii: Array) -> float:
    """Return the median radius, weighted by size so that specks do not set the scale."""
    return float(np.quantile(radii, 0.5, weights=radii**2, method="inverted_cdf"))
