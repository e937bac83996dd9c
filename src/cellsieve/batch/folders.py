"""Many images into one output folder: each finishes or fails alone, and a run can resume."""

import shutil
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cellsieve.batch.events import Event, Failed
from cellsieve.batch.executors import WorkerCount, worker_count, workers_for
from cellsieve.batch.inputs.design import designs, regroup
from cellsieve.batch.inputs.label_files import match_labels, some_labelled
from cellsieve.batch.inputs.recipes import recipe
from cellsieve.batch.job import UNFINISHED, Job
from cellsieve.batch.loaded import fitted_runner, forget_images
from cellsieve.batch.naming import result_folders
from cellsieve.batch.tiled import PIXELS
from cellsieve.batch.work import run_jobs
from cellsieve.engine.analysis.settings import Analysis
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.engine.given.stack import with_measurements
from cellsieve.engine.methods import method_of
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.model import Model
from cellsieve.io.fingerprint import CONTENT, file_stamp
from cellsieve.io.image_paths import image_name
from cellsieve.io.model_file import write_by_fingerprint
from cellsieve.io.results.files import is_result
from cellsieve.io.results.joined_table import join_tables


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
    with _claimed(out), ExitStack() as stack:
        model_file = write_by_fingerprint(model, out / UNFINISHED) if model else None
        # Finding that a result is there takes less time than handing it to a process. The names are
        # only a guess until the headers are read, which is enough to choose the workers.
        likely = (out / image_name(Path(source.path)) for source in sources)
        kept = 0 if overwrite or track or analysis else sum(map(is_result, likely))
        count = worker_count(workers, len(sources) - kept)
        prepare = partial(fitted_runner, settings, model_file)
        pool = stack.enter_context(workers_for(count, scheduler, prepare))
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
        yield from run_jobs(jobs, pool)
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
