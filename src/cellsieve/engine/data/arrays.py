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
