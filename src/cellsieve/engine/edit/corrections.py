"""A user's corrections as training samples."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.history import Step
from cellsieve.engine.edit.masks import box_around, depth
from cellsieve.engine.measure.spans import Spans
from cellsieve.engine.methods import method_of
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.replacement import with_replacement


class Correction(NamedTuple):
    """An object as the user left it; `class_name` is None for one that was deleted."""

    t: int
    outline: Outline
    class_name: str | None


def list_corrections(result: Result, steps: Sequence[Step]) -> list[Correction]:
    """Return what `steps` corrected, in order of time."""
    objects, found = result.objects, []
    accepted = objects[objects["label"].isin({label for s in steps for label in s.accepted})]
    classes = dict(zip(accepted["label"], accepted["class"], strict=True))
    for t in accepted["t"].unique().tolist():
        labels = result.movie.frame(t)
        outlines = _outlines(labels, accepted["label"].to_numpy(), np.zeros(labels.ndim, int))
        found += [Correction(t, outline, classes[label]) for label, outline in outlines]
    for step in steps:
        for patch in step.patches if step.rejected else ():
            origin = np.array([side.start for side in patch.box])
            for _, outline in _outlines(patch.labels, np.array(step.rejected), origin):
                # An object that was deleted in order to be drawn again is not a rejection.
                if (result.movie.frame(patch.t)[outline.box][outline.mask] > 0).mean() < 0.5:
                    found.append(Correction(patch.t, outline, None))
    return sorted(found, key=lambda correction: correction.t)


def teach(model: Model, result: Result, stack: Stack, corrections: Sequence[Correction]) -> Model:
    """Return `model` with a sample for each correction, replacing those that it contradicts."""
    added = []
    for t, in_frame in groupby(corrections, key=lambda correction: correction.t):
        frame = stack.frame(t)
        sampler = method_of(model.settings).sampler(frame, model)
        for _, outline, class_name in in_frame:
            deepest = np.unravel_index(
                depth(outline.mask, frame.spacing).argmax(), outline.mask.shape
            )
            point = tuple(int(i + side.start) for i, side in zip(deepest, outline.box, strict=True))
            added.append(sampler.sample(outline, point, class_name))
    missing = {sample.class_name for sample in added} - {known.name for known in model.classes}
    classes = (*model.classes, *(new for new in result.run.classes if new.name in missing))
    samples = with_replacement(model.samples, added)
    return model.model_copy(update={"classes": classes, "samples": samples})


def _outlines(labels: Labels, wanted: Array, origin: Array) -> Iterator[tuple[int, Outline]]:
    """Yield the outline of each wanted label in a crop whose corner is at `origin`."""
    spans = Spans.of(labels, wanted)
    for label, low, high in zip(spans.labels.tolist(), spans.low.T, spans.high.T, strict=True):
        box = box_around(origin + low, origin + high, tuple(origin + labels.shape))
        yield label, Outline(box, labels[box_around(low, high, labels.shape)] == label)
