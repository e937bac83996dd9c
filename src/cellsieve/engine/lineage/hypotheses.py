"""Every plausible link and division between two frames, and the best set of them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.spatial import KDTree

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.lineage.cells import Cells
from cellsieve.engine.lineage.kinds import Differences, Nuclei, Scene

NONE = -1
# Nats. A link saves one track from starting and one from ending; at the border, both are common.
START_COST, END_COST, BORDER_RELIEF = 7.0, 5.0, 2.0
# Nats for each frame in which an object was missed.
GAP_COST = 1.0
# Frames, and nats: a newborn cell rarely divides, and sisters that fuse soon never really parted.
INFANCY, INFANT_DIVISION_COST, FUSION_COST = 4, 4.0, 3.0
# Hypotheses. Beyond this an exact search can take minutes on frames that barely resemble each
# other, so what the relaxed programme chose outright is kept and only the rest is searched.
LARGEST_EXACT = 500


class Hypotheses(NamedTuple):
    """Sources that become targets: one to one, one to two, or two sisters back to one.

    `sources` and `targets` have two columns of indices, the second being `NONE` if unused.
    """

    sources: Array
    targets: Array
    gains: Array

    def take(self, which: Array) -> "Hypotheses":
        return Hypotheses(*(values[which] for values in self))

    @property
    def divides(self) -> Mask:
        return np.asarray(self.targets[:, 1] != NONE)

    @property
    def fuses(self) -> Mask:
        return np.asarray(self.sources[:, 1] != NONE)


class Matcher:
    """Weighs where sources may have gone among one frame's objects."""

    def __init__(self, kind: Nuclei, targets: Cells, scene: Scene) -> None:
        self.kind, self.scene = kind, scene
        self.targets = targets._replace(footprint=targets.footprint[:, :0])
        self.tree = KDTree(targets.place)
        self._start_costs = START_COST - BORDER_RELIEF * targets.at_border

    def propose(self, sources: Cells) -> Hypotheses:
        """List what beats leaving its objects unlinked, for sources at their predicted places."""
        near = self._near(sources)
        source, column = np.nonzero(near != NONE)
        under = self.kind.under(sources, self.scene)
        covered = np.zeros(near.shape)
        covered[source, column] = self._covered(under[source], near[source, column])
        bare = sources._replace(footprint=sources.footprint[:, :0])
        link_gains = np.zeros(near.shape)
        link_gains[source, column] = self._link_gains(
            bare.take(source), near[source, column], covered[source, column]
        )
        links = Hypotheses(_alone(source), _alone(near[source, column]), link_gains[source, column])
        parts = [links, self._divisions(bare, near, covered, link_gains), self._fusions(sources)]
        joined = Hypotheses(*map(np.concatenate, zip(*parts, strict=True)))
        return joined.take(joined.gains > 0)

    def differences(self, sources: Cells, chosen: Hypotheses) -> list[Differences]:
        """Measure chosen links and divisions, to learn from."""
        links, divisions = chosen.take(~chosen.divides & ~chosen.fuses), chosen.take(chosen.divides)
        before, after = sources.take(links.sources[:, 0]), links.targets[:, 0]
        covered = self._covered(self.kind.under(before, self.scene), after)
        found = [self.kind.link(before, self.targets.take(after), covered, self.scene)]
        if len(divisions.gains):
            mothers = sources.take(divisions.sources[:, 0])
            one, other = map(self.targets.take, divisions.targets.T)
            under = self.kind.under(mothers, self.scene)
            covered = np.add(*(self._covered(under, daughter) for daughter in divisions.targets.T))
            found.append(self.kind.division(mothers, one, other, covered, self.scene))
        return found

    def resemblance(self, sources: Cells, target: Array) -> Array:
        """Return the gain of linking each source to its counterpart in `target`."""
        covered = self._covered(self.kind.under(sources, self.scene), target)
        return self._link_gains(sources, target, covered)

    def _near(self, sources: Cells) -> Array:
        """Return each source's candidate targets, each once, padded with NONE."""
        found = [
            self.tree.query(places, range(1, min(count, self.tree.n) + 1))[1]
            for places, count in self.kind.probes(sources)
        ]
        near = np.sort(np.hstack(found), axis=1)
        return np.where(np.diff(near, axis=1, prepend=NONE) == 0, NONE, near)

    def _covered(self, under: Array, target: Array) -> Array:
        hits = np.count_nonzero(under == self.targets.label[target, None], axis=1)
        return np.asarray(hits / max(under.shape[1], 1))

    def _end_costs(self, sources: Cells) -> Array:
        missed = self.targets.t[0] - sources.t - 1
        return np.asarray(END_COST - BORDER_RELIEF * sources.at_border - GAP_COST * missed)

    def _link_gains(self, before: Cells, target: Array, covered: Array) -> Array:
        after = self.targets.take(target)
        odds = self.kind.log_odds(self.kind.link(before, after, covered, self.scene))
        saved = self._end_costs(before) + self._start_costs[target]
        return np.asarray(saved + odds + self.kind.phase_odds(before, after))

    def _divisions(
        self, sources: Cells, near: Array, covered: Array, link_gains: Array
    ) -> Hypotheses:
        left, right = np.triu_indices(near.shape[1], 1)
        shares = np.where(near == NONE, np.inf, self.targets.size[near] / sources.size[:, None])
        fits = np.abs(np.log(shares[:, left] + shares[:, right])) < self.kind.size_tolerance
        source, pair = np.nonzero(fits)
        both = source[:, None], np.column_stack([left[pair], right[pair]])
        mothers, (one, other) = sources.take(source), map(self.targets.take, near[both].T)
        differences = self.kind.division(mothers, one, other, covered[both].sum(axis=1), self.scene)
        gains = (
            self._end_costs(mothers)
            + self._start_costs[near[both]].sum(axis=1)
            + self.kind.log_odds(differences)
            + self.kind.phase_odds(mothers, one, other)
            - self.kind.division_cost
            - INFANT_DIVISION_COST * _infant(mothers, one.t)
        )
        # A division that gains less than a link to one of its daughters is never chosen.
        worthwhile = gains > link_gains[both].max(axis=1)
        return Hypotheses(_alone(source), near[both], gains).take(worthwhile)

    def _fusions(self, sources: Cells) -> Hypotheses:
        young = np.flatnonzero(_infant(sources, self.targets.t[0]))
        young = young[np.lexsort((-sources.size[young], sources.mother[young]))]
        first = np.flatnonzero(np.diff(sources.mother[young]) == 0)
        sisters = np.column_stack([young[first], young[first + 1]])
        if len(sisters) == 0:
            return Hypotheses(sisters, sisters, np.empty(0))
        whole = sources.take(sisters[:, 0]).fused(sources.take(sisters[:, 1]))
        target = self.tree.query(whole.place)[1]
        gains = self.resemblance(whole, target) + END_COST - FUSION_COST
        return Hypotheses(sisters, _alone(target), gains)


def undisputed(hypotheses: Hypotheses) -> Hypotheses:
    """Keep hypotheses that are the best of every object they involve: quick, and rarely wrong."""
    ranked = hypotheses.take(np.argsort(-hypotheses.gains, kind="stable"))
    places, best = np.arange(len(ranked.gains)), np.ones(len(ranked.gains), bool)
    for members in ranked.sources, ranked.targets:
        first = np.full(members.max(initial=0) + 2, len(places))
        np.minimum.at(first, members, places[:, None])
        best &= ((first[members] == places[:, None]) | (members == NONE)).all(axis=1)
    return ranked.take(best)


def best_set(hypotheses: Hypotheses) -> Hypotheses:
    """Choose the hypotheses of greatest total gain that use no object twice (HiGHS)."""
    if len(hypotheses.gains) == 0:
        return hypotheses
    members = np.hstack([hypotheses.sources, hypotheses.targets])
    which, column = np.nonzero(members != NONE)
    objects = 2 * members[which, column] + (column >= 2)
    uses = sparse.csc_array((np.ones(len(which)), (objects, which)))
    once = LinearConstraint(uses, ub=1)
    # Nearly always the relaxed programme already has a whole-number answer, in far less time.
    shares = milp(-hypotheses.gains, constraints=once, bounds=Bounds(0, 1)).x
    if not np.allclose(shares, shares.round(), atol=1e-4):
        settled = (shares > 0.999) & (len(shares) > LARGEST_EXACT)
        bounds = Bounds(settled, 1)
        shares = milp(-hypotheses.gains, constraints=once, bounds=bounds, integrality=True).x
    return hypotheses.take(shares > 0.5)


def _alone(indices: Array) -> Array:
    return np.column_stack([indices, np.full(len(indices), NONE)])


def _infant(cells: Cells, now: Array) -> Mask:
    return np.asarray((cells.mother != NONE) & (now - cells.born <= INFANCY))
