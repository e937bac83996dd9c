"""The disjoint set of candidates with the greatest total gain, in linear time.

Each fragment has a price, and a candidate's share is ``exp((gain - prices) / temperature)``.
Prices are adjusted in turn until each fragment is used once in all, by candidates or by the
background. As the temperature falls the shares approach the optimum of the linear programme.
"""

import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.candidates import Candidates
from cellsieve.engine.mamle.graph import AREA, grouped

WARM = np.array([4, 3, 2, 1.5, 1, 1, 1, 1, 1.0])  # ends where gains are log-odds
COLD = np.geomspace(0.9, 0.25, 7)
HOPELESS = -4.0  # a gain so low that the candidate is not even a rival
SAME = 0.7  # overlap over union: two such candidates differ by a sliver, not by a cell
NEGLIGIBLE = -8.0  # log share: not worth an exponential


class Packing:
    """The shares of candidates that compete for fragments.

    Attributes
    ----------
    odds
        The logarithm of each candidate's share: how sure it is against its rivals and against
        being background.
    """

    def __init__(self, candidates: Candidates, gains: Array) -> None:
        self._candidates, self._gains = candidates, gains
        owners = candidates.owners
        hopeful = gains[owners] > HOPELESS
        self._fragment_count = len(candidates.fragment_areas)
        self._starts, order = grouped(candidates.members[hopeful], self._fragment_count)
        self._users = owners[hopeful][order]
        self._prices = np.zeros(self._fragment_count)
        self.odds = gains.astype(np.float64)
        _adjust(self._starts, self._users, self.odds, self._prices, WARM)

    @property
    def shares(self) -> Array:
        """Each candidate's share, from 0 to 1."""
        return np.asarray(np.exp(np.minimum(self.odds, 0)) * (self._gains > HOPELESS))

    def chosen(self) -> Array:
        """Return the best disjoint candidates, ascending."""
        odds = self.odds.copy()
        _adjust(self._starts, self._users, odds, self._prices.copy(), COLD)
        order = np.flatnonzero(self._gains > 0)
        order = order[np.argsort(-odds[order], kind="stable")]
        starts, members = self._candidates[:2]
        return np.sort(order[_first_come(starts, members, order, self._fragment_count)])

    def agreement(self, chosen: Array) -> Array:
        """Return, for each chosen candidate, the share of those that are much the same cell."""
        candidates, owners = self._candidates, self._candidates.owners
        areas = candidates.sums[:, AREA]
        cell_of = candidates.painted(chosen)[candidates.members]
        # Each candidate's overlap with each chosen cell that it touches.
        keys, pair = np.unique(owners * (len(chosen) + 1) + cell_of, return_inverse=True)
        overlap = np.bincount(pair, candidates.fragment_areas[candidates.members], len(keys))
        rival, cell = np.divmod(keys, len(chosen) + 1)
        same = overlap > SAME * (areas[rival] + np.append(np.inf, areas[chosen])[cell] - overlap)
        total = np.bincount(cell[same], self.shares[rival[same]], len(chosen) + 1)
        return np.asarray(np.minimum(total[1:], 1))


@compiled
def _adjust(starts: Array, users: Array, odds: Array, prices: Array, temperatures: Array) -> None:
    for temperature in temperatures:
        for fragment in range(prices.size):
            top = -prices[fragment]
            for entry in range(starts[fragment], starts[fragment + 1]):
                top = max(top, odds[users[entry]])
            total = np.exp((-prices[fragment] - top) / temperature)
            for entry in range(starts[fragment], starts[fragment + 1]):
                exponent = (odds[users[entry]] - top) / temperature
                if exponent > NEGLIGIBLE:
                    total += np.exp(exponent)
            excess = top + temperature * np.log(total)
            prices[fragment] += excess
            for entry in range(starts[fragment], starts[fragment + 1]):
                odds[users[entry]] -= excess


@compiled
def _first_come(starts: Array, members: Array, order: Array, fragment_count: int) -> Array:
    taken, served = np.zeros(fragment_count, np.bool_), np.ones(order.size, np.bool_)
    for place, candidate in enumerate(order):
        for entry in range(starts[candidate], starts[candidate + 1]):
            if taken[members[entry]]:
                served[place] = False
        if served[place]:
            for entry in range(starts[candidate], starts[candidate + 1]):
                taken[members[entry]] = True
    return served
