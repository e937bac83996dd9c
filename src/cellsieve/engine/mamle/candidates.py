"""Candidates: the unions of fragments that might be one cell."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.mamle import graph as g
from cellsieve.engine.mamle.optics import WIDTH

# All in the log-odds of a cut.
FIRST_LEVEL, LAST_LEVEL = -6, 6  # clusters are joined below each whole level in this range
FIRST_PAIRS = -4  # from this level on, every two neighbouring clusters are also a candidate...
SURE_CUT = 9.0  # ...unless this much speaks against it
NO_CUT = 1.0  # a union with no cut above this is kept whatever its shape, as a filament must be

ROUNDS = 5  # of joining at one level: bounds the work, whatever the image
LEAST_FILL = 0.72  # of the moment ellipse: other unions below this are not worth describing
LEAST_AREA = 0.1 * WIDTH**2
LARGEST_PAIR = 40 * WIDTH**2  # or a huge cluster would be listed once for each neighbour


class Candidates(NamedTuple):
    """Overlapping sets of fragments.

    Attributes
    ----------
    starts, members
        Candidate `i` has the fragments ``members[starts[i]:starts[i + 1]]``.
    sums
        Those fragments' sums, added up.
    plain
        The candidates that the cut evidence alone would give. They do not overlap.
    """

    starts: Array
    members: Array
    sums: Array
    plain: Mask
    fragment_areas: Array

    @property
    def owners(self) -> Array:
        """The candidate of each entry of `members`."""
        return np.repeat(np.arange(len(self.sums)), np.diff(self.starts))

    def painted(self, chosen: Array) -> Array:
        """Give each fragment its place among disjoint candidates, from 1; 0 if it is in none."""
        numbers = np.zeros(len(self.sums), np.int32)
        numbers[chosen] = np.arange(1, len(chosen) + 1)
        entries = numbers[self.owners]
        places = np.zeros(len(self.fragment_areas), np.int32)
        places[self.members[entries > 0]] = entries[entries > 0]
        return places

    def total(self, values: Array) -> Array:
        """Add up a value of each fragment over each candidate."""
        return np.bincount(self.owners, values[self.members], len(self.sums))


def make_candidates(graph: g.Graph, cuts: Array, *, only_plain: bool = False) -> Candidates:
    """Cluster the fragments by average linkage; list the clusters and their adjacent pairs."""
    lengths = graph.contacts[:, g.LENGTH].copy()
    parts, sums, strongest, plain = _cluster(
        graph.sums, graph.pairs.copy(), lengths, cuts * lengths, 0 if only_plain else LAST_LEVEL
    )
    keep = plain.copy()
    if not only_plain:
        major, minor, _ = g.ellipses(sums)
        area = sums[:, g.AREA]
        compact = area > LEAST_FILL * np.pi / 4 * major * minor
        keep |= (compact | (strongest < NO_CUT)) & (area > LEAST_AREA)
    kept = np.flatnonzero(keep)
    starts = np.append(0, np.cumsum(parts[kept, 2]))
    return Candidates(
        starts, _leaves(parts, kept, starts[-1]), sums[kept], plain[kept], graph.sums[:, g.AREA]
    )


@compiled
def _cluster(
    fragment_sums: Array, pairs: Array, lengths: Array, evidence: Array, last_level: int
) -> tuple[Array, Array, Array, Mask]:
    """Join mutual best neighbours in rounds. Overwrites the three arrays of contacts.

    Returns, for the fragments and then each union: its two parts and number of fragments, its
    sums, its strongest inner cut, and whether it is a cluster at level 0.
    """
    count, live = len(fragment_sums), len(pairs)
    parts = [(-1, -1, 1) for _ in range(count)]
    strongest = [-np.inf for _ in range(count)]
    # A cluster goes by one of its fragments; `node` is its place in `parts`, or -1 once joined.
    node, at_zero, leader = np.arange(count), np.arange(count), np.arange(count)
    area = fragment_sums[:, g.AREA].copy()
    union = np.full(live, -1)  # the place in `parts` of each contact's two clusters together
    best, head, following = np.empty(count, np.int64), np.empty(count, np.int64), union.copy()
    for level in range(FIRST_LEVEL, last_level + 1):
        for _ in range(ROUNDS):
            best[:] = -1
            for edge in range(live):
                for end in (pairs[edge, 0], pairs[edge, 1]):
                    rival = best[end]
                    if (
                        rival < 0
                        or evidence[edge] * lengths[rival] < evidence[rival] * lengths[edge]
                    ):
                        best[end] = edge
            joined = 0
            for edge in range(live):
                a, b, cut = pairs[edge, 0], pairs[edge, 1], evidence[edge] / lengths[edge]
                join = cut < level and best[a] == edge and best[b] == edge
                likely = level >= FIRST_PAIRS and cut < SURE_CUT
                if union[edge] < 0 and (join or (likely and area[a] + area[b] < LARGEST_PAIR)):
                    union[edge] = len(parts)
                    parts.append((node[a], node[b], parts[node[a]][2] + parts[node[b]][2]))
                    strongest.append(max(cut, strongest[node[a]], strongest[node[b]]))
                if join:
                    leader[b], best[a], best[b] = a, -2 - union[edge], -2 - union[edge]
                    joined += 1
            if not joined:
                break
            head[:] = -1
            kept = 0
            for edge in range(live):
                first, second = pairs[edge, 0], pairs[edge, 1]
                a, b = min(leader[first], leader[second]), max(leader[first], leader[second])
                if a == b:
                    node[first], node[second] = union[edge], -1
                    area[first] += area[second]
                    continue
                twin = head[a]
                while twin >= 0 and pairs[twin, 1] != b:
                    twin = following[twin]
                if twin >= 0:
                    lengths[twin] += lengths[edge]
                    evidence[twin] += evidence[edge]
                    continue
                union[kept] = -1 if min(best[a], best[b]) < -1 else union[edge]
                pairs[kept, 0], pairs[kept, 1] = a, b
                lengths[kept], evidence[kept] = lengths[edge], evidence[edge]
                following[kept], head[a] = head[a], kept
                kept += 1
            live = kept
        if level == 0:
            at_zero = node.copy()

    table, inner = np.empty((len(parts), 3), np.int64), np.empty(len(parts))
    sums, plain = np.empty((len(parts), g.BORDER + 1)), np.zeros(len(parts), np.bool_)
    for place, (a, b, size) in enumerate(parts):
        table[place, 0], table[place, 1], table[place, 2] = a, b, size
        inner[place] = strongest[place]
        for k in range(g.BORDER + 1):
            sums[place, k] = fragment_sums[place, k] if a < 0 else sums[a, k] + sums[b, k]
    for cluster in at_zero:
        if cluster >= 0:
            plain[cluster] = True
    return table, sums, inner, plain


@compiled
def _leaves(parts: Array, roots: Array, total: int) -> Array:
    members, found = np.empty(total, np.int64), 0
    # Each round adds at most one level, and so one waiting node.
    waiting = np.empty((LAST_LEVEL - FIRST_LEVEL + 1) * ROUNDS + 2, np.int64)
    for root in roots:
        waiting[0], top = root, 1
        while top:
            top -= 1
            node = waiting[top]
            if parts[node, 0] < 0:
                members[found] = node
                found += 1
            else:
                waiting[top], waiting[top + 1] = parts[node, 0], parts[node, 1]
                top += 2
    return members
