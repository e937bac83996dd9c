"""Small named scenes of nuclei, and the shortest way to teach and run AGITA on them."""

import numpy as np
from scipy import ndimage

from cellsieve.engine.agita import method
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.data.classes import named_classes
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.model import Model

SHAPE, SPACING = (24, 120, 120), (1.0, 0.5, 0.5)


class Scene:
    """Nuclei drawn in micrometres, in the middle slice. With `ndim` 2 that slice is the image."""

    def __init__(self, ndim=3, spacing=SPACING):
        shape = np.rint(np.multiply(SHAPE, SPACING) / spacing).astype(int)
        self.spacing, self.shape = spacing[-ndim:], tuple(shape[-ndim:])
        self.light, self.truth = np.zeros(self.shape), np.zeros(self.shape, int)

    def point(self, y, x):
        return tuple(
            np.rint(np.divide((12, y, x)[-len(self.shape) :], self.spacing)).astype(int).tolist()
        )

    def inside(self, y, x, radii):
        ndim = len(self.shape)
        places = np.indices(self.shape).T * self.spacing - np.array((12, y, x)[-ndim:])
        return np.square(places / np.broadcast_to(radii, 3)[-ndim:]).sum(axis=-1).T <= 1

    def nucleus(self, y, x, radii=5, brightness=100):
        mask = self.inside(y, x, radii)
        self.light[mask], self.truth[mask] = brightness, self.truth.max() + 1
        return self

    def patch(self, y, x, radii, brightness):
        """Change the brightness without making a nucleus."""
        self.light[self.inside(y, x, radii)] = brightness
        return self

    def prophase(self, y, x):
        self.nucleus(y, x, 6, 60)
        self.patch(y - 3, x, (4, 1, 3.5), 220).patch(y + 2, x - 2.5, (4, 2.5, 1), 220)
        return self.patch(y + 2, x + 2.5, (4, 2.5, 1), 220)

    def frame(self, seed=0, gain=1.0, offset=0.0, **options):
        blurred = ndimage.gaussian_filter(self.light, np.divide(0.5, self.spacing))
        counts = np.random.default_rng(seed).poisson(10 + blurred)
        return Frame(
            (counts * gain + offset,), **{"spacing": self.spacing, "unit": "um", **options}
        )


def plain(ndim=3, **options):
    scene = Scene(ndim, **options)
    return scene.nucleus(15, 15).nucleus(15, 45, 5.5).nucleus(45, 15, 4.5).nucleus(45, 45)


def teach(scene, clicks, classes=None, rungs=0, frame=None, **settings):
    """Click at each (y, x, class), and accept the outline `rungs` looser than the likeliest."""
    classes = classes or named_classes(name for *_, name in clicks if name)
    model, frame = (
        Model(settings=AgitaSettings(**settings), classes=classes),
        frame or scene.frame(),
    )
    for y, x, name in clicks:
        sampler, point = method.sampler(frame, model), scene.point(y, x)
        proposal = sampler.propose(point, name)
        outline = proposal.outlines[proposal.best + (rungs if not model.samples else 0)]
        model = model.with_samples(sampler.sample(outline, point, name))
    return model


def taught_plain(ndim=3, **options):
    return teach(plain(ndim), [(15, 15, "a"), (15, 45, "a"), (45, 15, "a")], **options)


def run(model, frame, **settings):
    return method.segmenter(model.settings.model_copy(update=settings), model).segment(frame, {})


def overlaps(truth, labels):
    """Return each true nucleus's best intersection over union."""
    best = []
    for label in range(1, truth.max() + 1):
        own = truth == label
        found = labels == np.bincount(labels[own]).argmax()
        best.append((own & found).sum() / (own | found).sum())
    return np.array(best)


def assert_found(scene, labels, least=0.7):
    assert labels.max() == scene.truth.max()
    assert overlaps(scene.truth, labels).min() > least
