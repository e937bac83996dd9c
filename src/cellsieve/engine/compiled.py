"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with numba: cached on disk, and without the GIL so that frames run side by side."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    # numba raises this if it can write neither beside the code nor in the user's cache folder.
    # Each process then compiles for itself. The temporary folder is no substitute, because other
    # users could leave code there for us to load. With NUMBA_DISABLE_JIT there is nothing to cache.
    if dispatcher is not function:
        with suppress(RuntimeError):
            dispatcher.enable_caching()
    return cast(Function, dispatcher)


def cache_folder() -> Path | None:
    """Return a folder of the cache of compiled code; None if there can be no cache."""
    stats = getattr(compiled(cache_folder), "stats", None)
    return Path(stats.cache_path) if stats and stats.cache_path else None
