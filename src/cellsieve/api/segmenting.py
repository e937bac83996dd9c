"""Running a method on one image in memory, or on many files into a folder."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from cellsieve.api.images import Image, PathLike, open_image
from cellsieve.api.options import resolve
from cellsieve.batch.folders import Event, Failed, Finished, run_images
from cellsieve.batch.frames import chosen_frames, process_frames
from cellsieve.batch.sources import find_sources
from cellsieve.engine.data.result import Result
from cellsieve.engine.runner import Runner
from cellsieve.engine.settings import MethodName
from cellsieve.engine.training.model import Model

OnProgress = Callable[[int, int], object]


class Batch(NamedTuple):
    """What became of each image."""

    finished: list[Finished]
    failed: list[Failed]


def agita(
    image: Image,
    model: Model | PathLike,
    *,
    track: bool = False,
    frames: range | None = None,
    progress: OnProgress | None = None,
    **options: Any,
) -> Result:
    """Segment and classify the nuclei of an image.

    Parameters
    ----------
    track
        Link the objects over time.
    frames
        The time points to process; all by default.
    progress
        Called after each frame with the number done and the total.
    **options
        Those of `open_image`, and the method's settings.
    """
    return _segment("agita", image, model, track, frames, progress, options)


def mamle(
    image: Image,
    model: Model | PathLike | None = None,
    *,
    track: bool = False,
    frames: range | None = None,
    progress: OnProgress | None = None,
    **options: Any,
) -> Result:
    """Segment the cells of an image. The parameters are those of `agita`; no model is needed."""
    return _segment("mamle", image, model, track, frames, progress, options)


def run_batch(
    method: MethodName,
    images: PathLike | Iterable[PathLike],
    out: PathLike,
    model: Model | PathLike | None = None,
    *,
    track: bool = False,
    frames: range | None = None,
    sequence: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: Any = None,
    on_event: Callable[[Event], object] | None = None,
    **options: Any,
) -> Batch:
    """Write a result folder for each image, as the commands do. The same call resumes.

    Parameters
    ----------
    sequence
        Each folder is one movie with a file per time point.
    overwrite
        Replace results that were edited or made with other settings.
    workers
        The number of local processes; without it, a few threads.
    scheduler
        The address of a dask scheduler, or a ``distributed.Client``.
    on_event
        Told of each finished frame, and each finished or failed image.
    """
    reading, settings, model = resolve(method, model, options)
    paths = [images] if isinstance(images, str | os.PathLike) else images
    batch = Batch([], [])
    for event in run_images(
        find_sources(map(Path, paths), sequence=sequence, track=track, **reading),
        Path(out),
        settings,
        model,
        track=track,
        frames=frames,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
    ):
        if isinstance(event, Finished):
            batch.finished.append(event)
        elif isinstance(event, Failed):
            batch.failed.append(event)
        if on_event:
            on_event(event)
    return batch


def _segment(
    method: MethodName,
    image: Image,
    model: Model | PathLike | None,
    track: bool,
    frames: range | None,
    progress: OnProgress | None,
    options: dict[str, Any],
) -> Result:
    reading, settings, model = resolve(method, model, options)
    stack = open_image(image, **reading)
    times = chosen_frames(stack, frames)
    runner = Runner(settings, model)
    result = Result(runner.start(stack))
    for done, frame in enumerate(process_frames(runner, stack, result.run, times), 1):
        result.add(frame)
        if progress:
            progress(done, len(times))
    if track:
        from cellsieve.engine.lineage.track import track as add_lineages

        add_lineages(result)
    return result
