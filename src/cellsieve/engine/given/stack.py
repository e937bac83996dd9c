"""An image that carries its labels, so that a run can read both a frame at a time."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from cellsieve.engine.data.arrays import Array, LazyArray
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.given.objects import numbered_objects
from cellsieve.engine.given.settings import MeasureSettings
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.masks import MaskedImage

# Length over width of the median object, from which objects are rods. Nuclei stay under 1.7.
_ROD_ASPECT = 1.8
# The frames of each image in which the shapes are judged.
_FRAMES_JUDGED = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelledFrame(Frame):
    """A frame with the `values` of its given labels."""

    values: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelledStack(Stack):
    """A stack whose frames are `LabelledFrame`."""

    given: MaskedImage

    @classmethod
    def of(cls, stack: Stack, labels: LazyArray, name: str, *, classify: bool) -> "LabelledStack":
        """Join an image and its labels, which error messages call `name`.

        All channels are measured, so one has to be chosen only to `classify` the objects.
        """
        if not (classify or stack.rgb) and stack.channel is None and stack.channel_count > 1:
            source = stack.source and stack.source.model_copy(update={"channel": 0})
            stack = replace(stack, channel=0, source=source)
        return cls(**_fields(stack), given=MaskedImage(stack, labels, name))

    def frame(self, t: int = 0) -> LabelledFrame:
        # Labels of a frame that the image lacks would be measured as black.
        values = self.given.values(t) * (t not in self.missing)
        return LabelledFrame(**_fields(super().frame(t)), values=values)


def with_measurements(settings: Settings, stacks: Iterable[LabelledStack]) -> Settings:
    """Choose between nuclear and rod measurements by the objects' shapes, if that is left open."""
    if settings != MeasureSettings():
        return settings
    aspects: list[float] = []
    for stack in stacks:
        with suppress(InputError):  # Labels that cannot be read are reported when they are run.
            aspects += _aspects(stack)
    rods = bool(aspects) and np.median(aspects) >= _ROD_ASPECT
    return MeasureSettings(measurements="rod" if rods else "nuclear")


def _aspects(stack: LabelledStack) -> Iterable[float]:
    """Yield the length over the width of the objects in a few frames; nothing for volumes."""
    geometry = stack.geometry
    if len(geometry.frame_shape) == 2:
        for t in set(np.linspace(0, geometry.frame_count - 1, _FRAMES_JUDGED).astype(int).tolist()):
            labels, _ = numbered_objects(stack.given.values(t))
            rods = measure_objects(Frame((labels,), geometry.spacing), labels, "rod")
            yield from rods["length_px"] / rods["width_px"]


def _fields(instance: Stack | Frame) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance) if field.init}
