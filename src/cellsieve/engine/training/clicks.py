"""Training without a viewer: every click's likeliest outline is accepted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.methods import method_of
from cellsieve.engine.training.model import Model


@dataclass(frozen=True)
class Click:
    """A point in an object.

    Attributes
    ----------
    point
        Indices along the stack's `frame_axes`.
    class_name
        None where the user means "not an object".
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


def sample_clicks(
    clicks: Sequence[Click], model: Model, advance: Callable[[], None] = lambda: None
) -> Model:
    """Return `model` with a sample for each click, calling `advance` after each."""
    by_frame: dict[tuple[Stack, int], list[Click]] = {}
    for click in clicks:
        by_frame.setdefault((click.stack, click.t), []).append(click)
    for (stack, t), frame_clicks in by_frame.items():
        sampler = method_of(model.settings).sampler(stack.frame(t), model)
        for click in frame_clicks:
            proposal = sampler.propose(click.point, click.class_name, click.size)
            if proposal is None:
                raise InputError(f"{click.place}: there is no object at {click.point}")
            model = model.with_samples(
                sampler.sample(proposal.outline, click.point, click.class_name)
            )
            advance()
    return model
