"""Clicks on one frame, turned into outlines and samples by either preset."""

import math
from statistics import median_low

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.agita.teach.boxes import box_objects
from cellsieve.engine.agita.teach.clicks import LevelProposal, fitted_outlines
from cellsieve.engine.agita.teach.samples import cut_sample, require_alike
from cellsieve.engine.agita.teach.sizes import typed_range
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline, Proposal
from cellsieve.engine.training.sample import Sample

# The key, in a sample's context, of the level that the user picked. Later proposals follow that
# and not the fitted `OutlineLevel`, whose small errors would add up from click to click.
_LEVEL = "chosen_level"


class ClickSampler:
    """A `pipeline.Sampler` for nuclei."""

    def __init__(self, frame: Frame, settings: AgitaSettings, model: Model) -> None:
        self._frame, self._settings, self._model = frame, settings, model
        self._offered: dict[tuple[int, ...], LevelProposal | None] = {}
        self._sizes_in_boxes = [
            each.sample.size
            for each in box_objects(model.boxes)
            if (each.box.crop.ndim, each.box.unit) == (frame.ndim, frame.unit)
        ]

    def propose(
        self, point: tuple[int, ...], class_name: str | None = None, size: float | None = None
    ) -> Proposal | None:
        """Outline the object at `point`; None if nothing is there."""
        frame, settings, model = self._frame, self._settings, self._model
        typed = (typed_range(k, frame.progress) for k in model.classes if k.name == class_name)
        sizes = (size, size) if size else next(typed, None)
        alike = [s for s in model.accepted if (s.mask.ndim, s.unit) == (frame.ndim, frame.unit)]
        known = np.array([sample.size for sample in alike] + self._sizes_in_boxes)
        if settings.preset == "default":
            chosen = [s.context[_LEVEL] for s in alike if _LEVEL in s.context] or [c.DEFAULT_LEVEL]
            level = settings.outline_level or median_low(chosen)
            proposal = fitted_outlines(frame, point, known, sizes, level)
            self._offered = {point: proposal}
            return proposal
        from cellsieve.engine.agita.paper.clicks import threshold_outlines

        # Some threshold outlines something anywhere, so the default decides if a nucleus is there.
        if (fitted := fitted_outlines(frame, point, known, sizes)) is None:
            return None
        if sizes is None:
            # The paper asks for volumes. Without any, the default's outline supplies one.
            size = np.count_nonzero(fitted.outline.mask) * math.prod(frame.spacing)
            sizes = size, size
        return threshold_outlines(frame, point, sizes, settings.median_filter)

    def sample(self, outline: Outline, point: tuple[int, ...], class_name: str | None) -> Sample:
        """Describe an outline, proposed or drawn, exactly as it is."""
        sample = cut_sample(self._frame, outline, point, class_name)
        require_alike([*self._model.samples[:1], *self._model.boxes[:1], sample])
        if proposal := self._offered.pop(point, None):
            context = sample.context | {_LEVEL: proposal.level_of(outline)}
            return sample.model_copy(update={"context": context})
        return sample
