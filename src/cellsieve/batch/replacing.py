"""What a run takes from the result that it replaces, so that no work is lost."""

from pathlib import Path
from typing import NamedTuple

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.corrections import UNRECORDED, Corrections, OtherImageError
from cellsieve.engine.edit.marks import MARKS
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.groups import design_of
from cellsieve.engine.settings import Settings
from cellsieve.io.result_files import LABELS, holds_result_files, read_record
from cellsieve.io.results import read_result


class Inheritance(NamedTuple):
    """The corrections to keep and, if they may not be all of the user's work, the reason."""

    corrections: Corrections = Corrections()
    incomplete: str = ""


def inheritance(folder: Path, stack: Stack, settings: Settings, image_stamp: str) -> Inheritance:
    """Read the corrections in `folder`, if it holds a result. Refuse those of another image."""
    if not holds_result_files(folder):
        return Inheritance()
    try:
        return _read(folder, stack, settings, image_stamp)
    except OtherImageError as error:
        raise InputError(
            f"{folder}: {error}. Choose another folder, or pass --drop-corrections"
        ) from error
    except (InputError, OSError) as error:
        return Inheritance(incomplete=f"no correction could be read from it ({error})")


def _read(folder: Path, stack: Stack, settings: Settings, image_stamp: str) -> Inheritance:
    record = read_record(folder)
    changed = record.changed_files(folder)
    if not (record.edited or changed or set(MARKS) & set(record.columns)):
        return Inheritance(Corrections(design=design_of(record, stack.geometry)))
    if LABELS in changed and record.recipe.get("image", image_stamp) != image_stamp:
        # Such labels are measured again on opening, so their table would fit any image.
        raise OtherImageError(f"both its {LABELS} and its image have changed")
    result = read_result(folder)
    corrections = Corrections.of(result, stack, settings)
    if result.run.unrecorded_deletions:
        return Inheritance(corrections, UNRECORDED)
    return Inheritance(corrections, f"another program changed its {changed[0]}" if changed else "")
