"""The frames of a tracked run, each chosen among its runners-up with the frames around in view."""

from collections.abc import Iterable, Iterator, Sequence

from cellsieve.engine.data.result import FrameResult, Run
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.corrections import Corrections
from cellsieve.engine.methods import method_of
from cellsieve.engine.runner import Runner
from cellsieve.engine.settings import Settings


def time_chooses(settings: Settings, track: bool) -> bool:
    """Tell whether tracking may change outlines. It leaves the papers' and given ones alone."""
    return track and method_of(settings).finds_objects and settings.preset == "default"


def decided_frames(
    runner: Runner,
    alternatives: Iterable[Sequence[FrameResult]],
    stack: Stack,
    run: Run,
    times: Sequence[int],
    corrections: Corrections,
) -> Iterator[FrameResult]:
    """Yield the frames `times` with their corrections, given each one's objects and runners-up."""
    # Imported here, so that a run without tracking does not wait for the solver to load.
    from cellsieve.engine.lineage.joint.settle import settled
    from cellsieve.engine.lineage.joint.window import decisions

    # Laid over first, the user's objects guide the frames around. Laid over last, they keep out
    # any runner-up that stands where the user deleted something.
    corrected = ([corrections.lay_over(own, stack, run), *rest] for own, *rest in alternatives)
    for decision in decisions(corrected, run, times):
        frame = settled(decision, stack, run, runner.judged, lambda f: runner.cut(f, run.learnt)[1])
        yield corrections.lay_over(frame, stack, run)
