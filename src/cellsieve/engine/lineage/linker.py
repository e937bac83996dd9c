"""Linking a movie one frame at a time, remembering only the objects that may still continue."""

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

# Frames in a row in which an object may be missed.
LONGEST_GAP = 3
# The most rounds of matching, each followed by a fit of the motion to the matches.
ROUNDS = 4
# Radii: the rounds stop when the motion changes by less.
SETTLED = 0.15
# The objects near a missed one that are tested for having been merged with it.
CLUMP_CANDIDATES = 3
# Log odds by which the two together must match such an object better than its own source does.
CLUMP_MARGIN = 2.0


class Linker:
    """Fills in `parents`, the row of each object's parent, except where `fixed` by a user."""

    def __init__(self, kind: CellKind, parents: Array, fixed: Mask) -> None:
        self.kind = kind
        self.parents = np.where(fixed, parents, NONE)
        self._fixed = fixed
        self._has_fixed_child = np.isin(np.arange(len(parents)), self.parents)
        self._open: Cells | None = None
        # The share of an object's last step that it repeats.
        self._persistence = 0.0

    def add(self, cells: Cells, frame: TargetFrame) -> None:
        """Link the next frame that has objects."""
        fixed = self._fixed[cells.row]
        if self._open is not None:
            sources = self._open.take(cells.t[0] - self._open.t <= LONGEST_GAP + 1)
            if len(sources.row) and not fixed.all():
                cells = self._link(sources, cells.take(~fixed), frame).joined(cells.take(fixed))
            else:
                cells = cells.joined(sources)
        self._open = cells.take(~self._has_fixed_child[cells.row])

    def _link(self, sources: Cells, targets: Cells, frame: TargetFrame) -> Cells:
        """Record the best links; return the targets and the sources that found none."""
        matcher = Matcher(self.kind, targets, frame)
        latest = sources.t == sources.t.max()
        frames = targets.t[0] - sources.t.max()
        moved = sources._replace(place=sources.place + self._persistence * frames * sources.step)
        moved = moved._replace(place=moved.place + stage_shift(moved.take(latest), matcher))
        for _ in range(ROUNDS):
            sure = mutual_best(matcher.propose(moved))
            sure = sure.take(latest[sure.sources[:, 0]] & ~sure.fuses)
            matched = sure.sources[:, 0]
            errors = _arrivals(sure, targets) - moved.place[matched]
            correction = shared_motion(moved.place, matched, errors, frame.radius)
            moved = moved._replace(place=moved.place + correction)
            for differences in matcher.differences(moved, sure):
                self.kind.learn(differences, keep=False)
            if np.abs(correction).max() < SETTLED * frame.radius:
                break
        chosen = best_set(matcher.propose(moved))
        for differences in matcher.differences(moved, chosen):
            self.kind.learn(differences, keep=True)
        # Unmatched sources wait at their predicted places for a later frame.
        waiting = moved.take(~np.isin(np.arange(len(sources.row)), chosen.sources))
        successors = self._inherit(sources, targets, chosen, frames)
        return _without_merged_neighbours(successors, moved, waiting, chosen, matcher).joined(
            waiting
        )

    def _inherit(self, sources: Cells, targets: Cells, chosen: Hypotheses, frames: int) -> Cells:
        """Record the parents, and copy each chosen source's step and birth to its targets."""
        before = sources.take(chosen.sources[:, 0])
        direct = (targets.t[0] - before.t == frames) & ~chosen.fuses
        steps = before.step.copy()
        if np.count_nonzero(direct) >= FEWEST_MATCHES:
            moves = (_arrivals(chosen, targets) - before.place)[direct] / frames
            steps[direct] = moves - np.median(moves, axis=0)
            share = explained_share(before.step[direct], steps[direct])
            self._persistence += (share - self._persistence) / 2
        born = np.where(chosen.divides, targets.t[0], before.born)
        mother = np.where(chosen.divides, before.row, np.where(chosen.fuses, NONE, before.mother))
        which, column = np.nonzero(chosen.targets != NONE)
        successors = chosen.targets[which, column]
        self.parents[targets.row[successors]] = before.row[which]
        targets.step[successors], targets.born[successors] = steps[which], born[which]
        targets.mother[successors] = mother[which]
        return targets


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
