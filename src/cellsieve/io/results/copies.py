"""Telling a result from a user's copy of it in the same output folder."""

import warnings
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from contextlib import suppress
from pathlib import Path

from cellsieve.engine.data.result import Run
from cellsieve.engine.errors import InputError, InputWarning
from cellsieve.io.fingerprint import CONTENT, has_content
from cellsieve.io.results.files import Record, read_record


def precedence(folder: Path, run: Run) -> tuple[bool, int]:
    """Sort a result before its copies: it is named after its image, and has nothing added."""
    return run.name not in folder.name, len(folder.name)


def without_copies(folders: Iterable[Path], preferred: Collection[Path] = ()) -> list[Path]:
    """Keep one result of each image, scene and channel in an output folder, and name the rest."""
    kept, alike = dict.fromkeys(folders), defaultdict[Hashable, dict[Path, Record]](dict)
    for folder in kept:
        with suppress(InputError, OSError):  # A damaged result is reported when it is used.
            record = read_record(folder)
            if subject := _subject(record):
                alike[folder.resolve().parent, subject][folder] = record
    for records in (each for each in alike.values() if len(each) > 1):
        runs = {folder: record.run(folder) for folder, record in records.items()}
        counted: list[Path] = []
        ranks = {f: (f not in preferred, _is_gone(r), *precedence(f, r)) for f, r in runs.items()}
        for folder in sorted(runs, key=ranks.__getitem__):
            if own := next((f for f in counted if _repeats(runs[folder], runs[f])), None):
                del kept[folder]
                note = f"{folder} is left out: it is of the same image as {own.name}, which counts"
                warnings.warn(note, InputWarning, stacklevel=1)
            else:
                counted.append(folder)
    return list(kept)


def _subject(record: Record) -> Hashable:
    """Return what a result shares with its copies; None if nothing would tell them."""
    if record.source is None:
        # An array is known only by what was found in it.
        return (record.name, *record.checksums.values()) if record.object_count else None
    image = record.recipe.get(CONTENT) or record.source.path
    return image, record.source.scene or 0, record.channel


def _is_gone(run: Run) -> bool:
    return run.source is not None and not has_content(run.source, "")


def _repeats(run: Run, counted: Run) -> bool:
    """Tell whether two results with one `_subject` hold the same objects."""
    if run.frames and counted.frames and set(run.frames).isdisjoint(counted.frames):
        return False
    if run.source is None or counted.source is None:
        return True
    # A copy goes on naming the old place of an image that has moved.
    moved = _is_gone(run) != _is_gone(counted)
    return moved or Path(run.source.path).resolve() == Path(counted.source.path).resolve()
