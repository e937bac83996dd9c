"""What clicks teach. Nothing moves unless the samples show that it is wrong."""

from collections.abc import Sequence

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.examples import PARTINGS, Example
from cellsieve.engine.mamle.foreground import FAINTEST
from cellsieve.engine.mamle.outlines import LOOSENESS
from cellsieve.engine.mamle.precedents import Precedents
from cellsieve.engine.mamle.scene import Scene

UNANIMOUS = 0.6  # the mean polarity beyond which all images are taken to share it
WRONG_WIDTH = 1.6  # outlines this many times wider or thinner than estimated overrule the estimate
FEWEST = 3  # samples that it takes to overrule an estimate made from a whole image
FAINTER = FAINTEST / 3  # the foreground's floor where the usual one misses accepted cells
FAINT_SHARE = 0.1  # of the accepted cells: how many it must bring back
# In samples put right: what any move of the division point must earn, and each unit of it.
PARTING_TOLL, PARTING_PRICE = 2.0, 0.4
STRAY_SHARE = 0.15  # of the samples: so many may be wrongly outlined, and must move nothing
# In overlap over union, for each pixel: for all samples together, and for each of them.
LOOSENESS_TOLL, LOOSENESS_PRICE = 0.15, 0.04
CAUTION = 0.5  # the best looseness for the typical sample is too much for those on its other side


class Lesson:
    """The changes that a model's samples call for.

    Attributes
    ----------
    polarity, width
        What the outlines say, where they agree and the estimate needs it; or else None.
    known
        Entries to put in each frame's survey.
    looser
        How far outlines move outwards, in working pixels.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        self.polarity: float | None = None
        self.width: float | None = None
        self.known: dict[str, float] = {}
        cells = [example for example in examples if example.accepted]
        changes = self._learn_optics(cells) if len(cells) >= FEWEST else {}
        if parting := _parting([cell.changed(changes) for cell in cells]):
            self.known["parting"] = changes["parting"] = parting
        # A sample that no candidate resembles has nothing to say about choosing among them.
        usable = [e for e in (example.changed(changes) for example in examples) if e.matches.any()]
        fits = [example.fit_by_looseness for example in usable if example.accepted]
        prices = (LOOSENESS_TOLL + LOOSENESS_PRICE * len(fits)) * np.abs(LOOSENESS)
        self.looser = CAUTION * LOOSENESS[np.argmax(sum(fits) - prices)]
        self._precedents = Precedents(usable)

    def gains(self, scene: Scene) -> Array:
        """Return what each of a scene's candidates is worth, as taught."""
        return np.asarray(scene.gains + self._precedents.corrections(scene))

    def _learn_optics(self, cells: Sequence[Example]) -> dict[str, float]:
        """Settle polarity, width and faintness; return the changes to each sample's survey."""
        changes = {}
        balance = np.mean([cell.polarity for cell in cells])
        if cells[0].modality == "brightfield" and abs(balance) > UNANIMOUS:
            self.polarity = changes["polarity"] = float(np.sign(balance))
        if np.mean([_overrules_width(cell) for cell in cells]) > 0.5:
            self.width = changes["cell_width"] = float(np.median([cell.width for cell in cells]))
        fainter = changes | {"faintest": FAINTER}
        missed = [cell for cell in cells if not cell.changed(changes).matches.any()]
        regained = sum(cell.changed(fainter).matches.any() for cell in missed)
        if regained > max(FAINT_SHARE * len(cells), 1):
            self.known, changes = {"faintest": FAINTER}, fainter
        return changes


def _parting(cells: Sequence[Example]) -> float:
    """Return the division point that gets the most cells right, if the gain is beyond luck."""
    toll = max(PARTING_TOLL, STRAY_SHARE * len(cells))
    if sum(not cell.found for cell in cells) <= toll:
        return 0.0
    right = sum(cell.found_by_parting for cell in cells)
    prices = toll * (PARTINGS != 0) + PARTING_PRICE * np.abs(PARTINGS)
    return float(PARTINGS[np.argmax(right - prices)])


def _overrules_width(cell: Example) -> bool:
    """Tell whether a cell was drawn at a scale far from the estimate, or taken after such ones."""
    far = abs(np.log(cell.width / cell.known["cell_width"])) > np.log(WRONG_WIDTH)
    return "taught_width" in cell.known or (far and not cell.matches.any())
