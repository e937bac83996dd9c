import itertools

import numpy as np
import pytest

from cellsieve.engine.lineage.linking.hypotheses import NONE, Hypotheses, best_set


def disjoint(hypotheses):
    used = [side[side != NONE] for side in (hypotheses.sources, hypotheses.targets)]
    return all(len(set(side)) == len(side) for side in used)


@pytest.mark.parametrize("seed", range(12))
def test_the_chosen_set_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    sources = np.column_stack([rng.integers(4, size=9), np.full(9, NONE)])
    targets = np.array([rng.permutation(5)[:2] for _ in range(9)])
    targets[:3, 1] = NONE
    offered = Hypotheses(sources, targets, rng.uniform(3, 5, 9) + 3 * (targets[:, 1] != NONE))
    subsets = (offered.take(np.array(keep)) for keep in itertools.product([False, True], repeat=9))
    chosen = best_set(offered)
    assert disjoint(chosen)
    assert chosen.scores.sum() == pytest.approx(max(s.scores.sum() for s in subsets if disjoint(s)))


def test_a_large_tangle_gets_a_disjoint_and_full_answer():
    # Each three divisions dispute three daughters, which the relaxed programme shares in halves.
    first = np.arange(900)
    targets = np.column_stack([first, first - first % 3 + (first + 1) % 3])
    sources = np.column_stack([first, np.full(900, NONE)])
    chosen = best_set(Hypotheses(sources, targets, np.where(first % 9 == 0, 3.0, 1.0)))
    assert disjoint(chosen)
    assert chosen.scores.sum() == 100 * 3 + 200
