"""Still fields of nuclei of many kinds, in 2D and 3D, for fitting AGITA's score.

The package's simulators follow one specimen through time. These are quick and far more varied:
lobed, tall, speckled, pressed together, dividing, in haze and among debris. Lengths are in radii of
the typical nucleus unless a name says otherwise.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.stats import special_ortho_group

from cellsieve.engine.data.frame import Frame


@dataclass(frozen=True)
class Style:
    """What the fields of one specimen and microscope share."""

    spacing: tuple[float, ...]
    blur: tuple[float, ...]
    size_spread: float
    elongation: float
    tallness: float
    lobes: float
    closeness: float
    clumping: float
    cover: float
    brightness_range: float
    dome: float
    seam: float
    grain: float
    speckles: float
    spotted: float
    nucleoli: float
    mitotic: float
    cytoplasm: float
    haze: float
    shading: float
    debris: float
    noise: float
    noise_blur_px: float
    saturation: float

    @classmethod
    def drawn(cls, rng, ndim):
        def between(low, high):
            return float(np.exp(rng.uniform(np.log(low), np.log(high))))

        def sometimes(share, low, high):
            return rng.uniform(low, high) * (rng.random() < share)

        pixel, blur = 1 / between(3.5, 14 if ndim == 2 else 8), between(0.04, 0.25)
        return cls(
            spacing=(min(pixel * between(1, 5), 0.7), pixel, pixel)[-ndim:],
            blur=(min(blur * between(1.3, 4), 0.55), blur, blur)[-ndim:],
            size_spread=between(0.05, 0.22),
            elongation=between(1.15, 2.3),
            tallness=between(0.6, 2.0) if ndim == 3 and rng.random() < 0.6 else 1.0,
            lobes=between(0.02, 0.16),
            closeness=rng.uniform(0.8, 1.2),
            clumping=sometimes(0.7, 0.1, 0.8),
            cover=between(0.1, 0.7) * (1 if ndim == 2 else 1.3),
            brightness_range=between(1.2, 7),
            dome=rng.uniform(-0.3, 0.6),
            seam=sometimes(0.6, 0, 0.6),
            grain=between(0.03, 0.3),
            speckles=sometimes(0.3, 0.3, 1.5),
            spotted=sometimes(0.3, 0.03, 0.4),
            nucleoli=sometimes(0.5, 0.3, 0.9),
            mitotic=sometimes(0.7, 0.03, 0.2),
            cytoplasm=sometimes(0.4, 0.03, 0.3),
            haze=sometimes(0.6, 0.03, 0.5),
            shading=sometimes(0.35, 0.1, 1.2),
            debris=sometimes(0.6, 0, 0.6),
            noise=between(0.015, 0.35),
            noise_blur_px=sometimes(0.25, 0.5, 1.2),
            saturation=rng.uniform(1, 2.5) if rng.random() < 0.2 else np.inf,
        )


def nuclear_field(style, rng, fullness=1.0):
    """Return a frame, its true labels, and each label's class, the first being for label 1."""
    spacing = np.array(style.spacing)
    extent = [13, 13] if len(spacing) == 2 else [rng.uniform(4, 6) * style.tallness**0.67, 8, 8]
    canvas = _Canvas(np.rint(extent / spacing).astype(int), spacing, rng)
    bodies = _placed(style, np.array(extent, float), fullness, rng)
    light, labels = _painted(canvas, style, bodies)
    light += style.cytoplasm * canvas.blurred(canvas.blurred(labels > 0, 0.8) > 0.15, 0.2)
    light += style.haze * (canvas.blurred(light, 1.2) + 0.1 * canvas.noise(rng.uniform(0.7, 2)))
    _, away = canvas.around(rng.uniform(0.2, 0.8) * np.array(extent), np.eye(len(extent)), 20)
    light += style.shading * np.exp(-((away / rng.uniform(3, 8)) ** 2))
    for _ in range(rng.poisson(style.debris * 20)):
        # Specks of any brightness, and faint smudges that are out of focus.
        width, height = (0.05, 0.2), (0.2, 2.5)
        if rng.random() < 0.3:
            width, height = (0.3, 1.0), (0.03, 0.2)
        width = rng.uniform(*width)
        box, distance = canvas.around(rng.uniform(0, extent), width * np.eye(len(extent)), 3)
        light[box] += rng.uniform(*height) * np.exp(-(distance**2) / 2)
    light = canvas.blurred(light, np.array(style.blur)).clip(0)
    noise = canvas.noise(style.noise_blur_px * spacing * ([0, 1, 1][-len(spacing) :]))
    pixels = light + style.noise * np.sqrt(0.3 + 0.7 * light) * noise
    frame = Frame((np.minimum(pixels, style.saturation),), style.spacing, "um")
    return frame, labels, [name for *_, name in bodies]


class _Canvas:
    def __init__(self, shape, spacing, rng):
        self.shape, self.spacing, self.rng = tuple(shape), spacing, rng

    def blurred(self, values, sigma):
        return ndimage.gaussian_filter(values.astype(np.float32), sigma / self.spacing, truncate=3)

    def noise(self, sigma):
        """Return smooth noise of unit deviation."""
        values = self.blurred(self.rng.standard_normal(self.shape, np.float32), sigma)
        return (values - values.mean()) / values.std()

    def around(self, centre, axes, reach):
        """Return a box, and its voxels' distances from the centre in an ellipsoid's radii."""
        half = reach * np.linalg.norm(axes, axis=1)
        ends = np.ceil([(centre - half) / self.spacing, (centre + half) / self.spacing])
        box = tuple(slice(*side) for side in ends.clip(0, self.shape).astype(int).T)
        offsets = np.moveaxis(np.mgrid[box], 0, -1) * self.spacing - centre
        return box, np.linalg.norm(offsets @ np.linalg.inv(axes).T, axis=-1)


def _placed(style, extent, fullness, rng):
    """Return each nucleus's centre, axes, brightness and class. Some reach past the border."""
    ndim, bodies = len(extent), []
    wanted = rng.poisson(fullness * style.cover * (extent + 1).prod() / (ndim + 1.15))
    for _ in range(12 * wanted):
        if len(bodies) >= wanted:
            break
        group = _cell(style, ndim, rng)
        place = rng.uniform(-0.7, extent + 0.7)
        if bodies and rng.random() < style.clumping:
            centre, axes, *_ = bodies[rng.integers(len(bodies))]
            way = rng.normal(size=ndim)
            way /= np.linalg.norm(way)
            place = centre + way * 1.02 * style.closeness * _contact(axes, group[0][1], way)
        group = [(place + offset, *rest) for offset, *rest in group]
        inside = (abs(place - extent / 2) < extent / 2 + 0.7).all()
        if inside and all(_has_room(body, bodies, style.closeness) for body in group):
            bodies += group
    return bodies


def _contact(first, second, way):
    """Return about the distance along a unit vector at which two ellipsoids touch."""
    return sum(np.linalg.norm((way[..., None] * axes).sum(-2), axis=-1) for axes in (first, second))


def _has_room(body, others, closeness):
    if not others:
        return True
    offsets = np.array([other[0] for other in others]) - body[0]
    apart = np.linalg.norm(offsets, axis=1)
    touching = _contact(np.array([other[1] for other in others]), body[1], offsets / apart[:, None])
    return (apart >= closeness * touching).all()


def _cell(style, ndim, rng):
    """Return the one or two bodies of chromatin in a cell, around the origin."""
    turn = special_ortho_group.rvs(ndim, random_state=rng)
    size = rng.lognormal(0, style.size_spread * (2 if rng.random() < 0.1 else 1))
    brightness, origin = style.brightness_range ** rng.uniform(-0.7, 0.3), np.zeros(ndim)
    if rng.random() >= style.mitotic:
        lengths = style.elongation ** rng.uniform(-0.6, 0.6, ndim)
        upright = np.array([style.tallness, 1, 1][-ndim:])
        axes = upright[:, None] * turn * lengths
        return [(origin, size * axes / np.linalg.det(axes) ** (1 / ndim), brightness, "nucleus")]
    brightness *= rng.uniform(1, 3)
    thin, wide, gap, name = [
        (rng.uniform(0.25, 0.55), rng.uniform(0.9, 1.35), 0, "plate"),
        (rng.uniform(0.17, 0.4), rng.uniform(0.5, 1.0), rng.uniform(1.3, 3.5), "plate"),
        (rng.uniform(0.35, 0.6), rng.uniform(0.55, 0.9), rng.uniform(1.2, 3), "condensed"),
        (rng.uniform(0.45, 0.8), rng.uniform(0.5, 0.85), 0, "condensed"),
    ][rng.integers(4)]
    axes = size * turn * [thin, wide, wide][:ndim]
    return [(way * gap * axes[:, 0], axes, brightness, name) for way in ((-1, 1) if gap else (0,))]


def _painted(canvas, style, bodies):
    """Return the light of the nuclei, and their labels. Those that overlap flatten each other."""
    rng, shape = canvas.rng, canvas.shape
    nearest, second = np.full((2, *shape), np.inf, np.float32)
    labels, coarse, fine = np.zeros(shape, int), canvas.noise(0.4), canvas.noise(0.13)
    for label, (centre, axes, _, name) in enumerate(bodies, 1):
        box, distance = canvas.around(centre, axes, 1.6)
        lobes = style.lobes * (2 if rng.random() < 0.15 else 1)
        warp = lobes * coarse[box] + (rng.uniform(0.03, 0.2) * fine[box] if name == "plate" else 0)
        distance *= np.exp(rng.choice([-1, 1]) * warp)
        second[box] = np.minimum(second[box], np.maximum(nearest[box], distance))
        labels[box][(distance < nearest[box]) & (distance < 1)] = label
        nearest[box] = np.minimum(nearest[box], distance)
    brightness = np.array([0, *(body[2] for body in bodies)])[labels]
    resting = np.array([False, *(body[3] == "nucleus" for body in bodies)])[labels]
    # Chromosomes crowd at a plate's middle, and their arms thin out.
    dome = np.where(resting, style.dome, rng.uniform(0, 1.4))
    light = brightness * (1 + dome * (0.5 - nearest.clip(0, 1) ** 2))
    prophase = np.append(False, rng.random(len(bodies)) < style.mitotic / 3)[labels] & resting
    light[prophase] *= np.where(fine[prophase] > 0.4, 2.0, rng.uniform(0.4, 1))
    light *= np.exp(style.grain * canvas.noise(rng.uniform(0.05, 0.2)))
    light *= 1 + style.speckles * resting * (canvas.noise(0.08) > 1.6)
    for centre, axes, _, name in bodies:
        if name == "nucleus" and rng.random() < style.spotted:
            # A focus or a stained nucleolus, several times brighter than the rest.
            place = centre + axes @ rng.normal(0, rng.uniform(0, 0.3), len(centre))
            box, distance = canvas.around(place, axes * rng.uniform(0.1, 0.35), 1.5)
            light[box] *= 1 + rng.uniform(1.5, 8) * (distance < 1)
    light *= 1 - style.nucleoli * resting * ((canvas.noise(0.2) > 1.1) & (nearest < 0.7))
    light *= 1 - style.seam * (second < nearest + 0.2)
    # A dividing cell rounds up, and what leaves the focus glows around its chromosomes.
    light += rng.uniform(0, 0.7) * canvas.blurred(light * ~resting, rng.uniform(0.25, 0.6))
    return light.astype(np.float32), labels
