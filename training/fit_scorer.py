"""Fits the scorer to the candidates that the trained network gives on fresh examples."""

from dataclasses import astuple, replace
from fractions import Fraction

import cv2
import numpy as np
import torch
from torch import nn

from cellsieve.engine.mamle.calibration.survey import first_prior
from cellsieve.engine.mamle.constants import CONTRAST_FLOOR
from cellsieve.engine.mamle.features import feature_rows, features
from cellsieve.engine.mamle.preprocess.contrast import brightness_range, local_contrast
from cellsieve.engine.mamle.preprocess.maps import preprocess
from cellsieve.engine.mamle.preprocess.scale import zoom_for, zoomed
from cellsieve.engine.mamle.propose.hierarchy import propose
from cellsieve.engine.mamle.regions import AREA, cell_widths, edge_distance
from cellsieve.engine.mamle.select import select
from cellsieve.engine.mamle.shape import ShapePrior
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.specimens.textures import blur, clouds, log_uniform, sometimes, spots
from training.examples import draw_example, pick
from training.sets import Example

SIDE = 224
STRANGE, MISREAD = 0.55, 0.6  # of the examples; and of those
FILAMENT_ROWS = 800  # for every so many rows, a field of filaments is added
REAL = 0.5  # of the rows
PLAIN, PLAIN_SIDE = 0.5, 512  # of the real examples, so many are not degraded; and their side
FEWEST_ROWS, MOST_ROWS = 15, 300  # from one example: lawns must not drown sparse fields
# Overlaps over union with a true cell: a candidate is wrong below one, and right above the other.
# Half of a cell overlaps it by 0.5, and must not pass for it.
WRONG, RIGHT = 0.45, 0.6
NEARLY_BEST = (
    0.1,
    0.4,
)  # how far below the best candidate of its cell one counts fully, and not at all
HIDDEN, BATCH, EPOCHS, RATE = 64, 1024, 25, 4e-3


def labelled_candidates(sets, count, seed):
    """Return about `count` rows of features, and for each how far it is one whole cell.

    Each source has its share of the rows, however sparse its fields are.
    """
    real = REAL * count / sum(each.weight**2 for each in sets) if sets else 0
    quotas = [([each], real * each.weight**2) for each in sets]
    quotas.append(([], count - sum(quota for _, quota in quotas)))
    rng, parts = np.random.default_rng((seed, 1)), []
    for source, quota in quotas:
        while quota > 0:
            plain = source and rng.random() < PLAIN
            example = (
                _plain(source[0], rng) if plain else draw_example(source, SIDE, rng, simulated=0)
            )
            strange = not plain and rng.random() < STRANGE
            parts.append(_rows(example, _stranger(example, rng) if strange else example.image, rng))
            # An example counts for a few rows at least, so that the loop ends.
            quota -= max(len(parts[-1][0]), FEWEST_ROWS)
    for _ in range(count // FILAMENT_ROWS):
        example = _filaments(rng)
        parts.append(_rows(example, example.image, rng))
    return tuple(np.concatenate(column) for column in zip(*parts, strict=True))


def _filaments(rng):
    """Return rods among which some have grown many times longer, in a field that holds them."""
    width = rng.uniform(9, 13)
    colony = simulate_colony(
        int(rng.integers(2**31)),
        shape=(320, 320),
        modality=pick(rng, {"fluorescence": 1, "phase": 2}),
        layout=pick(rng, {"separate": 2, "colony": 1}),
        cells=int(rng.integers(8, 24)),
        cell_width=width,
        bend=log_uniform(rng, 0.02, 0.3),
        filaments=rng.uniform(0.1, 0.4),
    )
    return Example(colony.stack.frame().image, colony.truth.labels.astype(np.int32), width)


def _plain(images, rng):
    """Return a large part of a real image as a run would see it, but turned and rescaled."""
    example = images.examples[rng.integers(len(images.examples))]
    zoom = zoom_for(example.width, log_uniform(rng, 0.85, 1.18))
    side = int(PLAIN_SIDE / zoom)
    y, x = rng.integers(np.maximum(np.array(example.image.shape) - side, 0) + 1)
    turns, flip = rng.integers(4), rng.choice([-1, 1])
    image, labels = (
        np.ascontiguousarray(np.rot90(part[y : y + side, x : x + side], turns)[::flip])
        for part in (example.image, example.labels)
    )
    image = zoomed(image, zoom)
    labels = cv2.resize(labels, image.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return Example(image, labels, example.width * float(zoom))


def _rows(example, image, rng):
    maps = preprocess(image, Fraction(1), CONTRAST_FLOOR * brightness_range(image))
    if image is not example.image and rng.random() < MISREAD:
        # The image is clear and the network misreads it, so the plain cues have to decide.
        floor = CONTRAST_FLOOR * brightness_range(example.image)
        maps = replace(maps, contrast=local_contrast(example.image, floor))
    candidates = propose(maps)
    overlaps, judged = _overlaps(candidates, example.labels)
    width, prior = _as_a_run_would_know(example, maps, candidates, overlaps, rng)
    kept = rng.permutation(np.flatnonzero(judged))[:MOST_ROWS]
    rows = feature_rows(features(maps, candidates, width, prior))[kept]
    return rows, np.interp(overlaps[kept], (WRONG, RIGHT), (0, 1)).astype(np.float32)


def _stranger(example, rng):
    """Make an example worse than any that the network learnt from.

    The network is nearly always right on its own kind of example. On other people's images it is
    not, and those mistakes are the ones that the scorer must learn to doubt.
    """
    image, width, cells = example.image, example.width, example.image[example.labels > 0]
    contrast = float(np.ptp(np.quantile(cells if cells.size > 20 else image, [0.05, 0.95])))
    image = blur(image, sometimes(rng, 0.7, 0.05, 0.2) * width)
    dirt = clouds(image.shape, width * rng.uniform(0.25, 0.9), rng)
    image = image + sometimes(rng, 0.5, 0.03, 0.2) * contrast * np.clip(dirt, -3, rng.uniform(0, 2))
    count = log_uniform(rng, 0.01, 0.2) * image.size / width**2
    blots = np.tanh(
        rng.uniform(1, 4) * spots(image.shape, count, width * rng.uniform(0.15, 0.35), rng)
    )
    outside = blur((example.labels <= 0).astype(np.float32), 2) ** 4
    return image + sometimes(rng, 0.4, -0.3, 0.3) * contrast * blots * outside


def _as_a_run_would_know(example, maps, candidates, overlaps, rng):
    """Return a width and a prior: from this image alone, or roughly right from a fuller one."""
    labels = np.maximum(example.labels, 0)
    widths = cell_widths(labels, edge_distance(labels))
    width = float(np.median(widths[widths > 0])) if np.count_nonzero(widths) > 5 else example.width
    width *= rng.lognormal(0, 0.07)
    right = select(candidates, overlaps**4)
    if rng.random() < 0.05:
        return width, ShapePrior()
    if len(right) and rng.random() < 0.5:
        prior = ShapePrior.fit(candidates.sums[right], np.ones(len(right)), width)
    elif labels.any() or rng.random() < 0.5:
        prior = first_prior(maps, candidates, width)
    else:
        elongation = rng.uniform(0.1, 1.4)
        prior = ShapePrior(
            elongation - 0.2, rng.uniform(0.1, 0.5), elongation, rng.normal(0.3, 0.5)
        )
    # Cells grow or shrink in the course of a movie, and its frames differ in their range. Now and
    # then the typical cell is of another species altogether.
    longer, sharper = rng.normal(0, [0.12 if rng.random() < 0.92 else 0.7, 0.2])
    area, spread, elongation, sharpness = astuple(prior)
    return width, ShapePrior(area + longer, spread, elongation + longer, sharpness + sharper)


def _overlaps(candidates, labels):
    """Return each candidate's best overlap over union, and whether it lies where truth is known."""
    inside = candidates.fragments > 0
    cells = np.union1d([-1, 0], np.flatnonzero(np.bincount(labels[labels > 0])))
    truth = np.searchsorted(cells, labels)
    shared = np.zeros((len(candidates.sums), len(cells)), np.float32)
    np.add.at(shared, (candidates.fragments[inside] - 1, truth[inside]), 1)
    for unions, first, second in candidates.unions():
        shared[unions] = shared[first] + shared[second]
    unions = candidates.sums[:, AREA, None] + np.bincount(truth.ravel(), None, len(cells)) - shared
    overlaps = (shared / unions)[:, 2:]
    # Two thirds of a cell must not pass for it, where the whole is on offer.
    overlaps *= np.interp(overlaps.max(axis=0, initial=0) - overlaps, NEARLY_BEST, (1, 0))
    return overlaps.max(axis=1, initial=0), shared[:, 0] == 0


class Scorer(nn.Module):
    """A perceptron with two hidden layers. Features beyond the range that it saw are clipped."""

    def __init__(self, rows):
        super().__init__()
        low, high = np.quantile(rows, [0.0002, 0.9998], axis=0)
        statistics = {"low": low, "high": high, "mean": rows.mean(0), "spread": rows.std(0) + 1e-6}
        for name, values in statistics.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))
        self.layers = nn.Sequential(
            *(nn.Linear(rows.shape[1], HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, HIDDEN), nn.SiLU()),
            nn.Linear(HIDDEN, 1),
        )

    def logits(self, rows):
        return self.layers((rows.clamp(self.low, self.high) - self.mean) / self.spread)[:, 0]

    def forward(self, rows):
        return self.logits(rows).sigmoid()


def fit_scorer(rows, truths, seed, path):
    """Fit the scorer, and write it as ONNX."""
    torch.manual_seed(seed)
    scorer, rows, truths = Scorer(rows), torch.from_numpy(rows), torch.from_numpy(truths)
    optimiser = torch.optim.AdamW(scorer.parameters(), RATE, weight_decay=0.05, fused=True)
    steps = EPOCHS * -(-len(rows) // BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(rows)).split(BATCH):
            logits = scorer.logits(rows[batch])
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits, truths[batch]).backward()
            optimiser.step()
            schedule.step()
    torch.onnx.export(
        scorer.eval(),
        (rows[:2],),
        path,
        input_names=["features"],
        output_names=["probability"],
        dynamic_axes={"features": {0: "candidates"}, "probability": {0: "candidates"}},
        opset_version=17,
        dynamo=False,
    )
