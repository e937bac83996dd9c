"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with numba: cached on disk, and without the GIL so that frames run side by side."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
