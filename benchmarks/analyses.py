"""Accuracy of foci and of the nuclear to cytoplasmic ratio, and the cost of each analysis."""

import time

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import cellsieve
from cellsieve.engine.measure.table import measure_objects

SEEDS = range(41, 46)
# A focus is found if one is reported within this many pixels.
MATCH_PX = 2.0


def rods(**options):
    options = {"shape": (400, 400), "modality": "phase", "layout": "separate"} | options
    return lambda seed: cellsieve.simulate_colony(seed, **options)


def nuclei(seed):
    return cellsieve.simulate_field(seed, kind="nuclei", shape=(400, 400), cell_width=30)


def embryo(seed):
    return cellsieve.simulate_embryo(seed, shape=(24, 200, 200), frames=1, cells=(4, 40))


# The cells, whether MAMLE outlines them, and the options of their foci.
FOCI = {
    "Separate rods": (rods(), False, {}),
    "Separate rods, through MAMLE": (rods(), True, {}),
    "The same with polar foci": (rods(), True, {"place": "poles"}),
    "A lawn of rods": (rods(layout="lawn"), False, {}),
    "A lawn, through MAMLE": (rods(layout="lawn"), True, {}),
    "The same at a ratio of 10": (rods(layout="lawn"), True, {"snr": 10}),
    "The same at 5, with 8 times the glow": (rods(layout="lawn"), True, {"glow": 2000}),
    "Separate cocci": (rods(form="cocci"), False, {"mean_count": 0.7}),
    "Nuclei in 2D": (nuclei, False, {"mean_count": 5}),
    "Nuclei in 3D": (embryo, False, {"mean_count": 3}),
}


def foci_in(result, cells, seed, **options):
    tagged = cellsieve.simulate_foci(cells, seed, **options)
    result = cellsieve.measure(tagged.stack, result)
    cellsieve.analyse(result, tagged.stack, foci=1)
    return result.foci, tagged.foci


def foci_accuracy():
    print("| Cells | Foci | F1 (worst seed) | Mean error, px | False in 50 empty cells |")
    print("|---|---|---|---|---|")
    for name, (simulate, segment, options) in FOCI.items():
        errors, scores, true_count, false, empty = [], [], 0, 0, 0
        for seed in SEEDS:
            cells = simulate(seed)
            result = cellsieve.mamle(cells.stack) if segment else cells.truth
            found, true = foci_in(result, cells, seed, **options)
            axes = [axis for axis in "zyx" if axis in true]
            away = np.minimum(cdist(found[axes], true[axes].astype(float)), MATCH_PX)
            matched = [e for e in away[linear_sum_assignment(away)] if e < MATCH_PX]
            errors, true_count = errors + matched, true_count + len(true)
            scores.append((2 * len(matched), len(found) + len(true)))
            false += len(foci_in(result, cells, seed, **options | {"mean_count": 0})[0])
            empty += len(result.objects)
        hits, counts = np.array([score for score in scores if score[1]]).T
        f1 = f"{hits.sum() / counts.sum():.3f} ({(hits / counts).min():.3f})"
        print(
            f"| {name} | {true_count} | {f1} | {np.mean(errors):.2f} | {50 * false / empty:.2f} |"
        )


def ratio_accuracy():
    print("\n| Nuclei | Measured over true, at a ratio of 0.4 | 1 | 3 |\n|---|---|---|---|")
    for name, simulate in (("2D", nuclei), ("3D", embryo)):
        medians = []
        for ratio in (0.4, 1, 3):
            shares = []
            for seed in SEEDS:
                cells = cellsieve.simulate_reporter(simulate(seed), seed, ratio=ratio)
                cellsieve.analyse(cells.truth, cells.stack, ring=True)
                shares += list(cells.truth.objects.eval("nc_ratio_c1 / true_ratio"))
            medians.append(f"{np.nanmedian(shares):.2f}")
        print(f"| {name} | {' | '.join(medians)} |")


def cpu_seconds(work):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def speed():
    print("\n| Rods in two channels | Measuring, CPU s | Profiles | Foci in one | Ring | "
          "Measuring, profiles, and foci in both |\n|---|---|---|---|---|---|")  # fmt: skip
    tile = cellsieve.simulate_foci(rods(shape=(850, 850), layout="lawn")(SEEDS[0]))
    pixels, labels = np.asarray(tile.stack.data), tile.truth.labels
    for side in (1, 2, 4):
        offsets = np.kron(np.arange(side**2).reshape(side, side), labels > 0) * int(labels.max())
        stack = cellsieve.open_image(np.tile(pixels, (side, side)), axes="CYX", channel=0)
        result = cellsieve.measure(stack, np.tile(labels, (side, side)) + offsets)
        print(
            f"| {len(result.objects):,} | {' | '.join(f'{s:.2f}' for s in costs(result, stack))} |"
        )


def costs(result, stack):
    def analysing(**asked):
        return cpu_seconds(lambda: cellsieve.analyse(result.view(), stack, **asked))

    measuring = cpu_seconds(lambda: measure_objects(stack.frame(), result.movie.frame(0), "rod"))
    each = [analysing(profiles=True), analysing(foci=1), analysing(ring=True)]
    return measuring, *each, measuring + analysing(profiles=True, foci=(0, 1))


if __name__ == "__main__":
    foci_accuracy()
    ratio_accuracy()
    speed()
