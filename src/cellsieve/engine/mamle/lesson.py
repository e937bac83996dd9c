"""What clicks teach. Nothing moves unless the samples show that it is wrong."""

from collections.abc import Sequence

import numpy as np

from cellsieve.engine.arrays import Array
from cellsieve.engine.mamle.examples import LENIENCIES, Example
from cellsieve.engine.mamle.foreground import FAINTEST
from cellsieve.engine.mamle.outlines import LOOSENESS
from cellsieve.engine.mamle.precedents import Precedents
from cellsieve.engine.mamle.scene import Scene

UNANIMOUS = 0.6  # the mean polarity beyond which all images are taken to share it
WRONG_WIDTH = 1.6  # outlines this many times wider or thinner than estimated overrule the estimate
FEWEST = 3  # samples that it takes to overrule an estimate made from a whole image
FAINTER = FAINTEST / 3  # the foreground's floor where the usual one misses accepted cells
FAINT_SHARE = 0.1  # of the accepted cells: how many it must bring back
# In samples put right: what any change of leniency must earn, and each unit of it.
LENIENCY_TOLL, LENIENCY_PRICE = 2.0, 0.2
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
        if sum(example.accepted for example in examples) >= FEWEST:
            examples = self._learn_optics(examples)
        # A sample that no candidate resembles has nothing to say about choosing among them.
        usable = [example for example in examples if example.matches.any()]
        cells = [example for example in usable if example.accepted]
        prices = LENIENCY_TOLL * (LENIENCIES != 0) + LENIENCY_PRICE * np.abs(LENIENCIES)
        self._leniency = LENIENCIES[np.argmax(sum(e.found_by_leniency for e in cells) - prices)]
        prices = (LOOSENESS_TOLL + LOOSENESS_PRICE * len(cells)) * np.abs(LOOSENESS)
        self.looser = (
            CAUTION * LOOSENESS[np.argmax(sum(e.fit_by_looseness for e in cells) - prices)]
        )
        self._precedents = Precedents(usable, self._leniency)

    def gains(self, scene: Scene) -> Array:
        """Return what each of a scene's candidates is worth, as taught."""
        lenient = scene.gains + self._leniency * scene.looks.seam
        return np.asarray(lenient + self._precedents.corrections(scene))

    def _learn_optics(self, examples: Sequence[Example]) -> Sequence[Example]:
        """Settle polarity, width and faintness; return the examples as they look under them."""
        cells = [example for example in examples if example.accepted]
        changes = {}
        balance = np.mean([cell.polarity for cell in cells])
        if cells[0].modality == "brightfield" and abs(balance) > UNANIMOUS:
            self.polarity = changes["polarity"] = float(np.sign(balance))
        error = np.median([np.log(cell.width / cell.known["cell_width"]) for cell in cells])
        if abs(error) > np.log(WRONG_WIDTH):
            self.width = changes["cell_width"] = float(np.median([cell.width for cell in cells]))
        fainter = changes | {"faintest": FAINTER}
        missed = [cell for cell in cells if not cell.changed(changes).matches.any()]
        regained = sum(cell.changed(fainter).matches.any() for cell in missed)
        if regained > max(FAINT_SHARE * len(cells), 1):
            self.known, changes = {"faintest": FAINTER}, fainter
        return [example.changed(changes) for example in examples]
