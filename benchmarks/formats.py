"""CPU time to read each format, to search for invalid pixels and to export, at two sizes."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import tifffile
import zarr
from PIL import Image

import cellsieve
from cellsieve.engine.data.invalid.faults import faults_of
from cellsieve.io.export.formats import EXPORTS

SIZES = {"small": (4, 1), "ten times": (10, 2)}  # frames, and copies of the colony along each side


def write_formats(folder, movie):
    """Yield each format's name, and the path of the movie in it."""
    described = {"metadata": {"axes": "TYX"}}
    for name, options in (
        ("imagej", {"imagej": True}),
        ("ome", {"ome": True, "compression": "zlib"}),
    ):
        tifffile.imwrite(folder / f"{name}.tif", movie, **described, **options)
        yield f"{name} TIFF", folder / f"{name}.tif"
    for suffix in "tif", "png":
        (folder / suffix).mkdir()
        for t, plane in enumerate(movie):
            Image.fromarray(plane).save(folder / suffix / f"t{t}.{suffix}")
        yield f"{suffix} series", folder / suffix
    pyramid = {"multiscales": [{"axes": list("tyx"), "datasets": [{"path": "0"}]}]}
    group = zarr.create_group(folder / "a.zarr", attributes=pyramid)
    group.create_array("0", data=movie, chunks=(1, 256, 256))
    yield "OME-Zarr", folder / "a.zarr"


def read(path):
    stack = cellsieve.open_image(path)
    return [stack.frame(t) for t in range(stack.geometry.frame_count)]


def milliseconds(work):
    """Return the CPU time of a second call, when everything has been imported."""
    work(0)
    start = time.process_time()
    work(1)
    return 1000 * (time.process_time() - start)


def timings(folder, frames, copies):
    colony = cellsieve.simulate_colony(1, shape=(256, 256), cells=60, founders=30, frames=frames)
    movie = np.tile(colony.stack.data, (1, copies, copies))
    for name, path in write_formats(folder, movie):
        yield f"read {name}", milliseconds(lambda _, path=path: read(path))
    bordered = np.pad(movie, [(0, 0), (9, 0), (0, 9)])
    for name, pixels in ("clean", movie), ("with a border", bordered):
        yield f"invalid pixels, {name}", milliseconds(lambda _, p=pixels: list(map(faults_of, p)))
    labels = colony.truth.labels
    steps = np.arange(copies**2).reshape(1, copies, copies).repeat(256, 1).repeat(256, 2)
    labels = np.tile(labels, (1, copies, copies))
    labels = np.where(labels > 0, labels + steps * labels.max(), 0)
    result = cellsieve.measure(cellsieve.Stack(movie, "TYX"), labels, track=True)

    def export(kind, number):
        cellsieve.export(result, kind, folder / f"{kind}{number}.zip")

    for kind in EXPORTS:
        yield f"export {kind}", milliseconds(partial(export, kind))
    yield "(objects)", len(result.objects)


def main():
    columns = []
    for size in SIZES.values():
        with tempfile.TemporaryDirectory() as name:
            columns.append(dict(timings(Path(name), *size)))
    print("| CPU ms |", " | ".join(SIZES), "|\n|---|---|---|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.1f}" for column in columns), "|")


if __name__ == "__main__":
    main()
