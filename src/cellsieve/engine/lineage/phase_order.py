"""Which classes are phases of the cell cycle, and which can follow which."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.classes import PHASES

# The five preset phases, and the names that users most often add or merge them into.
_RANKS = {name: float(rank) for rank, name in enumerate(PHASES)}
_RANKS |= {"prometaphase": 1.5, "mitosis": _RANKS["metaphase"], "mitotic": _RANKS["metaphase"]}
INTERPHASE, METAPHASE, ANAPHASE = (_RANKS[name] for name in ("interphase", "metaphase", "anaphase"))


def phases_among(names: Iterable[str]) -> list[str]:
    """Return the names that are phases, in the order of the cell cycle."""
    return sorted((n for n in names if n.lower() in _RANKS), key=lambda n: _RANKS[n.lower()])


def phase_ranks(names: "pd.Series[str] | list[str]") -> Array:
    """Return each class's place in the cycle, from 0 for interphase; NaN if it is no phase."""
    codes, distinct = pd.factorize(pd.Series(names), use_na_sentinel=False)
    return np.array([_RANKS.get(str(name).lower(), np.nan) for name in distinct], float)[codes]


def runs_backward(earlier: Array, later: Array, known: Array) -> Mask:
    """Say where a change of rank within one track goes against the cycle of the `known` ranks.

    Mitosis can end from metaphase on, as it does in a cell that slips, or at its last known phase.
    """
    mitotic = known[known > INTERPHASE]
    ends_mitosis = (later == INTERPHASE) & (earlier >= min(METAPHASE, mitotic.max(initial=0)))
    enters_late = (earlier == INTERPHASE) & (later > max(ANAPHASE, mitotic.min(initial=np.inf)))
    return np.asarray(((later < earlier) & ~ends_mitosis) | enters_late)
