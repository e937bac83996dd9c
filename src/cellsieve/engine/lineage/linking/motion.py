"""Motion that objects share: the stage's drift, and the flow of a growing colony or tissue."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.lineage.linking import constants as c
from cellsieve.engine.lineage.linking.cells import Cells
from cellsieve.engine.lineage.linking.hypotheses import Matcher, mutual_best


def stage_shift(sources: Cells, matcher: Matcher) -> Array:
    """Find the shift, of any size, that best lays the sources over the matcher's frame.

    The search is made even if the frames seem lined up. Packed cells of one shape form a lattice,
    so a shift that is wrong by a cell's width still gives each of them a plausible successor.
    """
    voters = sources.take(np.arange(0, len(sources.row), -(-len(sources.row) // c.VOTERS)))
    targets, radius = matcher.targets, matcher.frame.radius

    def support(shift: Array) -> float:
        moved = voters._replace(place=voters.place + shift)
        scores = mutual_best(matcher.propose(moved).joined(matcher.fusions(moved))).scores
        return float(scores.sum() - c.SHIFT_COST * np.log1p(np.linalg.norm(shift) / radius))

    shifts = [np.zeros(targets.place.shape[1])]
    # Unlike the mean of the centroids, the centre of mass stays where it is when cells divide.
    before, after = (np.average(x.place, axis=0, weights=x.size) for x in (sources, targets))
    for shift in after - before, *_most_voted_shifts(voters, matcher):
        if np.linalg.norm(np.subtract(shifts, shift), axis=1).min() > c.SAME_SHIFT * radius:
            shifts.append(shift)
    return max(shifts, key=support) if len(shifts) > 1 else shifts[0]


def _most_voted_shifts(voters: Cells, matcher: Matcher) -> Iterator[Array]:
    """Let each voter vote for its move to every target, the more so the better their sizes fit."""
    targets, radius = matcher.targets, matcher.frame.radius
    moves = (targets.place[None] - voters.place[:, None]).reshape(-1, targets.place.shape[1])
    growth = np.log(targets.size[None] / voters.size[:, None]).reshape(-1, 1)
    weights = np.exp(matcher.kind.distributions["growth"].log_odds(growth))
    bins = np.rint((moves - moves.min(axis=0)) / radius).astype(np.int64)
    keys = np.ravel_multi_index(tuple(bins.T), tuple(bins.max(axis=0) + 1))
    which = np.unique(keys, return_inverse=True)[1]
    votes = np.bincount(which, weights)
    leading = np.argsort(-votes, kind="stable")[: c.SHIFTS_TRIED]
    for peak in leading[votes[leading] >= c.FEWEST_VOTES * votes.max()]:
        shift = np.average(moves[which == peak], axis=0, weights=weights[which == peak])
        # The true peak may lie on the edge of its bin.
        near = (np.abs(moves - shift) <= radius).all(axis=1)
        yield np.quantile(moves[near], 0.5, axis=0, weights=weights[near], method="inverted_cdf")


def shared_motion(places: Array, matched: Array, moves: Array, radius: float) -> Array:
    """Predict every object's move from the `moves` of the `matched` ones around it.

    An object's own match is left out, so that a wrong one cannot confirm itself, and the local
    part counts only as far as it predicts the matched moves: not at all if cells move on their own.
    """
    if len(matched) < c.FEWEST_MATCHES:
        return np.zeros_like(places)
    common = np.median(moves, axis=0)
    moves = moves - common
    count = min(c.FLOW_NEIGHBOURS + 1, len(matched))
    distances, near = KDTree(places[matched]).query(places, count)
    # A move unlike its neighbours' is probably a wrong match.
    oddness = np.square(moves - np.median(moves[near[matched]], axis=1)).sum(axis=1)
    trust = 1 / (1 + oddness / (4 * np.median(oddness) + (0.05 * radius) ** 2))
    reach = distances[:, count // 2, None] + radius
    weights = trust[near] / (1 + (distances / reach) ** 4)
    weights[matched[near] == np.arange(len(places))[:, None]] = 0
    # A weighted plane rather than a mean, which would lag behind the edge of a growing colony.
    offsets = (places[matched][near] - places[:, None]) / reach[:, :, None]
    design = np.concatenate([np.ones((*near.shape, 1)), offsets], axis=2)
    weighted = (design * weights[:, :, None]).transpose(0, 2, 1)
    ridge = np.diag([0.05, *[0.3] * places.shape[1]])
    local = np.linalg.solve(weighted @ design + ridge, weighted @ moves[near])[:, 0]
    return np.asarray(
        common + explained_share(local[matched] * trust[:, None], moves * trust[:, None]) * local
    )


def explained_share(predicted: Array, observed: Array) -> float:
    """Return the multiple of `predicted`, from 0 to 1, that comes nearest to `observed`."""
    power = np.square(predicted).sum()
    return float(np.clip((predicted * observed).sum() / power, 0, 1)) if power > 0 else 0.0
