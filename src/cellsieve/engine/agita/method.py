"""AGITA at one scale: band-pass cores, each grown to a share of its own brightness."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import ndimage
from skimage.segmentation import watershed

from cellsieve.engine.errors import InputError
from cellsieve.engine.frame import Frame
from cellsieve.engine.methods import Segmentation
from cellsieve.engine.training.forest import Forest, confusion_matrix
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline, Proposal
from cellsieve.engine.training.sample import Sample


def _blur(image, sigma, spacing):
    return ndimage.gaussian_filter(image, sigma / np.array(spacing), truncate=3)


def _radius(size, ndim):
    return (size / (np.pi if ndim == 2 else 4.19)) ** (1 / ndim)


def _describe(crop, mask, spacing):
    points = np.argwhere(mask) * spacing
    axes = np.linalg.eigvalsh(np.cov(points.T, bias=True) + np.diag(np.square(spacing)) / 12)
    return [*axes, axes[0] / axes[-1], len(points), crop[mask].std() / (crop[mask].mean() + 1e-9)]


class _Sampler:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.smooth = _blur(frame.image, 1.5 * frame.spacing[-1], frame.spacing)

    def propose(self, point, class_name=None, size=None):
        box = tuple(slice(max(p - 40, 0), p + 41) for p in point)
        crop = self.smooth[box]
        at = tuple(p - b.start for p, b in zip(point, box, strict=True))
        low = np.percentile(crop, 20)
        if crop[at] <= low:
            return None
        outlines = []
        for level in np.arange(0.9, 0.15, -0.1):
            parts = ndimage.label(crop > low + level * (crop[at] - low))[0]
            outlines.append(Outline(box, parts == parts[at]))
        sizes = np.array([o.mask.sum() for o in outlines]) * np.prod(self.frame.spacing)
        return Proposal(tuple(outlines), int(np.abs(np.log(sizes / size)).argmin()) if size else 3)

    def sample(self, outline, point, class_name):
        frame, (tight,) = self.frame, ndimage.find_objects(outline.mask.astype(np.uint8))
        return Sample(
            class_name=class_name, image=frame.name, t=frame.t, point=point,
            progress=frame.progress, spacing=frame.spacing, unit=frame.unit,
            origin=tuple(b.start + t.start for b, t in zip(outline.box, tight, strict=True)),
            crop=frame.image[outline.box][tight], mask=outline.mask[tight],
        )  # fmt: skip


def _table(model):
    names = [c.name for c in model.classes]
    samples = [s for s in model.samples if s.class_name in names]
    rows = np.array([_describe(s.crop, s.mask, s.spacing) for s in samples])
    return samples, rows, np.array([names.index(s.class_name) for s in samples]), names


class _Segmenter:
    def __init__(self, model: Model) -> None:
        self.samples, rows, targets, self.names = _table(model)
        self.forest = Forest(rows, targets, len(self.names))

    def calibrate(self, stack) -> dict[str, float]:
        return {}

    def segment(self, frame: Frame, learnt: Mapping[str, float]) -> Segmentation:
        near = sorted(self.samples, key=lambda s: abs(s.progress - frame.progress))[:15]
        r = _radius(np.median([s.size for s in near]), frame.ndim)
        band = _blur(frame.image, 0.42 * r, frame.spacing)
        band -= _blur(frame.image, 0.67 * r, frame.spacing)
        peaks = (band == ndimage.maximum_filter(band, 3)) & (band > 0.12 * band.max())
        basins = watershed(-band, ndimage.label(peaks)[0], mask=band > 0)
        labels, rows = np.zeros(frame.shape, np.uint32), []
        for number, box in enumerate(ndimage.find_objects(basins), 1):
            mask = basins[box] == number
            rows.append(_describe(frame.image[box], mask, frame.spacing))
            labels[box][mask] = number
        votes = self.forest.probabilities(np.array(rows))
        verdicts = pd.DataFrame(
            {"class": np.array(self.names)[votes.argmax(1)], "confidence": votes.max(1)}
        )
        verdicts["doubtful"] = verdicts["confidence"] < 0.5
        if len(self.names) > 1:
            verdicts[[f"p_{name}" for name in self.names]] = votes
        return Segmentation(labels, verdicts)


def sampler(frame: Frame, model: Model) -> _Sampler:
    return _Sampler(frame)


def segmenter(settings, model: Model | None) -> _Segmenter:
    if model is None or not any(s.class_name for s in model.samples):
        raise InputError("AGITA needs a model with at least one accepted nucleus")
    return _Segmenter(model)


def confusion(model: Model) -> pd.DataFrame:
    return confusion_matrix(*_table(model)[1:])
