"""The dialogs that ask for a file or a folder. Each returns None if it is cancelled."""

from pathlib import Path

from qtpy.QtWidgets import (
    QFileDialog,
    QWidget,
)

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
