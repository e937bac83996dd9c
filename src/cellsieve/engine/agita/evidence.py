"""Describe: how much each candidate looks like one whole nucleus."""

import numpy as np

from cellsieve.engine.agita.candidates import FIT_LEVEL
from cellsieve.engine.agita.lighting import Lighting
from cellsieve.engine.agita.rays import STOPS_PER_RADIUS, Rays, known_mean, known_quantiles
from cellsieve.engine.agita.stages import Descriptors
from cellsieve.engine.data.arrays import Array

# The stops just inside and just outside the ellipsoid, between which an edge falls.
_WITHIN, _WITHOUT = STOPS_PER_RADIUS - 2, STOPS_PER_RADIUS + 2
# A ray starts its fall from at most this share of the contrast: a bright speck is no better edge.
_HIGHEST = 1.1
# A ray with no edge misses the ellipsoid by this many radii, which is all that it has left.
_NO_EDGE = 0.6
# Beyond these ratios to the frame's objects and to its noise, brighter is no different.
_BRIGHTEST, _CLEAREST = 6, 200
# Log odds of being a whole nucleus, per unit of each descriptor. One set serves confocal,
# wide-field and light-sheet images in 2D and 3D; the samples set where the bar lies.
_WHOLENESS = {"edge_weak": 12.0, "misfit": -18.0, "dip": -7.0, "elongation": -3.5, "unseen": 2.0}


def evidence(rays: Rays, lighting: Lighting) -> Descriptors:
    """Describe candidates by their rays. Nothing here changes with gain or offset.

    Returns
    -------
    dict
        ``size``, ``elongation``, ``flatness``
            Logs of the radius, and of the ratios between axes.
        ``brightness``, ``clarity``
            Logs of the contrast over that of the frame's objects, and over the noise.
        ``pedestal``
            How much of its height is its surroundings', as for a speck in a larger nucleus.
        ``misfit``
            The mean distance of the edges from the ellipsoid, in radii.
        ``dip``
            How far rays rise on their way out, as from the valley between two nuclei.
        ``unseen``
            The share of rays that the border cuts, which makes the rest look worse than it is.
        ``edge_weakest``, ``edge_weak``, ``edge``
            Quantiles of the rays' falls across the surface. A part has sides with none.
        ``profile_*``, ``spread_*``
            The mean and standard deviation over rays at some stops.
    """
    contrast = rays.contrast
    low, height = (a[:, None, None].astype(np.float32) for a in (rays.outside, contrast))
    values = (rays.values - low) / height
    distances, _, falls = rays.edges(FIT_LEVEL)
    misfits = np.where(falls > 0, abs(distances - 1), _NO_EDGE)
    misfits[np.isnan(values[:, :, STOPS_PER_RADIUS + 1])] = np.nan
    ahead = dips = np.zeros(values.shape[:2], np.float32)
    for stop in reversed(range(STOPS_PER_RADIUS)):
        ahead = np.fmax(ahead, values[:, :, stop])
        dips = np.fmax(dips, ahead - values[:, :, stop])
    beyond = (rays.beyond(_WITHOUT) - low[:, 0]) / height[:, 0]
    edges = known_quantiles(np.minimum(values[:, :, _WITHIN], _HIGHEST) - beyond, [0.05, 0.2, 0.5])
    lengths = np.log(np.linalg.svd(rays.shapes.axes, compute_uv=False))
    raised = rays.outside - lighting.floor
    described = {
        "size": np.log(rays.shapes.radii),
        "elongation": lengths[:, 0] - lengths[:, 1],
        "flatness": lengths[:, -2] - lengths[:, -1],
        "brightness": np.log(contrast / np.maximum(lighting.bright, contrast / _BRIGHTEST)),
        "clarity": np.log(contrast / np.maximum(lighting.noise, contrast / _CLEAREST)),
        "pedestal": raised / (contrast + abs(raised)),
        "misfit": known_mean(misfits),
        "dip": known_mean(dips),
        "unseen": np.isnan(values[:, :, _WITHOUT]).mean(axis=1),
        **dict(zip(("edge_weakest", "edge_weak", "edge"), edges.T, strict=True)),
    }
    for stop in (3, 6, 9, 12, 15):
        mean = described[f"profile_{stop}"] = known_mean(values[:, :, stop])
        described[f"spread_{stop}"] = np.sqrt(known_mean((values[:, :, stop] - mean[:, None]) ** 2))
    return described


def wholeness(described: Descriptors) -> Array:
    """Return log odds, up to a constant, that each candidate is neither a part nor a union."""
    return np.asarray(sum(weight * described[name] for name, weight in _WHOLENESS.items()))
