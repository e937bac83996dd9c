"""Writing so that a crash or a full disk leaves either the old file or the new one."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: Path, drafts: Path | None = None) -> Iterator[Path]:
    """Yield a path at which to make a file or folder; on success it becomes `path`.

    An existing file is replaced. A folder with anything in it is not: that raises OSError.
    The draft is made beside `path`, or in `drafts`, which must be on the same disk.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".writing-", dir=drafts or path.parent))
    try:
        draft = scratch / path.name
        yield draft
        for file in filter(Path.is_file, [draft, *draft.rglob("*")]):
            with file.open("rb+") as handle:
                os.fsync(handle.fileno())
        if draft.is_dir() and path.is_dir():
            path.rmdir()
        draft.replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def keep_copy(path: Path) -> Path:
    """Copy a file that is about to be replaced to ``name.old1.ext``, or the next free number."""
    names = (path.with_suffix(f".old{number}{path.suffix}") for number in itertools.count(1))
    copy = next(name for name in names if not name.exists())
    with atomic_path(copy) as draft:
        shutil.copy2(path, draft)
    return copy
