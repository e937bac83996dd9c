"""Measure cellsieve's accuracy on folders of images and masks, and write the tables.

A FOLDER holds images/NAME.* and masks/NAME.* (or truth/NAME.*). docs/accuracy.md describes what
else it may hold, and how each figure is measured.
"""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

import cellsieve
from benchmarks.accuracy.sets import ImageSet
from benchmarks.accuracy.tables import page
from benchmarks.accuracy.trials import WAYS, run, trials


def parse(words):
    parser = argparse.ArgumentParser("python -m benchmarks.accuracy", description=__doc__)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="FOLDER")
    add("-o", "--out", required=True, type=Path, help="the Markdown file to write")
    add("--ways", nargs="+", choices=WAYS, default=WAYS, help="what to try; by default, all")
    add("--method", choices=["agita", "mamle"], help="by default, AGITA in 3D and MAMLE in 2D")
    add("--track", action="store_true", help="also track the movies that have masks")
    add(
        "--draw", action="store_true", help="draw examples from the masks even if a set has its own"
    )
    add("--seed", type=int, default=0, help="for the clicks and outlines that are drawn")
    add("--workers", type=int, default=2, help="how many trials run side by side")
    add(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="keep each trial's figures here, and do not repeat a trial that is here already",
    )
    add("--axes", help="the images' axes, such as TYX, if their files do not say")
    add("--channel", type=int, help="the channel to segment, from 0")
    add("--voxel-size", type=float, nargs="+", metavar="UM", help="Z, Y and X, or Y and X")
    return parser.parse_args(words)


def main(words=None):
    options = parse(words)
    reading = {"axes": options.axes, "channel": options.channel, "voxel_um": options.voxel_size}
    given = {name: value for name in ("method", "track", "draw") if (value := vars(options)[name])}
    sets = [ImageSet(folder.resolve(), reading, given) for folder in options.folders]
    figures, waiting = {images.folder: {} for images in sets}, []
    for trial in (trial for images in sets for trial in trials(images, options.ways)):
        if options.keep and (file := kept_file(trial, options)).exists():
            figures[trial.images.folder][trial.way] = json.loads(file.read_text("utf-8"))
        else:
            waiting.append(trial)
    options.out.write_text(page(sets, figures), "utf-8")
    for trial, found in finished(waiting, options):
        print(f"{trial.images.folder.name}, {trial.way}: {json.dumps(found)}", flush=True)
        if options.keep and "failed" not in found:
            options.keep.mkdir(parents=True, exist_ok=True)
            kept_file(trial, options).write_text(json.dumps(found), "utf-8")
        figures[trial.images.folder][trial.way] = found
        options.out.write_text(page(sets, figures), "utf-8")
    return int(any("failed" in found for ways in figures.values() for found in ways.values()))


def kept_file(trial, options):
    drawn = "drawn-" * options.draw
    name = f"{trial.images.folder.name}.{trial.images.method}.{trial.way}.{drawn}{options.seed}"
    return options.keep / f"{name}.json"


def finished(waiting, options):
    """Yield each trial with its figures. They start way by way, so a stopped run fills columns."""
    if options.workers == 1:
        pool = ThreadPoolExecutor(1)
    else:
        pool = ProcessPoolExecutor(options.workers, get_context("spawn"))
    ordered = sorted(waiting, key=lambda trial: options.ways.index(trial.way))
    futures = {pool.submit(run, trial, options.seed): trial for trial in ordered}
    try:
        for future in as_completed(futures):
            try:
                yield futures[future], future.result()
            except cellsieve.InputError as error:
                yield futures[future], {"failed": str(error)}
    finally:
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except cellsieve.InputError as error:
        sys.exit(str(error))
