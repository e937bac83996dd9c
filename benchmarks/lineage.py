"""Tracking: its accuracy by py-ctcmetrics beside laptrack's, phase errors, and speed."""

import argparse
import contextlib
import io
import secrets
import subprocess
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from ctc_metrics import evaluate_sequence
from peers import HERE, PYTHON, install_peers
from timing import timed

import cellsieve
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.label_movie import LabelMovie
from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.columns import positions, radii
from cellsieve.engine.lineage.track import track
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of
from cellsieve.io.export.ctc import ctc_tracks
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo
from cellsieve.simulate.monolayer import simulate_monolayer

# The farthest that laptrack may link, in radii. It is given the best of these for each movie.
LAPTRACK_REACHES = 1.5, 2.5, 4


def colony(seed, modality="phase"):
    return simulate_colony(seed, shape=(640, 640), cells=500, frames=90, modality=modality, drift=2)


MOVIES = {
    "embryo": partial(simulate_embryo, shape=(31, 256, 256), drift=1),
    "monolayer": simulate_monolayer,
    "phase": colony,
    "fluorescence": partial(colony, modality="fluorescence"),
}


def true_labels(simulation):
    """Return the true outlines as a segmenter would, with no phases and no lineage."""
    run, movie = simulation.truth.run, simulation.truth.movie
    tables = []
    for t in range(run.geometry.frame_count):
        labels = movie.frame(t)
        frame = Frame((labels > 0,), run.geometry.spacing, run.geometry.unit, t=t)
        tables.append(measure_objects(frame, labels, method_of(run.settings).measurements))
    objects = pd.concat(tables, ignore_index=True).assign(**{"class": "cell"})
    return Result(run.model_copy(update={"classes": ()}), movie, objects)


def lineages(simulation, seed):
    """Yield each way to a lineage: its name, its result, and its time over segmenting alone."""
    exact = true_labels(simulation)
    track(exact)
    yield "true outlines", exact, ""
    stack = replace(simulation.stack, data=np.asarray(simulation.stack.data))
    segment = partial(cellsieve.mamle, stack)
    if simulation.truth.run.settings.method == "agita":
        clicks = simulation.clicks(20, seed)
        if stack.name == "monolayer":
            clicks = [click for click in clicks if click.class_name == "interphase"]
        segment = partial(cellsieve.agita, stack, cellsieve.train(clicks))
    segment(frames=range(2), track=True)
    alone, seconds = timed(segment)
    jointly, joint_seconds = timed(segment, track=True)
    yield "one decision", jointly, f"{joint_seconds / seconds:.2f}"
    peers = [by_laptrack(alone, reach) for reach in LAPTRACK_REACHES]
    best, link_seconds = max(peers, key=lambda peer: ctc_scores(simulation.truth, peer[0])["TRA"])
    yield "laptrack after", best, f"{1 + link_seconds / seconds:.2f}"
    _, link_seconds = timed(track, alone)
    yield "linked after", alone, f"{1 + link_seconds / seconds:.2f}"


def by_laptrack(result, reach_in_radii):
    """Return a result with laptrack's links, and the seconds that they took."""
    objects, geometry = result.objects, result.run.geometry
    places = pd.DataFrame(positions(objects, geometry))
    reach = reach_in_radii * np.median(radii(objects, geometry))
    with tempfile.TemporaryDirectory() as scratch:
        table, links = Path(scratch, "objects.csv"), Path(scratch, "links.csv")
        objects[["label", "t"]].join(places).to_csv(table, index=False)
        words = [PYTHON, HERE / "laptrack_worker.py", table, str(reach), links]
        seconds = float(subprocess.check_output(words))
        parents = pd.read_csv(links).groupby("label")["parent_label"].first()
    linked = objects.assign(parent_label=objects["label"].map(parents).astype("Int64"))
    return Result(result.run, result.movie, cellsieve.rebuild_lineage(linked, geometry)), seconds


def ctc_scores(truth, found):
    """Score by py-ctcmetrics. Voxels empty in both are left out: no figure depends on them."""
    with tempfile.TemporaryDirectory() as scratch:
        sides = []
        for result, folder, masks, table in (
            (truth, Path(scratch, "truth", "TRA"), "man_track", "man_track.txt"),
            (found, Path(scratch, "found"), "mask", "res_track.txt"),
        ):
            folder.mkdir(parents=True)
            numbers, tracks = ctc_tracks(result.objects)
            np.savetxt(folder / table, tracks, fmt="%d")
            track_of = np.zeros(result.objects["label"].max() + 1, np.uint16)
            track_of[result.objects["label"]] = numbers
            sides.append((folder / masks, track_of))
        for t in range(truth.run.geometry.frame_count):
            pair = truth.movie.frame(t), found.movie.frame(t)
            used = (pair[0] > 0) | (pair[1] > 0)
            for labels, (stem, track_of) in zip(pair, sides, strict=True):
                tifffile.imwrite(f"{stem}{t:03}.tif", track_of[np.append(0, labels[used])][None])
        with contextlib.redirect_stdout(io.StringIO()):
            metrics = ["DET", "TRA", "BC"]
            return evaluate_sequence(f"{scratch}/found", f"{scratch}/truth", metrics, threads=1)


def phase_errors(truth, found):
    """Count wrong phases before and after decoding, among objects centred in a true nucleus."""
    if "frame_class" not in found.objects:
        return ""
    classes, wrong, judged = truth.objects.set_index("label")["class"], np.zeros(2, int), 0
    for t, objects in found.objects.groupby("t"):
        labels = truth.movie.frame(t)[*objects[["z", "y", "x"]].round().to_numpy(int).T]
        verdicts = objects[["frame_class", "class"]].to_numpy()[labels > 0]
        wrong += (verdicts != classes[labels[labels > 0]].to_numpy()[:, None]).sum(axis=0)
        judged += len(verdicts)
    return f"{wrong[0]} to {wrong[1]} of {judged}"


def accuracy(movies, seeds):
    heads = "Movie", "seed", "way", "TRA", "AOGM", "division F1: same frame", "within 1"
    print(
        "|", " | ".join([*heads, "time over segmenting", "phase errors"]), "|\n" + "|---" * 9 + "|"
    )
    for name in movies:
        for seed in seeds:
            simulation = MOVIES[name](seed)
            for way, result, cost in lineages(simulation, seed):
                scores = ctc_scores(simulation.truth, result)
                figures = [f"{scores['TRA']:.4f}", f"{scores['AOGM']:.0f}"]
                figures += [f"{scores[key] or 0:.3f}" for key in ("BC(0)", "BC(1)")]
                row = [name, str(seed), way, *figures, cost, phase_errors(simulation.truth, result)]
                print("|", " | ".join(row), "|", flush=True)


def side_by_side(result, copies):
    """Repeat a movie along X, so that it has more objects in each frame."""
    geometry, objects = result.run.geometry, result.objects
    width, last = geometry.shape[-1], int(objects["label"].max())
    wide = geometry.model_copy(update={"shape": (*geometry.shape[:-1], width * copies)})
    tables = [
        objects.assign(label=objects["label"] + last * n, x=objects["x"] + width * n)
        for n in range(copies)
    ]
    movie = LabelMovie(wide)
    # Nuclei are tracked from their table alone.
    for t in range(geometry.frame_count * (result.run.settings.method == "mamle")):
        labels = result.movie.frame(t)
        movie.set_frame(t, np.hstack([(labels + last * n) * (labels > 0) for n in range(copies)]))
    run = result.run.model_copy(update={"geometry": wide})
    return Result(run, movie, pd.concat(tables, ignore_index=True))


def speed(seed):
    print("\n| Movie | frames | objects | CPU s | µs an object |\n" + "|---" * 5 + "|")
    embryo = simulate_embryo(seed, shape=(31, 192, 192), drift=1)
    nuclei = true_labels(embryo)
    nuclei.run = embryo.truth.run
    nuclei.objects["class"] = embryo.truth.objects["class"]
    for name, result in ("embryos", nuclei), ("colonies", true_labels(colony(seed))):
        for count in 10_000, 100_000:
            many = side_by_side(result, round(count / len(result.objects)))
            start = time.process_time()
            track(many)
            seconds, size = time.process_time() - start, len(many.objects)
            frames = many.run.geometry.frame_count
            print(f"| {name} | {frames} | {size:,} | {seconds:.1f} | {1e6 * seconds / size:.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(MOVIES)} and speed; all if none")
    parser.add_argument("--seed", type=int, action="append", help="by default, a fresh one")
    asked = parser.parse_args()
    parts, seeds = asked.parts or [*MOVIES, "speed"], asked.seed or [secrets.randbelow(10**6)]
    if unknown := set(parts) - {*MOVIES, "speed"}:
        parser.error(f"there is no part {min(unknown)}")
    if movies := [part for part in parts if part in MOVIES]:
        install_peers()
        accuracy(movies, seeds)
    if "speed" in parts:
        speed(seeds[0])
