"""Opening the image that a result was made from, and no other that has taken its place."""

from dataclasses import replace

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.same_image import other_pixels
from cellsieve.engine.edit.source_image import as_aligned
from cellsieve.engine.errors import InputError
from cellsieve.io.fingerprint import CONTENT, fingerprint
from cellsieve.io.images import open_image
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.results.files import made_from


def source_image(result: Result, *, redrawn: bool = False) -> Stack:
    """Open a result's image.

    A file that was saved again, as to set its pixel size, is still the image if it gives the
    result's intensities. That cannot be asked of labels that another program has `redrawn`.
    The same goes for a movie that has other frames now; it is given the result's, and no `source`.
    """
    run = result.run
    if run.source is None:
        raise InputError(f"the image of {run.name} did not come from a file")
    stack = replace(as_aligned(open_image(run.source), run), name=run.name)
    if "T" in stack.axes and stack.geometry.frame_count != run.geometry.frame_count and not redrawn:
        stack = _with_frames_of(run.geometry, stack)
    if stack.geometry.shape != run.geometry.shape:
        raise InputError(f"{run.source.path} has changed its shape")
    if (same := made_from(run, run.source)) or (same is None and redrawn):
        return stack
    times = sorted(set(result.objects["t"]))
    # A change that the samples of a large file have missed may lie in any frame.
    slight = run.recipe.get(CONTENT) == fingerprint(run.source)
    if redrawn or other_pixels(result, stack, times if slight else {*times[:1], *times[-1:]}):
        raise InputError(f"{run.source.path} is no longer the image that was measured")
    return stack


def _with_frames_of(geometry: Geometry, stack: Stack) -> Stack:
    """Cut a movie that has grown since, or undo the ways in which release 0.1 read it otherwise.

    That closed the gaps of a series, and kept the empty frames of a run that was stopped early.
    """
    data, axis, now = stack.data, stack.axes.index("T"), stack.geometry
    times = range(now.frame_count) if geometry.missing else now.present_frames
    leading = max(getattr(data, "leading", 0), axis + 1)

    def read(position: tuple[int, ...]) -> Array:
        if position[axis] >= len(times):
            return np.zeros(data.shape[leading:], data.dtype)
        return np.asarray(data[(*position[:axis], times[position[axis]], *position[axis + 1 :])])

    shape = (*data.shape[:axis], geometry.frame_count, *data.shape[axis + 1 :])
    return replace(
        stack,
        data=BlockArray(stack.name, shape, data.dtype, leading, read),
        source=None,
        times_s=geometry.times_s,
        missing=geometry.missing,
    )
