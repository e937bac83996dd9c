"""The best disjoint set of candidates, found exactly in one pass up the trees and one down."""

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.constants import KEEP_ABOVE, PLAIN_CUT
from cellsieve.engine.mamle.propose.hierarchy import CandidateSet, cut_strength


def select(candidates: CandidateSet, scores: Array) -> Array:
    """Return the disjoint candidates whose scores exceed `KEEP_ABOVE` by most in all."""
    gains = scores - KEEP_ABOVE
    best, whole = np.maximum(gains, 0), gains > 0
    for unions, first, second in candidates.unions():
        apart = best[first] + best[second]
        whole[unions] = gains[unions] > apart
        best[unions] = np.maximum(gains[unions], apart)
    return _uppermost(candidates, whole)


def plain_cut(candidates: CandidateSet) -> Array:
    """Return the cells that the boundaries alone give, with no shape model and no scorer."""
    return _uppermost(
        candidates, (candidates.parts[:, 0] < 0) | (cut_strength(candidates.inner) < PLAIN_CUT)
    )


def _uppermost(candidates: CandidateSet, marked: Array) -> Array:
    """Return the marked candidates that are part of no other marked one."""
    covered = np.zeros(len(marked), bool)
    for unions, first, second in reversed(list(candidates.unions())):
        covered[first] = covered[second] = covered[unions] | marked[unions]
    return np.flatnonzero(marked & ~covered)
