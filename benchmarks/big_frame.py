"""Memory and time of `cellsieve agita` on one large frame: python benchmarks/big_frame.py [Z Y X]

The frame has the density of 100,000 nuclei in 500 x 2048 x 2048 voxels.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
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


def main(shape):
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
        run = subprocess.Popen(["cellsieve", "agita", image, "--model", saved, "-o", out])
        used = os.wait4(run.pid, 0)[2]
        found = len(pd.read_csv(out / "objects.csv"))
    print(f"{shape}: {found} nuclei, {used.ru_maxrss / 1e6:.2f} GB, {used.ru_utime:.0f} CPU s")


if __name__ == "__main__":
    main(tuple(map(int, sys.argv[1:])) or (108, 1026, 1026))
