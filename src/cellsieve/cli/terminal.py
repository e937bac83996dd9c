"""What the commands show while they work."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from cellsieve.engine.errors import InputWarning

if TYPE_CHECKING:
    from rich.progress import Progress


def progress_bars() -> "Progress":
    """Return bars that vanish when done, on standard error so that output can be piped."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    with progress_bars() as bars:
        task = bars.add_task(description, total=None)
        yield lambda done, total: bars.update(task, completed=done, total=total)


@contextmanager
def printed_warnings(stream: TextIO | None = None) -> Iterator[None]:
    """Show each warning as one plain line on `stream` or standard error, without its source."""

    def show(message: object, *_: object, **__: object) -> None:
        print(f"warning: {message}", file=stream or sys.stderr)

    with warnings.catch_warnings(action="always", category=InputWarning):
        warnings.showwarning = show
        yield
