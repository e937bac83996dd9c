"""Finished frames on disk, kept until their image is complete so that a run can resume."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from zipfile import is_zipfile

import numpy as np
import pandas as pd

from cellsieve.engine.data.result import FrameResult
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.predictions import RUNNER_UP_LAYERS
from cellsieve.io.atomic import atomic_path


def part_path(folder: Path, t: int) -> Path:
    return folder / f"{t}.npz"


def has_part(folder: Path, t: int) -> bool:
    """Tell whether a frame is finished, and none of its files was cut off since, as by a copy."""
    layers = (part_path(_layer_folder(folder, layer), t) for layer in range(RUNNER_UP_LAYERS))
    return all(map(is_zipfile, (part_path(folder, t), *filter(Path.exists, layers))))


def write_part(folder: Path, frame: FrameResult) -> None:
    table = frame.objects
    text = {name: f"U{max(map(len, table[name]), default=1)}" for name in _text(table)}
    objects = table.to_records(index=False, column_dtypes=text)
    with atomic_path(part_path(folder, frame.t)) as draft:
        np.savez(draft, values=frame.labels.values, lengths=frame.labels.lengths, objects=objects)


def write_alternatives(folder: Path, frames: Sequence[FrameResult]) -> None:
    """Write a frame's runners-up and then its own objects, whose file says that it is finished."""
    own, *runners_up = frames
    for layer, frame in enumerate(runners_up):
        write_part(_layer_folder(folder, layer), frame)
    write_part(folder, own)


def read_alternatives(folder: Path, t: int) -> list[FrameResult]:
    return [read_part(folder, t, layer) for layer in range(1 + RUNNER_UP_LAYERS)]


def _layer_folder(folder: Path, layer: int) -> Path:
    return folder / f"next{layer}"


def read_part(folder: Path, t: int, layer: int = 0) -> FrameResult:
    """Read a frame's own objects, or with a `layer` from 1 a set of its runners-up."""
    folder = _layer_folder(folder, layer - 1) if layer else folder
    return FrameResult(t, _read_part_labels(folder, t), _read_part_objects(folder, t))


class Renumbering:
    """Numbers the objects of a run's frames through, while one frame at a time is in memory.

    The `changed` frames are those whose labels are no longer as their parts in `folder` have them.
    """

    def __init__(self, folder: Path, changed: set[int]) -> None:
        self._folder, self._changed = folder, changed
        self._offsets: dict[int, int] = {}

    def tables(self, frames: Iterable[FrameResult]) -> Iterator[pd.DataFrame]:
        count = 0
        for frame in frames:
            if frame.t in self._changed:
                write_part(self._home(frame.t), frame)
            self._offsets[frame.t] = count
            frame.objects["label"] += count
            count += len(frame.objects)
            yield frame.objects

    def labels(self, t: int) -> Runs | None:
        """Return the labels that go with a frame's table; None if `tables` did not yield it."""
        if t not in self._offsets:
            return None
        return _read_part_labels(self._home(t), t).shifted(self._offsets[t])

    def _home(self, t: int) -> Path:
        return self._folder / "final" if t in self._changed else self._folder


def _read_part_labels(folder: Path, t: int) -> Runs:
    with np.load(part_path(folder, t)) as part:
        return Runs(part["values"], part["lengths"])


def _read_part_objects(folder: Path, t: int) -> pd.DataFrame:
    with np.load(part_path(folder, t), max_header_size=10**6) as part:
        return pd.DataFrame(part["objects"])


def _text(table: pd.DataFrame) -> list[str]:
    return [str(name) for name, dtype in table.dtypes.items() if dtype.kind == "O"]
