"""Outlines over the image as a file: one frame for a figure, or a movie for a talk."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.display.overlay import grey_limits
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.gates import gated
from cellsieve.engine.lineage.columns import rows_by_frame
from cellsieve.io.atomic import atomic_path
from cellsieve.plots.drawing.saving import (
    FORMATS,
    SIGNATURE,
    figure_bytes,
    figure_pixels,
    require_no_data_at,
)
from cellsieve.plots.overlay import draw_class_key, plot_overlay

MOVIE_FORMATS = (".mp4", ".tif")
# Pixels along the picture's longer side: small images are enlarged, so that outlines are thin.
FEWEST_PIXELS, MOST_PIXELS, MOST_MOVIE_PIXELS = 1000, 4096, 1920
# The longer side on paper, which sets the size of the lettering.
INCHES = 5.0
# Frames from which a movie's one contrast is chosen, so that a change in brightness shows.
CONTRAST_FRAMES = 5


def write_overlay(
    result: Result,
    path: Path,
    stack: Stack | None,
    frames: Sequence[int] | None = None,
    channel: int | None = None,
    fps: float = 8.0,
) -> None:
    """Write a movie of `frames`, or a picture of one. The name's ending chooses the format.

    By default a movie runs from the first frame with objects to the last, and a picture shows the
    fullest. Objects outside the gate are outlined in grey.
    """
    suffix = path.suffix.lower()
    if suffix not in (*FORMATS, *MOVIE_FORMATS):
        endings = " ".join((*FORMATS, *MOVIE_FORMATS))
        raise InputError(f"an overlay's name must end in one of {endings}: not {path.name}")
    if not 0 < fps <= 100:
        raise InputError(f"a movie plays at above 0 and up to 100 frames a second, not {fps:g}")
    times = _times(result, frames, moving=suffix in MOVIE_FORMATS)
    require_no_data_at(path)
    drawn = _drawn(result, stack, times, channel)
    with atomic_path(path) as draft:
        if suffix in FORMATS:
            ax = next(drawn)
            draft.write_bytes(figure_bytes(ax, suffix, ax.figure.dpi))
        elif suffix == ".mp4":
            _write_mp4(map(figure_pixels, drawn), draft, fps)
        else:
            _write_tiff(map(figure_pixels, drawn), draft, fps, len(times))


def _times(result: Result, frames: Sequence[int] | None, *, moving: bool) -> list[int]:
    geometry, filled = result.run.geometry, result.objects["t"]
    if frames is None and not moving:
        frames = filled.mode().tolist()[:1] or geometry.present_frames[:1]
    elif frames is None:
        frames = range(filled.min(), filled.max() + 1) if len(filled) else geometry.present_frames
    if outside := [t for t in frames if not 0 <= t < geometry.frame_count]:
        raise InputError(f"there is no frame {outside[0]}: the image has {geometry.frame_count}")
    if not (times := [t for t in frames if t not in geometry.missing]):
        raise InputError("the image has none of these frames")
    if len(times) > 1 and not moving:
        raise InputError(f"a picture shows one frame: for more, use {' or '.join(MOVIE_FORMATS)}")
    return times


def _drawn(
    result: Result, stack: Stack | None, times: Sequence[int], channel: int | None
) -> Iterator[Axes]:
    """Draw the frames one at a time, so that memory does not grow with the movie."""
    geometry, counted = result.run.geometry, gated(result)
    if stack is not None:
        stack = replace(stack, channel=result.run.channel if channel is None else channel)
    sides = np.multiply(geometry.frame_shape, geometry.spacing)[-2:]
    most = MOST_PIXELS if len(times) == 1 else MOST_MOVIE_PIXELS
    longest = int(np.clip(max(geometry.frame_shape[-2:]), FEWEST_PIXELS, most))
    # Video encoders need even sides.
    height, width = np.maximum(2 * np.rint(longest * sides / sides.max() / 2), 2)
    limits, rows, dpi = None, rows_by_frame(counted.objects), longest / INCHES
    if stack is not None:
        sampled = np.unique(np.quantile(times, np.linspace(0, 1, CONTRAST_FRAMES), method="lower"))
        ranges = np.array([grey_limits(stack.frame(t).image) for t in sampled.tolist()])
        limits = ranges[:, 0].min(), ranges[:, 1].max()
    for t in times:
        # A hair is added, because matplotlib rounds a figure's size in pixels down.
        figure = Figure(((width + 0.01) / dpi, (height + 0.01) / dpi), dpi, facecolor="black")
        ax = figure.add_axes((0, 0, 1, 1))
        present = counted.view(counted.objects.iloc[rows.get(t, [])])
        plot_overlay(ax, present, t, None if stack is None else stack.frame(t).image, limits=limits)
        draw_class_key(ax, result.run.classes)
        yield ax


def _write_mp4(pictures: Iterator[Array], path: Path, fps: float) -> None:
    import cv2

    first = next(pictures)
    # MPEG-4 is the one codec that OpenCV's wheels can write on every system.
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), fps, first.shape[1::-1])
    if not writer.isOpened():
        raise InputError(f"this OpenCV cannot write {path.name}: save the movie as .tif")
    try:
        for picture in itertools.chain([first], pictures):
            writer.write(np.ascontiguousarray(picture[..., ::-1]))
    finally:
        writer.release()


def _write_tiff(pictures: Iterator[Array], path: Path, fps: float, count: int) -> None:
    first = next(pictures)
    tifffile.imwrite(
        path, itertools.chain([first], pictures), shape=(count, *first.shape), dtype=np.uint8,
        imagej=True, compression="zlib", metadata={"axes": "TYXS", "fps": fps},
        software=SIGNATURE,
    )  # fmt: skip
