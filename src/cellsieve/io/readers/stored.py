"""What a file says about its image, before the user's corrections."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from cellsieve.engine.arrays import LazyArray
from cellsieve.engine.errors import InputError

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
    """Import a library of the `formats` extra."""
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(
            'this format needs the "formats" extra: pip install ".[formats]" in cellsieve\'s folder'
        ) from error
