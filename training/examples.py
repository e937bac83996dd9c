"""An endless, seeded supply of examples at the network's scale, simulated and real."""

from dataclasses import replace

import cv2
import numpy as np

from cellsieve.engine.mamle.preprocess.scale import working_width
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.specimens.photograph import RECIPES, photograph
from cellsieve.simulate.specimens.textures import blur, clouds, log_uniform, sometimes
from training.sets import Example

SIMULATED = 0.65  # of the examples, when there are real ones too
# Each kind's share of the simulated examples, and its usual widths in pixels.
KINDS = {
    "rods": (36, 8, 14.5),
    "cocci": (4, 8, 15),
    "chains": (8, 7.5, 15),
    "channels": (6, 9, 15),
    "yeast": (10, 10, 20),
    "traps": (2, 11, 19),
    "nuclei": (11, 9, 19),
    "flat": (20, 14, 25),
    "epithelium": (4, 9, 20),
    "colony": (3, 7.5, 15),
}
# Lone filaments resemble fibres and empty channels. They join in once those are known.
ALL_KINDS = KINDS | {"filaments": (16, 8, 15)}
ANY_WIDTH = 6, 26  # px: a sixth of the examples are anywhere in this range
TOO_SMALL, TOO_LARGE = (1.6, 5), (30, 90)  # px: examples that teach only the scale output
FOCUS = {"sharp": 93, "lost": 3, "empty": 4}


def pick(rng, weights):
    """Draw a key of `weights`, in proportion to its value."""
    shares = np.array(list(weights.values()), float)
    return list(weights)[rng.choice(len(shares), p=shares / shares.sum())]


def draw_example(sets, side, rng, off_scale=0.0, simulated=SIMULATED, kinds=ALL_KINDS):
    """Return a square example; `off_scale` is the chance of cells far too small or large."""
    width = None
    if rng.random() < off_scale:
        width = log_uniform(rng, *(TOO_SMALL if rng.random() < 0.4 else TOO_LARGE))
    elif rng.random() < 0.17:
        width = log_uniform(rng, *ANY_WIDTH)
    if not sets or rng.random() < simulated:
        example = _simulated(side, width, kinds, rng)
    else:
        examples = pick(rng, {each: each.weight for each in sets}).examples
        example = examples[rng.integers(len(examples))]
        width = width or working_width(example.width) * log_uniform(rng, 0.75, 1.33)
        example = _degraded(_cropped(example, side, width, rng), rng)
    image, cells = example.image, example.labels > 0
    dark_field = 0 < cells.mean() < 0.4 and np.quantile(image[cells], 0.1) > np.median(image)
    return replace(example, image=_regraded(image, dark_field, rng))


def _simulated(side, width, kinds, rng):
    kind = pick(rng, {name: share for name, (share, _, _) in kinds.items()})
    width = width or log_uniform(rng, *kinds[kind][1:])
    if width < TOO_SMALL[1]:
        # Nothing this thin can be drawn, so it is drawn larger and binned.
        binning = 2 if width > 2.5 else 3
        large = _simulated(side // 2 * binning, max(width * binning, TOO_SMALL[1]), kinds, rng)
        image = cv2.resize(large.image, (side // 2,) * 2, interpolation=cv2.INTER_AREA)
        parts = image, large.labels[1::binning, 1::binning]
        tiled = (np.pad(part, (0, side // 2), mode="symmetric") for part in parts)
        return Example(*tiled, large.width / binning)
    if kind == "colony":
        colony = simulate_colony(
            int(rng.integers(2**31)),
            shape=(side, side),
            modality=pick(rng, {"fluorescence": 3, "phase": 3, "membrane": 2, "brightfield": 1}),
            form=pick(rng, {"rods": 3, "cocci": 1}),
            layout=pick(rng, {"colony": 1, "lawn": 1, "separate": 1}),
            cell_width=width,
            noise=log_uniform(rng, 0.5, 3),
        )
        return Example(colony.stack.frame().image, colony.truth.labels.astype(np.int32), width)
    optics = pick(rng, RECIPES[kind].optics)
    specimen = RECIPES[kind].draw((side, side), width, optics, rng)
    image, labels = photograph(specimen, optics, rng, pick(rng, FOCUS))
    division = np.full_like(image, np.nan) if specimen.division is None else specimen.division
    return Example(image, labels, width, np.where(labels > 0, division, np.nan))


def _cropped(example, side, width, rng):
    """Turn, stretch and scale a part of a real image, most often one with a cell in it."""
    zoom, shape = width / example.width, np.array(example.image.shape)
    spots = rng.integers(shape, size=(200 if rng.random() < 0.85 else 1, 2))
    middle = spots[np.argmax(example.labels[tuple(spots.T)] > 0)] + rng.normal(
        0, side / 8 / zoom, 2
    )
    inset = np.minimum(shape / 2, 0.4 * side / zoom)
    middle = np.clip(middle, inset, shape - inset)
    start = np.maximum(middle - 0.8 * side / zoom, 0).astype(int)
    box = tuple(slice(first, first + int(1.6 * side / zoom) + 1) for first in start)
    angle = rng.uniform(0, 360) if rng.random() < 0.7 else 0
    matrix = cv2.getRotationMatrix2D((middle - start)[::-1].tolist(), angle, zoom)
    matrix[:, 2] -= (middle - start)[::-1]
    matrix = (np.eye(2) + rng.normal(0, 0.05, (2, 2))) @ matrix
    matrix[:, 2] += side / 2
    image = blur(example.image[box], 0.4 * np.sqrt(max(zoom**-2 - 1, 0)))
    image = cv2.warpAffine(image, matrix, (side, side), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    labels = example.labels[box].astype(np.float32)
    labels = cv2.warpAffine(labels, matrix, (side, side), None, cv2.INTER_NEAREST, borderValue=-1)
    return Example(image, labels.astype(np.int32), width)


def _degraded(example, rng):
    """Give a real image the blur, noise and shading of a worse microscope."""
    image, cells = example.image, example.image[example.labels > 0]
    contrast = float(cells.std() if cells.size > 20 else image.std())
    image = blur(image, sometimes(rng, 0.3, 0.03, 0.1) * example.width)
    noise = blur(rng.standard_normal(image.shape, np.float32), sometimes(rng, 0.3, 0.4, 1))
    image = image + sometimes(rng, 0.5, 0, 0.6) * contrast * noise
    image += sometimes(rng, 0.3, 0, 0.25) * contrast * clouds(image.shape, 2 * example.width, rng)
    image += sometimes(rng, 0.5, 0, 1) * contrast * clouds(image.shape, 200, rng)
    return Example(image, example.labels, example.width)


def _regraded(image, dark_field, rng):
    """Change the grey levels as cameras and people do: denoising, gamma, clipping, few bits."""
    image = (image - image.min()) / (float(np.ptp(image)) or 1.0)
    if rng.random() < 0.08:
        image = cv2.medianBlur(image, 3)
    if rng.random() < 0.5:
        image = (image + 0.05) ** log_uniform(rng, 0.55, 1.9)
    elif rng.random() < 0.1:  # half way to an equalised histogram
        levels = np.quantile(image[::4, ::4], np.linspace(0, 1, 12))
        image = (image + np.interp(image, levels, np.linspace(0, 1, 12)).astype(np.float32)) / 2
    if rng.random() < 0.12:
        image = np.round(image * log_uniform(rng, 12, 80) + rng.random())
    if dark_field and rng.random() < 0.25:  # the background has been subtracted
        image = np.maximum(image, float(np.quantile(image[::4, ::4], rng.uniform(0.1, 0.5))))
    if rng.random() < 0.12:
        limits = np.quantile(image[::4, ::4], [sometimes(rng, 0.3, 0, 0.03), rng.uniform(0.96, 1)])
        image = np.clip(image, *limits.tolist())
    return -image if rng.random() < 0.04 else image
