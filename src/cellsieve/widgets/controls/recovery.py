"""Recovery copies of work that was closed unsaved, and the offer to resume them."""

import shutil
from datetime import datetime
from pathlib import Path

from qtpy.QtCore import QLockFile, QStandardPaths, Signal
from qtpy.QtWidgets import QWidget

from cellsieve.widgets.controls.dialogs import ask_to_discard
from cellsieve.widgets.controls.elements import button, label, tooltip
from cellsieve.widgets.controls.layouts import row

STAMP = "%Y%m%d-%H%M%S-%f"
LOCK = "lock"


def recovery_folder(kind: str) -> Path:
    home = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(home, "cellsieve", "unsaved", kind)


def recovery_path(kind: str, suffix: str = "") -> Path:
    """Return a new path for a recovery copy of one kind."""
    return recovery_folder(kind) / f"{datetime.now():{STAMP}}{suffix}"


def discard(path: Path) -> None:
    if path.is_dir():
        # Renamed first, so that a crash meanwhile leaves nothing half deleted to resume.
        shutil.rmtree(path.rename(path.with_name(f".{path.name}-{datetime.now():{STAMP}}")))
    else:
        path.unlink(missing_ok=True)


def hold(folder: Path) -> QLockFile | None:
    """Mark a recovery folder as in use until the lock is let go or this program dies.

    Returns None if it is in use already, perhaps in another napari.
    """
    folder.mkdir(parents=True, exist_ok=True)
    lock = QLockFile(str(folder / LOCK))
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


def _is_held(path: Path) -> bool:
    return (path / LOCK).exists() and hold(path) is None


class RecoveryOffer(QWidget):
    """Offers the latest unsaved work of one kind; hidden when there is none."""

    resumed = Signal(Path)

    def __init__(self, kind: str, noun: str) -> None:
        super().__init__()
        self._kind, self._noun = kind, noun
        self._in_use: set[Path] = set()
        self._offered = Path()
        self._text = label(wrap=True)
        self.resume = button("Resume", "Open this work as it was left.", self._resume)
        self.discard = button("Discard", "Delete this work for good.", self._discard)
        layout = row(self._text, self.resume, self.discard)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def refresh(self, in_use: set[Path]) -> None:
        """Offer the newest recovery copy that is not in `in_use`."""
        self._in_use = in_use
        copies = recovery_folder(self._kind).glob("[0-9]*")
        kept = [path for path in copies if path not in in_use and not _is_held(path)]
        self.setVisible(bool(kept))
        if kept:
            self._offered = max(kept)
            when = datetime.fromtimestamp(self._offered.stat().st_mtime)
            self._text.setText(f"Unsaved {self._noun} of {when:%d %b, %H:%M}")
            self._text.setToolTip(tooltip(str(self._offered)))

    def _resume(self) -> None:
        offered = self._offered
        self.refresh(self._in_use | {offered})
        if not _is_held(offered):  # Another napari may have resumed it since it was offered.
            self.resumed.emit(offered)

    def _discard(self) -> None:
        offered, question = self._offered, f"{self._text.text()}: delete it for good?"
        if ask_to_discard(self, question) and not _is_held(offered):
            discard(offered)
        self.refresh(self._in_use)
