"""Simulate the files in this folder: python sample_data/make.py"""

from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

import cellsieve
from cellsieve.io.results.label_tiff import write_labels
from cellsieve.io.tables import write_table
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo

HERE = Path(__file__).parent


def save(name, simulation, clicks_per_class):
    stack = simulation.stack
    pixels = np.asarray(stack.data)
    *depth, height, width = stack.voxel_um
    metadata = {"axes": stack.axes, "unit": "um", "finterval": stack.interval_s}
    tifffile.imwrite(
        HERE / f"{name}.tif",
        np.round(pixels * (255 / pixels.max())).astype(np.uint8),
        imagej=True,
        compression="zlib",
        resolution=(1 / width, 1 / height),
        metadata=metadata | dict(zip(["spacing"], depth, strict=False)),
    )
    rows = [
        (f"{name}.tif", click.t, *("", *click.point)[-3:], click.class_name)
        for click in simulation.clicks(clicks_per_class)
    ]
    clicks = pd.DataFrame(rows, columns=["image", "t", "z", "y", "x", "class"])
    write_table(clicks, HERE / f"{name}_clicks.csv")


if __name__ == "__main__":
    save("embryo", simulate_embryo(1, shape=(16, 96, 96), frames=24, cells=(4, 14)), 6)
    cellsieve.write_model(cellsieve.train(HERE / "embryo_clicks.csv"), HERE / "embryo_model.json")
    colony = simulate_colony(
        1, shape=(224, 224), modality="phase", frames=16, founders=24, cells=60
    )
    save("colony", colony, 20)
    write_labels(HERE / "colony_truth.tif", colony.stack.geometry, colony.truth.movie.frame)
