"""MAMLE's time and peak memory on mosaics: python benchmarks/mamle_scaling.py [SIDE ...]

Each figure is the whole command, from start-up to the written table, width estimate included.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import command_cost, save_image

from cellsieve.engine.data.stack import Stack
from cellsieve.simulate.colony import simulate_colony

TILE = 500
SIDES = (2500, 10000)
FIELDS = {
    "lawn": {"layout": "lawn", "modality": "phase"},
    "lawn of thin cells": {"layout": "lawn", "modality": "phase", "cell_width": 6},
    "wide cells": {"layout": "lawn", "modality": "fluorescence", "cell_width": 30},
}


def mosaic(field, side):
    """Mirror one simulated tile, so that cells run on across the joins."""
    tile = np.asarray(simulate_colony(0, shape=(TILE, TILE), **field).stack.data)
    return Stack(np.pad(tile, (0, side - TILE), mode="symmetric"), "YX")


def main(sides):
    for name, field in FIELDS.items():
        for side in sides:
            with tempfile.TemporaryDirectory() as scratch:
                image, out = Path(scratch, "mosaic.tif"), Path(scratch, "out")
                save_image(image, mosaic(field, side))
                cost = command_cost("mamle", image, "-o", out)
                cells = len(pd.read_csv(out / "objects.csv", usecols=["label"]))
            print(
                f"{name} {side} x {side}: {cells} cells, {cost.seconds:.1f} s "
                f"({cost.seconds / side**2 * 1e6:.2f} a megapixel), "
                f"{cost.cpu_seconds:.0f} CPU s, {cost.peak_gb:.2f} GB",
                flush=True,
            )


if __name__ == "__main__":
    main([int(side) for side in sys.argv[1:]] or SIDES)
