"""The generators that the run docks run on their worker.

Each imports the engine itself, so that the slow import is on the worker too.
"""

from collections.abc import Generator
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


class FolderProgress(NamedTuple):
    """The number of images, the share of the work done, and the outcomes so far."""

    total: int
    share: float
    finished: int
    failures: tuple[str, ...]


def segment_frames(
    stack: Stack, times: range, settings: Settings, model: Model | None
) -> "Generator[Run | FrameResult, None, None]":
    """Yield the description of the run, then each frame."""
    from cellsieve.batch.frames import process_frames
    from cellsieve.engine.runner import Runner

    # Import the result layers on the worker too, so that the viewer does not stall on them.
    import_module("cellsieve.widgets.result_view.open_views")
    runner = Runner(settings, model)
    run = runner.start(stack)
    yield run
    yield from process_frames(runner, stack, run, times)


def track_objects(result: "Result") -> "Generator[int | pd.DataFrame, None, None]":
    """Yield each frame's number as it is linked, then the tracked table."""
    from cellsieve.engine.lineage.track import track_steps

    yield (yield from track_steps(result))


def segment_folder(
    folder: Path,
    out: Path,
    read_options: dict[str, Any],
    settings: Settings,
    model: Model | None,
    track: bool,
) -> Generator[FolderProgress, None, None]:
    """Write a result for each image of `folder`, opened with `read_options`."""
    from cellsieve.batch.folders import Failed, Progress, run_images
    from cellsieve.batch.sources import find_sources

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
