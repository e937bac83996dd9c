"""Fit AGITA's confidence: python -m training.fit_agita_confidence [FOLDER ...]

AGITA is taught and run as a user would, on simulated embryos and on each FOLDER, and a logistic
regression learns which of its outlines are right. A FOLDER has images/NAME.tif, the same names in
truth/, clicks.csv and a set.json that says "may_train": true. Images that set.json lists as
"clicked" are left out.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.linear_model import LogisticRegression

import cellsieve
from cellsieve.engine.agita import method
from cellsieve.engine.agita.outline import confidence
from cellsieve.engine.pipeline import run_stages
from training.agita_sets import credits_of, facts_of, labelled_frames

EMBRYOS = 24
# Quantiles of the evidence, beyond which the fit is not trusted.
RANGE = (0.005, 0.995)
# The inverse strength of the ridge penalty. It is strong, as other microscopes' errors differ.
RIDGE = 0.01


def judged_outlines(model, frames):
    """Return a row for each outline found in (frame, truth) pairs: its evidence, and `right`."""
    stages, rows = method.segmenter(model.settings, model).stages, []
    for frame, truth in frames:
        sizes = np.bincount(truth[truth > 0])
        for nucleus in run_stages(stages, frame).objects:
            under = truth[nucleus.outline.box][nucleus.outline.mask]
            labels, common = np.unique(under[under > 0], return_counts=True)
            right = (2 * common > len(under) + sizes[labels] - common).any()
            rows.append({**nucleus.evidence, "right": right})
    return pd.DataFrame(rows)


def simulated_outlines(seed):
    """Teach on one frame of a crowded, blurred and noisy embryo, and judge its other frames."""
    rng = np.random.default_rng(seed)
    shape = (20, 80, 80) if rng.random() < 0.5 else (int(rng.integers(120, 240)),) * 2
    embryo = cellsieve.simulate_embryo(
        seed,
        shape=shape,
        frames=3,
        cells=(20, 36),
        crowding=rng.uniform(0.55, 0.9),
        noise=rng.uniform(0.5, 3),
    )
    stack = embryo.stack
    blur = rng.uniform(0, 0.7) / np.array(stack.geometry.spacing)
    blurred = ndimage.gaussian_filter(np.asarray(stack.data, np.float32), (0, *blur))
    stack = replace(stack, data=rng.normal(blurred, rng.uniform(0.5, 6)).astype(np.float32))
    truths = [embryo.truth.movie.frame(t) for t in range(3)]
    clicks = []
    for label in rng.choice(np.unique(truths[1])[1:], 10, replace=False):
        voxels = np.argwhere(truths[1] == label)
        point = tuple(np.rint(voxels.mean(axis=0)).astype(int).tolist())
        size = len(voxels) * np.prod(stack.geometry.spacing)
        clicks.append(cellsieve.Click(stack, 1, point, "nucleus", size))
    return judged_outlines(cellsieve.train(clicks), [(stack.frame(t), truths[t]) for t in (0, 2)])


def folder_outlines(folder):
    """Teach with a set's clicks, and judge the images that were not clicked."""
    frames = labelled_frames(folder, left_out=facts_of(folder).get("clicked", []))
    return judged_outlines(cellsieve.train(folder / "clicks.csv", method="agita"), frames)


def fit(outlines):
    """Return the regression, as `cellsieve.engine.agita.outline.confidence` reads it."""
    evidence = outlines.drop(columns="right")
    low, high = (evidence.quantile(share) for share in RANGE)
    evidence = evidence.clip(low, high, axis=1)
    mean, spread = evidence.mean(), evidence.std().replace(0, 1)
    fitted = LogisticRegression(C=RIDGE).fit((evidence - mean) / spread, outlines["right"])
    weights = fitted.coef_[0] / spread
    return {
        "intercept": round(fitted.intercept_[0] - weights @ mean, 4),
        "terms": {
            name: {"weight": round(weight, 4), "range": [round(low[name], 4), round(high[name], 4)]}
            for name, weight in weights.items()
        },
    }


def fit_confidence(folders, seed=0, out=confidence.WEIGHTS):
    """Fit on the simulator and on `folders`, and write the weights with what they learnt from."""
    learnt_from = {"simulator": f"{EMBRYOS} embryos, seed {seed}", **credits_of(folders)}
    parts = [simulated_outlines(seed * EMBRYOS + number) for number in range(EMBRYOS)]
    outlines = pd.concat(parts + [folder_outlines(folder) for folder in folders])
    weights = {"learnt_from": learnt_from, "outlines": len(outlines), **fit(outlines)}
    out.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")


def print_calibration(folder):
    """Print how many of a set's outlines are right, at each level of the shipped confidence."""
    outlines = folder_outlines(folder)
    outlines["confidence"] = confidence.confidence({n: v.to_numpy() for n, v in outlines.items()})
    bins = outlines.groupby(pd.cut(outlines["confidence"], (0, 0.5, 0.8, 0.9, 0.97, 1)))
    print(folder.name)
    print(bins[["confidence", "right"]].mean().assign(outlines=bins.size()).round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m training.fit_agita_confidence", description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="none for the simulator alone")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--check", action="store_true", help="fit nothing: show the calibration")
    options = parser.parse_args()
    if options.check:
        for each in options.folders:
            print_calibration(each)
    else:
        fit_confidence(options.folders, options.seed)
