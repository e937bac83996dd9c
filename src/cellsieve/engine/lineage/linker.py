"""Linking a movie one frame at a time, remembering only the objects that may still continue."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.lineage.cells import Cells
from cellsieve.engine.lineage.hypotheses import NONE, Hypotheses, Matcher, best_set, mutual_best
from cellsieve.engine.lineage.kinds import CellKind, TargetFrame
from cellsieve.engine.lineage.motion import (
    FEWEST_MATCHES,
    explained_share,
    shared_motion,
    stage_shift,
)
from cellsieve.engine.lineage.swelling import swollen

# Frames in a row in which an object may be missed.
LONGEST_GAP = 3
# The most rounds of matching, each followed by a fit of the motion to the matches.
ROUNDS = 4
# Radii: the rounds stop when the motion changes by less.
SETTLED = 0.15
# Radii: the farthest that a third daughter's centre lies from her mother's expected outline.
DAUGHTER_REACH = 2.0
# The objects near a missed one that are tested for having been merged with it.
CLUMP_CANDIDATES = 3
# Log odds by which the two together must match such an object better than its own source does.
CLUMP_MARGIN = 2.0


class Step(NamedTuple):
    """What linking one frame gave.

    Attributes
    ----------
    children, parents
        The rows that were linked.
    sources, expected
        The objects that could have continued, as they were and as they were expected to be.
    """

    children: Array
    parents: Array
    sources: Cells
    expected: Cells


class Linker:
    """Takes the frames that have objects, in order."""

    def __init__(self, kind: CellKind) -> None:
        self.kind = kind
        self._open: Cells | None = None
        # The share of an object's last step that it repeats.
        self._persistence = 0.0

    def add(self, cells: Cells, frame: TargetFrame, fixed: Mask, closed: Array) -> Step | None:
        """Link a frame to the earlier ones; None if there is nothing to link.

        Parameters
        ----------
        fixed
            Its objects whose parent a user has set.
        closed
            The rows whose successors a user has set.
        """
        step = None
        if self._open is not None:
            sources = self._open.take(cells.t[0] - self._open.t <= LONGEST_GAP + 1)
            if len(sources.row) and not fixed.all():
                step, sources = self._link(sources, cells.take(~fixed), frame)
                cells = cells.take(fixed)
            cells = sources.joined(cells)
        self._open = cells.take(~np.isin(cells.row, closed))
        return step

    def _link(self, sources: Cells, targets: Cells, frame: TargetFrame) -> tuple[Step, Cells]:
        """Return the best links, and the targets together with the sources that found none."""
        matcher = Matcher(self.kind, targets, frame)
        latest = sources.t == sources.t.max()
        elapsed = targets.time[0] - sources.time.max()
        moved = sources._replace(place=sources.place + self._persistence * elapsed * sources.step)
        moved = _expected(moved, latest, matcher)
        chosen = best_set(matcher.propose(moved))
        for differences in matcher.differences(moved, chosen):
            self.kind.learn(differences, keep=True)
        # Unmatched sources wait at their predicted places for a later frame.
        waiting = moved.take(~np.isin(np.arange(len(sources.row)), chosen.sources))
        self._inherit(sources, latest, targets, chosen, elapsed)
        children, parents = _with_further_daughters(moved, targets, chosen, frame.radius)
        step = Step(targets.row[children], sources.row[parents], sources, moved)
        successors = _without_merged_neighbours(targets, moved, waiting, chosen, matcher)
        return step, successors.joined(waiting)

    def _inherit(
        self, sources: Cells, latest: Mask, targets: Cells, chosen: Hypotheses, elapsed: float
    ) -> None:
        """Copy each chosen source's step and birth to its targets."""
        before = sources.take(chosen.sources[:, 0])
        direct = latest[chosen.sources[:, 0]] & ~chosen.fuses
        steps = before.step.copy()
        if np.count_nonzero(direct) >= FEWEST_MATCHES:
            moves = (_arrivals(chosen, targets) - before.place)[direct] / elapsed
            steps[direct] = moves - np.median(moves, axis=0)
            share = explained_share(before.step[direct], steps[direct])
            self._persistence += (share - self._persistence) / 2
        born = np.where(chosen.divides, targets.t[0], before.born)
        mother = np.where(chosen.divides, before.row, np.where(chosen.fuses, NONE, before.mother))
        which, column = np.nonzero(chosen.targets != NONE)
        successors = chosen.targets[which, column]
        targets.step[successors], targets.born[successors] = steps[which], born[which]
        targets.mother[successors] = mother[which]


def _expected(sources: Cells, latest: Mask, matcher: Matcher) -> Cells:
    """Move the sources with the stage, their colony and their neighbours, into the next frame."""
    targets, radius = matcher.targets, matcher.frame.radius
    moved = sources._replace(place=sources.place + stage_shift(sources.take(latest), matcher))
    if moved.spread.size:
        moved = swollen(moved, latest, targets, radius)
    for _ in range(ROUNDS):
        sure = mutual_best(matcher.propose(moved))
        sure = sure.take(latest[sure.sources[:, 0]] & ~sure.fuses)
        matched = sure.sources[:, 0]
        errors = _arrivals(sure, targets) - moved.place[matched]
        correction = shared_motion(moved.place, matched, errors, radius)
        moved = moved._replace(place=moved.place + correction)
        for differences in matcher.differences(moved, sure):
            matcher.kind.learn(differences, keep=False)
        if np.abs(correction).max() < SETTLED * radius:
            break
    return moved


def _with_further_daughters(
    sources: Cells, targets: Cells, chosen: Hypotheses, radius: float
) -> tuple[Array, Array]:
    """Return the linked targets and their sources.

    In a fast colony a cell can divide twice between two frames. A target that is left over inside
    a colony therefore goes to the nearest source whose successors fall short by about its size.
    """
    which, column = np.nonzero(chosen.targets != NONE)
    parents = np.full(len(targets.row), NONE)
    parents[chosen.targets[which, column]] = chosen.sources[which, 0]
    mothers = chosen.sources[:, 0]
    shortfalls = sources.size[mothers] - np.bincount(
        which, targets.size[chosen.targets[which, column]], len(mothers)
    )
    for orphan in np.flatnonzero(targets.in_colony & (parents == NONE)):
        short = np.flatnonzero(shortfalls > targets.size[orphan] / 2)
        offsets = (sources.place[mothers[short]] - targets.place[orphan])[:, None, -2:]
        apart = np.linalg.norm(offsets + sources.footprint[mothers[short]], axis=2).min(axis=1)
        if apart.min(initial=np.inf) < DAUGHTER_REACH * radius:
            nearest = short[apart.argmin()]
            parents[orphan] = mothers[nearest]
            shortfalls[nearest] -= targets.size[orphan]
    children = np.flatnonzero(parents != NONE)
    return children, parents[children]


def _without_merged_neighbours(
    targets: Cells, sources: Cells, waiting: Cells, chosen: Hypotheses, matcher: Matcher
) -> Cells:
    """Where a target is two merged objects, give it the place and size of its own predecessor.

    When they separate, each then matches its own track, and they are not taken for daughters.
    """
    links = chosen.take(~chosen.divides & ~chosen.fuses)
    if len(links.scores) == 0 or len(waiting.row) == 0:
        return targets
    near = matcher.tree.query(waiting.place, range(1, min(CLUMP_CANDIDATES, matcher.tree.n) + 1))[1]
    predecessor = np.full(len(targets.row), NONE)
    predecessor[links.targets[:, 0]] = links.sources[:, 0]
    missed, column = np.nonzero(predecessor[near] != NONE)
    clump = near[missed, column]
    host = sources.take(predecessor[clump])
    both = host.fused(waiting.take(missed))
    merged = matcher.resemblance(both, clump) > matcher.resemblance(host, clump) + CLUMP_MARGIN
    for field in "place", "size", "footprint", "spread", "step":
        getattr(targets, field)[clump[merged]] = getattr(host, field)[merged]
    return targets


def _arrivals(chosen: Hypotheses, targets: Cells) -> Array:
    """Return where each source went: to its successor, or between its daughters."""
    weights = np.where(chosen.targets == NONE, 0, targets.size[chosen.targets])[:, :, None]
    return np.asarray((targets.place[chosen.targets] * weights).sum(axis=1) / weights.sum(axis=1))
