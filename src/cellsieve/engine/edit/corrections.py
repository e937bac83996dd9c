"""What a user did to one result, carried over to a new run on the same image."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellsieve.engine.data.classes import ObjectClass
from cellsieve.engine.data.deletion import Deletion
from cellsieve.engine.data.result import FrameResult, Result, Run
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.marks import OBJECT_MARKS, count_corrections, kept_by_reruns
from cellsieve.engine.edit.overlay import overlaid
from cellsieve.engine.edit.same_image import other_layout, other_pixels
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.groups import design_of
from cellsieve.engine.lineage.columns import is_tracked, marked
from cellsieve.engine.lineage.links import rebuild_lineage
from cellsieve.engine.lineage.phases import frame_classes
from cellsieve.engine.settings import Settings

UNRECORDED = "cellsieve 0.1 did not record deletions, so objects deleted with it may be back"


class OtherImageError(InputError):
    """Corrections do not belong to the image that is to be run."""


class Place(NamedTuple):
    """A kept object, known by one of its voxels, since a new run gives it a new label."""

    t: int
    flat_index: int


@dataclass(frozen=True, eq=False)
class Corrections:
    """A run takes them in by `times`, `start`, `lay_over` and `link`. By default there are none.

    Attributes
    ----------
    kept
        For each frame with a correction, the objects that must come out as they are.
    links
        The parent that the user gave an object; None if the user cut it off.
    classes
        The classes that the user gave objects.
    design
        The fields of the run that hold the user's conditions, gate and region.
    """

    kept: dict[int, FrameResult] = field(default_factory=dict)
    deleted: tuple[Deletion, ...] = ()
    links: dict[Place, Place | None] = field(default_factory=dict)
    classes: tuple[ObjectClass, ...] = ()
    count: int = 0
    design: dict[str, object] = field(default_factory=dict)

    @classmethod
    def of(
        cls, result: Result, stack: Stack, settings: Settings, *, same_pixels: bool = False
    ) -> "Corrections":
        """Copy the corrections out of `result`, for a run with `settings` on `stack`.

        Unless it is known to have the `same_pixels`, the image must give the intensities in the
        table, which it does not once a user has rounded them.

        Raises
        ------
        OtherImageError
            If `stack` is not the image, or the channel, that they were made on.
        """
        run, rows = result.run, result.objects[kept_by_reruns(result.objects)]
        times = sorted({*rows["t"].tolist(), *(deletion.t for deletion in run.deleted)})
        design = design_of(run, stack.geometry)
        if not times:
            return cls(design=design)
        compared = [] if same_pixels else times
        if why := other_layout(run, stack, settings) or other_pixels(result, stack, compared):
            raise OtherImageError(f"the corrections of {run.name} cannot be kept, since {why}")
        kept, places = {}, dict[int, Place]()
        for t in times:
            here = rows[rows["t"] == t].sort_values("label", ignore_index=True)
            kept[t] = _only(result, t, here)
            places |= zip(here["label"].tolist(), _places(kept[t]), strict=True)
        linked = rows[marked(rows, "link_by_user") & is_tracked(rows)]
        parents = linked.reindex(columns=["parent_label"])["parent_label"].fillna(0)
        links = {places[a]: places.get(b) for a, b in zip(linked["label"], parents, strict=True)}
        # Where there was one class only, the user chose nothing.
        chosen = set(rows["class"][marked(rows, "class_by_user") & (len(run.classes) > 1)])
        classes = tuple(kind for kind in run.classes if kind.name in chosen)
        return cls(kept, run.deleted, links, classes, count_corrections(result), design)

    def times(self, chosen: Iterable[int]) -> list[int]:
        """Return the frames to run: those `chosen`, and those that hold corrections."""
        return sorted({*chosen, *self.kept})

    def start(self, run: Run) -> Run:
        """Return a new run with the deletions on record, and the user's classes and design."""
        run = run.model_copy(update=self.design)
        if not self.kept:
            return run
        names = [kind.name for kind in run.classes]
        classes = (*run.classes, *(kind for kind in self.classes if kind.name not in names))
        return run.model_copy(update={"classes": classes, "deleted": self.deleted, "edited": True})

    def lay_over(self, found: FrameResult, stack: Stack, run: Run) -> FrameResult:
        """Return a new frame with its corrections. Every frame needs it, for the same columns."""
        if not self.kept:
            return found
        found = found._replace(objects=found.objects.assign(**dict.fromkeys(OBJECT_MARKS, False)))
        if found.t not in self.kept:
            return found
        deleted = [deletion for deletion in self.deleted if deletion.t == found.t]
        return overlaid(found, self.kept[found.t], deleted, stack.frame(found.t), run)

    def link(self, result: Result) -> None:
        """Put the user's links into a finished result, which must then be tracked."""
        if not self.links:
            return
        ends = sorted({*self.links, *filter(None, self.links.values())})
        label = {end: int(result.movie.frame(end.t).flat[end.flat_index]) for end in ends}
        parents = {label[child]: parent and label[parent] for child, parent in self.links.items()}
        labels = result.objects["label"]
        linked = result.objects.assign(
            track_id=0,
            parent_label=pd.array([parents.get(each) for each in labels], "Int64"),
            link_by_user=labels.isin(parents),
        )
        result.objects = rebuild_lineage(linked, result.run.geometry)


def _only(result: Result, t: int, rows: pd.DataFrame) -> FrameResult:
    """Return the objects in `rows`, which are in order of label, numbered from 1."""
    runs = Runs.pack(result.movie.frame(t))
    numbers = pd.Index(rows["label"]).get_indexer(pd.Index(runs.values.astype(np.int64))) + 1
    labels = Runs.pack(np.repeat(numbers.astype(np.uint32), runs.lengths))
    # A class that tracking decoded is not the user's, and the new tracks may decode another.
    classes = rows["class"].where(marked(rows, "class_by_user"), frame_classes(rows))
    marks = {name: marked(rows, name) for name in OBJECT_MARKS}
    objects = rows.assign(label=np.arange(len(rows)) + 1, **{"class": classes}, **marks)
    return FrameResult(t, labels, objects)


def _places(kept: FrameResult) -> list[Place]:
    values, first = np.unique(kept.labels.values, return_index=True)
    starts = np.cumsum(kept.labels.lengths) - kept.labels.lengths
    return [Place(kept.t, start) for start in starts[first[values > 0]].tolist()]
