"""AGITA on simulated embryos: both presets, the number of clicks, each setting, and its delays.

python benchmarks/agita_accuracy.py [SEED]; without a seed, a fresh one is drawn and printed.
Every model is taught on one embryo and judged on another.
"""

import secrets
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import cellsieve
from cellsieve.engine.agita import method
from cellsieve.engine.score import Score, score
from cellsieve.engine.training.model import Model
from cellsieve.simulate.embryo import simulate_embryo

PLOT = Path(__file__).parents[1] / "docs" / "images" / "agita_accuracy.png"
CLICKS = (1, 2, 3, 5, 10, 20)
SETTINGS = {
    "sensitivity": (0, 0.2, 0.35, 0.5, 0.65, 0.8, 1),
    "outline_level": (0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9),
}
MEASURES = ("detection F-score", "F1 at IoU 0.5", "phases right")


def cpu_timed(function, *arguments):
    start = time.process_time()
    value = function(*arguments)
    return value, time.process_time() - start


def exam(simulation, every):
    """Return some frames with their true labels, and the true class of each label."""
    times = range(simulation.stack.geometry.frame_count - 1, -1, -every)
    frames = [(simulation.stack.frame(t), simulation.truth.movie.frame(t)) for t in times]
    return frames, simulation.truth.objects.set_index("label")["class"]


def judge(model, frames, classes, **settings):
    """Return `MEASURES`, the merged nuclei and the CPU seconds of each frame.

    A nucleus is detected if a found object's centroid lies in it.
    """
    segmenter = method.segmenter(model.settings.model_copy(update=settings), model)
    total, right, seconds = Score(), {}, []
    for frame, truth in frames:
        (labels, predictions), spent = cpu_timed(segmenter.segment, replace(frame), {})
        total += score(truth, labels)
        seconds.append(spent)
        voxels = np.nonzero(labels)
        owners = labels[voxels] - 1
        centres = [
            np.rint(np.bincount(owners, x) / np.bincount(owners)).astype(int) for x in voxels
        ]
        hits = zip(truth[*centres], predictions["class"], strict=True)
        right |= {label: classes[label] == name for label, name in hits if label}
    detection = 2 * len(right) / (total.true + total.found)
    phases = sum(right.values()) / max(len(right), 1)
    return (detection, total.f1, phases), total.under_segmented, seconds


def line(measures):
    return ", ".join(f"{name} {value:.3f}" for name, value in zip(MEASURES, measures, strict=True))


def presets(seed):
    clicks, (frames, classes) = (
        simulate_embryo(seed).clicks(20, seed),
        exam(simulate_embryo(seed + 1), 9),
    )
    print(f"31x512x512, 4 to 90 nuclei, 20 clicks a class; {len(frames)} frames judged")
    for preset in ("paper", "default"):
        model = cellsieve.train(clicks, preset=preset)
        measures, merged, seconds = judge(model, frames, classes)
        print(f"  {preset}: {line(measures)}, {merged} merged;", end=" ")
        print(f"CPU s a frame: mean {np.mean(seconds):.2f}, most {max(seconds):.2f}", flush=True)
    delays(model, clicks[::10])


def delays(model, clicks):
    timings = []
    for click in clicks:
        sampler, preparing = cpu_timed(method.sampler, click.stack.frame(click.t), model)
        timings.append((preparing, cpu_timed(sampler.propose, click.point)[1]))
    for name, ms in zip(("preparing a frame", "a click"), 1e3 * np.transpose(timings), strict=True):
        print(f"  {name}, CPU ms: median {np.median(ms):.0f}, most {max(ms):.0f}")
    doubled = Model.model_validate_json(model.with_samples(*model.samples).model_dump_json())
    for when in ("just loaded", "again"):
        seconds = cpu_timed(method.segmenter, doubled.settings, doubled)[1]
        print(f"  training on {len(doubled.samples)} samples, {when}: {seconds:.2f} CPU s")


def curves(seed):
    taught, fresh = (
        simulate_embryo(each, shape=(31, 192, 192), frames=64, crowding=0.6)
        for each in (seed, seed + 1)
    )
    frames, classes = exam(fresh, 7)
    models = {count: cellsieve.train(taught.clicks(count, seed)) for count in CLICKS}
    results = {"clicks a class": {n: judge(m, frames, classes)[0] for n, m in models.items()}}
    for name, values in SETTINGS.items():
        results[name] = {v: judge(models[20], frames, classes, **{name: v})[0] for v in values}

    print("31x192x192, crowded")
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    for axes, (name, curve) in zip(
        figure.subplots(1, 3, sharey=True), results.items(), strict=True
    ):
        for value, measures in curve.items():
            print(f"  {name} {value}: {line(measures)}")
        axes.plot(list(curve), list(curve.values()), marker="o", markersize=3, label=MEASURES)
        axes.set(xlabel=name.replace("_", " "), ylim=(0.5, 1.01))
        axes.grid(alpha=0.3)
    figure.axes[0].legend(loc="lower right", frameon=False)
    figure.axes[0].set_xticks(CLICKS)
    figure.savefig(PLOT, dpi=110)


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else secrets.randbelow(10**6)
    print(f"seed {seed}")
    presets(seed)
    curves(seed)
