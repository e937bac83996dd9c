"""Training without a viewer: every click's likeliest outline is accepted."""

import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError, InputWarning
from cellsieve.engine.methods import is_rejection, method_of
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.sample import Sample

# A frame's outlines are guided by this many of each class's latest samples. With all of them, the
# time would grow with the square of the number of clicks.
GUIDING_SAMPLES = 30


@dataclass(frozen=True)
class Click:
    """A point in an object.

    Attributes
    ----------
    point
        Indices along the stack's `frame_axes`.
    class_name
        None, or "not an object", "not a nucleus" or "not a cell" in any case, for a rejection.
    size
        The rough volume or area, in the image's units.
    place
        How an error message refers to this click, such as "clicks.csv, row 4".
    """

    stack: Stack
    t: int
    point: tuple[int, ...]
    class_name: str | None
    size: float | None = None
    place: str = "a click"

    def __post_init__(self) -> None:
        if self.class_name is not None and is_rejection(self.class_name):
            object.__setattr__(self, "class_name", None)


def sample_clicks(
    clicks: Sequence[Click], model: Model, advance: Callable[[], None] = lambda: None
) -> Model:
    """Return `model` with a sample for each click, calling `advance` after each.

    A click that finds no object is left out with an `InputWarning`. If none finds one, that is
    an `InputError`.
    """
    by_frame: dict[tuple[Stack, int], list[Click]] = {}
    for click in clicks:
        by_frame.setdefault((click.stack, click.t), []).append(click)
    samples, failures = list[Sample](), list[str]()
    latest: dict[str | None, deque[int]] = defaultdict(lambda: deque(maxlen=GUIDING_SAMPLES))
    for (stack, t), frame_clicks in by_frame.items():
        sampler = None
        for click in frame_clicks:
            proposal = None
            if not (problem := _outside(click)):
                if sampler is None:
                    guide = model.with_samples(
                        *(samples[n] for n in sorted(chain(*latest.values())))
                    )
                    sampler = method_of(model.settings).sampler(stack.frame(t), guide)
                if proposal := sampler.propose(click.point, click.class_name, click.size):
                    latest[click.class_name].append(len(samples))
                    samples.append(sampler.sample(proposal.outline, click.point, click.class_name))
            if proposal is None:
                problem = problem or f"there is no object at {click.point}"
                failures.append(f"{click.place}: {problem}")
            advance()
    if failures and not samples:
        raise InputError(f"no click can be used. {failures[0]}")
    for failure in failures:
        warnings.warn(f"{failure}; this click is left out", InputWarning, stacklevel=3)
    return model.with_samples(*samples)


def _outside(click: Click) -> str:
    """Say how a click misses its image; an empty text if it does not."""
    geometry, name = click.stack.geometry, click.stack.name
    if len(click.point) != len(geometry.frame_axes):
        return f"{click.point} needs one index for each of the axes {geometry.frame_axes} of {name}"
    for axis, index in zip("T" + geometry.frame_axes, (click.t, *click.point), strict=True):
        if not 0 <= index < (size := geometry.size(axis)):
            return f"{axis.lower()} is {index}, outside {name}, where it runs from 0 to {size - 1}"
    return ""
