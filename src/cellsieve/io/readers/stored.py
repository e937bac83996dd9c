"""What a file says about its image, before the user's corrections."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cellsieve.engine.data.arrays import LazyArray
from cellsieve.engine.errors import InputError
from cellsieve.engine.extras import from_extra

UNKNOWN = "?"


@dataclass(frozen=True)
class Stored:
    """One scene of a file.

    Attributes
    ----------
    axes
        Letters of ``TZCYX``, and `UNKNOWN` where the file does not say.
    steps
        The step along each axis that the file calibrates: seconds for T, micrometres otherwise.
    """

    data: LazyArray
    axes: str
    steps: Mapping[str, float | None] = field(default_factory=dict)
    rgb: bool = False
    scenes: int = 1


def check_scene(scene: int, count: int) -> None:
    if scene >= count:
        raise InputError(f"there is no scene {scene}: the file has {count}, counted from 0")


def format_library(name: str) -> Any:
    return from_extra(name, "formats", "this format")
