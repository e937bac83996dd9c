"""The model file: versioned JSON that holds samples, and never code."""

from os import PathLike
from pathlib import Path

from cellsieve.engine.training.model import Model
from cellsieve.io.atomic import atomic_path
from cellsieve.io.versioned import Format

MODEL_FORMAT = Format("cellsieve model", 2)


def read_model(path: str | PathLike[str]) -> Model:
    """Open a model file."""
    return MODEL_FORMAT.read(Path(path), Model)


def write_model(model: Model, path: str | PathLike[str]) -> None:
    """Save a model, replacing the file at `path` only once the new one is whole."""
    with atomic_path(Path(path)) as draft:
        draft.write_text(MODEL_FORMAT.dumps(model), encoding="utf-8")
