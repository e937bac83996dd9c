"""Compiling and loading the engine ahead of its first use, by running it on a tiny movie."""

import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock, Thread, main_thread

import numba
import numpy as np

import cellsieve
from cellsieve.engine.compiled import cache_folder
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.methods import METHODS
from cellsieve.engine.settings import MethodName
from cellsieve.engine.training.clicks import Click

# A file in the cache that says which code was compiled in full.
_STAMP = "compiled.txt"
# How soon the compiling process ends after the viewer has.
_POLL_S = 0.1
_warming = Lock()


def warm_up(method: MethodName) -> Thread:
    """Start making a method ready for its first use in the viewer, and return at once."""

    def prepare() -> None:
        # Python refuses new work on threads once the program is ending, and then this is moot.
        with _warming, suppress(RuntimeError):
            _compile_elsewhere()
            if main_thread().is_alive():
                _load(method)

    # Not a daemon, which the end of the program would stop in the middle of native code.
    thread = Thread(target=prepare, name="cellsieve warm-up", daemon=False)
    thread.start()
    return thread


def compile_engine() -> None:
    """Fill the cache of compiled code for both methods, tracking and the analyses."""
    for method in METHODS:
        result, stack = _segmented(method, track=True)
        cellsieve.analyse(result, stack, foci=1, profiles=method == "mamle" or None)
    winding = np.pad(np.zeros((8, 8), int), 1, constant_values=1)
    cellsieve.measure(winding, winding, measurements="rod")
    if folder := cache_folder():
        (folder / _STAMP).write_text(_code_version(), encoding="utf-8")


@cache
def _compile_elsewhere() -> None:
    """Fill the cache from another process, since compiling holds up this one's other threads."""
    if (folder := cache_folder()) is None:
        return
    with suppress(FileNotFoundError):
        if (folder / _STAMP).read_text(encoding="utf-8") == _code_version():
            return
    child = subprocess.Popen(
        # With -P, a file in the user's working folder cannot stand in for a module.
        [sys.executable, "-P", "-m", "cellsieve", "compile"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    with child:
        while child.poll() is None and main_thread().is_alive():
            time.sleep(_POLL_S)
        child.kill()


def _code_version() -> str:
    sources = (Path(cellsieve.__file__).parent / "engine").rglob("*.py")
    return f"{sys.version} {numba.__version__} {max(file.stat().st_mtime_ns for file in sources)}"


@cache
def _load(method: str) -> None:
    _segmented(method, track=False)


def _segmented(method: str, *, track: bool) -> tuple[Result, Stack]:
    stack = cellsieve.open_image(_tiny_movie(), axes="TCYX", channel=0)
    frames = range(2 if track else 1)
    if method == "mamle":
        return cellsieve.mamle(stack, track=track, frames=frames), stack
    clicks = [Click(stack, 0, (16, x), name) for x, name in ((16, "a"), (48, "b"), (80, "b"))]
    model = cellsieve.train(clicks)
    return cellsieve.agita(stack, model, track=track, frames=frames), stack


def _tiny_movie() -> Array:
    """Draw two frames of nine oval cells that touch, with a focus for each in a second channel."""
    y, x = np.indices((96, 96)) % 32
    distance = np.hypot((y - 16) / 7, (x - 16) / 16)
    cells = 1 / (1 + np.exp(12 * (distance - 1)))
    foci = cells / 5 + np.exp(-((y - 16) ** 2 + (x - 13) ** 2) / 4)
    light = 100 + 500 * np.array([[cells, foci]] * 2)
    return np.asarray(np.random.default_rng(0).poisson(light), np.uint16)
