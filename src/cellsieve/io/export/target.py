"""Where an export that is a folder goes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cellsieve.engine.errors import InputError
from cellsieve.io.atomic import atomic_path


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a path at which to make a folder that becomes `path`. Nothing is overwritten."""
    if path.is_file() or (path.is_dir() and any(path.iterdir())):
        raise InputError(f"{path} already exists: choose another name, or remove it")
    with atomic_path(path) as draft:
        yield draft
