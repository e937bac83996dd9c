"""What a run of many images tells of each."""

from pathlib import Path
from typing import NamedTuple

from cellsieve.engine.data.source import Source


class Progress(NamedTuple):
    """`done` of an image's `total` frames are on disk."""

    source: Source
    done: int
    total: int


class Finished(NamedTuple):
    """An image's result is complete; `kept` if an earlier run had already made it.

    `corrections` is the number that it took over from the result that it replaced. `note` says
    where that result is kept and why, if there may have been more to it.
    `advice` says why the method distrusts the result, if it does. `reading` tells of missing frames
    and of the shifts between channels.
    """

    source: Source
    folder: Path
    objects: int
    learnt: dict[str, float]
    kept: bool
    corrections: int = 0
    note: str = ""
    advice: str = ""
    reading: tuple[str, ...] = ()


class Failed(NamedTuple):
    source: Source
    reason: str


Event = Progress | Finished | Failed
