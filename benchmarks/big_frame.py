"""Memory and time of `cellsieve agita` on one large frame, and of its report and export.

    python benchmarks/big_frame.py [Z Y X [OPTION...]]

The frame has the density of 100,000 nuclei in 500 x 2048 x 2048 voxels. The options, such as
`--workers 2`, go to the command. The digest of the result must not depend on them.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import tifffile
from scipy import ndimage

import cellsieve

PITCH, RADIUS, BLOCK = 27, 9, 4  # voxels, voxels, and nuclei along a side of the repeated block


def block():
    """Return a cube of nuclei that can be repeated, and their centres."""
    rng = np.random.default_rng(0)
    centres = (np.argwhere(np.ones((BLOCK,) * 3)) + 0.5) * PITCH + rng.uniform(-3, 3, (BLOCK**3, 3))
    empty = np.ones((BLOCK * PITCH,) * 3, bool)
    empty[*centres.astype(int).T] = False
    light = ndimage.gaussian_filter(100.0 * (ndimage.distance_transform_edt(empty) < RADIUS), 1)
    return (100 + rng.poisson(10 + light)).astype(np.uint16), centres.astype(int)


def measure(*words):
    """Run a command, and print its time and the most memory that all its processes held at once."""
    run, peak, before = (
        psutil.Popen(["cellsieve", *words], stdout=subprocess.DEVNULL),
        0,
        os.times(),
    )
    while run.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (run, *run.children(True))))
        time.sleep(0.05)
    used = np.subtract(os.times(), before)
    cost = f"{peak / 1e9:.2f} GB, {used[2:4].sum():.0f} CPU s, {used[4]:.0f} s"
    print(f"{words[0]}: exit {run.returncode}, {cost}", flush=True)


def main(shape, options):
    cube, centres = block()
    stack = cellsieve.Stack(cube, "ZYX")
    model = cellsieve.train([cellsieve.Click(stack, 0, tuple(c), "nucleus") for c in centres[::9]])
    across = np.ix_(*(np.arange(size) % len(cube) for size in shape[1:]))
    planes = (cube[z % len(cube)][across] for z in range(shape[0]))
    with tempfile.TemporaryDirectory() as name:
        image, saved, out = (Path(name, file) for file in ("big.tif", "model.json", "out"))
        tifffile.imwrite(
            image, planes, shape=shape, dtype="u2", bigtiff=True, metadata={"axes": "ZYX"}
        )
        cellsieve.write_model(model, saved)
        measure("agita", image, "--model", saved, "-o", out, *options)
        files = (out / "big" / file for file in ("objects.csv", "labels.tif"))
        digest = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:8]
        print(
            f"{shape}: {len(pd.read_csv(out / 'objects.csv'))} nuclei, digest {digest}", flush=True
        )
        measure("report", out)
        measure("export", out, "--format", "ome-zarr")


if __name__ == "__main__":
    main(tuple(map(int, sys.argv[1:4])) or (108, 756, 756), sys.argv[4:])
