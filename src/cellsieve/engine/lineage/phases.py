"""Correcting phases over time: the likeliest path through the cell cycle in each family tree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.lineage.columns import marked, rows_by_frame
from cellsieve.engine.lineage.family_trees import child_counts, parent_rows, track_starts
from cellsieve.engine.lineage.phase_order import (
    ANAPHASE,
    INTERPHASE,
    METAPHASE,
    phase_ranks,
    runs_backward,
)

# Added to every probability: a classifier that is sure can still be wrong.
PROBABILITY_FLOOR = 0.02
# A metaphase plate looks much like one half of an anaphase. Where the division is still to come,
# this share of the votes for anaphase goes to metaphase; under half, so that a sure vote stands.
EARLY_ANAPHASE_SHARE = 0.3
# The factor on a transition's odds for each phase that it skips.
SKIP_ODDS = 0.05
# The number of links that the prior counts as, beside the transitions counted in the movie.
PRIOR_LINKS = 10.0
# Log odds. Finite, so that classes set by a user stand even where they break the order.
BACKWARD_COST = 1e3
OVERRULE_COST = 1e9
ROUNDS = 3


def frame_classes(objects: pd.DataFrame) -> "pd.Series[str]":
    """Return the class of each object as judged from its own frame."""
    if "frame_class" not in objects:
        return objects["class"]
    stored = objects["frame_class"]
    return stored.where(stored.notna() & (stored != ""), objects["class"])


def phase_probabilities(objects: pd.DataFrame, phases: Sequence[str]) -> Array:
    """Return the probability of each phase from one frame alone, or as a user set it."""
    by_user = marked(objects, "class_by_user")
    predicted = objects["class"].where(by_user, frame_classes(objects))
    named = np.column_stack([(predicted == phase).to_numpy(bool) for phase in phases])
    votes = objects.reindex(columns=[f"p_{p}" for p in phases]).to_numpy(float, na_value=np.nan)
    voted = np.isfinite(votes).all(axis=1) & ~by_user
    evidence = np.where(voted[:, None], votes, named) + PROBABILITY_FLOOR
    return np.asarray(evidence / evidence.sum(axis=1, keepdims=True))


def transition_priors(phases: Sequence[str]) -> Array:
    """Return the odds of going from one phase (row) to another: in a track, and at a division."""
    ranks, count = phase_ranks(list(phases)), len(phases)
    earlier, later = ranks[:, None], ranks[None, :]
    advance = (np.arange(count)[None, :] - np.arange(count)[:, None]) % count
    in_track = np.where(advance == 0, 1.0, 0.3 * SKIP_ODDS ** (advance - 1.0))
    in_track[runs_backward(earlier, later, ranks)] = 0
    # Chromosomes part in anaphase, which may be outlined as one object or as two.
    to_come = ((ranks > earlier) & (ranks <= METAPHASE)).sum(axis=1) + (ranks > ANAPHASE)
    newborn = np.where(ranks == INTERPHASE, np.inf, ranks)
    passed = ((newborn >= ANAPHASE) & (newborn < newborn[:, None])).sum(axis=1)
    passed = np.where(newborn < ANAPHASE, count, passed)
    return np.stack([in_track, SKIP_ODDS ** np.add.outer(to_come, passed).astype(float)])


def decode_phases(objects: pd.DataFrame, phases: Sequence[str]) -> pd.DataFrame:
    """Put the decoded phase in ``class`` and keep the classifier's in ``frame_class``.

    Decoding starts from the classifier's probabilities, so a second run changes nothing. The rates
    of transition are learnt from the movie. Other classes, and those a user set, stay as they are.
    """
    by_user, predicted = marked(objects, "class_by_user"), frame_classes(objects)
    given = objects["class"].where(by_user, predicted)
    parents = parent_rows(objects)
    evidence = phase_probabilities(objects, phases)
    costs = -np.log(
        _doubting_early_anaphase(evidence, phases, _dividing_soon(objects, parents) & ~by_user)
    )
    costs[by_user] = OVERRULE_COST * (costs[by_user] > costs[by_user].min(axis=1, keepdims=True))

    linked = parents >= 0
    divided = (child_counts(parents)[parents] > 1).astype(int)
    frames, priors = list(rows_by_frame(objects).values()), transition_priors(phases)
    priors[0] /= priors[0].sum(axis=1, keepdims=True)
    # Rates start from the classifier's output, or phases shorter than a frame would be inserted.
    states = costs.argmin(axis=1)
    for _ in range(ROUNDS):
        counts = np.zeros_like(priors)
        np.add.at(counts, (divided[linked], states[parents[linked]], states[linked]), 1)
        states = _viterbi(costs, _transition_costs(priors, counts), parents, divided, frames)
    decoded = given.mask(given.isin(phases) & ~by_user, np.array(phases, object)[states])
    return objects.assign(**{"class": decoded, "frame_class": predicted})


def _dividing_soon(objects: pd.DataFrame, parents: Array) -> Mask:
    """Say which objects are in the later half of a track that ends in a division."""
    times, starts = objects["t"].to_numpy(np.int64), track_starts(parents)
    mothers, division = np.flatnonzero(child_counts(parents) > 1), np.full(len(times), np.inf)
    division[starts[mothers]] = times[mothers]
    return np.asarray(2 * times > times[starts] + division[starts])


def _doubting_early_anaphase(evidence: Array, phases: Sequence[str], mothers: Mask) -> Array:
    ranks, shifted = phase_ranks(list(phases)), evidence.copy()
    if METAPHASE in ranks and ANAPHASE in ranks:
        metaphase, anaphase = np.argmax(ranks == METAPHASE), np.argmax(ranks == ANAPHASE)
        moved = EARLY_ANAPHASE_SHARE * evidence[:, anaphase] * mothers
        shifted[:, metaphase] += moved
        shifted[:, anaphase] -= moved
    return shifted


def _transition_costs(priors: Array, counts: Array) -> Array:
    odds = np.where(priors > 0, counts + PRIOR_LINKS * priors, 0)
    odds[0] /= odds[0].sum(axis=1, keepdims=True)
    # A division is evidence of the mother's phase, so its rows are not normalised one by one.
    odds[1] /= odds[1].max()
    return np.asarray(-np.log(odds, where=odds > 0, out=np.full_like(odds, -BACKWARD_COST)))


def _viterbi(
    costs: Array, transitions: Array, parents: Array, kinds: Array, frames: list[Array]
) -> Array:
    """Find the cheapest states on a forest: sum from the leaves up, then choose from the roots."""
    below = costs.copy()
    best_given_parent = np.zeros(costs.shape, np.intp)
    for rows in reversed(frames):
        children = rows[parents[rows] >= 0]
        options = transitions[kinds[children]] + below[children, None, :]
        best_given_parent[children] = options.argmin(axis=2)
        np.add.at(below, parents[children], options.min(axis=2))
    states = below.argmin(axis=1)
    for rows in frames:
        children = rows[parents[rows] >= 0]
        states[children] = best_given_parent[children, states[parents[children]]]
    return np.asarray(states)
