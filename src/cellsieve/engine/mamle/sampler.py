"""From a click to the outlines that it may mean, and from an outline to a sample."""

from collections.abc import Mapping

import numpy as np

from cellsieve.engine.arrays import Array, Box
from cellsieve.engine.frame import Frame
from cellsieve.engine.mamle import graph as g
from cellsieve.engine.mamle.calibrate import calibrate, planes
from cellsieve.engine.mamle.classify import DESCRIPTORS, brightness, cell_descriptors
from cellsieve.engine.mamle.lesson import Lesson
from cellsieve.engine.mamle.optics import OPTICS, WIDTH
from cellsieve.engine.mamle.outlines import draw_outlines, largest_pieces
from cellsieve.engine.mamle.packing import Packing
from cellsieve.engine.mamle.scene import Scene
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.training.outline import Outline, Proposal
from cellsieve.engine.training.sample import Sample

REACH = 0.3 * WIDTH  # a click this far from the foreground still means it
NEARBY = 5  # cell widths around a click that are searched anew when the frame shows nothing there
MARGIN = 2.5  # cell widths around a sample: room for its neighbours and for the filters
LOOSENESS = (-1.0, -0.5, 0.0, 0.5, 1.0, 1.5)  # working pixels
RIVALS = 12  # the likeliest candidates under a click that are outlined
DISTINCT = 1.25  # a rival is offered if its area differs by this factor from all before it
SIZE_SPREAD = 0.2  # of the log area: how rough a given size is
TRUST = 0.25  # of the log-odds: a user who gives a size knows better than the weights


class Choices:
    """A scene, and how likely each of its candidates is."""

    def __init__(self, scene: Scene, lesson: Lesson) -> None:
        self.scene, self._looser = scene, lesson.looser
        gains = lesson.gains(scene)
        self._odds = Packing(scene.candidates, gains).odds
        self._zoom = np.divide(scene.fragments.shape, scene.shape)
        self._starts, order = g.grouped(scene.candidates.members, len(scene.graph.sums))
        self._users = scene.candidates.owners[order]

    def at(self, point: Array, area: float | None) -> Proposal | None:
        """Outline the candidates under a (y, x) point, favouring those of `area` pixels."""
        fragment = self._fragment_near((point + 0.5) * self._zoom - 0.5)
        if fragment is None:
            return None
        rivals = self._users[self._starts[fragment] : self._starts[fragment + 1]]
        scores = TRUST * self._odds[rivals]
        if area:
            # Outlines are about as much wider than the foreground as a cell is.
            expected = area * self._zoom.prod() * self.scene.optics.core
            scores -= (np.log(self.scene.looks.area[rivals] / expected) / SIZE_SPREAD) ** 2 / 2
        best, *others = rivals[np.argsort(-scores, kind="stable")[:RIVALS]]
        own = {step: self._outline(best, step) for step in LOOSENESS}
        # The likeliest candidate at each looseness, the unchanged one first.
        outlines = [o for _, o in sorted(own.items(), key=lambda item: abs(item[0])) if o]
        if not outlines:
            return None
        likeliest = min(outlines, key=lambda o: abs(o.mask.sum() - area)) if area else outlines[0]
        offered = [self.scene.looks.area[best]]
        for rival in others:
            size = self.scene.looks.area[rival]
            if np.abs(np.log(size / np.array(offered))).min() > np.log(DISTINCT):
                offered.append(size)
                outlines += filter(None, [self._outline(rival, 0)])
        by_area = {int(o.mask.sum()): o for o in [*outlines, likeliest]}
        areas = sorted(by_area)
        return Proposal(tuple(map(by_area.__getitem__, areas)), areas.index(likeliest.mask.sum()))

    def _fragment_near(self, point: Array) -> int | None:
        box = _around(point, point, REACH, self.scene.fragments.shape)
        window = self.scene.fragments[box]
        pixels = np.argwhere(window)
        if not len(pixels):
            return None
        distances = np.hypot(*(pixels + _corner(box) - point).T)
        return int(window[tuple(pixels[distances.argmin()])]) - 1

    def _outline(self, candidate: int, looser: float) -> Outline | None:
        scene, graph = self.scene, self.scene.graph
        starts, members = scene.candidates[:2]
        members = members[starts[candidate] : starts[candidate + 1]]
        pixels = np.vstack([graph.pixels[graph.starts[m] : graph.starts[m + 1]] for m in members])
        small = _around(pixels.min(axis=0), pixels.max(axis=0), WIDTH / 2, scene.fragments.shape)
        # Everything else is one neighbour, which keeps the outline from growing into it.
        regions = np.where(scene.fragments[small] > 0, 2, 0).astype(np.int32)
        regions[tuple((pixels - _corner(small)).T)] = 1
        box = tuple(
            slice(min(round(s.start / zoom), side - 1), max(round(s.stop / zoom), 1))
            for s, zoom, side in zip(small, self._zoom, scene.shape, strict=True)
        )
        shape = tuple(side.stop - side.start for side in box)
        contrast = scene.maps.contrast[small]
        drawn = draw_outlines(regions, contrast, scene.optics, shape, self._looser + looser)
        mask = largest_pieces(drawn == 1)[0] > 0
        return Outline(box, mask) if mask.any() else None


class ClickSampler:
    """Proposals and samples on one frame. Clicks always use the default stages."""

    def __init__(
        self, frame: Frame, settings: MamleSettings, lesson: Lesson, shape: Mapping[str, float]
    ) -> None:
        self._frame, self._lesson = frame, lesson
        self._settings = settings.model_copy(update={"preset": "default"})
        slices = planes(frame)
        clearest = int(slices.std(axis=(1, 2)).argmax()) if len(slices) > 1 else 0
        sign = OPTICS[settings.modality].sign
        self._learnt = {"cell_width": settings.cell_width or WIDTH, "polarity": sign or 1.0}
        self._learnt |= calibrate([slices[clearest]], self._settings, lesson)
        self._shape = dict(shape)
        self._either_polarity = not sign and settings.polarity == "auto" and not lesson.polarity
        self._choices: dict[int, Choices] = {}
        self._slice(clearest)

    def propose(
        self, point: tuple[int, ...], class_name: str | None = None, size: float | None = None
    ) -> Proposal | None:
        """Outline the cell at `point`; None if nothing is there."""
        *depth, y, x = point
        z = depth[0] if depth else 0
        area = size and size / float(np.prod(self._frame.spacing[-2:]))
        spot, corner = np.array([y, x]), np.zeros(2, int)
        proposal = self._slice(z).at(spot, area)
        # A cell may be too faint for the frame's standards, or of the other polarity.
        for flip in (1, -1)[: 1 + self._either_polarity]:
            if proposal is None:
                box = _around(
                    spot, spot, NEARBY * self._learnt["cell_width"], self._frame.shape[-2:]
                )
                known = self._learnt | {"polarity": flip * self._learnt["polarity"]}
                scene, corner = (
                    Scene(planes(self._frame)[z][box], self._settings, known),
                    _corner(box),
                )
                proposal = Choices(scene, self._lesson).at(spot - corner, area)
        if proposal is None:
            return None
        outlines = (_placed(outline, corner, depth) for outline in proposal.outlines)
        return Proposal(tuple(outlines), proposal.best)

    def sample(self, outline: Outline, point: tuple[int, ...], class_name: str | None) -> Sample:
        """Keep an outline with its surroundings; of one drawn in 3D, its largest slice."""
        frame = self._frame
        pixels = np.argwhere(outline.mask) + _corner(outline.box)
        z = int(np.bincount(pixels[:, 0]).argmax()) if frame.ndim == 3 else 0
        pixels = pixels[pixels[:, 0] == z, 1:] if frame.ndim == 3 else pixels
        survey, image = self._slice(z).scene.survey, planes(frame)[z]
        survey.once("brightness", lambda: brightness(image))
        margin = MARGIN * survey["cell_width"]
        box = _around(pixels.min(axis=0), pixels.max(axis=0), margin, image.shape)
        crop, mask = image[box], np.zeros(image[box].shape, bool)
        mask[tuple((pixels - _corner(box)).T)] = True
        shape = (1, *crop.shape)[-frame.ndim :]
        descriptors = cell_descriptors(crop, mask.view(np.uint8), survey)[0]
        return Sample(
            class_name=class_name,
            image=frame.name,
            t=frame.t,
            point=point,
            progress=frame.progress,
            spacing=frame.spacing,
            unit=frame.unit,
            origin=(z, *_corner(box).tolist())[-frame.ndim :],
            crop=crop.reshape(shape),
            mask=mask.reshape(shape),
            context=dict(survey),
            descriptors=dict(zip(DESCRIPTORS, descriptors.tolist(), strict=True)),
        )

    def _slice(self, z: int) -> Choices:
        if z not in self._choices:
            scene = Scene(planes(self._frame)[z], self._settings, self._shape | self._learnt)
            self._choices[z] = Choices(scene, self._lesson)
        return self._choices[z]


def _around(low: Array, high: Array, margin: float, shape: tuple[int, ...]) -> Box:
    """Return the box from one point to another with a margin, inside `shape`."""
    return tuple(
        slice(max(round(first - margin), 0), min(round(last + margin) + 1, side))
        for first, last, side in zip(low, high, shape, strict=True)
    )


def _corner(box: Box) -> Array:
    return np.array([side.start for side in box])


def _placed(outline: Outline, corner: Array, depth: list[int]) -> Outline:
    """Move an outline by `corner`, and into its slice if `depth` holds one."""
    box = (
        slice(s.start + c, s.stop + c) for s, c in zip(outline.box, corner.tolist(), strict=True)
    )
    mask = outline.mask[None] if depth else outline.mask
    return Outline((*(slice(z, z + 1) for z in depth), *box), mask)
