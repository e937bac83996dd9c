"""Clicks on one frame, turned into outlines and samples by either preset."""

import math
from statistics import median_low

import numpy as np

from cellsieve.engine.agita.clicked import Ladder, fitted_outlines
from cellsieve.engine.agita.lighting import lighting_of
from cellsieve.engine.agita.outlines import USUAL_LEVEL
from cellsieve.engine.agita.samples import cut_sample, require_alike
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.agita.sizes import typed_range
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline, Proposal
from cellsieve.engine.training.sample import Sample

# The key, in a sample's context, of the level that the user picked among those offered. Later
# proposals follow that and not `Convention`, whose small errors would add up click after click.
_LEVEL = "chosen_level"


class ClickSampler:
    """A `methods.Sampler` for nuclei."""

    def __init__(self, frame: Frame, settings: AgitaSettings, model: Model) -> None:
        self._frame, self._settings, self._model = frame, settings, model
        lighting_of(frame)  # Measured now, while the user is still aiming.
        self._offered: dict[tuple[int, ...], Ladder | None] = {}

    def propose(
        self, point: tuple[int, ...], class_name: str | None = None, size: float | None = None
    ) -> Proposal | None:
        """Outline the object at `point`; None if nothing is there."""
        frame, settings, model = self._frame, self._settings, self._model
        typed = (typed_range(k, frame.progress) for k in model.classes if k.name == class_name)
        sizes = (size, size) if size else next(typed, None)
        alike = [s for s in model.accepted if (s.mask.ndim, s.unit) == (frame.ndim, frame.unit)]
        if settings.preset == "default":
            chosen = [s.context[_LEVEL] for s in alike if _LEVEL in s.context] or [USUAL_LEVEL]
            level = settings.outline_level or median_low(chosen)
            ladder = fitted_outlines(frame, point, alike, sizes, level)
            self._offered = {point: ladder}
            return ladder
        from cellsieve.engine.agita.paper.clicks import threshold_outlines

        if sizes is None:
            # The paper asks for volumes. Without any, the default's outline supplies one.
            if (fitted := fitted_outlines(frame, point, alike)) is None:
                return None
            size = np.count_nonzero(fitted.outline.mask) * math.prod(frame.spacing)
            sizes = size, size
        return threshold_outlines(frame, point, sizes, settings.median_filter)

    def sample(self, outline: Outline, point: tuple[int, ...], class_name: str | None) -> Sample:
        """Describe an outline, proposed or drawn, exactly as it is."""
        sample = cut_sample(self._frame, outline, point, class_name)
        require_alike([*self._model.samples[:1], sample])
        if ladder := self._offered.pop(point, None):
            sample.context[_LEVEL] = ladder.level_of(outline)
        return sample
