"""MAMLE's F1 on simulated cells: by preset, by kind, across each setting, and by number of clicks.

python benchmarks/mamle_accuracy.py; the plots go to docs/images. The paper preset denoises by
non-local means here, since BM3D would take most of an hour.
"""

import dataclasses
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import cellsieve
from cellsieve.engine.score import Score, score
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.field import simulate_field

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SEEDS = (11, 12)
MODALITIES = ("fluorescence", "phase", "membrane", "brightfield")
PAPER = {"preset": "paper", "denoise": "non-local-means"}
SWEEPS = {
    "cell_width": ((6, 7, 8.5, 10, 12, 14, 17), {}),
    "division": ((0, 0.2, 0.35, 0.5, 0.65, 0.8, 1), {}),
    "max_cell_area": ((150, 250, 350, 500, 700), PAPER),
    "edge_scales": ((2, 3, 5, 7, 9), PAPER),
    "decomposition_levels": ((1, 2, 3, 4, 5), PAPER),
    "threshold_window": ((20, 40, 80, 160, 320), PAPER),
}
CLICKS = (0, 2, 5, 10, 20, 40)
KIND_WIDTHS = {"rods": 11, "cocci": 11, "chains": 11, "channels": 12, "yeast": 22, "traps": 22}
KIND_WIDTHS |= {"nuclei": 18, "flat": 36, "epithelium": 18}


def colonies(modality, form="rods", seeds=SEEDS):
    return [simulate_colony(seed, shape=(320, 320), modality=modality, form=form) for seed in seeds]


def f1(fields, **options):
    found = (cellsieve.mamle(field.stack, **options).labels for field in fields)
    truths = (field.truth.labels for field in fields)
    return sum(map(score, truths, found), Score()).f1


def sized_clicks(field, count):
    """Click on random cells, each with the area that a user would settle on."""
    labels, pixel = field.truth.labels, np.prod(field.stack.voxel_um)
    return [
        dataclasses.replace(click, size=float(np.sum(labels == labels[click.point]) * pixel))
        for click in field.clicks(count)
    ]


def curve(axes, name, modality, values, scores):
    print(f"{name}, {modality}:", *(f"{v}: {s:.3f};" for v, s in zip(values, scores, strict=True)))
    axes.plot(values, scores, marker="o", markersize=3, label=modality)
    axes.set(xlabel=name, ylim=(0.3, 1.02))


def main():
    fields = {modality: colonies(modality) for modality in MODALITIES}
    for modality in MODALITIES:
        for form, some in [("rods", fields[modality]), ("cocci", colonies(modality, "cocci"))]:
            default, paper = (f1(some, modality=modality, **preset) for preset in ({}, PAPER))
            print(f"{modality} {form}: default {default:.3f}, paper {paper:.3f}")
    for kind, width in KIND_WIDTHS.items():
        size = {"shape": (max(12 * width, 200),) * 2, "cell_width": width}
        print(f"{kind}: {f1([simulate_field(seed, kind=kind, **size) for seed in range(8)]):.3f}")

    figure = Figure(figsize=(9, 5), layout="constrained")
    panels = figure.subplots(2, 3, sharey=True)
    for axes, (name, (values, preset)) in zip(panels.flat, SWEEPS.items(), strict=True):
        axes.set_title("paper preset" if preset else "default", fontsize="medium")
        for modality in MODALITIES[: 2 if preset else None]:
            options = preset | {"modality": modality}
            scores = [f1(fields[modality], **options, **{name: value}) for value in values]
            curve(axes, name, modality, values, scores)
    figure.supylabel("F1", fontsize="medium")
    panels[0, 0].legend(fontsize="small")
    figure.savefig(IMAGES / "mamle_settings.png", dpi=90)

    figure = Figure(figsize=(4.5, 3), layout="constrained")
    axes = figure.subplots()
    for modality in MODALITIES:
        (taught,) = colonies(modality, seeds=[13])
        scores = [f1(fields[modality])]
        for count in CLICKS[1:]:
            model = cellsieve.train(sized_clicks(taught, count), "mamle")
            scores.append(f1(fields[modality], model=model))
        curve(axes, "clicks on another image", modality, CLICKS, scores)
    axes.set(ylabel="F1", ylim=(0.7, 1.01))
    axes.legend(fontsize="small")
    figure.savefig(IMAGES / "mamle_clicks.png", dpi=90)


if __name__ == "__main__":
    main()
