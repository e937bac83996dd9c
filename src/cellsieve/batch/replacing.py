"""What a run does with a result that is already in its folder, so that no work is lost."""

from pathlib import Path
from typing import NamedTuple

from cellsieve.batch.inputs.recipes import Recipe
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.corrections import UNRECORDED, Corrections, OtherImageError
from cellsieve.engine.edit.marks import MARKS
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.groups import design_of
from cellsieve.engine.settings import Settings
from cellsieve.io.fingerprint import CONTENT
from cellsieve.io.results.files import (
    LABELS,
    OBJECTS,
    Record,
    holds_result_files,
    made_from,
    read_record,
    relocate,
)
from cellsieve.io.results.folder import amend_stored, open_stored, track_stored
from cellsieve.io.results.outdated import set_aside


class Inheritance(NamedTuple):
    """The corrections to keep and, if there may be more to the old result, the reason."""

    corrections: Corrections = Corrections()
    incomplete: str = ""


def matching_record(folder: Path, image: Source, recipe: Recipe) -> Record:
    """Return the record of the result in `folder`, or say how that differs from the `recipe`."""
    record = read_record(folder)
    if same_image := made_from(record, image):
        relocate(folder, record, image)
    found = record.recipe | ({} if same_image else {CONTENT: ""})
    if other := [key for key, value in recipe if found.get(key) != value]:
        known = " and ".join(key for key in other if key in record.recipe)
        made = f"differs in its {known}" if "settings" in record.recipe else "was saved"
        raise InputError(f"{folder} already holds a result that {made}")
    return record


def completed(folder: Path, *, track: bool) -> str:
    """Check a result that is kept, and add what it lacks. Say what had to be erased."""
    record, note = read_record(folder), ""
    if changed := record.changed_files(folder):
        try:
            _, note = open_stored(folder)
        except InputError as error:
            raise InputError(f"{error}. Mend it, or pass --overwrite") from error
        set_aside(folder, older_than=max((folder / name).stat().st_mtime for name in changed))
    if track and "track_id" not in record.columns:
        note = track_stored(folder)
    elif note or LABELS in changed or not all((folder / n).exists() for n in record.checksums):
        note = amend_stored(folder)
    return note and f"{folder}: {note}"


def inheritance(folder: Path, stack: Stack, settings: Settings, *, drop: bool) -> Inheritance:
    """Read the corrections in `folder`, unless told to `drop` them. Refuse another image's."""
    if not holds_result_files(folder):
        return Inheritance()
    try:
        return _read(folder, stack, settings, drop)
    except OtherImageError as error:
        raise InputError(
            f"{folder}: {error}. Choose another folder, or pass --drop-corrections"
        ) from error
    except (InputError, OSError) as error:
        return Inheritance(incomplete=f"no correction could be read from it ({error})")


def lost_column(folder: Path, draft: Path) -> str:
    """Name a column that the result in `draft` lacks of the one in `folder`, if there is any.

    One that a script added cannot be told from a measured one, so both count.
    """
    if not holds_result_files(folder):
        return ""
    old, new = read_record(folder), read_record(draft)
    replaced = {*new.columns, *MARKS, *(f"p_{kind.name}" for kind in old.classes)}
    lost = [name for name in old.columns if name not in replaced]
    return f"the new one has no column {lost[0]}" if lost else ""


def corrections_of(result: Result, stack: Stack, settings: Settings) -> Corrections:
    """Copy the corrections out of `result`. Its own file needs no proof from its table."""
    same = (
        bool(made_from(result.run, stack.source))
        and stack.geometry.axes == result.run.geometry.axes
    )
    return Corrections.of(result, stack, settings, same_pixels=same)


def _read(folder: Path, stack: Stack, settings: Settings, drop: bool) -> Inheritance:
    record = read_record(folder)
    changed, same = record.changed_files(folder), made_from(record, stack.source)
    reasons = ["it may be of another image"] * (not same)
    added = record.touched_table(folder)[1] if OBJECTS in changed else record.added_columns
    reasons += [f"it has the added column {name}" for name in added]
    corrections = Corrections() if drop else Corrections(design=design_of(record, stack.geometry))
    if not drop and (record.edited or changed or set(MARKS) & set(record.columns)):
        if LABELS in changed and same is False:
            # Such labels are measured again on opening, so their table would fit any image.
            raise OtherImageError(f"both its {LABELS} and its image have changed")
        result, mended = open_stored(folder)
        corrections = corrections_of(result, stack, settings)
        edits = [
            f"another program changed its {name}" + f"; {mended}" * bool(mended) for name in changed
        ]
        reasons = [UNRECORDED] * result.run.unrecorded_deletions + edits + reasons
    return Inheritance(corrections, reasons[0] if reasons else "")
