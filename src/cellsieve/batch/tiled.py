"""A large frame in steps that any worker can run: cut, claim and measure each tile, and join.

The frame waits uncompressed in the output folder, so a tile's worker reads only its own window,
whatever the image's format.
"""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cellsieve.batch.parts import has_part, read_part, write_alternatives
from cellsieve.engine.big_frames import joined, measured
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.invalid.faults import Faults
from cellsieve.engine.data.result import FrameResult
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.methods import method_of
from cellsieve.engine.predictions import RUNNER_UP_LAYERS
from cellsieve.engine.runner import Runner
from cellsieve.engine.tiles import Tile
from cellsieve.io.atomic import atomic_path

# The ending of the files that hold a frame's pixels. A run that resumes writes them again.
PIXELS = ".npy"


@dataclass(frozen=True)
class TiledFrame:
    """Frame `t` of a run whose finished frames go into the folder `parts`."""

    parts: Path
    t: int
    stack: Stack
    runner: Runner
    learnt: Mapping[str, float]
    runners_up: bool

    def cut(self) -> list[Tile]:
        """Lay the frame out for its tiles and return them, or finish a frame that has none."""
        frame, tiles = self.runner.cut(self.stack.frame(self.t), self.learnt)
        if not tiles:
            layers = self.runner.layers(frame, self.learnt, runners_up=self.runners_up)
            write_alternatives(self.parts, layers)
            return []
        arrays = {f"channel{number}": pixels for number, pixels in enumerate(frame.channels)}
        for channel, faults in frame.all_faults().items():
            arrays[f"span{channel}"] = faults.span
            arrays[f"faults{channel}"] = np.empty(0) if faults.bits is None else faults.bits
        for name, array in arrays.items():
            with atomic_path(self._folder / f"{name}{PIXELS}") as draft, draft.open("wb") as file:
                np.save(file, array)
        with atomic_path(self._folder / "statistics.json") as draft:
            draft.write_text(json.dumps(frame.statistics), encoding="utf-8")
        return tiles

    def claim(self, tiles: Sequence[Tile], number: int) -> None:
        if not has_part(self._folder / "claimed", number):
            layers = self.runner.claims(self._frame(), self.learnt, self.runners_up, tiles[number])
            self._write("claimed", number, layers)

    def measure(self, tiles: Sequence[Tile], number: int) -> None:
        if not has_part(self._folder / "measured", number):
            frame, kind = self._frame(), method_of(self.runner.settings).measurements
            claims = (partial(self._read, "claimed", layer) for layer in self._layers)
            self._write(
                "measured", number, [measured(frame, tiles, number, c, kind) for c in claims]
            )

    def join(self, tiles: Sequence[Tile]) -> None:
        if not has_part(self.parts, self.t):
            parts = (partial(self._read, "measured", layer) for layer in self._layers)
            layers = [joined(tiles, map(read, range(len(tiles)))) for read in parts]
            write_alternatives(self.parts, layers)
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def _folder(self) -> Path:
        return self.parts / f"tiles{self.t}"

    @property
    def _layers(self) -> range:
        return range(1 + RUNNER_UP_LAYERS * self.runners_up)

    def _write(self, stage: str, number: int, layers: list[FrameResult]) -> None:
        write_alternatives(self._folder / stage, [layer._replace(t=number) for layer in layers])

    def _read(self, stage: str, layer: int, number: int) -> FrameResult:
        return read_part(self._folder / stage, number, layer)._replace(t=self.t)

    def _frame(self) -> Frame:
        """Return the frame as `cut` left it. Its pixels are read only where they are used."""

        def load(name: str) -> Array:
            return np.asarray(np.load(self._folder / f"{name}{PIXELS}", mmap_mode="r"))

        numbers = range(self.stack.channel_count)
        frame = self.stack.frame_of(self.t, tuple(load(f"channel{n}") for n in numbers))
        faults = {
            channel: Faults(load(f"span{channel}"), bits if bits.size else None, frame.shape[-1])
            for channel in {frame.channel, *numbers}
            for bits in [load(f"faults{channel}")]
        }
        statistics = json.loads((self._folder / "statistics.json").read_text(encoding="utf-8"))
        return frame.with_faults(faults, statistics=statistics)
