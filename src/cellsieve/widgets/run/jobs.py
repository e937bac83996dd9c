"""The generators that the run docks run on their worker.

Each imports the engine itself, so that the slow import is on the worker too.
"""

from collections.abc import Generator
from concurrent.futures import Future
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.model import Model

if TYPE_CHECKING:
    import pandas as pd

    from cellsieve.engine.data.result import FrameResult, Result, Run
    from cellsieve.engine.edit.corrections import Corrections


class FolderProgress(NamedTuple):
    """The number of images, the share of the work done, and the outcomes so far."""

    total: int
    share: float
    finished: int
    failures: tuple[str, ...]


class Started(NamedTuple):
    """A run, its frames and the corrections that it keeps; `note` says what it could not keep."""

    run: "Run"
    times: list[int]
    corrections: "Corrections"
    note: str


def read_corrections(
    result: "Result", stack: Stack, settings: Settings
) -> "tuple[Corrections, str]":
    """Return a result's corrections, and a sentence on any that a run on `stack` cannot keep."""
    from cellsieve.batch.replacing import corrections_of
    from cellsieve.engine.edit.corrections import UNRECORDED, Corrections, OtherImageError

    try:
        corrections = corrections_of(result, stack, settings)
    except OtherImageError as error:
        return Corrections(), f"Note: {error}. They stay in the earlier result."
    return corrections, f"Note: {UNRECORDED}." if result.run.unrecorded_deletions else ""


def segment_frames(
    stack: Stack,
    times: range,
    settings: Settings,
    model: Model | None,
    earlier: "Future[tuple[Corrections, str]] | None",
    track: bool,
) -> "Generator[Started | FrameResult, None, None]":
    """Yield the description of the run, then each frame."""
    from cellsieve.batch.frames import process_frames, start_run
    from cellsieve.engine.edit.corrections import Corrections
    from cellsieve.engine.runner import Runner

    # Import the result layers on the worker too, so that the viewer does not stall on them.
    import_module("cellsieve.widgets.result_view.open_views")
    runner = Runner(settings, model)
    corrections, note = earlier.result() if earlier else (Corrections(), "")
    run = start_run(runner, stack, model, corrections, corrections.times(times))
    yield Started(run, corrections.times(times), corrections, note)
    yield from process_frames(runner, stack, run, corrections.times(times), corrections, track)


def track_objects(
    result: "Result", corrections: "Corrections"
) -> "Generator[int | pd.DataFrame, None, None]":
    """Yield each frame's number as it is linked, then the tracked table."""
    from cellsieve.engine.data.result import Result
    from cellsieve.engine.lineage.track import track_steps

    # The viewer must never see a table that has the user's links and no others.
    linked = Result(result.run, result.movie, result.objects)
    corrections.link(linked)
    yield (yield from track_steps(linked))


def segment_folder(
    folder: Path,
    out: Path,
    read_options: dict[str, Any],
    settings: Settings,
    model: Model | None,
    track: bool,
) -> Generator[FolderProgress, None, None]:
    """Write a result for each image of `folder`, opened with `read_options`."""
    from cellsieve.batch.events import Failed, Progress
    from cellsieve.batch.folders import run_images
    from cellsieve.batch.inputs.sources import find_sources

    sources = find_sources([folder], **read_options)
    shares, finished, failures = dict.fromkeys(sources, 0.0), 0, tuple[str, ...]()
    with closing(run_images(sources, out, settings, model, track=track)) as events:
        for event in events:
            shares[event.source] = 1
            if isinstance(event, Progress):
                shares[event.source] = event.done / (event.total + 1)
            elif isinstance(event, Failed):
                name = Path(event.source.path).name
                failures += (event.reason if name in event.reason else f"{name}: {event.reason}",)
            else:
                finished += 1
            yield FolderProgress(
                len(sources), sum(shares.values()) / len(sources), finished, failures
            )
