"""Every plausible link and division between two frames, and the best set of them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.lineage.linking import constants as c
from cellsieve.engine.lineage.linking.cells import FOOTPRINT_POINTS, Cells
from cellsieve.engine.lineage.linking.kinds import CellKind, Differences, TargetFrame
from cellsieve.engine.lineage.linking.programme import best_choice

NONE = -1


class Hypotheses(NamedTuple):
    """Sources that become targets: one to one, one to two, or two to one.

    `sources` and `targets` have two columns of indices, the second being `NONE` if unused.
    """

    sources: Array
    targets: Array
    scores: Array

    def take(self, which: Array) -> "Hypotheses":
        return Hypotheses(*(values[which] for values in self))

    def joined(self, *others: "Hypotheses") -> "Hypotheses":
        return Hypotheses(*map(np.concatenate, zip(self, *others, strict=True)))

    @property
    def divides(self) -> Mask:
        return np.asarray(self.targets[:, 1] != NONE)

    @property
    def fuses(self) -> Mask:
        return np.asarray(self.sources[:, 1] != NONE)


class Matcher:
    """Scores links and divisions from earlier objects (sources) to one frame's (targets).

    The last `runners_up` targets are searched apart, so that they cannot crowd out the others.
    """

    def __init__(
        self, kind: CellKind, targets: Cells, frame: TargetFrame, runners_up: int = 0
    ) -> None:
        self.kind, self.frame = kind, frame
        self.targets = targets._replace(footprint=targets.footprint[:, :0])
        own = len(targets.row) - runners_up
        groups = (0, targets.place[:own]), (own, targets.place[own:])
        self._trees = [(first, KDTree(places)) for first, places in groups if len(places)]
        self._start_costs = c.START_COST + _cost_of_place(targets)

    def propose(self, sources: Cells) -> Hypotheses:
        """List the links and divisions that score above zero, for sources as they are expected."""
        near = self._near(sources)
        source, column = np.nonzero(near != NONE)
        under = self.kind.under(sources, self.frame)
        covered = np.zeros(near.shape)
        covered[source, column] = self._covered(under[source], near[source, column])
        bare = sources._replace(footprint=sources.footprint[:, :0])
        link_scores = np.zeros(near.shape)
        link_scores[source, column] = self._link_scores(
            bare.take(source), near[source, column], covered[source, column]
        )
        links = Hypotheses(
            _alone(source), _alone(near[source, column]), link_scores[source, column]
        )
        joined = links.joined(self._divisions(bare, near, covered, link_scores))
        return joined.take(joined.scores > 0)

    def odds(self, sources: Cells, found: Hypotheses) -> Array:
        """Return the scores of links and divisions without the costs that they pay or save."""
        starts = np.where(found.targets == NONE, 0, self._start_costs[found.targets]).sum(axis=1)
        saved = starts + self._end_costs(sources)[found.sources[:, 0]]
        return np.asarray(found.scores - saved + self.kind.division_cost * found.divides)

    def differences(self, sources: Cells, chosen: Hypotheses) -> list[Differences]:
        """Measure chosen links and divisions, to learn from."""
        links, divisions = chosen.take(~chosen.divides & ~chosen.fuses), chosen.take(chosen.divides)
        before, after = sources.take(links.sources[:, 0]), links.targets[:, 0]
        covered = self._covered(self.kind.under(before, self.frame), after)
        found = [self.kind.link(before, self.targets.take(after), covered, self.frame)]
        if len(divisions.scores):
            mothers = sources.take(divisions.sources[:, 0])
            one, other = map(self.targets.take, divisions.targets.T)
            under = self.kind.under(mothers, self.frame)
            covered = np.add(*(self._covered(under, daughter) for daughter in divisions.targets.T))
            found.append(self.kind.division(mothers, one, other, covered, self.frame))
        return found

    def _resemblance(self, sources: Cells, target: Array) -> Array:
        """Return the score of linking each source to its counterpart in `target`."""
        covered = self._covered(self.kind.under(sources, self.frame), target)
        return self._link_scores(sources, target, covered)

    def _near(self, sources: Cells) -> Array:
        """Return each source's candidate targets, each once, padded with NONE."""
        found = [
            first + tree.query(places, range(1, min(count, tree.n) + 1))[1]
            for places, count in self.kind.probes(sources)
            for first, tree in self._trees
        ]
        near = np.sort(np.hstack(found), axis=1)
        return np.where(np.diff(near, axis=1, prepend=NONE) == 0, NONE, near)

    def _covered(self, under: Array, target: Array) -> Array:
        hits = np.count_nonzero(under == self.targets.label[target, None], axis=1)
        return np.asarray(hits / FOOTPRINT_POINTS)

    def _end_costs(self, sources: Cells) -> Array:
        missed = self.targets.t[0] - sources.seen - 1
        return np.asarray(c.END_COST + _cost_of_place(sources) - c.GAP_COST * missed)

    def _link_scores(self, before: Cells, target: Array, covered: Array) -> Array:
        after = self.targets.take(target)
        odds = self.kind.log_odds(self.kind.link(before, after, covered, self.frame))
        saved = self._end_costs(before) + self._start_costs[target]
        return np.asarray(saved + odds + self.kind.phase_odds(before, after))

    def _divisions(
        self, sources: Cells, near: Array, covered: Array, link_scores: Array
    ) -> Hypotheses:
        left, right = np.triu_indices(near.shape[1], 1)
        shares = np.where(near == NONE, np.inf, self.targets.size[near] / sources.size[:, None])
        fits = np.abs(np.log(shares[:, left] + shares[:, right])) < self.kind.size_tolerance
        source, pair = np.nonzero(fits)
        both = source[:, None], np.column_stack([left[pair], right[pair]])
        mothers, (one, other) = sources.take(source), map(self.targets.take, near[both].T)
        differences = self.kind.division(mothers, one, other, covered[both].sum(axis=1), self.frame)
        scores = (
            self._end_costs(mothers)
            + self._start_costs[near[both]].sum(axis=1)
            + self.kind.log_odds(differences)
            + self.kind.phase_odds(mothers, one, other)
            - self.kind.division_cost
            - c.NEWBORN_DIVISION_COST * _newborn(mothers, one.t)
        )
        # A division that scores less than a link to one of its daughters is never chosen.
        worthwhile = scores > link_scores[both].max(axis=1)
        return Hypotheses(_alone(source), near[both], scores).take(worthwhile)

    def fusions(self, sources: Cells) -> Hypotheses:
        """Try each target as two of the sources nearest to it. The later or larger comes first."""
        count = min(c.CLUMP_CANDIDATES, len(sources.row))
        near = KDTree(sources.place).query(self.targets.place, range(1, count + 1))[1]
        pairs = near[:, np.column_stack(np.triu_indices(count, 1))]
        shares = sources.size[pairs] / self.targets.size[:, None, None]
        fits = (np.abs(np.log(shares.sum(axis=2))) < c.CLUMP_TOLERANCE) & (shares.max(axis=2) < 1)
        target, pairs = np.nonzero(fits)[0], pairs[fits]
        if len(pairs) == 0:
            return Hypotheses(pairs, pairs, np.empty(0))
        order = np.lexsort((-sources.size[pairs], -sources.t[pairs]))
        pairs = np.take_along_axis(pairs, order, axis=1)
        one, other = map(sources.take, pairs.T)
        costs = np.select(
            [are_newborn_sisters(one, other, self.targets.t[0]), other.seen > other.t],
            [c.FUSION_COST, c.LASTING_CLUMP_COST],
            c.CLUMP_COST,
        )
        scores = self._resemblance(one.fused(other), target) + self._end_costs(other) - costs
        return Hypotheses(pairs, _alone(target), scores).take(scores > 0)


def are_newborn_sisters(one: Cells, other: Cells, now: Array) -> Mask:
    return np.asarray(_newborn(one, now) & (one.mother == other.mother))


def mutual_best(hypotheses: Hypotheses) -> Hypotheses:
    """Keep hypotheses that are the best of every object they involve: quick, and rarely wrong."""
    ranked = hypotheses.take(np.argsort(-hypotheses.scores, kind="stable"))
    places, best = np.arange(len(ranked.scores)), np.ones(len(ranked.scores), bool)
    for members in ranked.sources, ranked.targets:
        first = np.full(members.max(initial=0) + 2, len(places))
        np.minimum.at(first, members, places[:, None])
        best &= ((first[members] == places[:, None]) | (members == NONE)).all(axis=1)
    return ranked.take(best)


def best_set(hypotheses: Hypotheses) -> Hypotheses:
    """Choose the hypotheses of greatest total score that use no object twice.

    If the solver runs out of time, only the links that are beyond doubt are made.
    """
    if len(hypotheses.scores) == 0:
        return hypotheses
    members = np.hstack([hypotheses.sources, hypotheses.targets])
    which, column = np.nonzero(members != NONE)
    objects = 2 * members[which, column] + (column >= 2)
    uses = sparse.csc_array((np.ones(len(which)), (objects, which)))
    chosen = best_choice(hypotheses.scores, uses, np.ones(uses.shape[0]))
    return mutual_best(hypotheses) if chosen is None else hypotheses.take(chosen)


def _cost_of_place(cells: Cells) -> Array:
    return np.asarray(c.COLONY_COST * cells.in_colony - c.BORDER_DISCOUNT * cells.at_border)


def _alone(indices: Array) -> Array:
    return np.column_stack([indices, np.full(len(indices), NONE)])


def _newborn(cells: Cells, now: Array) -> Mask:
    return np.asarray((cells.mother != NONE) & (now - cells.born <= c.NEWBORN_FRAMES))
