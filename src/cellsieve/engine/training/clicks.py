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
# A click that gives no size has outlined a clump if its object is this many times larger than every
# other of its class, and there are at least so many others: in its image, or else in all images.
CLUMP_FACTOR, FEWEST_OTHERS = 6.0, 5


@dataclass(frozen=True)
class Click:
    """A point in an object, to pass to `train`.

    Parameters
    ----------
    stack
        The image, from `open_image`.
    t
        The frame's number, from 0.
    point
        The pixel's indices from 0, as (z, y, x) or (y, x).
    class_name
        The object's class. None, "not an object", "not a nucleus" or "not a cell", in any case,
        marks something that should not be found.
    size
        The rough volume in µm³ or area in µm², or in pixels without calibration.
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

    A click that finds no object, or only a clump of them, is left out with an `InputWarning`. If
    none finds one, that is an `InputError`.
    """
    by_frame: dict[tuple[Stack, int], list[Click]] = {}
    for click in clicks:
        by_frame.setdefault((click.stack, click.t), []).append(click)
    samples, sampled, failures = list[Sample](), list[Click](), list[str]()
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
                    sampled.append(click)
            if proposal is None:
                problem = problem or f"there is no object at {click.point}"
                failures.append(f"{click.place}: {problem}")
            advance()
    if failures and not samples:
        raise InputError(f"no click can be used. {failures[0]}")
    clumps = _clumps(sampled, samples)
    too_large = "its outline is far larger than the others, so give its size if that is right"
    failures += (f"{sampled[n].place}: {too_large}" for n in clumps)
    for failure in failures:
        warnings.warn(f"{failure}; this click is left out", InputWarning, stacklevel=3)
    return model.with_samples(*(sample for n, sample in enumerate(samples) if n not in clumps))


def _clumps(clicks: Sequence[Click], samples: Sequence[Sample]) -> list[int]:
    """Return the samples that would teach that a whole clump is one object."""
    in_image, in_class = defaultdict[object, list[int]](list), defaultdict[object, list[int]](list)
    for number in sorted(range(len(samples)), key=lambda number: -samples[number].size):
        if (name := clicks[number].class_name) is not None:
            in_image[clicks[number].stack, name].append(number)
            in_class[name].append(number)
    clumps = []
    # A lone click is not judged: its image may be of another magnification.
    for largest, *others in (numbers for numbers in in_image.values() if len(numbers) > 1):
        if len(others) < FEWEST_OTHERS:
            others = [n for n in in_class[clicks[largest].class_name] if n != largest]
        stands_out = samples[largest].size > CLUMP_FACTOR * samples[others[0]].size
        if stands_out and len(others) >= FEWEST_OTHERS and clicks[largest].size is None:
            clumps.append(largest)
    return clumps


def _outside(click: Click) -> str:
    """Say how a click misses its image; an empty text if it does not."""
    geometry, name = click.stack.geometry, click.stack.name
    if len(click.point) != len(geometry.frame_axes):
        return f"{click.point} needs one index for each of the axes {geometry.frame_axes} of {name}"
    for axis, index in zip("T" + geometry.frame_axes, (click.t, *click.point), strict=True):
        if not 0 <= index < (size := geometry.size(axis)):
            return f"{axis.lower()} is {index}, outside {name}, where it runs from 0 to {size - 1}"
    return ""
