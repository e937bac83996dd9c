"""One result, with the values that the page shows of it."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import is_tracked, marked, size_column
from cellsieve.engine.lineage.cycles import cell_cycles
from cellsieve.engine.lineage.kinds import ROD_ELONGATION, elongation
from cellsieve.io.images import open_image


@dataclass(frozen=True, eq=False)
class Subject:
    """A result, its name on the page, and its image if the caller has that in memory."""

    result: Result
    name: str
    given_stack: Stack | None

    @property
    def objects(self) -> pd.DataFrame:
        return self.result.objects

    @cached_property
    def stack(self) -> Stack | None:
        """The image; None if it is gone, or if another now has its name."""
        run = self.result.run
        if self.given_stack is not None or run.source is None:
            return self.given_stack
        try:
            stack = open_image(run.source)
        except (InputError, OSError):
            return None
        return stack if stack.geometry.shape == run.geometry.shape else None

    def image(self, t: int) -> Array | None:
        return None if self.stack is None else self.stack.frame(t).image

    @property
    def is_movie(self) -> bool:
        return self.objects["t"].nunique() > 1

    @property
    def has_lineage(self) -> bool:
        return is_tracked(self.objects) and self.is_movie

    @property
    def has_rods(self) -> bool:
        return elongation(self.result) > ROD_ELONGATION

    @property
    def size_columns(self) -> list[str]:
        geometry = self.result.run.geometry
        of_rods = [f"length_{geometry.unit}", f"width_{geometry.unit}"] if self.has_rods else []
        return [size_column(geometry, self.objects), *of_rods]

    @cached_property
    def cycles(self) -> pd.DataFrame:
        return cell_cycles(self.result) if self.has_lineage else pd.DataFrame()

    @cached_property
    def whole(self) -> Result:
        """The objects that the border does not cut, whose sizes are therefore complete."""
        inside = self.objects[~marked(self.objects, "touches_border")]
        # In a thin volume every nucleus reaches the first or the last slice.
        return self.result if inside.empty else Result(self.result.run, self.result.movie, inside)

    @cached_property
    def measures(self) -> dict[str, Array]:
        """The values that images are compared by, under their column's name."""
        time = Clock.of(self.result.run.geometry).unit
        whole = self.whole.objects
        timing = [f"duration_{time}", f"growth_rate_per_{time.removesuffix('s')}"]
        table = {name: whole[name] for name in self.size_columns if name in whole}
        table |= {
            name.replace("duration", "cell_cycle"): self.cycles.loc[self.cycles["complete"], name]
            for name in timing
            if name in self.cycles
        }
        values = {name: column.dropna().to_numpy(float) for name, column in table.items()}
        return {name: found for name, found in values.items() if len(found)}
