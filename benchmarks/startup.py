"""What a command costs besides its images: the first run, each start, and each of 1,000 files."""

import compileall
import os
import tempfile
from pathlib import Path

import numpy as np
from timing import command_cost, save_image

import cellsieve

SEED = 1618
SAMPLES = Path(__file__).resolve().parents[1] / "sample_data"
REPEATS = 3


def show(name, *costs):
    cost = min(costs)
    print(f"| {name} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} |", flush=True)


def first_results(scratch):
    commands = {
        "mamle": [SAMPLES / "colony.tif"],
        "agita": [SAMPLES / "embryo.tif", "--model", SAMPLES / "embryo_model.json"],
    }
    # MAMLE comes last, so that its compiled code is in the cache for the small files.
    for method in ("agita", "mamle"):
        os.environ["NUMBA_CACHE_DIR"] = str(scratch / f"compiled for {method}")
        words = [method, *commands[method], "--frames", "0", "-o"]
        cold, *warm = (command_cost(*words, scratch / f"{method}{n}") for n in range(1 + REPEATS))
        show(f"`{method}`, one frame of the sample, nothing compiled yet", cold)
        show("The same, later", *warm)


def small_files(scratch):
    colonies = [cellsieve.simulate_colony(SEED + n, shape=(128, 128), cells=20) for n in range(20)]
    folder, rng = scratch / "files", np.random.default_rng(SEED)
    folder.mkdir()
    for n in range(1000):
        stack = colonies[n % len(colonies)].stack
        # No two files are alike, so that no cache can help.
        pixels = stack.frame(0).channels[0] + rng.integers(0, 2, (128, 128), np.uint16)
        save_image(folder / f"field{n}.tif", cellsieve.open_image(pixels, voxel_um=stack.voxel_um))
    words = ["mamle", folder, "-o", scratch / "out"]
    show("`mamle`, 1,000 files of 128x128", command_cost(*words))
    show("The same again, with the results there", command_cost(*words))


if __name__ == "__main__":
    # As after an install with pip.
    compileall.compile_dir(Path(cellsieve.__file__).parent, quiet=1)
    print("| From the command's start to its end | s | CPU s |\n|---|---|---|")
    show("`--help`", *(command_cost("--help") for _ in range(REPEATS)))
    with tempfile.TemporaryDirectory() as temporary:
        first_results(Path(temporary))
        small_files(Path(temporary))
