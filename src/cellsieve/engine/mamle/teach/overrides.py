"""Changes of score that reach only the candidates which resemble a corrected mistake."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.constants import (
    FEATURE_SPREADS,
    INVOLVED,
    LUCKY_SAMPLES,
    OVERRIDE_PASSES,
    OVERRIDE_REACH,
    OVERRIDE_STEP,
)
from cellsieve.engine.mamle.features import Features
from cellsieve.engine.mamle.preprocess.maps import Maps
from cellsieve.engine.mamle.propose.hierarchy import CandidateSet
from cellsieve.engine.mamle.score import score
from cellsieve.engine.mamle.select import select
from cellsieve.engine.mamle.teach.examples import LabelledCandidates
from cellsieve.engine.mamle.teach.odds import log_odds, probability

CHUNK = 5000  # candidates compared at once, to bound the memory


class Example(NamedTuple):
    """A sample's candidates, and whether the user accepted its outline or rejected it."""

    labelled: LabelledCandidates
    accepted: bool


@dataclass(frozen=True, eq=False)
class LearntOverrides:
    """A kernel perceptron on top of the scorer: samples that are already right change nothing.

    Attributes
    ----------
    centres, steps
        The place of each mistake among the features, and the log-odds that it adds there.
    """

    centres: tuple[Array, ...] = ()
    steps: tuple[float, ...] = ()

    def __call__(
        self, maps: Maps, candidates: CandidateSet, features: Features, division: float
    ) -> Array:
        """Score candidates as taught."""
        return self.applied(score(maps, candidates, features, division), features)

    def finds(self, labelled: LabelledCandidates) -> bool:
        """Tell whether a sample's object is among those chosen in its crop."""
        scores = self.applied(labelled.scores, labelled.features)
        return bool(labelled.matches[select(labelled.candidates, scores)].any())

    def applied(self, scores: Array, features: Features) -> Array:
        """Return the scorer's `scores` with the overrides added."""
        if not self.steps:
            return scores
        from scipy.spatial.distance import cdist

        places, odds = _places(features), log_odds(scores)
        centres = np.array(self.centres)
        for rows in np.array_split(np.arange(len(places)), len(places) // CHUNK + 1):
            distances = cdist(places[rows], centres, "sqeuclidean")
            odds[rows] += np.exp(-distances / (2 * OVERRIDE_REACH**2)) @ np.array(self.steps)
        return probability(odds)


def learn_overrides(examples: Sequence[Example]) -> LearntOverrides:
    """Fit overrides to the samples.

    A rejection always reaches its like. Accepted outlines that the scorer passed over count only
    if each half of the samples puts the other half more right: one odd cell is no rule.
    """

    def right(overrides: LearntOverrides, held: Sequence[Example]) -> int:
        return sum(overrides.finds(each.labelled) == each.accepted for each in held)

    # A sample that no candidate resembles has nothing to say about choosing among them.
    examples = [each for each in examples if each.labelled.matches.any()]
    none, halves = LearntOverrides(), (examples[::2], examples[1::2])
    mended = right(_fitted(halves[0]), halves[1]) + right(_fitted(halves[1]), halves[0])
    if mended > right(none, examples) + LUCKY_SAMPLES:
        return _fitted(examples)
    return _fitted([each for each in examples if not each.accepted or right(none, [each])])


def _fitted(examples: Sequence[Example]) -> LearntOverrides:
    overrides = LearntOverrides()
    for _ in range(OVERRIDE_PASSES):
        before = overrides
        for example in examples:
            overrides = _corrected(overrides, *example)
        if overrides is before:
            break
    return overrides


def _corrected(
    overrides: LearntOverrides, labelled: LabelledCandidates, accepted: bool
) -> LearntOverrides:
    matches, scores = labelled.matches, overrides.applied(labelled.scores, labelled.features)
    chosen = select(labelled.candidates, scores)
    found, odds = chosen[matches[chosen]], log_odds(scores)
    if accepted == bool(len(found)):
        return overrides
    if accepted:
        rivals = chosen[labelled.overlaps[chosen] > INVOLVED]
        changes = {int(np.where(matches, scores, -1).argmax()): OVERRIDE_STEP}
        changes |= dict.fromkeys(rivals.tolist(), -OVERRIDE_STEP)
    else:
        changes = {int(wrong): -odds[wrong] - OVERRIDE_STEP for wrong in found}
    centres = _places(labelled.features)[list(changes)]
    return LearntOverrides((*overrides.centres, *centres), (*overrides.steps, *changes.values()))


def _places(features: Features) -> Array:
    """Place each candidate in a space where near means alike."""
    return np.column_stack(
        [getattr(features, name) / unit for name, unit in FEATURE_SPREADS.items()]
    )
