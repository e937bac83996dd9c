"""Turning one image into a result folder, in steps that any worker can run and repeat.

A job holds paths and settings only. Workers read and write the pixels themselves.
"""

import math
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cellsieve.batch.deciding import decided_frames, time_chooses
from cellsieve.batch.frames import chosen_frames
from cellsieve.batch.inputs.design import Design
from cellsieve.batch.inputs.recipes import Recipe, digest
from cellsieve.batch.loaded import fitted_runner, opened_image
from cellsieve.batch.parts import (
    Renumbering,
    has_part,
    read_alternatives,
    read_part,
    write_alternatives,
    write_part,
)
from cellsieve.batch.replacing import (
    Inheritance,
    completed,
    inheritance,
    lost_column,
    matching_record,
)
from cellsieve.batch.tiled import TiledFrame
from cellsieve.engine.analysis.settings import Analysis
from cellsieve.engine.analysis.update import analyse_result, fitted
from cellsieve.engine.data.result import FrameResult, Run
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.corrections import Corrections
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import require_time_points
from cellsieve.engine.memory import frame_bytes, free_bytes, tile_bytes, tile_count
from cellsieve.engine.runner import Runner
from cellsieve.engine.settings import Settings
from cellsieve.io.atomic import atomic_path
from cellsieve.io.fingerprint import ALL_BYTES, all_bytes, is_sampled
from cellsieve.io.results.files import (
    RECORD,
    Record,
    holds_result_files,
    keep_result,
    read_record,
    replacing_files,
)
from cellsieve.io.results.folder import amend_stored, track_stored, write_files
from cellsieve.io.versioned import Format

UNFINISHED = ".unfinished"
_ALL_BYTES_FILE = "bytes.txt"
_STARTED = Format("cellsieve run", 1)
# An image of so few voxels is done in the step that plans it: it needs no progress bar and little
# memory, and a second step would add a tenth to its time.
_SMALL_VOXELS = 512**2


class Plan(NamedTuple):
    """What is left to do for an image.

    Attributes
    ----------
    missing
        The frames to `process` before the job can `finish`.
    done, total
        The frames on disk and in the run; both 0 where a finished result is already there.
    frame_memory, tile_memory
        The share of a worker's free memory that a frame takes, and one of its tiles.
    tiles
        About how many tiles a frame has, if it is so large that each is a step of its own.
    """

    missing: list[int]
    done: int
    total: int
    frame_memory: float = 0.0
    tile_memory: float = 0.0
    tiles: int = 0


class Outcome(NamedTuple):
    """A finished result's record, the corrections that it took over, and a word on the old one.

    `kept` says that an earlier run had already made it.
    """

    record: Record
    kept: bool
    corrections: int
    note: str


class _Content(NamedTuple):
    """What goes into a result's files. A frame that was not run has None for its labels."""

    run: Run
    tables: Iterable[pd.DataFrame]
    labels: Callable[[int], Runs | None]


@dataclass(frozen=True, kw_only=True)
class Job:
    """An image and what to do with it. `model` is a file named after its content.

    `stamp` is the `file_stamp` of the image when the run began.
    """

    source: Source
    labels: Source | None
    folder: Path
    settings: Settings
    model: Path | None
    frames: range | None
    track: bool
    overwrite: bool
    drop_corrections: bool
    analysis: Analysis | None
    design: Design
    recipe: Recipe
    stamp: str

    @property
    def parts(self) -> Path:
        # Named by recipe, so that frames of other settings or pixels are never mixed in.
        name = digest(repr((self.stamp, self.recipe, self._time_chooses)))
        return self.folder.parent / UNFINISHED / self.folder.name / name

    @property
    def _time_chooses(self) -> bool:
        return time_chooses(self.settings, self.track)

    def plan(self) -> Plan | Outcome:
        """Say what is left to do. If that is little, do it and return the outcome."""
        if self._is_done():
            return Plan([], 0, 0) if self.track or self.analysis else self._keep()
        stack = self._stack()
        if self.track:
            require_time_points(stack.geometry, stack.name)
        times = self._inheritance(stack).corrections.times(chosen_frames(stack, self.frames))
        one_step = self._is_one_step(stack, times)
        if one_step and math.prod(stack.geometry.frame_shape) <= _SMALL_VOXELS:
            return self._write(stack)
        free, settings = free_bytes(), self.settings
        memory = frame_bytes(stack, settings) / free, tile_bytes(settings) / free
        if one_step:
            return Plan([], 0, 1, *memory)
        missing = self._missing_parts(stack, times)
        done = len(times) - len(missing)
        return Plan(missing, done, len(times), *memory, tile_count(stack, settings))

    def _is_one_step(self, stack: Stack, times: list[int]) -> bool:
        """Tell whether there is nothing to share out or resume, so `finish` does it in memory."""
        return len(times) == 1 and not tile_count(stack, self.settings)

    def all_bytes(self) -> dict[str, str]:
        """Return what the recipe lacks of a large image. Reading all of it is a step of its own."""
        if not is_sampled(self.source):
            return {}
        if not (file := self.parts / _ALL_BYTES_FILE).exists():
            with atomic_path(file) as draft:
                draft.write_text(all_bytes(self.source, self.frames), encoding="utf-8")
        return {ALL_BYTES: file.read_text(encoding="utf-8")}

    def process(self, t: int) -> None:
        frame, runner = self._stack().frame(t), self._runner()
        if self._time_chooses:
            write_alternatives(self.parts, runner.alternatives(frame, self._run().learnt))
        else:
            write_part(self.parts, runner.process(frame, self._run().learnt))

    def in_tiles(self, t: int, step: Callable[..., Any], *arguments: Any) -> Any:
        """Run one of the steps of a `TiledFrame`, which together do what `process` does."""
        runner, learnt = self._runner(), self._run().learnt
        frame = TiledFrame(self.parts, t, self._stack(), runner, learnt, self._time_chooses)
        return step(frame, *arguments)

    def finish(self) -> Outcome:
        """Join the frames into the result folder."""
        return self._keep() if self._is_done() else self._write(self._stack())

    def _keep(self) -> Outcome:
        return self._outcome(completed(self.folder, track=self.track), kept=True)

    def _outcome(self, note: str, *, kept: bool = False, corrections: int = 0) -> Outcome:
        """Give the result its analyses and its design, now that it is in place."""
        shutil.rmtree(self.parts.parent, ignore_errors=True)
        self._analyse()
        return Outcome(self.design.apply(self.folder), kept, corrections, note)

    def _analyse(self) -> None:
        """Give the finished result the analyses that were asked for, unless it has them."""
        if self.analysis is not None and self.analysis.model_fields_set:
            stack, record = self._stack(), read_record(self.folder)
            wanted = fitted(record.analysis.with_changes(self.analysis), stack, record)
            if dict(wanted) != dict(record.analysis):
                change = partial(analyse_result, stack=stack, analysis=wanted)
                amend_stored(self.folder, change)

    def _runner(self) -> Runner:
        return fitted_runner(self.settings, self.model)

    def _stack(self) -> Stack:
        return opened_image(self.source, self.labels, self.model is not None, self.recipe)

    def _write(self, stack: Stack) -> Outcome:
        # Corrections are read again at the last moment: the user may have saved more meanwhile.
        corrections, incomplete = self._inheritance(stack)
        times, note = corrections.times(chosen_frames(stack, self.frames)), ""
        with replacing_files(self.folder, self.folder.parent / UNFINISHED) as draft:
            make = self._in_one_step if self._is_one_step(stack, times) else self._from_parts
            recipe = dict(self.recipe) | self.all_bytes()
            run, tables, labels = make(stack, times, corrections)
            run = run.model_copy(update={"recipe": recipe})
            blank = Runs(np.zeros(1, np.uint32), np.array([math.prod(run.geometry.frame_shape)]))
            write_files(draft, self.folder, run, lambda t: labels(t) or blank, tables)
            if self.track or corrections.links:
                track_stored(draft, corrections.link, home=self.folder)
            elif run.analysis:
                # Saving repeats the analyses that were taken over from the earlier result.
                amend_stored(draft, home=self.folder)
            if incomplete := incomplete or lost_column(self.folder, draft):
                note = f"the earlier result is kept in {keep_result(self.folder)}: {incomplete}"
        return self._outcome(note, corrections=corrections.count)

    def _in_one_step(self, stack: Stack, times: list[int], corrections: Corrections) -> _Content:
        run = corrections.start(self._start(stack)).on_frames(times)
        found = self._runner().process(stack.frame(times[0]), run.learnt)
        t, labels, objects = corrections.lay_over(found, stack, run)
        return _Content(run, [objects], {t: labels}.get)

    def _from_parts(self, stack: Stack, times: list[int], corrections: Corrections) -> _Content:
        for t in self._missing_parts(stack, times):
            self.process(t)
        run = corrections.start(self._run()).on_frames(times)
        frames: Iterable[FrameResult]
        if self._time_chooses:
            alternatives = (read_alternatives(self.parts, t) for t in times)
            frames = decided_frames(self._runner(), alternatives, stack, run, times, corrections)
        else:
            frames = (corrections.lay_over(read_part(self.parts, t), stack, run) for t in times)
        movie = Renumbering(self.parts, set(times if self._time_chooses else corrections.kept))
        return _Content(run, movie.tables(frames), movie.labels)

    def _inheritance(self, stack: Stack) -> Inheritance:
        return inheritance(self.folder, stack, self.settings, drop=self.drop_corrections)

    def _missing_parts(self, stack: Stack, times: list[int]) -> list[int]:
        """Begin the run on disk, if it has not begun, and list the frames that it lacks."""
        if not (self.parts / RECORD).exists():
            run = self._start(stack)
            with atomic_path(self.parts / RECORD) as draft:
                draft.write_text(_STARTED.dumps(run), encoding="utf-8")
        return [t for t in times if not has_part(self.parts, t)]

    def _start(self, stack: Stack) -> Run:
        run = self._runner().start(stack)
        if self.analysis:
            fitted(self.analysis, stack, run)  # A slip is found before the frames are run.
        return self.design.start(run)

    def _run(self) -> Run:
        """Return the run as it began, with its image where that is now."""
        run, stack = _STARTED.read(self.parts / RECORD, Run), self._stack()
        return run.model_copy(update={"source": stack.source, "name": stack.name})

    def _is_done(self) -> bool:
        """Tell whether this job's result is there. Raise if one in its place must be kept."""
        if not holds_result_files(self.folder):
            return False
        try:
            record = matching_record(self.folder, self.source, self.recipe)
            changed = record.changed_files(self.folder)
        except InputError as error:
            if self.overwrite:
                return False
            raise InputError(f"{error}: choose another folder, or pass --overwrite") from error
        if self.drop_corrections and record.edited:
            return False
        # Time can choose the outlines only in a new run. The old ones can just be linked.
        untracked = self._time_chooses and "track_id" not in record.columns
        return not (self.overwrite and (changed or untracked))
