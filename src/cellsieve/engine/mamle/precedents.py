"""Corrections that reach only the candidates which resemble a mistake."""

from collections.abc import Sequence

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.examples import Example
from cellsieve.engine.mamle.scene import Scene

# How much each trait varies among true cells: the unit of resemblance.
TRAIT_SPREADS = {
    "area": 0.25,
    "width": 0.1,
    "elongation": 0.2,
    "fill": 0.04,
    "waist": 0.1,
    "contrast": 0.3,
    "ridge": 0.3,
    "crispness": 0.2,
}
CUT_SPREAD, KINK_SPREAD = 0.5, 0.7  # likewise, for log(1 + cut or tear) and for the kink
REACH = 0.9  # of those units: further, and corrections break more cells than they mend
ODD_REACH = 0.3  # of its distance from the typical cell: an odd object's verdict goes further
STEP = 4.0  # log-odds that one mistake moves
PASSES = 8
INVOLVED = 0.2  # overlap over union: a chosen candidate above this stood in a sample's way
CHUNK = 20_000  # candidates compared at once, to bound the memory


class Precedents:
    """A kernel perceptron over the gains: samples that are already right change nothing."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._centres = np.empty((0, len(TRAIT_SPREADS) + 3))
        self._reaches, self._amounts = np.empty(0), np.empty(0)
        cases = [(example, _places(example.scene)) for example in examples]
        for _ in range(PASSES):
            before = len(self._amounts)
            for example, places in cases:
                self._learn(example, places, example.scene.gains + self._at(places))
            if len(self._amounts) == before:
                break

    def corrections(self, scene: Scene) -> Array | float:
        """Return what to add to each candidate's gain."""
        return self._at(_places(scene)) if len(self._amounts) else 0.0

    def _learn(self, example: Example, places: Array, gains: Array) -> None:
        chosen = example.chosen(gains)
        found = chosen[example.matches[chosen]]
        if not example.accepted:
            for wrong in found:
                self._add(places[wrong], -gains[wrong] - STEP, odd=True)
        elif not len(found):
            right = np.where(example.matches, gains, -np.inf).argmax()
            rivals = chosen[example.overlaps[chosen] > INVOLVED]
            self._add(places[right], STEP, odd=False)
            for wrong in rivals:
                self._add(places[wrong], -STEP, odd=False)

    def _add(self, place: Array, amount: float, *, odd: bool) -> None:
        oddness = float(np.linalg.norm(place[: len(TRAIT_SPREADS)])) * odd
        self._centres = np.vstack([self._centres, place])
        self._reaches = np.append(self._reaches, max(REACH, ODD_REACH * oddness))
        self._amounts = np.append(self._amounts, amount)

    def _at(self, places: Array) -> Array:
        total = np.zeros(len(places))
        for start in range(0, len(places), CHUNK):
            rows = places[start : start + CHUNK]
            squares = np.sum(rows**2, axis=1)[:, None] - 2 * rows @ self._centres.T
            squares += np.sum(self._centres**2, axis=1)
            total[start : start + CHUNK] = np.exp(-squares / (2 * self._reaches**2)) @ self._amounts
        return total


def _places(scene: Scene) -> Array:
    """Place each candidate in a space where distance is unlikeness."""
    looks = scene.looks
    return np.column_stack(
        [
            *(getattr(scene.traits, name) / spread for name, spread in TRAIT_SPREADS.items()),
            np.log1p(looks.cut) / CUT_SPREAD,
            np.log1p(looks.tear) / CUT_SPREAD,
            looks.kink / KINK_SPREAD,
        ]
    )
