"""One result, with the values that the page shows of it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cellsieve.engine.data.arrays import Array, LazyArray
from cellsieve.engine.data.frame import LazyImage
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.review import review_queue
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.field import Field
from cellsieve.engine.lineage.columns import size_column
from cellsieve.io.results.source_image import source_image
from cellsieve.plots.catalogue import has_lineage, has_rods


@dataclass(frozen=True, eq=False)
class Subject(Field):
    """A field of the experiment, and its image if the caller has that in memory."""

    given_stack: Stack | None

    @property
    def objects(self) -> pd.DataFrame:
        """The objects in the gate."""
        return self.counted.objects

    @cached_property
    def to_review(self) -> pd.DataFrame:
        """Those of them that are in the review queue, in its order and with its ``reason``."""
        queue = review_queue(self.result.objects)[["label", "reason"]]
        return queue.merge(self.objects.drop(columns="reason", errors="ignore"), on="label")

    @cached_property
    def stack(self) -> Stack | None:
        with suppress(InputError, OSError):
            return self.given_stack or source_image(self.result)
        return None

    def image(self, t: int) -> LazyArray | None:
        return None if self.stack is None else LazyImage(self.stack.frame(t))

    @property
    def is_movie(self) -> bool:
        return self.objects["t"].nunique() > 1

    @cached_property
    def has_lineage(self) -> bool:
        return has_lineage(self.result)

    @cached_property
    def size_columns(self) -> list[str]:
        geometry = self.result.run.geometry
        of_rods = [f"{side}_{geometry.unit}" for side in ("length", "width")]
        return [size_column(geometry, self.objects), *of_rods * has_rods(self.result)]

    @cached_property
    def signals(self) -> list[str]:
        """The columns of the channels that were taken for their signal, and not to show objects."""
        if self.result.run.channel is None:
            return []  # The colours of a picture.
        own = f"_c{self.result.run.channel}"
        return [
            name
            for kind in ("nc_ratio_c", "foci_c", "corrected_mean_c")
            for name in self.values
            if name.startswith(kind) and (kind == "foci_c" or not name.endswith(own))
        ]

    @cached_property
    def measures(self) -> dict[str, Array]:
        """The measurements that head the page: signals, sizes and timing."""
        timing = [name for name in self.values if name.startswith(("cell_cycle_", "growth_rate_"))]
        names = [*self.signals, *self.size_columns, *timing]
        return {name: self.values[name] for name in names if name in self.values}
