"""Candidates: the fragments, and their unions in the order of average linkage."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cellsieve.engine.compiled import compiled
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
    sums, peaks, pairs, edges, saddles = g.make_graph(fragments, maps)
    count = len(sums)
    # A forest of binary trees has fewer than twice as many nodes as leaves.
    sums, peaks = (np.concatenate([table, np.empty_like(table)]) for table in (sums, peaks))
    parts, parents = np.full((2 * count, 2), -1), np.full(2 * count, -1)
    inner, outer = np.zeros((2, 2 * count, edges.shape[1]))
    tables = parts, parents, sums, peaks, inner, np.zeros(2 * count), outer
    for column in range(edges.shape[1]):
        outer[:, column] = np.bincount(pairs.ravel(), edges[:, column].repeat(2), 2 * count)
    rounds, scratch = [count], np.empty(3 * count, int)
    for _ in range(MOST_ROUNDS):
        strength = cut_strength(edges)
        clump = sums[pairs[:, 0], AREA] + sums[pairs[:, 1], AREA] >= LARGEST_CLUMP
        strength[clump & (strength >= PLAIN_CUT)] = np.inf
        stop = _join(pairs, edges, saddles, strength, rounds[-1], np.full(2 * count, -1), *tables)
        if stop == rounds[-1]:
            break
        rounds.append(stop)
        left = _pool(pairs, edges, saddles, parents, np.full(2 * count, -1), scratch)
        pairs, edges, saddles = pairs[:left], edges[:left], saddles[:left]
    return CandidateSet(fragments, tuple(rounds), *(table[: rounds[-1]] for table in tables))


@compiled
def _join(
    pairs: Array,
    edges: Array,
    saddles: Array,
    strength: Array,
    new: int,
    weakest: Array,
    parts: Array,
    parents: Array,
    sums: Array,
    peaks: Array,
    inner: Array,
    inner_saddles: Array,
    outer: Array,
) -> int:
    """Add a union, from row `new` on, for each edge that is the weakest of both its regions."""
    for edge in range(len(pairs)):
        for end in range(2):
            region = pairs[edge, end]
            if strength[edge] < (np.inf if weakest[region] < 0 else strength[weakest[region]]):
                weakest[region] = edge
    for edge in range(len(pairs)):
        one, other = pairs[edge, 0], pairs[edge, 1]
        if weakest[one] == edge and weakest[other] == edge:
            parts[new, 0], parts[new, 1], parents[one], parents[other] = one, other, new, new
            peaks[new], inner_saddles[new] = max(peaks[one], peaks[other]), saddles[edge]
            for k in range(sums.shape[1]):
                sums[new, k] = sums[one, k] + sums[other, k]
            for k in range(edges.shape[1]):
                inner[new, k] = edges[edge, k]
                outer[new, k] = outer[one, k] + outer[other, k] - 2 * edges[edge, k]
            new += 1
    return new


@compiled
def _pool(
    pairs: Array, edges: Array, saddles: Array, parents: Array, newest: Array, older: Array
) -> int:
    """Drop the edges inside a union and add up those between the same two; count what is left."""
    left = 0
    for edge in range(len(pairs)):
        # A union comes after its parts, and a region in none has the parent -1.
        one = max(pairs[edge, 0], parents[pairs[edge, 0]])
        other = max(pairs[edge, 1], parents[pairs[edge, 1]])
        if one == other:
            continue
        row = g.edge_row(min(one, other), max(one, other), left, pairs, newest, older)
        known = row < left
        for k in range(edges.shape[1]):
            edges[row, k] = edges[edge, k] + known * edges[row, k]
        saddles[row] = max(saddles[edge], known * saddles[row])
        left += not known
    return left
