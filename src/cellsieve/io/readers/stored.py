"""What a file says about its image, before the user's corrections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cellsieve.engine.data.arrays import Array, LazyArray, Mask
from cellsieve.engine.errors import InputError
from cellsieve.engine.extras import from_extra
from cellsieve.io.readers.blocks import BlockArray

UNKNOWN = "?"
_COLOURS = ("red", "green", "blue", "alpha")


@dataclass(frozen=True)
class Stored:
    """One scene of a file.

    Attributes
    ----------
    axes
        Letters of ``TZCYX``, and `UNKNOWN` where the file does not say.
    steps
        The step along each axis that the file calibrates: seconds for T, micrometres otherwise.
    stamps
        When each time point was taken, in seconds on any clock; NaN where that is not known.
    recorded
        For each place along the first axes, whether the file holds it; None if it holds all.
    scene_files
        The files that hold each scene, where the image is spread over several.
    labels
        The pixels to read instead if the file is opened as labels, such as a palette's indices.
    """

    data: LazyArray
    axes: str
    steps: Mapping[str, float | None] = field(default_factory=dict)
    rgb: bool = False
    scenes: int = 1
    stamps: Sequence[float] = ()
    channel_names: Sequence[str | None] = ()
    recorded: Mask | None = None
    scene_files: Sequence[Sequence[Path]] = ()
    labels: LazyArray | None = None


def check_scene(scene: int, count: int) -> None:
    if scene >= count:
        raise InputError(f"there is no scene {scene}: the file has {count}, counted from 0")


def format_library(name: str) -> Any:
    return from_extra(name, "formats", "this format")


def known_axes(axes: Sequence[str]) -> str:
    """Spell a library's axes in our letters, keeping S for the samples of a colour picture."""
    return "".join(axis if axis in set("TZCYXS") else UNKNOWN for axis in axes)


def with_colours_as_channels(stored: Stored, name: str) -> Stored:
    """Turn the axis S into C. Where there are channels too, each colour of each is a channel."""
    axes, data = stored.axes, stored.data
    if "S" not in axes:
        return stored
    if "C" not in axes:
        return replace(stored, axes=axes.replace("S", "C"), channel_names=())
    sizes = dict(zip(axes, data.shape, strict=True))
    merged, samples = axes.replace("S", ""), sizes["S"]

    def read(position: tuple[int, ...]) -> Array:
        index: list[Any] = [*position, slice(None), slice(None)]
        index[merged.index("C")], sample = divmod(position[merged.index("C")], samples)
        index.insert(axes.index("S"), sample)
        plane: Array = data[tuple(index)]
        return plane

    shape = [n * samples if a == "C" else n for a, n in zip(axes, data.shape, strict=True)]
    del shape[axes.index("S")]
    recorded = stored.recorded
    if recorded is not None and axes.index("C") < recorded.ndim:
        recorded = recorded.repeat(samples, axes.index("C"))
    return replace(
        stored,
        data=BlockArray(name, tuple(shape), data.dtype, len(shape) - 2, read),
        axes=merged,
        rgb=False,
        channel_names=[n and f"{n} {c}" for n in stored.channel_names for c in _COLOURS[:samples]],
        recorded=recorded,
    )
