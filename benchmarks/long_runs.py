"""Memory over a long movie and one ten times longer, and start-up over 1,000 small files."""

import tempfile
from pathlib import Path

from timing import command_cost, save_image

import cellsieve
from cellsieve.simulate.colony import simulate_colony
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


def small_files(scratch):
    colonies = [simulate_colony(SEED + n, shape=(128, 128), cells=20).stack for n in range(20)]
    print("\n| 128x128 files | options | s | ms a file |\n|---|---|---|---|")
    for number, (count, options) in enumerate([(1, []), (1000, []), (1000, ["--workers", "1"])]):
        folder = scratch / f"files{number}"
        folder.mkdir()
        for n in range(count):
            save_image(folder / f"field{n}.tif", colonies[n % len(colonies)])
        seconds = command_cost("mamle", folder, *options, "-o", folder / "out").seconds
        print(f"| {count} | {' '.join(options)} | {seconds:.1f} | {1000 * seconds / count:.0f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        movies(Path(folder))
        small_files(Path(folder))
