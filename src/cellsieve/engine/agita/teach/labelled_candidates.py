"""The candidates around one sample, labelled right or wrong, and the level of its outline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.features import Features, describe, wholeness
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.geometry.tracing import trace
from cellsieve.engine.agita.propose import seeds, with_halves
from cellsieve.engine.agita.teach.samples import stored_stats
from cellsieve.engine.data.arrays import Mask
from cellsieve.engine.training.cache import cached_per_sample
from cellsieve.engine.training.sample import Sample


@dataclass(frozen=True, eq=False)
class LabelledCandidates:
    """The candidates that a run would propose around a sample. The best match is first.

    Attributes
    ----------
    right
        Which of them are the sample. The others are its parts, or it merged with neighbours.
    merged
        Which of those are it merged with neighbours.
    level
        The outline level that gives the sample's own size.
    faithful
        Whether the best match lies where the sample does. If not, no candidate is the sample.
    """

    features: Features
    right: Mask
    merged: Mask
    level: float
    faithful: bool


@cached_per_sample
def labelled_candidates(sample: Sample) -> LabelledCandidates:
    """Search a sample's crop as a run would, and label what is found."""
    image, stats = PhysicalImage.of(sample.crop, sample.spacing), stored_stats(sample)
    drawn = Ellipsoids.of_labels(sample.mask, image)
    radii = drawn.radii * c.SAMPLE_SCALES
    guesses = [
        (smoothed, found[drawn.distance(found.centres) < c.SAMPLE_REACH])
        for smoothed, found in seeds(image, radii, stats)
    ]
    # Whatever the search finds, the sample is tried as it was drawn, and as a ball.
    own_scale = c.SAMPLE_SCALES.index(c.OWN_SCALE)
    itself = Ellipsoids.joined([drawn, Ellipsoids.balls(drawn.centres, radii[own_scale])])
    rays = with_halves([(guesses[own_scale][0], itself), *guesses], radii[1])
    features = describe(rays, stats)
    # A loose or tight outline is still the same nucleus, so candidates are compared with its fit.
    # If that has grown over a neighbour, they are compared with the outline after all.
    centred = drawn.distance(rays.shapes.centres) < c.MAX_DRIFT
    fit = rays.shapes[[0]] if centred[0] else drawn
    alike = rays.shapes.overlaps(fit)[0] > (c.SAME_OVERLAP + c.OTHER_OVERLAP) / 2
    own = int(np.where(alike & centred, wholeness(features), -np.inf).argmax())
    overlap, involved = rays.shapes.overlaps(rays.shapes[[own]])
    right = overlap > c.SAME_OVERLAP
    grown = ~centred & (rays.shapes.radii > c.MERGER_RADIUS * rays.shapes.radii[own])
    right &= ~grown
    wrong = (grown | (overlap < c.OTHER_OVERLAP)) & (involved > c.INVOLVED_OVERLAP)
    kept = np.flatnonzero(right | wrong)
    kept = np.append(own, kept[kept != own])
    return LabelledCandidates(
        features=features[kept],
        right=right[kept],
        merged=grown[kept],
        level=_level(image, rays[[own]], sample.size),
        faithful=bool(centred[own]),
    )


def _level(image: PhysicalImage, rays: RayProfiles, size: float) -> float:
    """Return the level at which one candidate's outline has a given size."""
    traced = trace(image, rays[[0] * len(c.TRIED_LEVELS)], np.array(c.TRIED_LEVELS))
    sizes = [np.count_nonzero(claim.strength) * image.step.prod() for claim in traced]
    return float(np.exp(np.interp(size, np.maximum.accumulate(sizes), np.log(c.TRIED_LEVELS))))


def sample_features(samples: Sequence[Sample]) -> Features:
    """Return the features of the candidate that best matches each sample."""
    return Features.joined([labelled_candidates(sample).features[:1] for sample in samples])
