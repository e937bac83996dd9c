"""Keeping an unsaved result on disk: a slow run from its end, and each correction as it is made."""

from pathlib import Path
from typing import TYPE_CHECKING

from cellsieve.widgets.controls.recovery import discard, hold, recovery_folder, recovery_path
from cellsieve.widgets.state.document import Document

if TYPE_CHECKING:
    from cellsieve.io.results.journal import Journal

KIND = "corrections"
# A recovery folder holds a journal, or the result that an earlier one was resumed as, or both.
JOURNAL, RESULT = "journal", "result"


def is_recovery_copy(folder: Path) -> bool:
    return folder.parent.parent == recovery_folder(KIND)


def restore(place: Path) -> Path:
    """Turn a recovery folder's journal into a result folder, and return that. Slow."""
    from cellsieve.io.results.folder import write_result
    from cellsieve.io.results.journal import entries_of, read_journal

    if entries_of(place / JOURNAL):
        result = read_journal(place / JOURNAL)
        result.movie.detach()
        write_result(result, place / RESULT, overwrite=True)
    discard(place / JOURNAL)
    return place / RESULT


class Safekeeping:
    """One document's recovery folder, which no viewer offers to resume until `release`."""

    def __init__(self, document: Document) -> None:
        self._document, folder = document, document.folder
        resumed = folder is not None and is_recovery_copy(folder)
        self._place = folder.parent if folder and resumed else recovery_path(KIND)
        self._lock = hold(self._place) if resumed else None
        self._journal: Journal | None = None
        self._released = False

    def update(self) -> None:
        """Record the latest edit, or forget edits that are all undone. Call it on the worker."""
        from cellsieve.io.results.files import LABELS
        from cellsieve.io.results.journal import Journal

        document, place = self._document, self._place
        if document.needs_keeping:
            if self._lock is None and not self._released:
                self._lock = hold(place)
            labels = document.folder and document.folder / LABELS
            self._journal = self._journal or Journal(place / JOURNAL, labels)
            self._journal.record(document.result)
            place.touch()
        elif not (place / RESULT).exists():
            self.forget()

    def forget(self) -> None:
        """Delete all that was kept, as when it has been saved."""
        self._unlock()
        self._journal = None
        discard(self._place)

    def release(self) -> None:
        self._released = True
        self._unlock()

    def _unlock(self) -> None:
        lock, self._lock = self._lock, None
        if lock is not None:
            lock.unlock()
