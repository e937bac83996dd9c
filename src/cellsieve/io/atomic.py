"""Writing so that a crash or a full disk leaves either the old file or the new one."""

import itertools
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cellsieve.engine.errors import InputError

# Windows refuses plain paths of 260 characters, and an export adds up to 130 inside its folder.
_LONG_PATH = 130


@contextmanager
def atomic_path(path: Path, drafts: Path | None = None) -> Iterator[Path]:
    """Yield a path at which to make a file or folder; on success it becomes `path`.

    An existing file is replaced. A folder with anything in it is not: that raises OSError.
    The draft is made beside `path`, or in `drafts`, which must be on the same disk.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not `tempfile`, whose folders on Windows stay private to their owner after they are moved.
    suffix = path.suffix if path.suffix[1:].isalnum() else ""
    draft = _any_length((drafts or path.parent) / f".~{secrets.token_hex(4)}{suffix}")
    try:
        yield draft
        for file in filter(Path.is_file, draft.rglob("*")) if draft.is_dir() else [draft]:
            with file.open("rb+") as handle:
                os.fsync(handle.fileno())
        require_closed([path])
        if draft.is_dir() and path.is_dir():
            path.rmdir()
        draft.replace(_any_length(path))
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()
        raise


def require_closed(files: Iterable[Path]) -> None:
    """Refuse to go on if a file cannot be replaced, as on Windows while it is open elsewhere."""
    for file in filter(Path.is_file, files):
        try:
            os.replace(file, file)  # noqa: PTH105
            if sys.platform == "win32" and not os.access(file, os.W_OK):
                raise PermissionError
        except PermissionError as error:
            raise InputError(
                f"{file} is open in another program, or is read-only: close it and try again"
            ) from error


def old_name(path: Path) -> Path:
    """Return ``name.old1.ext``, or the same with the next free number."""
    names = (path.with_suffix(f".old{number}{path.suffix}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def keep_copy(path: Path) -> Path:
    """Copy a file that is about to be replaced to its `old_name`."""
    copy = old_name(path)
    with atomic_path(copy) as draft:
        shutil.copyfile(path, draft)
    return copy


def extended_length(path: str) -> str:
    """Spell an absolute Windows path in the form that has no limit on its length."""
    if path.startswith("\\\\?\\"):
        return path
    return "\\\\?\\UNC" + path[1:] if path.startswith("\\\\") else "\\\\?\\" + path


def _any_length(path: Path) -> Path:
    if sys.platform == "win32" and len(whole := os.path.abspath(path)) > _LONG_PATH:  # noqa: PTH100
        return Path(extended_length(whole))
    return path
