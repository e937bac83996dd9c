"""Each feature through the API and the command line, on a small input and one ten times larger.

python benchmarks/features.py [agita] [mamle] [folders]; each part takes about a minute.
"""

import csv
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

from timing import command_cost, save_image, timed

import cellsieve
from cellsieve.engine.methods import method_of

SEED = 3141


class Clock:
    """Notes the seconds of each feature by its route and the size of its input."""

    def __init__(self):
        self.rows, self.scale, self.with_commands = defaultdict(dict), 1, True

    def api(self, name, function, *arguments, **keywords):
        value, self.rows[name]["API", self.scale] = timed(function, *arguments, **keywords)
        return value

    def cli(self, name, *words):
        if self.with_commands:
            self.rows[name]["CLI", self.scale] = command_cost(*words).seconds


def save_clicks(path, image, clicks):
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["image", "t", "z", "y", "x", "class"])
        for click in clicks:
            table.writerow([image.name, click.t, *("", *click.point)[-3:], click.class_name])
    return path


def simulation(method, scale):
    if method == "agita":
        shape = (24, 192, 192)
        return cellsieve.simulate_embryo(SEED, shape=shape, frames=4 * scale, cells=(8, 24))
    side = round(256 * scale**0.5)
    return cellsieve.simulate_colony(
        SEED, shape=(side, side), frames=12, founders=10 * scale, cells=20 * scale
    )


def one_movie(method, clock, folder):
    """From a movie's file to its figures."""
    api, cli, simulated = clock.api, clock.cli, simulation(method, clock.scale)
    image = save_image(folder / "image.tif", simulated.stack)
    clicks = simulated.clicks(10 if method == "agita" else 30, SEED)
    table, model_file = save_clicks(folder / "clicks.csv", image, clicks), folder / "model.json"
    segment, out, saved = getattr(cellsieve, method), folder / "out", folder / "saved"

    stack = api("open", cellsieve.open_image, image)
    cli("open", "info", image)
    model = api("train", cellsieve.train, table, method)
    cli("train", "train", table, "--method", method, "-o", model_file)
    api("estimate", cellsieve.estimate, model)
    api("save the model", cellsieve.write_model, model, folder / "copy.json")
    api("open the model", cellsieve.read_model, folder / "copy.json")
    last = clicks[-1]
    sampler = method_of(model.settings).sampler(stack.frame(last.t), model)
    api("click", sampler.propose, last.point, last.class_name)
    api("preview", segment, stack, model, frames=range(last.t, last.t + 1))
    if method == "mamle":
        api("learn the shape", cellsieve.learn_shape, stack)
        cli("learn the shape", "learn-shape", image, "-o", folder / "shape.json")

    # MAMLE is timed as it is mostly used, with no model.
    given, words = ([model], ["--model", model_file]) if method == "agita" else ([], [])
    result = api("segment", segment, stack, *given)
    cli("segment", method, image, *words, "-o", out)
    if method == "agita" or clock.scale == 1:  # BM3D takes over 20 s on the larger frame.
        api("paper preset, one frame", segment, stack, *given, preset="paper", frames=range(1))

    api("track", cellsieve.track, result)
    cli("track", "track", out)
    api("delete an object", cellsieve.Editor(result, stack).delete, [result.objects["label"].max()])
    api("save", cellsieve.write_result, result, saved)
    api("reopen", cellsieve.read_result, saved)
    labels = saved / "labels.tif"
    api("measure given labels", cellsieve.measure, image, labels)
    cli("measure given labels", "measure", image, "--labels", labels, "-o", folder / "given")
    api("score", cellsieve.score, simulated.truth, saved)
    cli("score", "score", labels, out / "image")
    for kind in ("ome-zarr", "ctc", "geff", "imagej"):
        api(f"export {kind}", cellsieve.export, result, kind, folder / f"{kind}.export")
    cli("export ome-zarr", "export", out, "--format", "ome-zarr")
    api("overlay movie", cellsieve.save_overlay, result, folder / "movie.mp4", stack)
    cli("overlay movie", "overlay", out / "image", "-o", folder / "command.mp4")
    api("report", cellsieve.report, result, folder / "report.html")
    cli("report", "report", out)


def many_results(clock, folder):
    """From a folder of small images to a comparison of their two conditions."""
    api, cli, out = clock.api, clock.cli, folder / "out"
    colonies = [cellsieve.simulate_colony(SEED + n, shape=(128, 128), cells=20) for n in range(15)]
    for n in range(30 * clock.scale):
        day = folder / "images" / ("WT", "mutant")[n % 2] / f"day{n % 3}"
        day.mkdir(parents=True, exist_ok=True)
        save_image(day / f"field{n}.tif", colonies[n % len(colonies)].stack)
    api("segment", cellsieve.run_batch, "mamle", folder / "images", out)
    cli("segment", "mamle", folder / "images", "-o", folder / "command")
    api("segment again", cellsieve.run_batch, "mamle", folder / "images", out)
    cli("segment again", "mamle", folder / "images", "-o", out)
    api("conditions", cellsieve.set_conditions, out, medium="LB")
    cli("conditions", "conditions", out)
    api("gate", cellsieve.set_gate, out, "length_um > 1")
    cli("gate", "gate", out, "--gate", "length_um > 2")
    api("summarise", cellsieve.summarise, out, out)
    cli("summarise", "summarise", out)
    api("plot", cellsieve.save_plot, out, "comparison", folder / "plot.svg", "length_um")
    cli("plot", "plot", out, "comparison", "length_um", "-o", folder / "command.svg")
    api("report", cellsieve.report, out, folder / "report.html")
    cli("report", "report", out)
    first = next(out.glob("*/run.json")).parent
    api("save one", cellsieve.write_result, cellsieve.read_result(first), first, overwrite=True)


PARTS = {
    "agita": ("AGITA", partial(one_movie, "agita")),
    "mamle": ("MAMLE", partial(one_movie, "mamle")),
    "folders": ("30 and 300 images", many_results),
}

if __name__ == "__main__":
    for title, run in map(PARTS.get, sys.argv[1:] or PARTS):
        clock = Clock()
        # The first pass pays for imports and compilation.
        for clock.scale, clock.with_commands in ((1, False), (1, True), (10, True)):
            with tempfile.TemporaryDirectory() as scratch:
                run(clock, Path(scratch))
        print(f"\n| {title}, s | API | API, 10x | CLI | CLI, 10x |\n|---|---|---|---|---|")
        for name, row in clock.rows.items():
            seconds = (row.get((route, scale)) for route in ("API", "CLI") for scale in (1, 10))
            cells = ["" if each is None else f"{each:.3f}" for each in seconds]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
