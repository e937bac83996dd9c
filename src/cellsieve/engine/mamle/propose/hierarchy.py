"""Candidates: the fragments, and their unions in the order of average linkage."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.constants import LARGEST_CLUMP, MOST_ROUNDS, PLAIN_CUT
from cellsieve.engine.mamle.preprocess.maps import Maps
from cellsieve.engine.mamle.propose import graph as g
from cellsieve.engine.mamle.propose.fragments import make_fragments
from cellsieve.engine.mamle.regions import AREA


@dataclass(frozen=True, eq=False)
class CandidateSet:
    """A forest of binary trees. The fragments come first, and each union after its two parts.

    Attributes
    ----------
    fragments
        The label image, in which fragment `i` is ``i + 1``.
    rounds
        Where each round of unions starts, and where the last one ends.
    parts, parents
        The two candidates that each one joins, and the one that it is a part of; -1 for none.
    sums, peaks
        As in `RegionAdjacencyGraph`.
    inner, saddles
        The sums and the greatest depth of the edge between the two parts.
    outer
        The sums of all edges to other fragments.
    """

    fragments: Array
    rounds: tuple[int, ...]
    parts: Array
    parents: Array
    sums: Array
    peaks: Array
    inner: Array
    saddles: Array
    outer: Array

    def unions(self) -> Iterator[tuple[slice, Array, Array]]:
        """Yield each round's unions, with their first parts and their second parts."""
        for start, stop in pairwise(self.rounds):
            yield slice(start, stop), self.parts[start:stop, 0], self.parts[start:stop, 1]

    def total(self, values: Array) -> Array:
        """Add up a value of each fragment over each candidate."""
        totals = np.pad(values, (0, len(self.sums) - len(values)))
        for unions, first, second in self.unions():
            totals[unions] = totals[first] + totals[second]
        return totals

    def painted(self, chosen: Array) -> Array:
        """Return, by fragment label, its candidate's place among disjoint ones from 1, or 0."""
        places = np.zeros(len(self.sums), np.int32)
        places[chosen] = np.arange(1, len(chosen) + 1)
        for unions, first, second in reversed(list(self.unions())):
            places[first] += places[unions]
            places[second] += places[unions]
        return np.insert(places[: self.rounds[0]], 0, 0)


def cut_strength(edges: Array) -> Array:
    """Return how much each row of edge sums looks like a boundary between cells, from 0 to 1."""
    excess = edges[:, g.EDGE_CONTACT] - edges[:, g.EDGE_DEPTH]
    return np.asarray((1 + excess / np.maximum(edges[:, g.LENGTH], 1)) / 2)


def propose(maps: Maps) -> CandidateSet:
    """Join, in rounds, all the regions that are each other's weakest boundary."""
    fragments = make_fragments(maps)
    graph = g.make_graph(fragments, maps)
    count, (pairs, edges, saddles) = len(graph.sums), graph[2:]
    room = 2 * count
    sums, peaks = np.pad(graph.sums, ((0, count), (0, 0))), np.pad(graph.peaks, (0, count))
    parts, parents = np.full((room, 2), -1), np.full(room, -1)
    inner, outer = np.zeros((2, room, edges.shape[1]))
    inner_saddles, rounds = np.zeros(room), [count]
    np.add.at(outer, pairs.ravel(), np.repeat(edges, 2, axis=0))
    for _ in range(MOST_ROUNDS):
        joined = _mutually_weakest(pairs, edges, sums[:, AREA])
        if not len(joined):
            break
        new = np.arange(rounds[-1], rounds[-1] + len(joined))
        first, second = pairs[joined].T
        parts[new], parents[first], parents[second] = pairs[joined], new, new
        sums[new], peaks[new] = sums[first] + sums[second], np.maximum(peaks[first], peaks[second])
        inner[new], inner_saddles[new] = edges[joined], saddles[joined]
        outer[new] = outer[first] + outer[second] - 2 * edges[joined]
        rounds.append(rounds[-1] + len(joined))
        pairs = np.where(parents[pairs] < 0, pairs, parents[pairs])
        pairs, edges, saddles = _pooled(pairs, edges, saddles)
    tables = (parts, parents, sums, peaks, inner, inner_saddles, outer)
    return CandidateSet(fragments, tuple(rounds), *(table[: rounds[-1]] for table in tables))


def _mutually_weakest(pairs: Array, edges: Array, areas: Array) -> Array:
    """Return the edges that are the weakest of both of their regions."""
    strength = cut_strength(edges)
    allowed = np.flatnonzero((strength < PLAIN_CUT) | (areas[pairs].sum(axis=1) < LARGEST_CLUMP))
    order = allowed[np.argsort(strength[allowed], kind="stable")]
    ends, ranks = pairs[order], np.arange(len(order))
    weakest = np.full(len(areas), len(order))
    np.minimum.at(weakest, ends.ravel(), np.repeat(ranks, 2))
    return np.asarray(order[(weakest[ends[:, 0]] == ranks) & (weakest[ends[:, 1]] == ranks)])


def _pooled(pairs: Array, edges: Array, saddles: Array) -> tuple[Array, Array, Array]:
    """Drop the edges that lie inside a region, and add up those between the same two."""
    low, high = np.minimum(*pairs.T), np.maximum(*pairs.T)
    between = np.flatnonzero(low != high)
    keys = (low << 32 | high)[between]
    order = np.argsort(keys, kind="stable")
    rows, starts = between[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
    return (
        pairs[rows[starts]],
        np.add.reduceat(edges[rows], starts),
        np.maximum.reduceat(saddles[rows], starts),
    )
