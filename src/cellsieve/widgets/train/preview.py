"""The model's segmentation of the current frame, and its least certain object."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.memory import require_memory
from cellsieve.engine.methods import method_of
from cellsieve.engine.training.model import Model
from cellsieve.widgets.layers.marks import contours
from cellsieve.widgets.layers.sampler_cache import SamplerCache

if TYPE_CHECKING:
    import pandas as pd

    from cellsieve.engine.pipeline import Segmenter
    from cellsieve.engine.predictions import Segmentation


@dataclass(frozen=True, eq=False)
class Preview:
    """One segmented frame. `contours` holds the edge of each object, numbered by its class."""

    t: int
    found: "Segmentation"
    contours: Array

    def least_sure(self, settled: list[tuple[int, ...]]) -> "tuple[int, pd.Series] | None":
        """Return the label and row of the least certain object that holds no `settled` point."""
        predictions = self.found.predictions.set_axis(np.arange(len(self.found.predictions)) + 1)
        predictions = predictions.drop([self.found.labels[at] for at in settled], errors="ignore")
        if predictions.empty:
            return None
        place = int(predictions["confidence"].argmin())
        return int(predictions.index[place]), predictions.iloc[place]


class Previewer:
    """Segments frames, fitting once for each model and image. Slow: call it from one worker."""

    def __init__(self, samplers: SamplerCache) -> None:
        self._samplers = samplers
        self._fitted: tuple[Stack, Model, Segmenter, dict[str, float]] | None = None
        self._latest: Preview | None = None

    def preview(self, stack: Stack, t: int, model: Model) -> Preview:
        if self._fitted is None or self._fitted[0] is not stack or self._fitted[1] is not model:
            require_memory(stack, model.settings)
            segmenter = method_of(model.settings).segmenter(model.settings, model)
            self._fitted = stack, model, segmenter, segmenter.calibrate(stack)
            self._latest = None
        if self._latest is not None and self._latest.t == t:
            return self._latest
        segmenter, learnt = self._fitted[2:]
        found = segmenter.segment(self._samplers.frame(stack, t), learnt)
        numbers = {kind.name: number for number, kind in enumerate(model.classes, 1)}
        classes = np.array(
            [0, *(numbers.get(name, 1) for name in found.predictions["class"])], "u1"
        )
        self._latest = Preview(t, found, contours(found.labels, classes))
        return self._latest
