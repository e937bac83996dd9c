"""Names for the kinds of array that the engine passes around."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[np.uint32]
Box: TypeAlias = tuple[slice, ...]
Index: TypeAlias = tuple[slice | Array, ...]


class LazyArray(Protocol):
    """Anything sliced like an array: NumPy, dask, zarr, or a file read on demand."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> Any: ...

    def __getitem__(self, index: Any, /) -> Any: ...


def full_index(index: Any, ndim: int) -> tuple[Any, ...]:
    """Spell out an index of integers, slices and an ellipsis, with one entry for each axis."""
    given = index if isinstance(index, tuple) else (index,)
    place = given.index(...) if ... in given else len(given)
    before, after = given[:place], given[place + 1 :]
    return (*before, *[slice(None)] * (ndim - len(before) - len(after)), *after)
