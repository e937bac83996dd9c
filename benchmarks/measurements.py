"""Accuracy of rod measurements on simulated outlines, and the cost of measuring and scoring."""

import numpy as np
from timing import timed

import cellsieve
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of
from cellsieve.engine.score import score
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo

SEED = 41
POPULATIONS = {
    "straight rods": {"bend": 0},
    "bent rods": {"bend": 0.2},
    "filaments": {"bend": 0.1, "filaments": 0.5},
    "rods 6 px wide": {"cell_width": 6},
    "rods 20 px wide": {"cell_width": 20},
    "rods in a lawn": {"layout": "lawn"},
    "cocci": {"form": "cocci"},
}


def accuracy():
    print(
        "| Cells | Count | Length: bias, spread, within 3% | Width: the same |\n|---|---|---|---|"
    )
    for name, options in POPULATIONS.items():
        colony = simulate_colony(SEED, **{"shape": (1500, 1500), "layout": "separate"} | options)
        found = measure_objects(colony.stack.frame(), colony.truth.movie.frame(0), "rod")
        columns, whole = ["length_um", "width_um"], ~found["touches_border"]
        errors = found[columns][whole] / colony.truth.objects[columns][whole] - 1
        cells = [
            f"{error.mean():+.1%}, {error.std():.1%}, {(error.abs() < 0.03).mean():.0%}"
            for _, error in errors.items()
        ]
        print(f"| {name} | {whole.sum()} | {' | '.join(cells)} |")


def end_to_end():
    print("\n| Through MAMLE | Separate: length, width | Lawn: length, width |\n|---|---|---|")
    for modality in ("fluorescence", "phase", "membrane", "brightfield"):
        cells = []
        for layout in ("separate", "lawn"):
            colony = simulate_colony(SEED, shape=(600, 600), modality=modality, layout=layout)
            result = cellsieve.mamle(colony.stack)
            found = result.objects.query("not touches_border")
            under = colony.truth.labels[*found[["y", "x"]].round().to_numpy(int).T]
            columns = ["length_um", "width_um"]
            truth = colony.truth.objects.set_index("label").reindex(under)[columns].to_numpy()
            cells.append(", ".join(f"{e:+.1%}" for e in (found[columns] / truth - 1).median()))
        print(f"| {modality} | {' | '.join(cells)} |")


def speed():
    print("\n| Frame | Objects | Measuring, s | Scoring, s |\n|---|---|---|---|")
    for simulate, options in (
        (simulate_embryo, {"frames": 1}),
        (simulate_colony, {"shape": (1000, 1000), "layout": "lawn"}),
        (simulate_colony, {"shape": (8400, 8400), "layout": "lawn"}),
    ):
        simulation = simulate(SEED, **options)
        frame, truth = simulation.stack.frame(), simulation.truth
        labels, kind = truth.movie.frame(0), method_of(truth.run.settings).measurements
        measuring = min(timed(measure_objects, frame, labels, kind)[1] for _ in range(3))
        scoring = timed(score, labels, np.roll(labels, 1, axis=-1))[1]
        print(f"| {frame.shape} | {len(truth.objects)} | {measuring:.3f} | {scoring:.3f} |")


if __name__ == "__main__":
    accuracy()
    end_to_end()
    speed()
