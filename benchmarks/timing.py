"""What the benchmarks share: simulated files, and a command's time and peak memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float


def command_cost(*words):
    """Run `cellsieve` with these words, start-up included."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "cellsieve", *map(str, words)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    peak = 0
    # The child's own high-water mark: the one in rusage starts from its parent's size.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2]
        peak = max(peak, int(status.split()[0]) if status else 0)
        time.sleep(0.01)
    _, process.returncode, usage = ended
    if process.returncode:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak * 1024 / 1e9)


def timed(function, *arguments, **keywords):
    """Return what a call returns, and the seconds it took."""
    start = time.perf_counter()
    value = function(*arguments, **keywords)
    return value, time.perf_counter() - start


def save_image(path, stack, times=None):
    """Write a simulated image, or the given frames of it, as an uncompressed OME-TIFF."""
    geometry = stack.geometry
    times = range(geometry.frame_count) if times is None else times
    shape, axes = (len(times), *geometry.frame_shape), "T" + geometry.frame_axes
    sizes = zip(geometry.frame_axes, geometry.spacing, strict=True)
    metadata = {"axes": axes} | {f"PhysicalSize{axis}": size for axis, size in sizes}
    frames = (np.reshape(stack.frame(t).channels[0], (-1, *shape[-2:])) for t in times)
    planes = (plane for frame in frames for plane in frame)
    tifffile.imwrite(
        path, planes, shape=shape, dtype="uint16", ome=True, bigtiff=True, metadata=metadata
    )
    return path
