"""The dialogs that ask the user. Those for a file or a folder return None if cancelled."""

from pathlib import Path

from qtpy.QtWidgets import QFileDialog, QMessageBox, QWidget

MODEL_FILES = "cellsieve models (*.json)"


def ask_open(parent: QWidget, title: str, kinds: str) -> Path | None:
    path = QFileDialog.getOpenFileName(parent, title, "", kinds)[0]
    return Path(path) if path else None


def ask_save(parent: QWidget, title: str, suggested: Path, kinds: str = "") -> Path | None:
    path = QFileDialog.getSaveFileName(parent, title, str(suggested), kinds)[0]
    return Path(path) if path else None


def ask_folder(parent: QWidget, title: str) -> Path | None:
    path = QFileDialog.getExistingDirectory(parent, title)
    return Path(path) if path else None


def ask_to_discard(parent: QWidget, question: str) -> bool:
    discard, cancel = QMessageBox.StandardButton.Discard, QMessageBox.StandardButton.Cancel
    return QMessageBox.question(parent, "cellsieve", question, discard | cancel, cancel) == discard
