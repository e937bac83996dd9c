"""Handing steps to workers as far as their number and the memory allow."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from cellsieve.batch.executors import Workers

_ROUNDING = 1e-9  # by which shares that make a whole may add up to more


class Step(NamedTuple):
    """A call that any worker can run.

    Attributes
    ----------
    memory
        The share of the free memory that it takes.
    leads_to
        About how many steps it gives rise to. A cluster is not handed many such steps at once.
    """

    run: Callable[[], Any]
    memory: float = 0.0
    leads_to: int = 1


# Yields rounds of steps, or of other work, that may run side by side. When a round is over it is
# sent their outcomes, or has the first error thrown at it and the rest of the round is dropped.
Work: TypeAlias = Generator[Sequence["Step | Work"], Any, Any]


@dataclass(eq=False)
class _Round:
    """The steps that a work is waiting for. `owner` and `place` say who waits for the work."""

    work: Work
    owner: "_Round | None" = None
    place: int = 0
    outcomes: list[Any] = field(default_factory=list)
    left: int = 0
    failed: bool = False

    @property
    def is_wanted(self) -> bool:
        return not self.failed and (self.owner is None or self.owner.is_wanted)


def execute(works: Iterable[Work], workers: Workers) -> Iterator[None]:
    """Do all the work, and yield each time that a step has ended."""
    ready: deque[tuple[Step | Work, _Round | None, int]] = deque((w, None, 0) for w in works)
    running: dict[Future[Any], tuple[_Round | None, int, float]] = {}

    def resume(ended: _Round, error: BaseException | None = None) -> None:
        """Begin a work's next round, or pass on how it ended."""
        try:
            items = ended.work.throw(error) if error else ended.work.send(ended.outcomes or None)
        except StopIteration as end:
            report(ended.owner, ended.place, end.value, None)
        except Exception as unhandled:
            if ended.owner is None:
                raise
            report(ended.owner, ended.place, None, unhandled)
        else:
            begun = _Round(ended.work, ended.owner, ended.place, [None] * len(items), len(items))
            # What has begun goes first, so that results appear one after another.
            ready.extendleft((items[n], begun, n) for n in reversed(range(len(items))))
            if not items:
                resume(begun)

    def report(to: _Round | None, place: int, outcome: Any, error: BaseException | None) -> None:
        if to is not None and to.is_wanted:
            to.outcomes[place], to.left, to.failed = outcome, to.left - 1, error is not None
            if to.failed or not to.left:
                resume(to, error)

    while ready or running:
        load = sum(share for *_, share in running.values())
        while ready:
            item, owner, place = ready[0]
            share = _share(item, workers) if isinstance(item, Step) else 0.0
            if running and load + share > 1 + _ROUNDING:
                break
            ready.popleft()
            if owner is not None and not owner.is_wanted:
                continue
            if isinstance(item, Step):
                running[workers.executor.submit(item.run)] = owner, place, share
                load += share
            else:
                resume(_Round(item, owner, place))
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            (owner, place, _), error = running.pop(future), future.exception()
            report(owner, place, None if error else future.result(), error)
            yield


def _share(step: Step, workers: Workers) -> float:
    """Return how much of the workers' room a step takes."""
    return max(step.memory, 1 / workers.slots) if workers.local else step.leads_to / workers.slots
