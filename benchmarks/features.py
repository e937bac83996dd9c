"""Each feature through the API and the command line, on a small input and one ten times larger."""

import csv
import tempfile
from collections import defaultdict
from pathlib import Path

from timing import command_cost, save_image, timed

import cellsieve
from cellsieve.engine.edit.editor import Editor
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import METHODS, method_of
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo

SEED = 3141


def save_clicks(path, image, clicks):
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["image", "t", "z", "y", "x", "class"])
        for click in clicks:
            table.writerow([image.name, click.t, *("", *click.point)[-3:], click.class_name])
    return path


def measure(method, simulation, folder):
    """Yield each feature's name, route and seconds."""
    image = save_image(folder / "image.tif", simulation.stack)
    clicks = simulation.clicks(10 if method == "agita" else 30, SEED)
    table, model_file = save_clicks(folder / "clicks.csv", image, clicks), folder / "model.json"
    segment, out = getattr(cellsieve, method), folder / "out"

    stack, seconds = timed(cellsieve.open_image, image)
    yield "open", "API", seconds
    yield "open", "CLI", command_cost("info", image).seconds
    model, seconds = timed(cellsieve.train, table, method)
    yield "train", "API", seconds
    yield "train", "CLI", command_cost("train", table, "--method", method, "-o", model_file).seconds
    last = clicks[-1]
    frame = stack.frame(last.t)
    sampler = method_of(model.settings).sampler(frame, model)
    yield "click", "API", timed(sampler.propose, last.point, last.class_name)[1]
    yield "preview", "API", timed(segment, stack, model, frames=range(last.t, last.t + 1))[1]

    # MAMLE is timed as it is mostly used, with no model; its paper preset on one frame of BM3D.
    given, words = ([model], ["--model", model_file]) if method == "agita" else ([], [])
    result, seconds = timed(segment, stack, *given)
    yield "segment", "API", seconds
    yield "segment", "CLI", command_cost(method, image, *words, "-o", out).seconds
    paper = "paper preset, one frame"
    yield paper, "API", timed(segment, stack, *given, preset="paper", frames=range(1))[1]
    words += ["--preset", "paper", "--frames", "0"]
    yield paper, "CLI", command_cost(method, image, *words, "-o", folder / "paper").seconds

    labels = result.movie.frame(last.t)
    kind = METHODS[method].measurements
    yield "measure one frame", "API", timed(measure_objects, frame, labels, kind)[1]
    yield "track", "API", timed(cellsieve.track, result)[1]
    yield "track", "CLI", command_cost("track", out).seconds
    yield "edit", "API", timed(Editor(result, stack).delete, [int(labels.max())])[1]
    yield "save", "API", timed(cellsieve.write_result, result, folder / "saved")[1]
    yield "reopen", "API", timed(cellsieve.read_result, folder / "saved")[1]
    yield "report", "API", timed(cellsieve.report, result, folder / "report.html")[1]
    yield "report", "CLI", command_cost("report", out).seconds


def simulation(method, scale):
    if method == "agita":
        return simulate_embryo(SEED, shape=(24, 192, 192), frames=12 * scale, cells=(8, 24))
    side = round(256 * scale**0.5)
    return simulate_colony(
        SEED, shape=(side, side), frames=12, founders=10 * scale, cells=20 * scale
    )


if __name__ == "__main__":
    print(f"cellsieve --help: {min(command_cost('--help').seconds for _ in range(5)):.2f} s")
    for method in ("agita", "mamle"):
        rows = defaultdict(dict)
        # The small input runs twice, and the first pass pays for imports and compilation.
        for scale in (1, 1, 10):
            with tempfile.TemporaryDirectory() as scratch:
                for name, route, seconds in measure(
                    method, simulation(method, scale), Path(scratch)
                ):
                    rows[name][route, scale] = f"{seconds:.3f}"
        print(f"\n| {method.upper()}, s | API | API, 10x | CLI | CLI, 10x |\n|---|---|---|---|---|")
        for name, row in rows.items():
            cells = [row.get((route, scale), "") for route in ("API", "CLI") for scale in (1, 10)]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
