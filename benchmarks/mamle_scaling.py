"""MAMLE's time and peak memory on mosaics: python benchmarks/mamle_scaling.py [SIDE ...]

Each figure is the whole command, from start-up to the written table, width estimate included.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import command_cost, save_image

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.mamle.method import segmenter
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.simulate.colony import simulate_colony

TILE = 500
SIDES = (1000, 2500, 5000, 10000)
# Both give over 200,000 cells at the largest side.
FIELDS = {
    "lawn": {"layout": "lawn", "modality": "phase"},
    "separate": {"layout": "separate", "modality": "fluorescence", "form": "cocci", "cells": 520},
}


def mosaic(field, side):
    """Mirror one simulated tile, so that cells run on across the joins."""
    tile = np.asarray(simulate_colony(0, shape=(TILE, TILE), **field).stack.data)
    return Stack(np.pad(tile, (0, side - TILE), mode="symmetric"), "YX")


def segmenting_seconds(stack, modality):
    """Return the least CPU time of three runs, with no files and no measurements."""
    method, times = segmenter(MamleSettings(modality=modality), None), []
    for _ in range(3):
        start = time.process_time()
        method.segment(stack.frame(), method.calibrate(stack))
        times.append(time.process_time() - start)
    return min(times)


def main(sides):
    for name, field in FIELDS.items():
        seconds = segmenting_seconds(mosaic(field, 1000), field["modality"])
        print(f"{name}: one megapixel is segmented in {seconds:.3f} CPU s")
        for side in sides:
            with tempfile.TemporaryDirectory() as scratch:
                image, out = Path(scratch, "mosaic.tif"), Path(scratch, "out")
                save_image(image, mosaic(field, side))
                cost = command_cost("mamle", image, "--modality", field["modality"], "-o", out)
                cells = len(pd.read_csv(out / "objects.csv", usecols=["label"]))
            print(
                f"{name} {side} x {side}: {cells} cells, {cost.cpu_seconds:.1f} CPU s "
                f"({cost.cpu_seconds / side**2 * 1e6:.2f} a megapixel), {cost.peak_gb:.2f} GB",
                flush=True,
            )


if __name__ == "__main__":
    main([int(side) for side in sys.argv[1:]] or SIDES)
