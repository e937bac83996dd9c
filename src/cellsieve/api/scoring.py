"""Any labels against a user's own truth."""

import os
from contextlib import suppress
from pathlib import Path

from cellsieve.api.images import Image, lazy_labels, open_labels
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.given.objects import numbered_objects
from cellsieve.engine.score import Score
from cellsieve.engine.score import score as score_frame
from cellsieve.io.images import UnknownAxesError
from cellsieve.io.results.files import LABELS, find_results, is_result, read_record
from cellsieve.io.results.folder import read_result


def score(
    truth: Image | Result, found: Image | Result, *, iou: float = 0.5, axes: str | None = None
) -> Score:
    """Compare two sets of labels, frame by frame, and add the counts up.

    Of a result, only the frames that were run are judged; of a series, only those that have a file.

    Parameters
    ----------
    truth, found
        Each a label image (path or array), a result or a result folder. Label values do not
        matter, but 0 is the background. In a binary mask, each piece is an object.
    iou
        Two objects match when their intersection over union is above this; from 0.5 to below 1.
    axes
        The axes of both, such as TYX. Needed when neither says its own.

    Returns
    -------
    Score
        `f1`, `precision`, `recall`, and the count of each kind of error; `summary()` lists all.

    Examples
    --------
    >>> import cellsieve
    >>> import numpy as np
    >>> truth = np.array([[1, 1, 0, 2, 2, 0, 3, 3]])
    >>> found = np.array([[7, 7, 0, 9, 9, 0, 0, 0]])
    >>> score = cellsieve.score(truth, found)
    >>> score.f1, score.missed
    (0.8, 1)
    """
    truth, found = _only_result(truth), _only_result(found)
    sides = [_label_image(side) for side in (truth, found)]
    axes = axes or _declared_axes(sides)
    first, second = (open_labels(side, axes=axes) for side in sides)
    if first.sizes != second.sizes:
        raise InputError(f"the truth has the sizes {first.sizes}, and the labels {second.sizes}")
    if first.channel_count > 1:
        raise InputError("labels must be one number per pixel, not colours or channels")
    frames = sorted(_frames_run(truth, first) & _frames_run(found, second))
    if not frames:
        raise InputError("the two results have no frame in common")
    pairs = ((_objects(first, t), _objects(second, t)) for t in frames)
    return sum((score_frame(*pair, iou) for pair in pairs), Score())


def _only_result(side: Image | Result) -> Image | Result:
    """Let an output folder stand for its result."""
    results = find_results(Path(side)) if isinstance(side, str | os.PathLike) else []
    if len(results) > 1:
        raise InputError(f"{side} holds {len(results)} results: name one, such as {results[0]}")
    return results[0] if results else side


def _label_image(side: Image | Result) -> Image:
    if isinstance(side, Result):
        return Stack(lazy_labels(side), side.run.geometry.axes)
    if isinstance(side, str | os.PathLike) and is_result(Path(side)):
        return Path(side) / LABELS
    return side


def _frames_run(side: Image | Result, stack: Stack) -> set[int]:
    """Return the frames that a result was run on or was corrected in; for other labels, all."""
    if isinstance(side, str | os.PathLike):
        folder = Path(side).parent if Path(side).name == LABELS else Path(side)
        if is_result(folder):
            run = read_record(folder).run(folder)
            if run.frames is not None or run.geometry.missing:
                side = read_result(folder)
    if not isinstance(side, Result):
        return set(stack.geometry.present_frames)
    present = set(side.run.geometry.present_frames)
    return present.intersection(side.run.frames or present) | set(side.objects["t"].tolist())


def _objects(stack: Stack, t: int) -> Array:
    """Read a frame's labels. In a binary mask, each piece is an object."""
    values = stack.frame(t).channels[0]
    used = values[values > 0]
    return numbered_objects(values)[0] if used.size and used.min() == used.max() else values


def _declared_axes(sides: list[Image]) -> str | None:
    """Prefer the axes of what was found: a truth saved by ImageJ calls any stack depth."""
    for side in reversed(sides):
        with suppress(UnknownAxesError):
            return open_labels(side).axes
    return None
