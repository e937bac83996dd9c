"""Following objects through a movie, with divisions, gaps and drift."""

from collections.abc import Generator

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.columns import (
    is_tracked,
    marked,
    rows_by_frame,
)
from cellsieve.engine.lineage.family_trees import (
    NO_PARENT,
    child_counts,
    parent_labels,
    parent_rows,
    track_starts,
)
from cellsieve.engine.lineage.linking.cells import Cells
from cellsieve.engine.lineage.linking.constants import NEWBORN_FRAMES
from cellsieve.engine.lineage.linking.describe import Describer, typical_radius
from cellsieve.engine.lineage.linking.kinds import TargetFrame
from cellsieve.engine.lineage.linking.linker import Linker
from cellsieve.engine.lineage.links import rebuild_lineage, with_typed_links
from cellsieve.engine.lineage.phase_order import phases_among
from cellsieve.engine.lineage.phases import decode_phases

# A true daughter stays under this share of its mother's size while it is newborn.
REGAINED_SIZE = 0.8


def track(result: Result) -> None:
    """Add lineages to a result's objects, and correct their phases.

    It may be run again at any time: links and classes that a user set are kept.
    """
    result.objects = tracked_objects(result)


def tracked_objects(result: Result) -> pd.DataFrame:
    """Return the table that `track` would give, leaving the result as it is."""
    steps = track_steps(result)
    while True:
        try:
            next(steps)
        except StopIteration as finished:
            return pd.DataFrame(finished.value)


def track_steps(result: Result) -> Generator[int, None, pd.DataFrame]:
    """Yield each frame's number once it is linked, then return the tracked table."""
    objects, geometry = result.objects, result.run.geometry
    phases = phases_among(kind.name for kind in result.run.classes)
    parents = np.full(len(objects), NO_PARENT)
    if is_tracked(objects):
        objects = rebuild_lineage(with_typed_links(objects), geometry)
        parents = parent_rows(objects)
    if len(objects):
        fixed = marked(objects, "link_by_user")
        parents = yield from _link_frames(result, objects, parents, fixed)
    objects = objects.assign(track_id=0, parent_label=parent_labels(objects, parents))
    if len(phases) > 1 and len(objects):
        objects = decode_phases(objects, phases)
    return rebuild_lineage(objects, geometry)


def _link_frames(
    result: Result, objects: pd.DataFrame, parents: Array, fixed: Mask
) -> Generator[int, None, Array]:
    frames = rows_by_frame(objects)
    describer = Describer.of(result.run, np.array(list(frames)), objects)
    cells = describer.cells(objects)
    linker, parents = Linker(describer.kind()), np.where(fixed, parents, NO_PARENT)
    closed = parents[fixed]
    for t, rows in frames.items():
        present, labels = cells.take(rows), (result.movie.frame(t),) if describer.bacteria else ()
        if labels:
            present = present.outlined(labels[0], describer.spacing)
        frame = TargetFrame(typical_radius(present.radius), labels, describer.spacing)
        if step := linker.add(present, frame, fixed[rows], closed):
            parents[step.children] = step.parents
        yield t
    return _without_false_divisions(cells, parents, fixed)


def _without_false_divisions(cells: Cells, parents: Array, fixed: Mask) -> Array:
    """Unlink a daughter that soon vanishes while its sister regains their mother's size.

    Such a daughter was a speck, or a piece of a wrongly split object.
    """
    times, children, starts = cells.t, child_counts(parents), track_starts(parents)
    mothers, ages = parents[starts], times - times[starts]
    lost = (children == 0) & (times < times.max()) & ~cells.at_border
    ends = np.flatnonzero(lost & (mothers >= 0) & (ages < NEWBORN_FRAMES))
    ends = ends[~np.isin(starts[ends], starts[fixed])]
    young, largest = (mothers >= 0) & (ages <= NEWBORN_FRAMES), np.zeros(len(parents))
    np.maximum.at(largest, mothers[young], cells.size[young])
    ends = ends[largest[mothers[ends]] > REGAINED_SIZE * cells.size[mothers[ends]]]
    # Where both vanish, the one that lasts longer continues the mother's track.
    ends = ends[np.argsort(times[ends], kind="stable")]
    _, first = np.unique(mothers[ends], return_index=True)
    corrected = parents.copy()
    corrected[starts[ends[first]]] = NO_PARENT
    return corrected
