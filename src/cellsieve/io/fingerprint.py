"""Knowing an image by its content, wherever it lies and whatever it is called."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.io.images import all_files, open_image

# The keys in a run's recipe of an image's `fingerprint` and, if that is sampled, its `all_bytes`.
CONTENT, ALL_BYTES = "image content", "image bytes"
# A larger image is known by this many evenly spread blocks of this many bytes: 16 MB in all.
_BLOCKS, _BLOCK_BYTES = 256, 2**16


class _State(NamedTuple):
    """A file, with what changes whenever it is written to."""

    path: Path
    size: int
    times: tuple[int, int]


def fingerprint(source: Source, *, whole: bool = False) -> str:
    """Digest the scene, and the sizes and bytes of the files: all bytes if few, or if `whole`."""
    states = tuple(map(_state, _files(source)))
    total = sum(state.size for state in states)
    stride = _BLOCK_BYTES if whole else max(total // _BLOCKS, _BLOCK_BYTES)
    # A large file may hold hundreds of scenes, and is read once for them all.
    read = _remembered_digest if total > _BLOCKS * _BLOCK_BYTES else _digest
    return hashlib.sha256(read(states, stride) + b"%d" % (source.scene or 0)).hexdigest()[:16]


def has_content(source: Source, content: str) -> bool:
    """Tell whether an image is there and, unless `content` is empty, has that fingerprint."""
    try:
        return fingerprint(source) == content if content else bool(_files(source))
    except (InputError, OSError):
        return False


def has_bytes(source: Source, frames: range | None, recorded: str) -> bool:
    """Tell whether an image is as `all_bytes` found it. It is read only if it has other dates."""
    return recorded.startswith(file_stamp(source)) or recorded.endswith(_in_full(source, frames))


def all_bytes(source: Source, frames: range | None = None) -> str:
    """Read an image, or its `frames`, so that `has_bytes` can tell later of any change to them."""
    return f"{file_stamp(source)}:{_in_full(source, frames)}"


def _in_full(source: Source, frames: range | None) -> str:
    if frames is None or "T" not in (stack := open_image(source)).axes:
        return fingerprint(source, whole=True)
    digest, before = hashlib.sha256(), (slice(None),) * stack.axes.index("T")
    for t in frames:
        digest.update(np.ascontiguousarray(stack.data[(*before, t)]).data)
    return digest.hexdigest()[:16]


def is_sampled(source: Source) -> bool:
    """Tell whether an image is so large that its `fingerprint` may miss a small change."""
    return sum(file.stat().st_size for file in _files(source)) > _BLOCKS * _BLOCK_BYTES


def file_stamp(source: Source) -> str:
    """Digest the files' sizes and times. While it stays the same, nobody has written to them."""
    stamps = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, _files(source))]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]


def _files(source: Source) -> list[Path]:
    """List the image's files in order, without those that a file manager leaves in a folder."""
    files = []
    path = Path(source.path)
    roots = _set_of(_state(path), _state(path.parent)) if path.is_file() else all_files(path)
    for root in roots:
        inner = sorted(root.rglob("*"), key=Path.as_posix) if root.is_dir() else [root]
        files += [
            file
            for file in inner
            if file.is_file() and not file.name.startswith(("._", ".DS_Store", "Thumbs.db"))
        ]
    return files


@lru_cache(maxsize=2**14)
def _set_of(file: _State, _folder: _State) -> list[Path]:
    """List the files that `file` names, which takes opening it, until it or its folder changes."""
    return all_files(file.path)


def _state(path: Path) -> _State:
    stat = path.stat()
    return _State(path, stat.st_size, (stat.st_mtime_ns, stat.st_ctime_ns))


def _digest(files: tuple[_State, ...], stride: int) -> bytes:
    digest = hashlib.sha256(repr([file.size for file in files]).encode())
    for block in _blocks(files, stride):
        digest.update(block)
    return digest.digest()


_remembered_digest = lru_cache(maxsize=64)(_digest)


def _blocks(files: tuple[_State, ...], stride: int) -> Iterator[bytes]:
    """Read the files as one, a block every `stride` bytes; every byte if the blocks abut."""
    start = 0
    for file, size, _ in files:
        if places := range(0 if stride == _BLOCK_BYTES else -start % stride, size, stride):
            with file.open("rb") as handle:
                for place in places:
                    handle.seek(place)
                    yield handle.read(_BLOCK_BYTES)
        start += size
