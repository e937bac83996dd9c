"""Segmenting or measuring one image in memory."""

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from cellsieve.api.docstrings import describes_options
from cellsieve.api.images import Image, PathLike, VoxelSize, lazy_labels, open_image
from cellsieve.api.options import options_among, resolve
from cellsieve.batch.frames import chosen_frames, process_frames, start_run
from cellsieve.batch.inputs.label_files import labelled, labels_of
from cellsieve.batch.replacing import corrections_of
from cellsieve.engine.analysis.update import update_findings
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.corrections import UNRECORDED, Corrections
from cellsieve.engine.edit.source_image import as_measured
from cellsieve.engine.errors import InputError, InputWarning
from cellsieve.engine.given.stack import LabelledStack, with_measurements
from cellsieve.engine.lineage.columns import require_time_points
from cellsieve.engine.mamle.settings import Denoiser, Modality
from cellsieve.engine.methods import method_of
from cellsieve.engine.runner import Runner
from cellsieve.engine.settings import RunKind, Settings
from cellsieve.engine.shared_settings import Preset
from cellsieve.engine.training.model import Model
from cellsieve.io.results.folder import read_result

OnProgress = Callable[[int, int], object]


@describes_options("agita")
def agita(
    image: Image,
    model: Model | PathLike,
    *,
    track: bool = False,
    frames: range | None = None,
    corrections: Result | PathLike | None = None,
    progress: OnProgress | None = None,
    sensitivity: float | None = None,
    outline_level: float | None = None,
    doubtful_below: float | None = None,
    preset: Preset | None = None,
    median_filter: bool | None = None,
    axes: str | None = None,
    channel: int | str | None = None,
    channel_names: Sequence[str] | None = None,
    align_channels: bool | None = None,
    scene: int | None = None,
    voxel_um: VoxelSize | None = None,
    interval_s: float | None = None,
) -> Result:
    """Segment and classify the nuclei of a 2D or 3D image or movie.

    A setting that is left at None is the model's own.

    Parameters
    ----------
    image
        A file, a folder or pattern with a file per time point, an array, or a `Stack`.
    model
        A model from `train` or the Train dock, or its file.
    track
        Link the objects over time, and find their divisions.
    frames
        The time points to process, counted from 0, such as ``range(10)``; all by default.
    corrections
        An earlier result of this image, or its folder. What a user corrected or checked in it is
        kept: its corrected frames are run too, and it is tracked if the user set links.
    progress
        Called after each frame with the number done and the total.

    Returns
    -------
    Result
        The `labels`, and a table of the `objects` with their classes and measurements.

    Examples
    --------
    >>> import cellsieve
    >>> model = cellsieve.read_model("sample_data/embryo_model.json")
    >>> result = cellsieve.agita("sample_data/embryo.tif", model, frames=range(2))
    >>> result.objects["t"].unique().tolist()
    [0, 1]
    >>> volumes = result.objects.groupby("class")["volume_um3"].median()
    """
    options = options_among(locals())
    return _segment("agita", image, model, track, frames, corrections, progress, options)


@describes_options("mamle")
def mamle(
    image: Image,
    model: Model | PathLike | None = None,
    *,
    track: bool = False,
    frames: range | None = None,
    corrections: Result | PathLike | None = None,
    progress: OnProgress | None = None,
    modality: Literal["auto", Modality] | None = None,
    cell_width: float | None = None,
    division: float | None = None,
    polarity: Literal["auto", "bright", "dark"] | None = None,
    denoise: Denoiser | None = None,
    doubtful_below: float | None = None,
    preset: Preset | None = None,
    max_cell_area: int | None = None,
    edge_scales: int | None = None,
    decomposition_levels: int | None = None,
    threshold_window: int | None = None,
    axes: str | None = None,
    channel: int | str | None = None,
    channel_names: Sequence[str] | None = None,
    align_channels: bool | None = None,
    scene: int | None = None,
    voxel_um: VoxelSize | None = None,
    interval_s: float | None = None,
) -> Result:
    """Segment bacteria or other cells in a 2D image or movie. A stack is done slice by slice.

    A setting that is left at None is the model's own or, without a model, its default. An image
    that is unlike those that the method knows, or that shows no cell, gives an `InputWarning`.

    Parameters
    ----------
    image
        A file, a folder or pattern with a file per time point, an array, or a `Stack`.
    model
        A model from `train`, `learn_shape` or the Train dock, or its file. None is needed.
    track
        Link the objects over time, and find their divisions.
    frames
        The time points to process, counted from 0, such as ``range(10)``; all by default.
    corrections
        An earlier result of this image, or its folder. What a user corrected or checked in it is
        kept: its corrected frames are run too, and it is tracked if the user set links.
    progress
        Called after each frame with the number done and the total.

    Returns
    -------
    Result
        The `labels`, and a table of the `objects` with their classes and measurements.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.mamle("sample_data/colony.tif", frames=range(2))
    >>> result.objects["t"].unique().tolist()
    [0, 1]
    >>> lengths = result.objects["length_um"]
    """
    options = options_among(locals())
    return _segment("mamle", image, model, track, frames, corrections, progress, options)


@describes_options("measure")
def measure(
    image: Image,
    labels: Image | Result,
    track: bool = False,
    *,
    model: Model | PathLike | None = None,
    frames: range | None = None,
    corrections: Result | PathLike | None = None,
    progress: OnProgress | None = None,
    measurements: Literal["auto", "nuclear", "rod"] | None = None,
    axes: str | None = None,
    channel: int | str | None = None,
    channel_names: Sequence[str] | None = None,
    align_channels: bool | None = None,
    scene: int | None = None,
    voxel_um: VoxelSize | None = None,
    interval_s: float | None = None,
) -> Result:
    """Make a full result from labels that you have, such as Cellpose's or StarDist's masks.

    Parameters
    ----------
    image
        A file, a folder or pattern with a file per time point, an array, or a `Stack`.
    labels
        An array or a file with the image's shape less its channels, a folder that holds a file
        named as the image is, or a result. Values may repeat from frame to frame.
    track
        Link the objects over time, and find their divisions.
    model
        A model of either method, or its file, to classify the objects. None is needed.
    frames
        The time points to process, counted from 0, such as ``range(10)``; all by default.
    corrections
        An earlier result of this image, or its folder. What a user corrected or checked in it is
        kept: its corrected frames are run too, and it is tracked if the user set links.
    progress
        Called after each frame with the number done and the total.

    Returns
    -------
    Result
        The objects, numbered anew. The column ``given_label`` holds each one's value in `labels`.

    Examples
    --------
    >>> import cellsieve
    >>> image, labels = "sample_data/colony.tif", "sample_data/colony_truth.tif"
    >>> result = cellsieve.measure(image, labels, track=True, frames=range(3))
    >>> result.run.settings.measurements
    'rod'
    >>> lengths = result.objects.pivot(index="t", columns="track_id", values="length_um")
    """
    options = options_among(locals())
    return _segment("measure", image, model, track, frames, corrections, progress, options, labels)


def _segment(
    method: RunKind,
    image: Image,
    model: Model | PathLike | None,
    track: bool,
    frames: range | None,
    earlier: Result | PathLike | None,
    progress: OnProgress | None,
    options: dict[str, Any],
    labels: Image | Result | None = None,
) -> Result:
    reading, settings, model = resolve(method, model, options)
    stack = open_image(image, **reading)
    if not method_of(settings).finds_objects:
        stack = _labelled(stack, labels, classify=model is not None)
        settings = with_measurements(settings, [stack])
    if track:
        require_time_points(stack.geometry, stack.name)
    corrections = _corrections(earlier, stack, settings)
    times = corrections.times(chosen_frames(stack, frames))
    runner = Runner(settings, model)
    result = Result(start_run(runner, stack, model, corrections, times))
    if advice := result.run.advice:
        warnings.warn(f"{stack.name}: {advice}", InputWarning, stacklevel=3)
    finished = process_frames(runner, stack, result.run, times, corrections, track)
    for done, frame in enumerate(finished, 1):
        result.add(frame)
        if progress:
            progress(done, len(times))
    if track or corrections.links:
        from cellsieve.engine.lineage.track import track as add_lineages

        corrections.link(result)
        add_lineages(result)
    if result.run.analysis:
        update_findings(result, as_measured(stack, result))
    return result


def _labelled(stack: Stack, labels: Image | Result | None, *, classify: bool) -> LabelledStack:
    if isinstance(labels, str | os.PathLike):
        return labelled(stack, labels_of(stack.source, Path(labels)), classify=classify)
    if isinstance(labels, Result | Stack):
        labels = lazy_labels(labels) if isinstance(labels, Result) else labels.data
    elif isinstance(labels, list | tuple):  # Cellpose returns a mask for each frame.
        labels = np.asarray(labels)
    if labels is None or not hasattr(labels, "shape"):
        raise InputError("labels are a path, an array or a result")
    return LabelledStack.of(stack, labels, "the label array", classify=classify)


def _corrections(
    earlier: Result | PathLike | None, stack: Stack, settings: Settings
) -> Corrections:
    if earlier is None:
        return Corrections()
    if isinstance(earlier, str | os.PathLike):
        earlier = read_result(earlier)
    if not isinstance(earlier, Result):
        raise InputError("corrections must be a result, or a result's folder")
    if earlier.run.unrecorded_deletions:
        warnings.warn(UNRECORDED, stacklevel=4)
    return corrections_of(earlier, stack, settings)
