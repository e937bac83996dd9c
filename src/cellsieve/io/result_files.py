"""The files of a result folder, its record, and how they change together."""

import hashlib
import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from natsort import natsorted

from cellsieve import __version__
from cellsieve.engine.data.result import Run
from cellsieve.engine.errors import InputError
from cellsieve.io.atomic import atomic_path
from cellsieve.io.tables import Written
from cellsieve.io.versioned import Format

LABELS, OBJECTS, RECORD, CYCLES = "labels.tif", "objects.csv", "run.json", "cycles.csv"
RESULT_FORMAT = Format("cellsieve result", 2)
_SAVED = ".saved"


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

    @classmethod
    def of(cls, run: Run, folder: Path, table: Written, labels_checksum: str) -> "Record":
        """Describe files that were just written for `folder`."""
        relative = None
        if run.source is not None:
            with suppress(ValueError):  # Windows has no relative path between drives.
                relative = Path(os.path.relpath(run.source.path, folder)).as_posix()
        return cls(
            **dict(run),
            cellsieve_version=__version__,
            object_count=table.rows,
            columns=table.types,
            checksums={LABELS: labels_checksum, OBJECTS: checksum(table.path)},
            relative_source=relative,
        )

    @property
    def is_edited_version_1(self) -> bool:
        """Whether it was corrected in format version 1, which alone has no key ``deleted``."""
        return self.edited and "deleted" not in self.model_fields_set

    def run(self, folder: Path) -> Run:
        """Return the run, with its image wherever that is now."""
        fields = {name: getattr(self, name) for name in Run.model_fields}
        fields["unrecorded_deletions"] |= self.is_edited_version_1
        if self.source and self.relative_source and not Path(self.source.path).exists():
            moved = os.path.normpath(folder.absolute() / self.relative_source)
            if Path(moved).exists():
                fields["source"] = self.source.model_copy(update={"path": moved})
        return Run(**fields)

    def changed_files(self, folder: Path) -> list[str]:
        """Name the files that another program has changed."""
        return [n for n in (LABELS, OBJECTS) if checksum(folder / n) != self.checksums.get(n)]

    def write(self, folder: Path) -> None:
        (folder / RECORD).write_text(RESULT_FORMAT.dumps(self), encoding="utf-8")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_result(folder: Path) -> bool:
    return (folder / RECORD).is_file() or (folder / _SAVED).is_dir()


def holds_result_files(folder: Path) -> bool:
    """Tell whether writing a result into `folder` would replace anything."""
    return any((folder / name).exists() for name in (LABELS, OBJECTS, RECORD))


def find_results(folder: Path) -> list[Path]:
    """Return `folder` if it is a result, or else the results directly in it."""
    if is_result(folder):
        return [folder]
    return natsorted(filter(is_result, folder.glob("[!.]*")), key=str)


def read_record(folder: Path) -> Record:
    if not is_result(folder):
        raise InputError(f"{folder} is not a cellsieve result: it has no {RECORD}")
    _finish_replacing(folder)
    return RESULT_FORMAT.read(folder / RECORD, Record)


def keep_result(folder: Path) -> Path:
    """Copy a result that is about to be replaced into its subfolder ``old1``, or the next one."""
    names = (folder / f"old{number}" for number in itertools.count(1))
    copy = next(name for name in names if not name.exists())
    with atomic_path(copy) as draft:
        draft.mkdir()
        for file in filter(Path.is_file, (folder / name for name in (LABELS, OBJECTS, RECORD))):
            shutil.copy2(file, draft)
    return copy


@contextmanager
def replacing_files(folder: Path, drafts: Path | None = None) -> Iterator[Path]:
    """Yield an empty folder whose files then replace their namesakes in `folder`, all or none.

    Whatever else the user keeps in `folder` stays.
    """
    _finish_replacing(folder)
    with atomic_path(folder / _SAVED if folder.exists() else folder, drafts) as draft:
        draft.mkdir()
        yield draft
        if not (draft / CYCLES).exists():
            (folder / CYCLES).unlink(missing_ok=True)  # It describes lineages that are gone.
    _finish_replacing(folder)


def _finish_replacing(folder: Path) -> None:
    """Move a complete set of new files into place; after a crash the next reader does it."""
    saved = folder / _SAVED
    if saved.is_dir():
        for file in sorted(saved.iterdir()):
            file.replace(folder / file.name)
        saved.rmdir()
