"""The model file: versioned JSON that holds samples, and never code."""

import hashlib
from os import PathLike
from pathlib import Path

from cellsieve.engine.training.model import Model
from cellsieve.io.atomic import atomic_path
from cellsieve.io.versioned import Format

MODEL_FORMAT = Format("cellsieve model", 2)


def read_model(path: str | PathLike[str]) -> Model:
    """Open a model file.

    Parameters
    ----------
    path
        A file from `write_model`, the train command or the Train dock.

    Returns
    -------
    Model
        The classes, samples and settings.

    Examples
    --------
    >>> import cellsieve
    >>> model = cellsieve.read_model("sample_data/embryo_model.json")
    >>> model.settings.method
    'agita'
    """
    return MODEL_FORMAT.read(Path(path), Model)


def write_model(model: Model, path: str | PathLike[str]) -> None:
    """Save a model, replacing the file at `path` only once the new one is whole.

    Parameters
    ----------
    model
        The model to save.
    path
        The JSON file to write.

    Returns
    -------
    None

    Examples
    --------
    >>> import cellsieve
    >>> model = cellsieve.read_model("sample_data/embryo_model.json")
    >>> cellsieve.write_model(model, "copy.json")
    """
    with atomic_path(Path(path)) as draft:
        draft.write_text(MODEL_FORMAT.dumps(model), encoding="utf-8")


def model_fingerprint(model: Model | None) -> str:
    """Return what a result records of its model: a digest of its file, or nothing without one."""
    return "" if model is None else _digest(MODEL_FORMAT.dumps(model))


def write_by_fingerprint(model: Model, folder: Path) -> Path:
    """Save a model in `folder`, in a file that is named after its `model_fingerprint`."""
    text = MODEL_FORMAT.dumps(model)
    with atomic_path(path := folder / f"{_digest(text)}.json") as draft:
        draft.write_text(text, encoding="utf-8")
    return path


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
