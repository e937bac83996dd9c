"""The frames of one image in memory, a few at a time on threads."""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress

from cellsieve.batch.deciding import decided_frames, time_chooses
from cellsieve.batch.executors import THREADS
from cellsieve.engine.data.result import FrameResult, Run
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.corrections import Corrections
from cellsieve.engine.errors import InputError
from cellsieve.engine.memory import frame_bytes, free_bytes
from cellsieve.engine.runner import Runner
from cellsieve.engine.threads import side_by_side
from cellsieve.engine.training.model import Model
from cellsieve.io.fingerprint import identity
from cellsieve.io.model_file import model_fingerprint


def chosen_frames(stack: Stack, frames: range | None) -> range:
    """Return the time points to process: `frames`, or all."""
    count = stack.geometry.frame_count
    if frames is not None and not (frames and all(0 <= frames[end] < count for end in (0, -1))):
        raise InputError(
            f"frames {frames.start} to {frames.stop - 1} are not all in {stack.name}, "
            f"whose frames run from 0 to {count - 1}"
        )
    return frames or range(count)


def start_run(
    runner: Runner,
    stack: Stack,
    model: Model | None,
    corrections: Corrections,
    times: Sequence[int],
) -> Run:
    """Begin a run in memory on the frames `times`, with its model and its image on record."""
    recipe = {"model": model_fingerprint(model)}
    run = corrections.start(runner.start(stack)).on_frames(times)
    with suppress(InputError, OSError):  # An open image may outlive its file.
        recipe |= identity(stack.source, run.frames) if stack.source else {}
    return run.model_copy(update={"recipe": recipe})


def process_frames(
    runner: Runner,
    stack: Stack,
    run: Run,
    times: Sequence[int],
    corrections: Corrections,
    track: bool = False,
) -> Generator[FrameResult, None, None]:
    """Yield the frames in order, chosen for tracking if `track`. Closing it cancels the rest."""

    def process(t: int) -> FrameResult:
        return corrections.lay_over(runner.process(stack.frame(t), run.learnt), stack, run)

    def propose(t: int) -> list[FrameResult]:
        return runner.alternatives(stack.frame(t), run.learnt)

    threads = min(THREADS, free_bytes() // frame_bytes(stack, run.settings) or 1)
    if time_chooses(run.settings, track):
        with closing(side_by_side(propose, times, threads)) as alternatives:
            yield from decided_frames(runner, alternatives, stack, run, times, corrections)
    else:
        yield from side_by_side(process, times, threads)
