"""Memory over a long movie and one ten times longer."""

import tempfile
from pathlib import Path

from timing import command_cost, save_image

import cellsieve
from cellsieve.simulate.embryo import simulate_embryo

SEED = 1618


def movies(scratch):
    embryo = simulate_embryo(SEED)
    cellsieve.write_model(cellsieve.train(embryo.clicks(20, SEED)), scratch / "model.json")
    frames = [save_image(scratch / f"{t}.tif", embryo.stack, [t]) for t in range(160)]
    print("| 31x512x512 frames | s | s a frame | peak GB |\n|---|---|---|---|")
    for repeats in (1, 10):
        # A file per time point, linked, so that the longer movie takes no 26 GB of disk.
        movie = scratch / f"movie{repeats}"
        movie.mkdir()
        for t in range(160 * repeats):
            (movie / f"t{t}.tif").hardlink_to(frames[t // repeats])
        model = ["--model", scratch / "model.json"]
        cost = command_cost("agita", movie, "--sequence", *model, "-o", scratch / "out")
        per_frame = cost.seconds / (160 * repeats)
        print(f"| {160 * repeats} | {cost.seconds:.0f} | {per_frame:.3f} | {cost.peak_gb:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        movies(Path(folder))
