"""What a user would give: a set's own clicks and outlines, or seeded ones drawn from its masks."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.measure import regionprops

import cellsieve
from benchmarks.accuracy.sets import name_of
from cellsieve.io.clicks_file import read_clicks

# The clicks or outlines that are drawn, and the boxes that the outlines are shared among.
EXAMPLES, BOXES = 30, 3
# The standard deviation of the logarithm of a clicked size over the true one.
SIZE_ERROR = 0.2
# Nobody would click on an object below this share of the median size.
SPECK = 0.1
# The background that a box takes in around its objects.
MARGIN_PX = 8


class Fold(NamedTuple):
    """What to pass to `train`, and the names of the images to judge its model on."""

    examples: object
    judged: list[str]
    overlaps: bool = False


def folds(images, given, seed):
    """Return the folds for a way of teaching. Together they judge each image once.

    There are none if the set offers no such examples.
    """
    if given == "nothing":
        return [Fold(None, images.judged)]
    if given == "outlines":
        if _uses_own(images, "examples"):
            return [
                Fold(images.folder / "examples", images.judged, not images.facts.get("clicked"))
            ]
        return _drawn_folds(images, partial(drawn_outlines, seed=seed))
    if _uses_own(images, "clicks.csv"):
        opener = partial(cellsieve.open_image, **images.reading)
        clicks = read_clicks(images.folder / "clicks.csv", opener)
        clicked = {name_of(click.stack.source.path) for click in clicks}
        sized = [Fold(clicks, images.judged, not clicked.isdisjoint(images.judged))]
    else:
        sized = _drawn_folds(images, partial(drawn_clicks, seed=seed))
    if given == "sizes":
        return [fold for fold in sized if any(click.size for click in fold.examples)]
    return [
        fold._replace(examples=[replace(click, size=None) for click in fold.examples])
        for fold in sized
    ]


def _uses_own(images, name):
    return (images.folder / name).exists() and not (images.masks and images.facts.get("draw"))


def _drawn_folds(images, draw):
    """Teach on the images set aside for it; or else on each half of the set, for the other half."""
    judged = images.judged
    if not images.masks:
        return []
    if aside := [name for name in images.masks if name not in judged]:
        pairs = [(aside, judged)]
    elif len(judged) == 1:
        pairs = [(judged, judged)]
    else:
        pairs = [(judged[::2], judged[1::2]), (judged[1::2], judged[::2])]
    return [
        Fold(draw([(images.open(n), images.mask(n)) for n in taught]), others, taught == others)
        for taught, others in pairs
    ]


def drawn_clicks(masked, seed):
    """Click somewhere in the inner half of random objects, and give each one's size roughly."""
    rng, objects, clicks = np.random.default_rng(seed), _objects(masked), []
    for chosen in np.sort(rng.permutation(len(objects))[:EXAMPLES]):
        image, t, region = objects[chosen]
        stack = masked[image][0]
        spacing = stack.geometry.spacing
        depth = ndimage.distance_transform_edt(np.pad(region.image, 1), sampling=spacing)
        point = rng.choice(np.argwhere(depth >= depth.max() / 2)) - 1 + region.bbox[: depth.ndim]
        size = region.area * np.prod(spacing) * rng.lognormal(sigma=SIZE_ERROR)
        clicks.append(cellsieve.Click(stack, t, tuple(map(int, point)), "object", float(size)))
    return clicks


def drawn_outlines(masked, seed):
    """Return (image, mask) pairs that hold a few boxes, each about a random object's neighbours."""
    rng, left, kept = np.random.default_rng(seed), _objects(masked), {}
    wanted = max(len(left) - EXAMPLES, 0)
    while len(left) > wanted:
        image, t, middle = left[rng.integers(len(left))]
        stack, mask = masked[image]
        near = sorted(
            (found for found in left if found[:2] == (image, t)),
            key=lambda found: np.linalg.norm(
                np.subtract(found[2].centroid, middle.centroid) * stack.geometry.spacing
            ),
        )[: min(EXAMPLES // BOXES, len(left) - wanted)]
        labels = [region.label for *_, region in near]
        left = [found for found in left if found[:2] != (image, t) or found[2].label not in labels]
        starts, stops = np.split(np.array([region.bbox for *_, region in near]), 2, axis=1)
        box = tuple(map(slice, (starts.min(0) - MARGIN_PX).clip(0), stops.max(0) + MARGIN_PX))
        frame = stack.geometry.frame_index(t)
        truth = mask[frame][box]
        drawn = kept.setdefault(image, np.full_like(mask, -1))[frame][box]
        np.copyto(drawn, truth, where=np.isin(truth, [0, *labels]))
    return [(masked[image][0], mask) for image, mask in sorted(kept.items())]


def _objects(masked):
    """List each true object as its image's place in `masked`, its frame, and its region."""
    objects = [
        (image, t, region)
        for image, (stack, mask) in enumerate(masked)
        for t in range(stack.geometry.frame_count)
        for region in regionprops(mask[stack.geometry.frame_index(t)].clip(0))
    ]
    if not objects:
        raise cellsieve.InputError("the masks that are to teach hold no object")
    least = SPECK * np.median([region.area for *_, region in objects])
    return [found for found in objects if found[2].area >= least]
