"""Opening the image that a result was made from, and no other that has taken its place."""

from dataclasses import replace

from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.same_image import other_pixels
from cellsieve.engine.edit.source_image import as_aligned
from cellsieve.engine.errors import InputError
from cellsieve.io.fingerprint import CONTENT, fingerprint
from cellsieve.io.images import open_image


def source_image(result: Result, *, redrawn: bool = False) -> Stack:
    """Open a result's image.

    A file that was saved again, as to set its pixel size, is still the image if it gives the
    result's intensities. That cannot be asked of labels that another program has `redrawn`.
    """
    run = result.run
    if run.source is None:
        raise InputError(f"the image of {run.name} did not come from a file")
    stack = replace(as_aligned(open_image(run.source), run), name=run.name)
    if stack.geometry.shape != run.geometry.shape:
        raise InputError(f"{run.source.path} has changed its shape")
    recorded = run.recipe.get(CONTENT)
    if recorded != fingerprint(run.source):
        times = sorted(set(result.objects["t"]))
        if recorded if redrawn else other_pixels(result, stack, {*times[:1], *times[-1:]}):
            raise InputError(f"{run.source.path} is no longer the image that was measured")
    return stack
