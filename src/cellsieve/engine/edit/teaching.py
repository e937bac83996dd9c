"""A result's corrections as samples, and its checked frames as finished boxes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.marks import vouched_for
from cellsieve.engine.edit.masks import depth, outlines
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import marked
from cellsieve.engine.methods import method_of
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.replacement import with_boxes, with_replacement

# A deleted object that others now cover by this share was deleted to be drawn again.
_REDRAWN_SHARE = 0.5


def with_corrections(model: Model, result: Result, stack: Stack) -> Model:
    """Return `model` with a sample for each corrected, checked or deleted object.

    A checked frame that the model has as a box is renewed as a box, since that says it all.
    """
    objects, added = result.objects, []
    deleted_in = [deletion.t for deletion in result.run.deleted if deletion.kind == "object"]
    for t in sorted({*objects["t"][vouched_for(objects)].tolist(), *deleted_in}):
        frame = stack.frame(t)
        if _is_boxed(model, frame) and marked(objects[objects["t"] == t], "checked").all():
            model = with_frame(model, result, frame)
            continue
        sampler = method_of(model.settings).sampler(frame, model)
        for outline, class_name in _examples(result, t):
            added.append(sampler.sample(outline, _deepest(outline, frame), class_name))
    model = _with_classes(model, result, {sample.class_name for sample in added})
    return model.model_copy(update={"samples": with_replacement(model.samples, added)})


def with_frame(model: Model, result: Result, frame: Frame) -> Model:
    """Return `model` with a whole checked frame as a box; one per slice if objects are flat."""
    objects = objects_of_frame(result, frame.t)
    if unchecked := np.count_nonzero(~marked(objects, "checked")):
        raise InputError(
            f"frame {frame.t} is not finished: {unchecked} of its objects are not checked"
        )
    boxes = FinishedBox.all_of(
        frame,
        result.movie.frame(frame.t),
        dict(zip(objects["label"].tolist(), objects["class"], strict=True)),
        slice_by_slice=method_of(model.settings).slice_by_slice,
    )
    return with_boxes(_with_classes(model, result, set(objects["class"])), boxes)


def objects_of_frame(result: Result, t: int) -> pd.DataFrame:
    """Return a frame's rows. Refuse one that may not have been run: it would teach emptiness."""
    objects = result.objects[result.objects["t"] == t]
    if objects.empty and all(deletion.t != t for deletion in result.run.deleted):
        raise InputError(f"frame {t} has no objects to learn from: run it, or add them")
    return objects


def _is_boxed(model: Model, frame: Frame) -> bool:
    """Tell whether the model holds this frame, or a whole slice of it, as a box."""
    return any(
        (box.image, box.t, box.labels.shape[-2:]) == (frame.name, frame.t, frame.shape[-2:])
        and box.labels.min() >= 0
        for box in model.boxes
    )


def _examples(result: Result, t: int) -> Iterator[tuple[Outline, str | None]]:
    """Yield a frame's rejected outlines with None, then its accepted ones with their classes."""
    objects, labels = result.objects[result.objects["t"] == t], result.movie.frame(t)
    for deletion in result.run.deleted:
        if (deletion.t, deletion.kind) == (t, "object"):
            outline = Outline(deletion.box, deletion.mask)
            if (labels[outline.box][outline.mask] > 0).mean() < _REDRAWN_SHARE:
                yield outline, None
    classes = objects[vouched_for(objects)].set_index("label")["class"]
    for label, outline in outlines(labels, classes.index.to_numpy()):
        yield outline, classes[label]


def _deepest(outline: Outline, frame: Frame) -> tuple[int, ...]:
    at = np.unravel_index(depth(outline.mask, frame.spacing).argmax(), outline.mask.shape)
    return tuple(int(i + side.start) for i, side in zip(at, outline.box, strict=True))


def _with_classes(model: Model, result: Result, names: set[str | None]) -> Model:
    missing = names - {known.name for known in model.classes}
    added = (kind for kind in result.run.classes if kind.name in missing)
    return model.model_copy(update={"classes": (*model.classes, *added)})
