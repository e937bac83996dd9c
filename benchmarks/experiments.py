"""The cost of conditions, gates, summaries and figures, at sizes that rise fourfold."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import cellsieve
from cellsieve.engine.data.label_movie import LabelMovie
from cellsieve.engine.data.source import Source

IMAGES, FRAMES = (12, 48, 192), (10, 40, 160)


def cpu_seconds(step):
    start = time.process_time()
    step()
    return time.process_time() - start


def print_table(title, sizes, steps_at):
    """Time each step at each size, after one round that pays for the imports."""
    costs = {}
    for size in (sizes[0], *sizes):
        with tempfile.TemporaryDirectory() as folder:
            for name, step in steps_at(size, Path(folder)).items():
                costs.setdefault(name, {})[size] = cpu_seconds(step)
    print(f"\n| CPU s, by {title} | {' | '.join(map(str, sizes))} |\n|---{'|---' * len(sizes)}|")
    for name, by_size in costs.items():
        print(f"| {name} | {' | '.join(f'{cost:.2f}' for cost in by_size.values())} |")


def experiment_steps(images, folder):
    """Store copies of one field as two conditions with three replicates each."""
    out, sheet, rows = folder / "out", folder / "sheet.csv", []
    for number in range(images):
        run = FIELD.run.model_copy(update={"source": Source(path=str(folder / f"{number}.tif"))})
        cellsieve.write_result(FIELD.view(run=run), out / str(number))
        rows.append((f"{number}.tif", "ab"[number % 2], number % 3))
    pd.DataFrame(rows, columns=["image", "condition", "replicate"]).to_csv(sheet, index=False)
    left = np.indices(FIELD.run.geometry.frame_shape)[1] < 400
    return {
        "Apply a sample sheet": lambda: cellsieve.set_conditions(out, sheet),
        "Set a gate and a region": lambda: cellsieve.set_gate(out, "length_um > 2", region=left),
        "Write the summary tables": lambda: cellsieve.summarise(out, folder),
        "Save a SuperPlot": lambda: cellsieve.save_plot(
            out, "comparison", folder / "plot.svg", "length_um"
        ),
        "Write the report": lambda: cellsieve.report(out, folder / "report.html"),
    }


def movie_steps(frames, folder):
    """Repeat the field as a movie."""
    image, labels = np.asarray(COLONY.stack.data), FIELD.movie.frame(0)
    stack = cellsieve.open_image(
        np.broadcast_to(image, (frames, *image.shape)), axes="TYX", voxel_um=0.1, interval_s=60
    )
    step = len(FIELD.objects)
    movie = LabelMovie(stack.geometry, lambda t: np.where(labels > 0, labels + t * step, 0))
    tables = [FIELD.objects.eval(f"label = label + {t * step}\nt = {t}") for t in range(frames)]
    run = FIELD.run.model_copy(update={"geometry": stack.geometry})
    result = cellsieve.Result(run, movie, pd.concat(tables, ignore_index=True))
    return {
        "Save a time course": lambda: cellsieve.save_plot(
            result, "time course", folder / "plot.svg", "length_um"
        ),
        "Save an overlay movie": lambda: cellsieve.save_overlay(result, folder / "a.mp4", stack),
    }


if __name__ == "__main__":
    COLONY = cellsieve.simulate_colony(41, shape=(512, 512), layout="lawn")
    FIELD = cellsieve.measure(COLONY.stack, COLONY.truth)
    print(f"Each image and frame is 512x512 and has {len(FIELD.objects)} rods.")
    print_table("images", IMAGES, experiment_steps)
    print_table("frames", FRAMES, movie_steps)
