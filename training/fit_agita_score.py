"""Fit the network in AGITA's score: python -m training.fit_agita_score [FOLDER ...]

A few nuclei of an image are made samples, as a user's clicks would be. Every candidate that AGITA
then proposes is a row, and the network learns how well each one matches a true nucleus. The images
are simulated, and those of each FOLDER, which has images/NAME.tif, the same names in truth/, and
a set.json that says "may_train": true.
"""

import argparse
import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage
from sklearn.neural_network import MLPClassifier

import cellsieve
from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.features import features
from cellsieve.engine.agita.geometry.ellipsoids import UNIT_BALL_SIZE
from cellsieve.engine.agita.preprocess import preprocess
from cellsieve.engine.agita.propose import propose
from cellsieve.engine.agita.score import network as score_network
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.agita.teach.samples import cut_sample
from cellsieve.engine.agita.teach.scorer import uncorrected_scorer
from cellsieve.engine.data.classes import named_classes
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline
from training.agita_sets import credits_of, labelled_frames
from training.nuclear_fields import Style, nuclear_field

FIELDS = {2: 1100, 3: 450}  # simulated, by dimension
MOVIES = 30  # of each of the package's two simulators
MOST_ROWS = 500  # of one frame, so that the crowded ones do not outweigh the rest
# Intersection over union with a true nucleus, over which a candidate goes from wrong to right.
RAMP = (0.42, 0.72)
# People and simulators draw more or less tightly, which the outline level learns, not the score.
LOOSENESS = (0.8, 0.9, 1.0, 1.12, 1.25)
LIMITS = (0.001, 0.999)  # quantiles of an input, beyond which the fit is not trusted
HIDDEN, EPOCHS, DECAY = (64, 32), 18, 0.02
NETWORKS = 4  # averaged: on unfamiliar images, one seed's network differs much from the next


def clicked_model(frame, truth, names, rng):
    """Return a model of a few whole nuclei; None if there are none. `names` are by label."""
    boxes = dict(enumerate(ndimage.find_objects(truth), 1))
    sizes = np.bincount(truth.ravel())
    labels = [
        label
        for label, box in boxes.items()
        if box
        and all(s.start > 0 and s.stop < n for s, n in zip(box[-2:], truth.shape[-2:], strict=True))
    ]
    # Most users click resting nuclei only, and nobody clicks the crumbs in a mask.
    resting = [label for label in labels if names(label) in ("nucleus", "interphase")]
    usual = np.median(sizes[resting]) if resting else np.inf
    labels = [label for label in resting if sizes[label] > 0.3 * usual] + (
        sorted(set(labels) - set(resting)) if resting and rng.random() < 0.3 else []
    )
    samples = []
    for label in rng.permutation(labels)[: rng.integers(1, 10)]:
        box = boxes[label]
        middle = tuple((side.start + side.stop) // 2 for side in box)
        samples.append(cut_sample(frame, Outline(box, truth[box] == label), middle, names(label)))
    classes = named_classes(sample.class_name for sample in samples)
    return Model(settings=AgitaSettings(), classes=classes, samples=samples) if samples else None


def overlaps(shapes, truth, spacing):
    """Return each ellipsoid's best intersection over union with a true nucleus, and its label."""
    cube = np.random.default_rng(0).uniform(-1, 1, (100 * shapes.ndim, shapes.ndim))
    ball = cube[np.linalg.norm(cube, axis=1) < 1]
    places = np.rint(((shapes.axes @ ball.T).mT + shapes.centres[:, None]) / spacing).astype(int)
    inside = ((places >= 0) & (places < truth.shape)).all(axis=2)
    under = truth[*np.moveaxis(places * inside[..., None], 2, 0)] * inside
    sizes = np.bincount(truth.ravel())
    voxels = UNIT_BALL_SIZE[shapes.ndim] * shapes.radii**shapes.ndim / np.prod(spacing) / len(ball)
    counts = np.zeros((len(shapes), len(sizes)))
    np.add.at(counts, (np.arange(len(shapes))[:, None], under), 1)
    counts[:, 0] = 0
    labels, common = counts.argmax(axis=1), counts.max(axis=1) * voxels
    return common / np.maximum(sizes[labels] + inside.sum(axis=1) * voxels - common, 1), labels


def judged_candidates(model, frame, truth, rng):
    """Return the network's inputs for a frame's candidates; last, how right each is."""
    scorer, prepared = uncorrected_scorer(model), preprocess(frame)
    candidates = propose(prepared, size=scorer.size)
    described = features(prepared, candidates)

    def matched(looseness):
        overlap, labels = overlaps(candidates.shapes.scaled(looseness), truth, frame.spacing)
        order = np.argsort(-overlap)
        return overlap, order[np.unique(labels[order], return_index=True)[1]]

    overlap, best = max(map(matched, LOOSENESS), key=lambda match: match[0][match[1]].sum())
    clear = best[(overlap[best] > RAMP[1]) & (described.cut_off[best] < c.CONFIDENT_CUT_OFF)]
    offsets = described.log_radius - scorer.size.typical(
        frame.progress, described.log_radius[clear]
    )
    inputs = score_network.network_inputs(described, scorer.samples, scorer.size, offsets)
    rows = np.column_stack([inputs, np.interp(overlap, RAMP, (0, 1))]).astype(np.float32)
    return rng.permutation(rows)[:MOST_ROWS]


def field_lessons(rng):
    """Yield a model taught on one field, with another of its kind: fuller, emptier or noisier."""
    for ndim, count in FIELDS.items():
        for _ in range(count):
            style = Style.drawn(rng, ndim)
            frame, truth, names = nuclear_field(style, rng)
            model = clicked_model(frame, truth, dict(enumerate(names, 1)).get, rng)
            worse = rng.lognormal(0, (0.5, 0.25)) ** (rng.random() < 0.5)
            style = replace(
                style,
                noise=min(style.noise * worse[0], 0.45),
                blur=tuple(np.multiply(style.blur, worse[1])),
            )
            fullness = rng.choice([0, 0.1, 1, 1.5], p=[0.12, 0.08, 0.61, 0.19])
            if not fullness and rng.random() < 0.6:
                # Denoising and deconvolution turn the noise of an empty field into blobs.
                blur = rng.uniform(0.1, 0.6) / style.spacing[-1]
                style = replace(style, noise_blur_px=blur, debris=0, shading=0, haze=0)
            yield model, *nuclear_field(style, rng, fullness)[:2]


def movie_lessons(rng):
    """Yield models and frames from the package's embryos and monolayers."""
    for _ in range(MOVIES):
        seed, options = int(rng.integers(2**30)), {"frames": 8, "noise": rng.uniform(0.5, 2.5)}
        shape = (20, 80, 80) if rng.random() < 0.5 else (int(rng.integers(120, 240)),) * 2
        for movie in (
            cellsieve.simulate_embryo(
                seed, shape=shape, cells=(16, 36), crowding=rng.uniform(0.4, 0.85), **options
            ),
            cellsieve.simulate_monolayer(
                seed, shape=(200, 200), cells=(22, 36), crowding=rng.uniform(0.55, 0.8), **options
            ),
        ):
            names = movie.truth.objects.set_index("label")["class"]
            for t in range(1, 8, 2):
                frame, truth = movie.stack.frame(t), movie.truth.movie.frame(t).astype(int)
                yield clicked_model(frame, truth, names.get, rng), frame, truth


def folder_lessons(folder, rng):
    """Yield each frame of a set twice, with models of other nuclei in it."""
    for frame, truth in labelled_frames(folder):
        for _ in range(2):
            yield clicked_model(frame, truth, lambda label: "nucleus", rng), frame, truth


def rows_of(lessons, rng):
    return np.vstack([judged_candidates(*lesson, rng) for lesson in lessons if lesson[0]])


def fit(rows, seed):
    """Return the network, as `cellsieve.engine.agita.score.network` reads it."""
    limits = np.quantile(rows[:, :-1], LIMITS, axis=0).astype(np.float32)
    inputs, rightness = rows[:, :-1].clip(*limits), rows[:, -1]
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    inputs = (inputs - mean) / spread
    networks = [fitted_layers(inputs, rightness, seed * NETWORKS + n) for n in range(NETWORKS)]
    for first, *_ in networks:
        first[:-1] /= spread[:, None]
        first[-1] -= mean @ first[:-1]
    return {
        "limits": limits.astype(float).round(4).tolist(),
        "networks": [[layer.round(4).tolist() for layer in layers] for layers in networks],
    }


def fitted_layers(inputs, rightness, seed):
    """Return one network's layers, each with its biases as a last row."""
    state, late = np.random.RandomState(seed), []
    network = MLPClassifier(HIDDEN, alpha=DECAY, batch_size=512, random_state=state)
    for epoch in range(EPOCHS):
        # A candidate that is partly right is called right in that share of the epochs.
        network.partial_fit(inputs, state.random(len(inputs)) < rightness, classes=[False, True])
        if epoch >= EPOCHS * 2 // 3:
            pairs = zip(network.coefs_, network.intercepts_, strict=True)
            late.append([np.vstack(pair) for pair in pairs])
    # The mean of the last epochs' weights is steadier than any one of them.
    return [np.mean(each, axis=0, dtype=float) for each in zip(*late, strict=True)]


def fit_score(folders, seed=0, out=score_network.WEIGHTS):
    """Fit on the simulators and on `folders`, and write the weights with what they learnt from."""
    rng = np.random.default_rng(seed)
    learnt_from = {"simulators": f"seed {seed}", **credits_of(folders)}
    simulated = [rows_of(lessons(rng), rng) for lessons in (field_lessons, movie_lessons)]
    real = [rows_of(folder_lessons(folder, rng), rng) for folder in folders]
    # Each set counts about equally, however few candidates it has.
    repeats = [round(max(map(len, real)) / len(each)) for each in real]
    rows = np.vstack([*simulated, *map(partial(np.repeat, axis=0), real, repeats)])
    weights = {"learnt_from": learnt_from, "candidates": len(rows), **fit(rows, seed)}
    out.write_text(json.dumps(weights, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m training.fit_agita_score", description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="none for the simulators alone")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    fit_score(options.folders, options.seed)
