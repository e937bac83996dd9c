"""An array whose planes are read from a file when they are asked for."""

import itertools
import math
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np

from cellsieve.engine.data.arrays import Array, full_index
from cellsieve.engine.errors import InputError


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Report whatever a format's library raises on a broken file as that file's fault."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{name} does not fit in memory, or its header is damaged") from error
    except PermissionError as error:
        raise InputError(f"{name}: {error.strerror}") from error
    except Exception as error:
        raise InputError(f"{name} is damaged or cut off: {error}") from error


class BlockArray:
    """A read-only array, indexed with integers and slices.

    `read` takes an index into the first `leading` axes and returns all that lies under it.
    `close` is called when the array is no longer used.
    """

    def __init__(
        self,
        name: str,
        shape: tuple[int, ...],
        dtype: Any,
        leading: int,
        read: Callable[[tuple[int, ...]], Array],
        close: Callable[[], object] | None = None,
    ) -> None:
        self.shape = tuple(map(int, shape))
        self.dtype = np.dtype(dtype).newbyteorder("=")
        self.ndim = len(shape)
        self.size = math.prod(self.shape)
        self._name, self.leading, self._read = name, leading, read
        self._lock = Lock()
        if close is not None:
            weakref.finalize(self, close)

    def __getitem__(self, index: Any) -> Array:
        full = full_index(index, self.ndim)
        picked = [range(size)[part] for size, part in zip(self.shape, full, strict=True)]
        shape = [len(part) for part in picked if isinstance(part, range)]
        outer = [part if isinstance(part, range) else [part] for part in picked[: self.leading]]
        inner = [len(part) for part in picked[self.leading :] if isinstance(part, range)]
        with self._lock, decoding(self._name):
            blocks = np.empty((math.prod(map(len, outer)), *inner), self.dtype)
            for place, position in enumerate(itertools.product(*outer)):
                block = self._read(position).reshape(self.shape[self.leading :])
                blocks[place] = block[full[self.leading :]]
        return blocks.reshape(shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[...], dtype)
