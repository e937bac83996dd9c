"""Knowing an image by its content, wherever it lies and whatever it is called."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.io.image_paths import FileState
from cellsieve.io.images import all_files, open_image

# The keys in a run's recipe of an image's `fingerprint` and, if that is sampled, of `all_bytes`
# and the frames that those were read from.
CONTENT, ALL_BYTES, FRAMES = "image content", "image bytes", "frames"
# A larger image is known by this many evenly spread blocks of this many bytes: 16 MB in all.
_BLOCKS, _BLOCK_BYTES = 256, 2**16


def fingerprint(source: Source, *, whole: bool = False) -> str:
    """Digest the scene, and the sizes and bytes of the files: all bytes if few, or if `whole`."""
    states = _files(source)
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


def identity(source: Source, times: Sequence[int] | None) -> dict[str, str]:
    """Return what a recipe says of an image, of which all frames or those at `times` are run."""
    if not is_sampled(source):
        return {CONTENT: fingerprint(source)}
    frames = None
    if times:
        frames = range(min(times), max(times) + 1, math.gcd(*np.diff(times).tolist()) or 1)
    known = {CONTENT: fingerprint(source), ALL_BYTES: all_bytes(source, frames)}
    return known | ({FRAMES: f"{frames.start}:{frames.stop}:{frames.step}"} if frames else {})


def _in_full(source: Source, frames: range | None) -> str:
    if frames is None or "T" not in (stack := open_image(source)).axes:
        return fingerprint(source, whole=True)
    digest, before = hashlib.sha256(), (slice(None),) * stack.axes.index("T")
    for t in frames:
        digest.update(np.ascontiguousarray(stack.data[(*before, t)]).data)
    return digest.hexdigest()[:16]


def is_sampled(source: Source) -> bool:
    """Tell whether an image is so large that its `fingerprint` may miss a small change."""
    return sum(file.size for file in _files(source)) > _BLOCKS * _BLOCK_BYTES


def file_stamp(source: Source) -> str:
    """Digest the files' sizes and times. While it stays the same, nobody has written to them."""
    stamps = [(file.size, file.times[0]) for file in _files(source)]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]


def _files(source: Source) -> tuple[FileState, ...]:
    """List the image's files in order, without those that a file manager leaves in a folder."""
    files = []
    for root in all_files(Path(source.path), source.scene or 0):
        inner = filter(Path.is_file, root.rglob("*")) if root.is_dir() else [root]
        files += sorted(inner, key=Path.as_posix)
    litter = "._", ".DS_Store", "Thumbs.db"
    return tuple(FileState.of(file) for file in files if not file.name.startswith(litter))


def _digest(files: tuple[FileState, ...], stride: int) -> bytes:
    digest = hashlib.sha256(repr([file.size for file in files]).encode())
    for block in _blocks(files, stride):
        digest.update(block)
    return digest.digest()


_remembered_digest = lru_cache(maxsize=64)(_digest)


def _blocks(files: tuple[FileState, ...], stride: int) -> Iterator[bytes]:
    """Read the files as one, a block every `stride` bytes; every byte if the blocks abut."""
    start = 0
    for file, size, _ in files:
        if places := range(0 if stride == _BLOCK_BYTES else -start % stride, size, stride):
            with file.open("rb") as handle:
                for place in places:
                    handle.seek(place)
                    yield handle.read(_BLOCK_BYTES)
        start += size
