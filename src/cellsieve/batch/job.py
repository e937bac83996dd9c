"""Turning one image into a result folder, in steps that any worker can run and repeat.

A job holds paths and settings only. Workers read and write the pixels themselves.
"""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cellsieve import __version__
from cellsieve.batch.deciding import decided_frames, time_chooses
from cellsieve.batch.frames import chosen_frames
from cellsieve.batch.inputs.design import Design
from cellsieve.batch.inputs.label_files import labelled
from cellsieve.batch.parts import (
    has_part,
    read_alternatives,
    read_part,
    read_part_labels,
    write_alternatives,
    write_part,
)
from cellsieve.batch.replacing import Inheritance, inheritance, lost_column
from cellsieve.batch.tiled import TiledFrame
from cellsieve.engine.analysis.settings import Analysis
from cellsieve.engine.analysis.update import analyse_result, fitted
from cellsieve.engine.data.arrays import Labels
from cellsieve.engine.data.result import FrameResult, Result, Run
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
from cellsieve.io.fingerprint import ALL_BYTES, CONTENT, all_bytes, fingerprint, is_sampled
from cellsieve.io.images import open_image
from cellsieve.io.model_file import read_model
from cellsieve.io.results.files import (
    LABELS,
    RECORD,
    Record,
    holds_result_files,
    keep_result,
    made_from,
    read_record,
    relocate,
    replacing_files,
)
from cellsieve.io.results.folder import amend_stored, open_stored, track_stored, write_files
from cellsieve.io.results.outdated import set_aside
from cellsieve.io.versioned import Format

UNFINISHED = ".unfinished"
_STARTED = Format("cellsieve run", 1)
_fitting = Lock()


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
    """A finished result's record, the corrections that it took over, and a word on the old one."""

    record: Record
    corrections: int = 0
    note: str = ""


@dataclass(frozen=True)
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
    recipe: tuple[tuple[str, str], ...]
    stamp: str

    @property
    def parts(self) -> Path:
        # Named by recipe, so that frames of other settings or pixels are never mixed in.
        name = digest(repr((self.stamp, self.recipe, self._time_chooses)))
        return self.folder.parent / UNFINISHED / self.folder.name / name

    @property
    def _time_chooses(self) -> bool:
        return time_chooses(self.settings, self.track)

    def plan(self) -> Plan:
        if self._is_done():
            return Plan([], 0, 0)
        stack = self._stack()
        if self.track:
            require_time_points(stack.geometry, stack.name)
        times = self._inheritance(stack).corrections.times(chosen_frames(stack, self.frames))
        free, settings = free_bytes(), self.settings
        memory = frame_bytes(stack, settings) / free, tile_bytes(settings) / free
        if self._is_one_step(stack, times):
            return Plan([], 0, 1, *memory)
        missing = self._missing_parts(stack, times)
        done = len(times) - len(missing)
        return Plan(missing, done, len(times), *memory, tile_count(stack, settings))

    def _is_one_step(self, stack: Stack, times: list[int]) -> bool:
        """Tell whether there is nothing to share out or resume, so `finish` does it in memory."""
        return len(times) == 1 and not tile_count(stack, self.settings)

    def process(self, t: int) -> None:
        frame = self._stack().frame(t)
        runner = fitted_runner(self.settings, self.model)
        if self._time_chooses:
            write_alternatives(self.parts, runner.alternatives(frame, self._run().learnt))
        else:
            write_part(self.parts, runner.process(frame, self._run().learnt))

    def in_tiles(self, t: int, step: Callable[..., Any], *arguments: Any) -> Any:
        """Run one of the steps of a `TiledFrame`, which together do what `process` does."""
        runner, learnt = fitted_runner(self.settings, self.model), self._run().learnt
        frame = TiledFrame(self.parts, t, self._stack(), runner, learnt, self._time_chooses)
        return step(frame, *arguments)

    def finish(self) -> Outcome:
        """Join the frames into the result folder."""
        if self._is_done():
            carried, note = 0, self._keep()
        else:
            carried, note = self._write(self._stack())
        shutil.rmtree(self.folder.parent / UNFINISHED / self.folder.name, ignore_errors=True)
        self._analyse()
        self.design.apply(self.folder)
        return Outcome(read_record(self.folder), carried, note)

    def _analyse(self) -> None:
        """Give the finished result the analyses that were asked for, unless it has them."""
        if self.analysis is not None and self.analysis.model_fields_set:
            stack, record = self._stack(), read_record(self.folder)
            wanted = fitted(record.analysis.with_changes(self.analysis), stack, record)
            if dict(wanted) != dict(record.analysis):
                change = partial(analyse_result, stack=stack, analysis=wanted)
                amend_stored(self.folder, self.folder, change)

    def _stack(self) -> Stack:
        return _opened(self.source, self.labels, self.model is not None, self.recipe)

    def _write(self, stack: Stack) -> tuple[int, str]:
        # Corrections are read again at the last moment: the user may have saved more meanwhile.
        corrections, incomplete = self._inheritance(stack)
        times, note = corrections.times(chosen_frames(stack, self.frames)), ""
        with replacing_files(self.folder, self.folder.parent / UNFINISHED) as draft:
            if self._is_one_step(stack, times):
                self._write_single(draft, stack, times[0], corrections)
            else:
                for t in self._missing_parts(stack, times):
                    self.process(t)
                self._assemble(draft, stack, times, corrections)
            if self.track or corrections.links:
                track_stored(draft, self.folder, corrections.link)
            elif read_record(draft).analysis:
                # Saving repeats the analyses that were taken over from the earlier result.
                amend_stored(draft, self.folder, lambda result: None)
            if incomplete := incomplete or lost_column(self.folder, draft):
                note = f"the earlier result is kept in {keep_result(self.folder)}: {incomplete}"
        return corrections.count, note

    def _keep(self) -> str:
        """Check the result that is there, and add what it lacks. Say what had to be erased."""
        folder, note = self.folder, ""
        record = read_record(folder)
        changed = record.changed_files(folder)
        if changed:
            try:
                _, note = open_stored(folder)
            except InputError as error:
                raise InputError(f"{error}. Mend it, or pass --overwrite") from error
            set_aside(folder, older_than=max((folder / name).stat().st_mtime for name in changed))
        if self.track and "track_id" not in record.columns:
            note = track_stored(folder, folder)
        elif note or LABELS in changed or not all((folder / n).exists() for n in record.checksums):
            note = amend_stored(folder, folder, lambda result: None)
        return note and f"{folder}: {note}"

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
        run, recipe = fitted_runner(self.settings, self.model).start(stack), dict(self.recipe)
        if self.analysis:
            fitted(self.analysis, stack, run)  # A slip is found before the frames are run.
        if is_sampled(self.source):
            recipe[ALL_BYTES] = all_bytes(self.source, self.frames)
        return self.design.start(run).model_copy(update={"recipe": recipe})

    def _run(self) -> Run:
        """Return the run as it began, with its image where that is now."""
        run, stack = _STARTED.read(self.parts / RECORD, Run), self._stack()
        return run.model_copy(update={"source": stack.source, "name": stack.name})

    def _is_done(self) -> bool:
        """Tell whether this job's result is there. Raise if one in its place must be kept."""
        if not holds_result_files(self.folder):
            return False
        try:
            record = read_record(self.folder)
            if same_image := made_from(record, self.source):
                relocate(self.folder, record, self.source)
            changed = record.changed_files(self.folder)
            found = record.recipe | ({} if same_image else {CONTENT: ""})
            if other := [key for key, value in self.recipe if found.get(key) != value]:
                known = " and ".join(key for key in other if key in record.recipe)
                made = f"differs in its {known}" if "settings" in record.recipe else "was saved"
                raise InputError(f"{self.folder} already holds a result that {made}")
        except InputError as error:
            if self.overwrite:
                return False
            raise InputError(f"{error}: choose another folder, or pass --overwrite") from error
        if self.drop_corrections and record.edited:
            return False
        # Time can choose the outlines only in a new run. The old ones can just be linked.
        untracked = self._time_chooses and "track_id" not in record.columns
        return not (self.overwrite and (changed or untracked))

    def _write_single(self, draft: Path, stack: Stack, t: int, corrections: Corrections) -> None:
        run = corrections.start(self._start(stack)).on_frames([t])
        result, runner = Result(run), fitted_runner(self.settings, self.model)
        result.add(corrections.lay_over(runner.process(stack.frame(t), run.learnt), stack, run))
        write_files(draft, self.folder, run, result.movie.as_held, [result.objects])

    def _assemble(
        self, draft: Path, stack: Stack, times: list[int], corrections: Corrections
    ) -> None:
        run = corrections.start(self._run()).on_frames(times)
        offsets: dict[int, int] = {}
        frames: Iterator[FrameResult] = (
            corrections.lay_over(read_part(self.parts, t), stack, run) for t in times
        )
        if self._time_chooses:
            alternatives = (read_alternatives(self.parts, t) for t in times)
            runner = fitted_runner(self.settings, self.model)
            frames = decided_frames(runner, alternatives, stack, run, times, corrections)
        # The labels are written after the table, so those that have changed wait on disk.
        changed, final = (
            set(times if self._time_chooses else corrections.kept),
            self.parts / "final",
        )

        def tables() -> Iterator[pd.DataFrame]:
            count = 0
            for t, runs, objects in frames:
                if t in changed:
                    write_part(final, FrameResult(t, runs, objects))
                offsets[t] = count
                objects["label"] += count
                count += len(objects)
                yield objects

        def labels(t: int) -> Labels | Runs:
            if t not in offsets:
                return np.zeros(run.geometry.frame_shape, np.uint32)
            runs = read_part_labels(final if t in changed else self.parts, t)
            return runs.shifted(offsets[t])

        write_files(draft, self.folder, run, labels, tables())


def recipe(
    source: Source,
    labels: Source | None,
    settings: Settings,
    model: Path | None,
    frames: range | None,
) -> tuple[tuple[str, str], ...]:
    """Fingerprint everything that decides a result."""
    return (
        (CONTENT, fingerprint(source)),
        *([("labels", fingerprint(labels, whole=True))] if labels else []),
        ("image options", digest(repr(source.model_dump(exclude={"path", "scene"})))),
        ("settings", digest(settings.model_dump_json())),
        ("model", model.stem if model else ""),
        ("frames", "" if frames is None else f"{frames.start}:{frames.stop}:{frames.step}"),
        ("cellsieve version", __version__),
    )


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def fitted_runner(settings: Settings, model: Path | None) -> Runner:
    """Fit once in each process, however many threads ask."""
    with _fitting:
        return _fitted(settings, model)


@lru_cache(maxsize=1)
def _fitted(settings: Settings, model: Path | None) -> Runner:
    return Runner(settings, read_model(model) if model else None)


@lru_cache(maxsize=8)
def _opened(source: Source, labels: Source | None, classify: bool, _recipe: object) -> Stack:
    """Open an image once for all its frames, and again only if its recipe says it changed."""
    stack = open_image(source)
    return labelled(stack, labels, classify=classify) if labels else stack


def forget_images() -> None:
    """Close the files that this process has opened for jobs."""
    _opened.cache_clear()
