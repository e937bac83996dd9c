"""One image of an experiment, and the values that it contributes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.engine.experiment.gates import frames_in_gate, gated, tracks_in_gate
from cellsieve.engine.experiment.groups import CONDITION, REPLICATE
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import is_tracked, marked
from cellsieve.engine.lineage.cycles import cell_cycles
from cellsieve.engine.lineage.phase_order import INTERPHASE, phase_ranks

NO_CONDITION = "no condition"
OBJECTS_PER_FRAME, MITOTIC_INDEX = "objects_per_frame", "mitotic_index_percent"
# Numbers that name or place an object, and whose mean therefore says nothing.
_NOT_MEASURES = (
    *("label", "given_label", "parent_label", "track_id"),
    *("t", "z", "y", "x", "orientation_deg", "growth_frames", "growth_r2"),
)
_NOT_MEASURE_STARTS = ("p_", "time_", "pole1_", "pole2_")


def measured_columns(objects: pd.DataFrame) -> list[str]:
    numbers = map(str, objects.select_dtypes("number").columns)
    return [n for n in numbers if n not in _NOT_MEASURES and not n.startswith(_NOT_MEASURE_STARTS)]


def has_mitotic_index(result: Result) -> bool:
    """Tell whether the classes include both interphase and a mitotic phase."""
    ranks = phase_ranks([kind.name for kind in result.run.classes])
    return bool((ranks == INTERPHASE).any() and (ranks > INTERPHASE).any())


@dataclass(frozen=True, eq=False)
class Field:
    """A result with all its objects, and the name that tables and plots give it."""

    result: Result
    name: str

    @property
    def condition(self) -> str:
        return self.result.run.groups.get(CONDITION, NO_CONDITION)

    @property
    def replicate(self) -> str:
        """Its replicate. A condition's images that name none are one replicate together."""
        return self.result.run.groups.get(REPLICATE, "")

    @cached_property
    def counted(self) -> Result:
        """The objects in the gate."""
        return gated(self.result)

    @cached_property
    def whole(self) -> Result:
        """Those of them that the border does not cut, whose measurements are therefore complete."""
        objects = self.counted.objects
        inside = objects[~marked(objects, "touches_border")]
        # In a thin volume every nucleus reaches the first or the last slice.
        return self.counted if inside.empty else self.result.view(inside)

    @cached_property
    def frames(self) -> list[int]:
        """The frames that were run, less those that the gate leaves out by their time."""
        run, times = self.result.run, self.result.objects["t"]
        frames = run.frames or run.geometry.present_frames
        if run.frames is None and len(times):
            # Format version 1 shows which frames were run only by its objects.
            frames = sorted(set(frames).intersection(range(times.min(), times.max() + 1)))
        return frames_in_gate(frames, run)

    @cached_property
    def tracks(self) -> pd.DataFrame:
        """The rows of the table of cell cycles that are in the gate; none without tracking."""
        if self.result.objects.empty or not is_tracked(self.result.objects):
            return pd.DataFrame()
        cycles = cell_cycles(self.result)
        return cycles[tracks_in_gate(self.result, cycles["track_id"])]

    @cached_property
    def cycles(self) -> pd.DataFrame:
        """The cycles that were seen from birth to division, and are sound."""
        return self.tracks[marked(self.tracks, "complete") & marked(self.tracks, "sound")]

    @property
    def cycles_left_out(self) -> int:
        return int(marked(self.tracks, "complete").sum()) - len(self.cycles)

    @cached_property
    def shares(self) -> "dict[str, pd.Series[float]]":
        """For each class, by frame, 100 for its objects and 0 for others: the mean is its share."""
        classes, run = self.counted.objects.set_index("t")["class"], self.result.run
        kinds = run.classes if len(run.classes) > 1 else ()
        shares = {f"{kind.name}_percent": 100.0 * (classes == kind.name) for kind in kinds}
        if has_mitotic_index(self.result):
            ranks = pd.Series(phase_ranks(classes), classes.index)
            shares[MITOTIC_INDEX] = 100.0 * (ranks[ranks >= INTERPHASE] > INTERPHASE)
        return shares

    @cached_property
    def measurements(self) -> dict[str, Array]:
        """The finite values of each measurement of whole objects, and of sound cycles."""
        objects, time = self.whole.objects, Clock.of(self.result.run.geometry).unit
        columns = {name: objects[name] for name in measured_columns(objects)}
        first = f"duration_{time}"
        if first in self.cycles:
            for name in measured_columns(self.cycles.loc[:, first:]):
                title = f"cell_cycle_{time}" if name == first else name
                columns[f"cycle_{title}" if title in columns else title] = self.cycles[name]
        values = {name: column.to_numpy(float, na_value=np.nan) for name, column in columns.items()}
        return {name: found[np.isfinite(found)] for name, found in values.items()}

    @property
    def _counts(self) -> "pd.Series[float]":
        counts = self.counted.objects["t"].value_counts()
        return counts.reindex(self.frames, fill_value=0).astype(float)

    @cached_property
    def values(self) -> dict[str, Array]:
        """Everything that conditions can be compared by, where this image has any value of it."""
        count = {OBJECTS_PER_FRAME: np.array([self._counts.mean()] if self.frames else [])}
        shares = {name: values.to_numpy(float) for name, values in self.shares.items()}
        return {k: v for k, v in (count | shares | self.measurements).items() if len(v)}

    def over_time(self, measure: str) -> pd.DataFrame:
        """Return the ``sum`` and ``count`` of a measure in each frame, by that frame's time."""
        if measure == OBJECTS_PER_FRAME:
            values = self._counts
        elif measure in self.shares:
            values = self.shares[measure]
        else:
            values = self.whole.objects.set_index("t").reindex(columns=[measure])[measure]
        finite = values.astype(float).replace([-np.inf, np.inf], np.nan)
        sums = finite.groupby(level=0).agg(["sum", "count"]).reindex(self.frames, fill_value=0)
        return sums.set_axis(pd.Index(Clock.of(self.result.run.geometry).at(self.frames)))
