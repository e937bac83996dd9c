"""The files of a result folder, its record, and how they change together."""

import hashlib
import itertools
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
from pydantic import model_validator

from cellsieve import __version__
from cellsieve.engine.data.result import Run
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.io.atomic import atomic_path, keep_copy, require_closed
from cellsieve.io.cells import plain_text
from cellsieve.io.fingerprint import ALL_BYTES, CONTENT, FRAMES, has_bytes, has_content
from cellsieve.io.image_paths import image_name
from cellsieve.io.results.outdated import set_aside
from cellsieve.io.results.paths import RECORD as RECORD
from cellsieve.io.results.paths import SAVED
from cellsieve.io.results.paths import find_results as find_results
from cellsieve.io.results.paths import is_result as is_result
from cellsieve.io.tables import Written
from cellsieve.io.touched_table import read_touched
from cellsieve.io.versioned import Format

LABELS, OBJECTS, CYCLES = "labels.tif", "objects.csv", "cycles.csv"
FOCI, PROFILES = "foci.csv", "profiles.csv"
# The tables that follow from the others. One that a user has changed is copied before it goes.
DERIVED = (CYCLES, FOCI, PROFILES)
RESULT_FORMAT = Format("cellsieve result", 2)


class Record(Run):
    """``run.json``: the run, and what is needed to read its files back.

    Attributes
    ----------
    columns
        The type of each column of the table.
    checksums
        Of the files as cellsieve wrote them; they tell whether another program has edited one.
    relative_source
        The image as seen from the result folder, which still holds when both have moved.
    """

    cellsieve_version: str
    object_count: int
    columns: dict[str, str]
    checksums: dict[str, str]
    relative_source: str | None = None

    @model_validator(mode="after")
    def _describes_its_files(self) -> "Record":
        if not {"label", "t"} <= self.columns.keys() or not re.fullmatch(
            "[TZ]*YX", self.geometry.axes
        ):
            raise ValueError("its columns or its axes are not those of a result")
        return self

    @classmethod
    def of(cls, run: Run, folder: Path, table: Written, labels_checksum: str) -> "Record":
        """Describe files that were just written for `folder`."""
        return cls(
            **dict(run),
            cellsieve_version=__version__,
            object_count=table.rows,
            columns=table.types,
            checksums={LABELS: labels_checksum, OBJECTS: checksum(table.path)},
            relative_source=_relative(run.source, folder),
        )

    @property
    def is_edited_version_1(self) -> bool:
        """Whether it was corrected in format version 1, which alone has no key ``deleted``."""
        return self.edited and "deleted" not in self.model_fields_set

    def run(self, folder: Path) -> Run:
        """Return the run, with its image wherever that is now."""
        fields = {name: getattr(self, name) for name in Run.model_fields}
        fields["unrecorded_deletions"] |= self.is_edited_version_1
        if "frames" not in self.model_fields_set and (asked := _asked_frames(self)):
            # Format version 1 has the frames of a batch run only in its recipe.
            fields["frames"] = tuple(asked)
        if self.source and self.relative_source:
            # In a copy of a project, the image is the copy's own and not the original's.
            path = os.path.normpath(folder.absolute() / self.relative_source)
            beside = self.source.model_copy(update={"path": path})
            if beside != self.source and (
                has_content(beside, self.recipe.get(CONTENT, ""))
                or (has_content(beside, "") and not has_content(self.source, ""))
            ):
                fields["source"] = beside
        return Run(**fields)

    def touched_table(self, folder: Path) -> tuple[pd.DataFrame, tuple[str, ...]]:
        """Read an object table that another program has saved, and name its added columns."""
        own = {name: kind for name, kind in self.columns.items() if name not in self.added_columns}
        table = read_touched(folder / OBJECTS, own, ["label", "t"])
        if missing := [name for name in own if name not in table]:
            raise InputError(f"{OBJECTS} lacks the column {missing[0]!r}")
        # "Anaphase " is the class anaphase, and not a new one.
        spelt = {plain_text(kind.name).casefold(): kind.name for kind in self.classes}
        typed = set(table["class"]) - {kind.name for kind in self.classes}
        meant = {name: spelt.get(plain_text(name).casefold(), plain_text(name)) for name in typed}
        table["class"] = table["class"].replace(meant)
        added = tuple(str(name) for name in table if name not in own)
        return table.sort_values("label", ignore_index=True), added

    def changed_files(self, folder: Path) -> list[str]:
        """Name the files that another program has changed."""
        if lost := [name for name in (LABELS, OBJECTS) if not (folder / name).is_file()]:
            raise InputError(f"{folder} holds only part of a result: it has no {lost[0]}")
        return [n for n in (LABELS, OBJECTS) if checksum(folder / n) != self.checksums.get(n)]

    def write(self, folder: Path) -> None:
        (folder / RECORD).write_text(RESULT_FORMAT.dumps(self), encoding="utf-8")


def made_from(run: Run, image: Source | None) -> bool | None:
    """Tell whether `run` was made from the content of `image`; None if that is not known."""
    if image is None or CONTENT not in run.recipe:
        return None
    same, recorded = has_content(image, run.recipe[CONTENT]), run.recipe.get(ALL_BYTES)
    if not (same and recorded and run.source):
        return same
    as_read = run.source.model_copy(update={"path": image.path})
    return has_bytes(as_read, _asked_frames(run), recorded)


def _asked_frames(run: Run) -> range | None:
    """Return the frames that a run was told to keep to."""
    asked = re.fullmatch(r"(\d+):(\d+):([1-9]\d*)", run.recipe.get(FRAMES, ""))
    return range(*map(int, asked.groups()))[: run.geometry.frame_count] if asked else None


def _relative(source: Source | None, folder: Path) -> str | None:
    with suppress(ValueError):  # Windows has no relative path between drives.
        return Path(os.path.relpath(source.path, folder)).as_posix() if source else None
    return None


def relocate(folder: Path, record: Record, image: Source) -> None:
    """Record where a result's image is now, and what it is called."""
    relative = _relative(image, folder)
    if record.source and (record.source.path, record.relative_source) != (image.path, relative):
        source = record.source.model_copy(update={"path": image.path})
        moved = {
            "source": source,
            "relative_source": relative,
            "name": image_name(Path(image.path)),
        }
        with replacing_files(folder) as draft:
            record.model_copy(update=moved).write(draft)


def vouch_for(draft: Path, name: str, notes: str = "") -> None:
    """Record that one of the `DERIVED` tables holds nothing of a user's but these `notes`."""
    record = read_record(draft)
    mark = notes and f" {hashlib.sha256(notes.encode()).hexdigest()}"
    checksums = record.checksums | {name: checksum(draft / name) + mark}
    record.model_copy(update={"checksums": checksums}).write(draft)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def holds_result_files(folder: Path) -> bool:
    """Tell whether writing a result into `folder` would replace anything."""
    return any((folder / name).exists() for name in (LABELS, OBJECTS, RECORD))


def read_record(folder: Path) -> Record:
    if not is_result(folder):
        raise InputError(f"{folder} is not a cellsieve result: it has no {RECORD}")
    _finish_replacing(folder)
    return RESULT_FORMAT.read(folder / RECORD, Record)


def keep_result(folder: Path) -> Path:
    """Copy a result that is about to be replaced into its subfolder ``old1``, or the next one."""
    names = (folder / f"old{number}" for number in itertools.count(1))
    copy = next(name for name in names if not name.exists())
    files = (LABELS, OBJECTS, RECORD, *DERIVED)
    with atomic_path(copy) as draft:
        draft.mkdir()
        for file in filter(Path.is_file, (folder / name for name in files)):
            shutil.copyfile(file, draft / file.name)
    return copy


@contextmanager
def replacing_files(folder: Path, drafts: Path | None = None) -> Iterator[Path]:
    """Yield an empty folder whose files then replace their namesakes in `folder`, all or none.

    Whatever else the user keeps in `folder` stays.
    """
    _finish_replacing(folder)
    with atomic_path(folder / SAVED if folder.exists() else folder, drafts) as draft:
        draft.mkdir()
        yield draft
        if folder.exists():
            _make_way(folder, draft)
    _finish_replacing(folder)


def _make_way(folder: Path, draft: Path) -> None:
    """Check that the draft's files can go into `folder`, and clear away what they outdate."""
    new, derived = [file.name for file in draft.iterdir()], DERIVED * (draft / OBJECTS).exists()
    require_closed(folder / name for name in (*new, *derived))
    differ = {name for name in (*new, *derived) if not _same_bytes(folder / name, draft / name)}
    for file in filter(Path.exists, (folder / name for name in derived if name in differ)):
        if not (is_ours(file) or _passes_its_notes_on(file, draft)):
            keep_copy(file)
        if file.name not in new:
            file.unlink()
    if differ - {RECORD}:
        set_aside(folder)


def _passes_its_notes_on(file: Path, draft: Path) -> bool:
    """Tell whether a table is as cellsieve wrote it, and the new one has the same notes."""
    with suppress(InputError, OSError):
        old, new = (read_record(each).checksums.get(file.name, "") for each in (file.parent, draft))
        return old == f"{checksum(file)} {new.partition(' ')[2]}"
    return False


def _same_bytes(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and checksum(first) == checksum(second)


def is_ours(file: Path) -> bool:
    """Tell whether a file of a result is as cellsieve wrote it, with nothing of a user's."""
    with suppress(InputError, OSError):
        return read_record(file.parent).checksums.get(file.name) == checksum(file)
    return False


def _finish_replacing(folder: Path) -> None:
    """Move a complete set of new files into place; after a crash the next reader does it."""
    saved = folder / SAVED
    if saved.is_dir():
        require_closed(folder / file.name for file in saved.iterdir())
        for file in sorted(saved.iterdir()):
            file.replace(folder / file.name)
        saved.rmdir()
