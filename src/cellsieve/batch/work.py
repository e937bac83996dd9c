"""The order of the steps that see each image through, and the events that they lead to."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial

from cellsieve.batch.events import Event, Failed, Finished, Progress
from cellsieve.batch.executors import Workers
from cellsieve.batch.job import Job, Outcome, Plan
from cellsieve.batch.scheduling import Step, Work, execute
from cellsieve.batch.tiled import TiledFrame
from cellsieve.engine.channels.names import shift_listing
from cellsieve.engine.data.result import Run
from cellsieve.engine.errors import InputError, is_out_of_memory

# Handing a worker a step takes a tenth as long as a small image, so many images go in groups: of
# at most this many, and so that each worker still gets many groups.
_LARGEST_GROUP, _GROUPS_PER_WORKER = 10, 25


def run_jobs(jobs: Sequence[Job], workers: Workers) -> Iterator[Event]:
    events: deque[Event] = deque()
    size = min(len(jobs) // (_GROUPS_PER_WORKER * workers.slots), _LARGEST_GROUP) or 1
    groups = (jobs[first : first + size] for first in range(0, len(jobs), size))
    try:
        for _ in execute((_group_work(group, events.append) for group in groups), workers):
            while events:
                yield events.popleft()
    except BrokenExecutor as broken:
        raise InputError(_reason(broken)) from broken


def _group_work(jobs: Sequence[Job], tell: Callable[[Event], None]) -> Work:
    """Plan a few images in one step, and then do what that has left."""
    try:
        [plans] = yield [Step(partial(_plans, jobs))]
    except Exception as error:
        plans = [Failed(job.source, _reason(error)) for job in jobs]
    left = []
    for job, plan in zip(jobs, plans, strict=True):
        if isinstance(plan, Plan):
            tell(Progress(job.source, plan.done, plan.total))
            left.append(_image_work(job, plan, tell))
        else:
            tell(plan)
    yield left


def _plans(jobs: Sequence[Job]) -> list[Plan | Finished | Failed]:
    def planned(job: Job) -> Plan | Finished | Failed:
        try:
            plan = job.plan()
        except Exception as error:
            return Failed(job.source, _reason(error))
        return plan if isinstance(plan, Plan) else _finished(job, plan)

    return list(map(planned, jobs))


def _image_work(job: Job, plan: Plan, tell: Callable[[Event], None]) -> Work:
    """Do an image's frames in any order, and finish it."""
    done = itertools.count(plan.done + 1)

    def frame_work(t: int) -> Work:
        if plan.tiles:
            yield from _tile_work(job, t, plan)
        else:
            yield [Step(partial(job.process, t), plan.frame_memory)]
        tell(Progress(job.source, next(done), plan.total))

    try:
        yield [*[Step(job.all_bytes)] * bool(plan.missing), *map(frame_work, plan.missing)]
        [outcome] = yield [Step(job.finish, plan.frame_memory)]
    except Exception as error:
        tell(Failed(job.source, _reason(error)))
    else:
        tell(_finished(job, outcome))


def _tile_work(job: Job, t: int, plan: Plan) -> Work:
    step = partial(partial, job.in_tiles, t)
    [tiles] = yield [Step(step(TiledFrame.cut), plan.frame_memory, plan.tiles)]
    for stage in TiledFrame.claim, TiledFrame.measure:
        yield [Step(step(stage, tiles, n), plan.tile_memory) for n in range(len(tiles))]
    yield [Step(step(TiledFrame.join, tiles), plan.frame_memory)]


def _reason(error: BaseException) -> str:
    if isinstance(error, BrokenExecutor):
        return (
            "a worker was ended, most likely for lack of memory: run the same command with fewer "
            "--workers, and it resumes"
        )
    if is_out_of_memory(error):
        return "the memory ran out: close other programs, or pass --workers 1"
    return str(error) if isinstance(error, InputError | OSError) else repr(error)


def _finished(job: Job, outcome: Outcome) -> Finished:
    record, kept, corrections, note = outcome
    facts = record.object_count, record.learnt, kept, corrections, note
    return Finished(job.source, job.folder, *facts, record.advice, _reading(record))


def _reading(run: Run) -> tuple[str, ...]:
    notes = [f"missing frames: {len(run.geometry.missing)}"] if run.geometry.missing else []
    # A channel that could not be aligned is in the advice, with the others.
    if run.channel_shifts and None not in run.channel_shifts:
        notes.append(f"channel shifts: {shift_listing(run.channel_shifts, run.channel_names)}")
    return tuple(notes)
