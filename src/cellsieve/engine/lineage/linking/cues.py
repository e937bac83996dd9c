"""Turning differences between objects into log odds, with scales learnt as the movie goes."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.lineage.linking import constants as c


class Cue(NamedTuple):
    """One kind of difference, in units that do not depend on the image.

    Attributes
    ----------
    start, floor
        Its spread among true matches before any is seen, and the least that can be learnt.
    chance
        Its spread among unrelated neighbours.
    centre
        Its expected value before any example is seen; None to hold it at zero.
    """

    start: float
    floor: float
    chance: float
    centre: float | None = None


class CueDistribution:
    """The learnt distribution of one cue, which has one column per dimension."""

    def __init__(self, cue: Cue) -> None:
        self.cue = cue
        self.centre: Array = np.array([cue.centre or 0.0])
        self.scale: Array = np.array([cue.start])
        self._seen: list[Array] = []

    def log_odds(self, values: Array, slack: Array | float = 1.0) -> Array:
        """Return each row's log odds of being a true match, with the scale times `slack`."""
        dimensions = values.shape[1]
        scale = np.broadcast_to(self.scale, dimensions)
        squares = np.square(values - self.centre) @ scale**-2 / np.square(slack)
        sharpness = np.log(self.cue.chance / scale).sum() - dimensions * np.log(slack)
        return np.asarray(sharpness - (c.TAIL + dimensions) / 2 * np.log1p(squares / c.TAIL))

    def learn(self, values: Array, keep: bool) -> None:
        """Fit to the remembered examples and `values`, which are remembered too if `keep`."""
        if len(values) == 0:
            return
        seen = np.concatenate([*self._seen, values])[-max(c.MEMORY, len(values)) :]
        if keep:
            self._seen = [seen]
        trust, cue = len(seen) / (len(seen) + c.PRIOR_EXAMPLES), self.cue
        if cue.centre is not None:
            self.centre = trust * np.median(seen, axis=0) + (1 - trust) * cue.centre
        # Two thirds of the examples lie within one scale. The median would be zero along an axis
        # so coarse that most objects stay in their slice.
        rank = 2 * len(seen) // 3
        scale = np.partition(np.abs(seen - self.centre), rank, axis=0)[rank]
        self.scale = np.clip(trust * scale + (1 - trust) * cue.start, cue.floor, None)
