"""Linking a movie one frame at a time, remembering only the objects that may still continue."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.lineage.linking import constants as c
from cellsieve.engine.lineage.linking.cells import Cells
from cellsieve.engine.lineage.linking.hypotheses import (
    NONE,
    Hypotheses,
    Matcher,
    are_newborn_sisters,
    best_set,
    mutual_best,
)
from cellsieve.engine.lineage.linking.kinds import CellKind, TargetFrame
from cellsieve.engine.lineage.linking.motion import (
    explained_share,
    shared_motion,
    stage_shift,
)
from cellsieve.engine.lineage.linking.swelling import swollen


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
            unseen, unlinked = cells.t[0] - self._open.seen - 1, cells.t[0] - self._open.t - 1
            sources = self._open.take((unseen <= c.LONGEST_GAP) & (unlinked <= c.LONGEST_CLUMP))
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
        moved, found = _expected(moved, latest, matcher)
        chosen = best_set(found.joined(matcher.fusions(moved)))
        for differences in matcher.differences(moved, chosen):
            self.kind.learn(differences, keep=True)
        one, other = map(moved.take, chosen.sources.T)
        healed = chosen.fuses & are_newborn_sisters(one, other, targets.t[0])
        self._inherit(sources, latest, targets, chosen, elapsed)
        targets.mother[chosen.targets[healed, 0]] = NONE
        children, parents = _with_further_daughters(moved, targets, chosen, frame.radius)
        step = Step(targets.row[children], sources.row[parents], sources, moved)
        # Unmatched sources wait at their predicted places for a later frame.
        waiting = moved.take(~np.isin(np.arange(len(sources.row)), chosen.sources))
        if (clumps := chosen.fuses & ~healed).any():
            waiting = waiting.joined(_seen_through(chosen.take(clumps), moved, targets))
        # The longer an object goes unseen, the less its last step says.
        return step, targets.joined(waiting._replace(step=self._persistence * waiting.step))

    def _inherit(
        self, sources: Cells, latest: Mask, targets: Cells, chosen: Hypotheses, elapsed: float
    ) -> None:
        """Copy each chosen source's step and birth to its targets."""
        before = sources.take(chosen.sources[:, 0])
        direct = latest[chosen.sources[:, 0]] & ~chosen.fuses
        steps = before.step.copy()
        if np.count_nonzero(direct) >= c.FEWEST_MATCHES:
            moves = (_arrivals(chosen, targets) - before.place)[direct] / elapsed
            # The drift is what the earlier steps leave unexplained. The median move itself would
            # jump whenever the cells that go one way are missed.
            steps[direct] = moves - np.median(moves - self._persistence * steps[direct], axis=0)
            share = explained_share(before.step[direct], steps[direct])
            self._persistence += (share - self._persistence) / 2
        born = np.where(chosen.divides, targets.t[0], before.born)
        mother = np.where(chosen.divides, before.row, before.mother)
        which, column = np.nonzero(chosen.targets != NONE)
        successors = chosen.targets[which, column]
        targets.step[successors], targets.born[successors] = steps[which], born[which]
        targets.mother[successors] = mother[which]


def _expected(sources: Cells, latest: Mask, matcher: Matcher) -> tuple[Cells, Hypotheses]:
    """Move the sources with the stage, their colony and their neighbours, into the next frame.

    Also returns the links and divisions that they may then have.
    """
    targets, radius = matcher.targets, matcher.frame.radius
    seen = sources.seen == sources.seen.max()
    moved = sources._replace(place=sources.place + stage_shift(sources.take(seen), matcher))
    if moved.spread.size:
        moved = swollen(moved, seen, targets, radius)
    found = matcher.propose(moved)
    for _ in range(c.ROUNDS):
        sure = mutual_best(found)
        sure = sure.take(latest[sure.sources[:, 0]])
        matched = sure.sources[:, 0]
        errors = _arrivals(sure, targets) - moved.place[matched]
        correction = shared_motion(moved.place, matched, errors, radius)
        if np.abs(correction).max() < c.SETTLED * radius:
            break
        moved = moved._replace(place=moved.place + correction)
        for differences in matcher.differences(moved, sure):
            matcher.kind.learn(differences, keep=False)
        found = matcher.propose(moved)
    return moved, found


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
        if apart.min(initial=np.inf) < c.DAUGHTER_REACH * radius:
            nearest = short[apart.argmin()]
            parents[orphan] = mothers[nearest]
            shortfalls[nearest] -= targets.size[orphan]
    children = np.flatnonzero(parents != NONE)
    return children, parents[children]


def _seen_through(clumps: Hypotheses, sources: Cells, targets: Cells) -> Cells:
    """Give each clump the place and size of its first source, and return the second ones.

    When they separate, each then matches its own track, and they are not taken for daughters.
    """
    (host, hidden), clump = map(sources.take, clumps.sources.T), clumps.targets[:, 0]
    drift = targets.place[clump] - host.fused(hidden).place
    for field in "size", "radius", "brightness", "footprint", "spread":
        getattr(targets, field)[clump] = getattr(host, field)
    targets.place[clump] = host.place + drift
    return hidden._replace(place=hidden.place + drift, seen=targets.t[clump])


def _arrivals(chosen: Hypotheses, targets: Cells) -> Array:
    """Return where each source went: to its successor, or between its daughters."""
    weights = np.where(chosen.targets == NONE, 0, targets.size[chosen.targets])[:, :, None]
    return np.asarray((targets.place[chosen.targets] * weights).sum(axis=1) / weights.sum(axis=1))
