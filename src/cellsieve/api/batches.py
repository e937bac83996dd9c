"""Segmenting or measuring many files into a folder."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from cellsieve.api.docstrings import describes_options
from cellsieve.api.images import PathLike, VoxelSize
from cellsieve.api.options import options_among, resolve
from cellsieve.batch.events import Event, Failed, Finished
from cellsieve.batch.executors import WorkerCount
from cellsieve.batch.folders import run_images
from cellsieve.batch.inputs.sources import find_sources
from cellsieve.engine.analysis.settings import Analysis, Channels
from cellsieve.engine.mamle.settings import Denoiser, Modality
from cellsieve.engine.settings import RunKind
from cellsieve.engine.shared_settings import Preset
from cellsieve.engine.training.model import Model


class Batch(NamedTuple):
    """What became of each image."""

    finished: list[Finished]
    failed: list[Failed]


@describes_options("agita", "mamle", "measure")
def run_batch(
    method: RunKind,
    images: PathLike | Iterable[PathLike],
    out: PathLike,
    model: Model | PathLike | None = None,
    *,
    labels: PathLike | None = None,
    samples: PathLike | None = None,
    gate: str | PathLike | None = None,
    region: PathLike | None = None,
    foci: Channels | None = None,
    ring: bool | None = None,
    ring_width: float | None = None,
    profiles: bool | None = None,
    track: bool = False,
    frames: range | None = None,
    sequence: bool = False,
    overwrite: bool = False,
    drop_corrections: bool = False,
    workers: WorkerCount = None,
    scheduler: Any = None,
    on_event: Callable[[Event], object] | None = None,
    sensitivity: float | None = None,
    outline_level: float | None = None,
    doubtful_below: float | None = None,
    preset: Preset | None = None,
    median_filter: bool | None = None,
    modality: Literal["auto", Modality] | None = None,
    cell_width: float | None = None,
    division: float | None = None,
    polarity: Literal["auto", "bright", "dark"] | None = None,
    denoise: Denoiser | None = None,
    max_cell_area: int | None = None,
    edge_scales: int | None = None,
    decomposition_levels: int | None = None,
    threshold_window: int | None = None,
    measurements: Literal["auto", "nuclear", "rod"] | None = None,
    axes: str | None = None,
    channel: int | str | None = None,
    channel_names: Sequence[str] | None = None,
    align_channels: bool | None = None,
    scene: int | None = None,
    voxel_um: VoxelSize | None = None,
    interval_s: float | None = None,
) -> Batch:
    """Write a result folder for each image, as the commands do. The same call resumes.

    An image that cannot be used is listed as failed, and the others go on.

    Parameters
    ----------
    method
        "agita", "mamle", or "measure" for given `labels`.
    images
        Files, folders of files, or patterns with a file per time point.
    out
        The folder that gets a result folder for each image.
    model
        A model, or its file. AGITA needs one.
    labels
        For "measure": a label file, or a folder whose files match the images by name.
    samples
        A sample sheet with each image's condition and replicate. Without one, its folders say.
    gate, region
        Which objects count in summaries and plots, as for `set_gate`.
    foci, ring, ring_width, profiles
        What to measure besides, as for `analyse`.
    track
        Link the objects over time, and find their divisions.
    frames
        The time points to process, counted from 0, such as ``range(10)``; all by default.
    sequence
        Each folder is one movie with a file per time point.
    overwrite
        Replace results that were made with other settings. What a user corrected is kept.
    drop_corrections
        With `overwrite`, discard the corrections too.
    workers
        The number of local processes; without it, a few threads. "auto" takes processes if the
        images are many, as the commands do.
    scheduler
        The address of a dask scheduler, or a ``distributed.Client``.
    on_event
        A function that is called after each frame, and after each finished or failed image.

    Returns
    -------
    Batch
        The `finished` images, each with its `folder`, and the `failed`, each with its `reason`.

    Examples
    --------
    >>> import cellsieve
    >>> images = ["sample_data/colony.tif"]
    >>> batch = cellsieve.run_batch("mamle", images, "results", frames=range(1))
    >>> [image.folder.name for image in batch.finished], batch.failed
    (['colony'], [])
    """
    reading, settings, model = resolve(method, model, options_among(locals()))
    paths = [images] if isinstance(images, str | os.PathLike) else images
    batch = Batch([], [])
    for event in run_images(
        find_sources(map(Path, paths), sequence=sequence, track=track, **reading),
        Path(out),
        settings,
        model,
        labels=None if labels is None else Path(labels),
        samples=None if samples is None else Path(samples),
        gate=gate if isinstance(gate, str | None) else Path(gate),
        region=None if region is None else Path(region),
        analysis=Analysis.asked(foci=foci, ring=ring, ring_width=ring_width, profiles=profiles),
        track=track,
        frames=frames,
        overwrite=overwrite,
        drop_corrections=drop_corrections,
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
