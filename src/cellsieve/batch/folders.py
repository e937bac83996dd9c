"""Many images into one output folder: each finishes or fails alone, and a run can resume."""

import itertools
import shutil
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from cellsieve.batch.executors import WorkerCount, Workers, worker_count, workers_for
from cellsieve.batch.inputs.design import designs, regroup
from cellsieve.batch.inputs.label_files import match_labels, some_labelled
from cellsieve.batch.inputs.recipes import recipe
from cellsieve.batch.job import UNFINISHED, Job, Outcome, Plan
from cellsieve.batch.loaded import fitted_runner, forget_images
from cellsieve.batch.naming import result_folders
from cellsieve.batch.scheduling import Step, Work, execute
from cellsieve.batch.tiled import PIXELS, TiledFrame
from cellsieve.engine.analysis.settings import Analysis
from cellsieve.engine.channels.names import shift_listing
from cellsieve.engine.data.result import Run
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError, is_out_of_memory
from cellsieve.engine.given.stack import with_measurements
from cellsieve.engine.methods import method_of
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.model import Model
from cellsieve.io.fingerprint import CONTENT, file_stamp
from cellsieve.io.model_file import write_by_fingerprint
from cellsieve.io.results.files import is_result
from cellsieve.io.results.joined_table import join_tables

# Handing a worker a step takes a tenth as long as a small image, so many images go in groups: of
# at most this many, and so that each worker still gets many groups.
_LARGEST_GROUP, _GROUPS_PER_WORKER = 10, 25


class Progress(NamedTuple):
    """`done` of an image's `total` frames are on disk."""

    source: Source
    done: int
    total: int


class Finished(NamedTuple):
    """An image's result is complete; `kept` if an earlier run had already made it.

    `corrections` is the number that it took over from the result that it replaced. `note` says
    where that result is kept and why, if there may have been more to it.
    `advice` says why the method distrusts the result, if it does. `reading` tells of missing frames
    and of the shifts between channels.
    """

    source: Source
    folder: Path
    objects: int
    learnt: dict[str, float]
    kept: bool
    corrections: int = 0
    note: str = ""
    advice: str = ""
    reading: tuple[str, ...] = ()


class Failed(NamedTuple):
    source: Source
    reason: str


Event = Progress | Finished | Failed


def run_images(
    sources: Sequence[Source],
    out: Path,
    settings: Settings,
    model: Model | None = None,
    *,
    labels: Path | None = None,
    samples: Path | None = None,
    gate: str | Path | None = None,
    region: Path | None = None,
    analysis: Analysis | None = None,
    track: bool = False,
    frames: range | None = None,
    overwrite: bool = False,
    drop_corrections: bool = False,
    workers: WorkerCount = None,
    scheduler: Any = None,
) -> Generator[Event, None, None]:
    """Write a result folder per image, and their joined table.

    Closing the generator cancels the run; what is done is kept for the same call to resume.
    """
    if drop_corrections and not overwrite:
        raise InputError("--drop-corrections replaces results, so it needs --overwrite")
    if method_of(settings).finds_objects != (labels is None):
        raise InputError("labels are needed to measure, and go with nothing else")
    out, given = out.absolute(), dict[Source, Source]()
    if labels is not None:
        given, unmatched = match_labels(sources, labels)
        yield from (Failed(source, reason) for source, reason in unmatched.items())
        sources, settings = list(given), with_measurements(settings, some_labelled(given))
    with _claimed(out):
        model_file = write_by_fingerprint(model, out / UNFINISHED) if model else None
        fitted_runner(settings, model_file, model)  # A model that cannot be used fails once, here.
        recipes, stamps = {}, {}
        for source in sources:
            try:
                stamps[source] = file_stamp(source)
                recipes[source] = recipe(source, given.get(source), settings, model_file, frames)
            except (InputError, OSError) as error:
                yield Failed(source, str(error))
        sources = list(recipes)
        folders = result_folders({s: dict(recipes[s])[CONTENT] for s in sources}, out)
        asked = designs(sources, [folders[s] for s in sources], samples, gate, region)
        jobs = [
            Job(
                source=source,
                labels=given.get(source),
                folder=folders[source],
                settings=settings,
                model=model_file,
                frames=frames,
                track=track,
                overwrite=overwrite,
                drop_corrections=drop_corrections,
                analysis=analysis,
                design=design,
                recipe=recipes[source],
                stamp=stamps[source],
            )
            for source, design in zip(sources, asked, strict=True)
        ]
        # Finding that a result is there takes less time than handing it to a process.
        to_do = sum(bool(overwrite or track or analysis) or not is_result(j.folder) for j in jobs)
        with workers_for(worker_count(workers, to_do), scheduler) as pool:
            yield from _execute(jobs, pool)
        regroup(out)


@contextmanager
def _claimed(out: Path) -> Iterator[None]:
    """Keep other runs out of `out`, and clean up and join the tables however this one ends."""
    if out.is_file() or is_result(out):
        raise InputError(f"{out} is a file or one image's result: choose another output folder")
    out.mkdir(parents=True, exist_ok=True)
    try:
        claim = FileLock(out / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"another run is writing to {out}") from error
    with claim:
        (out / UNFINISHED).mkdir(exist_ok=True)
        try:
            yield
        finally:
            forget_images()
            for pixels in (out / UNFINISHED).rglob(f"*{PIXELS}"):
                with suppress(OSError):  # On Windows, a worker may still have it open.
                    pixels.unlink()
            if not any((out / UNFINISHED).rglob("*.npz")):
                shutil.rmtree(out / UNFINISHED, ignore_errors=True)
            join_tables(out)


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


def _execute(jobs: Sequence[Job], workers: Workers) -> Iterator[Event]:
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
