"""The image that a result was made from."""

from cellsieve.engine.data.result import Run
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.io.images import open_image


def source_image(run: Run) -> Stack | None:
    """Open a run's image; None if it came from no file, is gone, or another now has its name."""
    try:
        stack = open_image(run.source) if run.source else None
    except (InputError, OSError):
        return None
    return stack if stack and stack.geometry.shape == run.geometry.shape else None
