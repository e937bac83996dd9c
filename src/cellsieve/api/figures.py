"""Plots, pictures and movies as files."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from cellsieve.api.images import Image, PathLike, open_image
from cellsieve.api.results import Results, opened_results
from cellsieve.engine.channels.names import channel_number
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.io.results.source_image import source_image
from cellsieve.plots.catalogue import plot_named


def save_plot(
    results: Results,
    kind: str,
    path: PathLike,
    columns: str | Sequence[str] = (),
    *,
    control: str | None = None,
    channel: int | str | None = None,
    track: int | None = None,
    image: Image | None = None,
    inches: tuple[float, float] | None = None,
) -> None:
    """Save a plot of the objects in the gate, and its numbers beside it as ``NAME.data.csv``.

    Parameters
    ----------
    results
        A result or its folder. Plots that pool images, such as "comparison", take several.
    kind
        Such as "comparison", "histogram", "scatter", "class counts" or "lineage tree".
    path
        A name that ends in ``.svg`` or ``.pdf``, in which text can be edited, or in ``.png``.
    columns
        What to plot: one column for a comparison or a histogram, and two for a scatter.
    control
        For a comparison, the condition that the others are set against.
    channel
        For a plot of the image's brightness or of foci, the channel, by name or number.
    track
        For a kymograph, the ``track_id`` of the last cell.
    image
        For such a plot, the image, if the result cannot find it.
    inches
        The width and the height.

    Returns
    -------
    None

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128)).truth
    >>> cellsieve.save_plot(result, "histogram", "lengths.svg", "length_um")
    """
    from cellsieve.plots.drawing.saving import INCHES, write_plot

    plot, opened = plot_named(kind), [result for result, _ in opened_results(results)]
    if inches is not None and not (len(inches) == 2 and all(1 <= side <= 40 for side in inches)):
        raise InputError("a plot's size is its width and its height, from 1 to 40 inches each")
    stack = _image(opened[0], image) if plot.image else None
    draw = partial(
        plot.draw,
        results=opened,
        columns=[columns] if isinstance(columns, str) else columns,
        stack=stack,
        channel=_numbered(channel, stack, opened[0]),
        track=track,
        control=control,
    )
    write_plot(draw, Path(path), inches or INCHES)


def save_overlay(
    result: Result | PathLike,
    path: PathLike,
    image: Image | None = None,
    *,
    frames: int | range | None = None,
    channel: int | str | None = None,
    fps: float = 8.0,
) -> None:
    """Save the outlines over the image, with a scale bar and the time, as a picture or a movie.

    Parameters
    ----------
    result
        A result, or its folder.
    path
        A picture ends in ``.png``, ``.svg`` or ``.pdf``, and a movie in ``.mp4`` or ``.tif``.
    image
        The image, if it came from no file or has moved. Without one, objects are filled on black.
    frames
        By default a picture shows the fullest frame, and a movie all that were run.
    channel
        The channel to show, by name or number; by default the one that was segmented.
    fps
        The movie's frames a second.

    Returns
    -------
    None

    Examples
    --------
    >>> import cellsieve
    >>> colony = cellsieve.simulate_colony(shape=(128, 128), cells=8, frames=3)
    >>> cellsieve.save_overlay(colony.truth, "colony.mp4", colony.stack)
    """
    from cellsieve.plots.movie import write_overlay

    (opened, _), *others = opened_results(result)
    if others:
        raise InputError(f"an overlay shows one result, not {len(others) + 1}: name its folder")
    stack = _image(opened, image)
    if stack is None and opened.run.source is not None:
        raise InputError(f"{opened.run.source.path} has moved or changed: say where the image is")
    chosen = [frames] if isinstance(frames, int) else frames
    write_overlay(opened, Path(path), stack, chosen, _numbered(channel, stack, opened), fps)


def _numbered(channel: int | str | None, stack: Stack | None, result: Result) -> int | None:
    if channel is None:
        return None
    if stack is not None:
        return stack.channel_number(channel)
    # Stored foci and profiles need no image.
    measured = result.objects.filter(regex=r"^corrected_mean_c\d+$").shape[1]
    return channel_number(channel, result.run.channel_names, measured) if measured else None


def _image(result: Result, image: Image | None) -> Stack | None:
    run = result.run
    if image is None:
        with suppress(InputError, OSError):
            return source_image(result)
        return None
    reading = run.source.model_dump(exclude={"path"}) if run.source else {}
    stack = image if isinstance(image, Stack) else open_image(image, **reading)
    if stack.geometry.shape != run.geometry.shape:
        raise InputError(
            f"the image's shape is {stack.geometry.shape}, but the result's is {run.geometry.shape}"
        )
    return stack
