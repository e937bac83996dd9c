"""From a click to the outlines that it may mean, and from an outline to a sample."""

from collections.abc import Mapping

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.mamle import graph as g
from cellsieve.engine.mamle.boxes import around, corner
from cellsieve.engine.mamle.calibrate import calibrate, planes
from cellsieve.engine.mamle.classify import DESCRIPTORS, brightness, cell_descriptors
from cellsieve.engine.mamle.lesson import Lesson
from cellsieve.engine.mamle.optics import OPTICS, WIDTH
from cellsieve.engine.mamle.outlines import LOOSENESS
from cellsieve.engine.mamle.packing import Packing
from cellsieve.engine.mamle.scene import Scene
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.training.outline import Outline, Proposal
from cellsieve.engine.training.sample import Sample

REACH = 0.3 * WIDTH  # a click this far from the foreground still means it
NEARBY = 5  # cell widths around a click that are searched anew when the frame shows nothing there
MARGIN = 2.5  # cell widths around a sample: room for its neighbours and for the filters
RIVALS = 12  # the likeliest candidates under a click that are outlined
DISTINCT = 1.25  # a rival is offered if its area differs by this factor from all before it
SLACK = 0.28  # of the log area: a looser or tighter outline makes up this much of a given size
SIZE_SPREAD = 0.1  # of the log area: how rough that size is
TRUST = 0.3  # of the log-odds: a user who gives a size knows better than the weights


class Choices:
    """A scene, and how likely each of its candidates is."""

    def __init__(self, scene: Scene, lesson: Lesson) -> None:
        self.scene, self._looser = scene, lesson.looser
        gains = lesson.gains(scene)
        self._odds = Packing(scene.candidates, gains).odds
        self._starts, order = g.grouped(scene.candidates.members, len(scene.graph.sums))
        self._users = scene.candidates.owners[order]

    def at(self, point: Array, area: float | None) -> Proposal | None:
        """Outline the candidates under a (y, x) point, favouring those of `area` pixels."""
        fragment = self._fragment_near((point + 0.5) * self.scene.zoom - 0.5)
        if fragment is None:
            return None
        rivals = self._users[self._starts[fragment] : self._starts[fragment + 1]]
        scores = TRUST * self._odds[rivals]
        if area and (usual := self.scene.outline(rivals[scores.argmax()], self._looser)):
            areas = self.scene.looks.area[rivals]
            misfit = np.abs(np.log(areas / areas[scores.argmax()] * usual.mask.sum() / area))
            scores -= (np.maximum(misfit - SLACK, 0) / SIZE_SPREAD) ** 2 / 2
        best, *others = rivals[np.argsort(-scores, kind="stable")[:RIVALS]]
        drawn = (self.scene.outline(best, self._looser + step) for step in LOOSENESS)
        outlines = list(filter(None, drawn))
        if not outlines:
            return None
        likeliest = min(outlines, key=lambda o: abs(o.mask.sum() - area)) if area else outlines[0]
        offered = [self.scene.looks.area[best]]
        for rival in others:
            size = self.scene.looks.area[rival]
            if np.abs(np.log(size / np.array(offered))).min() > np.log(DISTINCT):
                offered.append(size)
                outlines += filter(None, [self.scene.outline(rival, self._looser)])
        by_area = {int(o.mask.sum()): o for o in [*outlines, likeliest]}
        sizes = sorted(by_area)
        best = sizes.index(int(likeliest.mask.sum()))
        return Proposal(tuple(map(by_area.__getitem__, sizes)), best)

    def _fragment_near(self, point: Array) -> int | None:
        box = around(point, REACH, self.scene.fragments.shape)
        window = self.scene.fragments[box]
        pixels = np.argwhere(window)
        if not len(pixels):
            return None
        distances = np.hypot(*(pixels + corner(box) - point).T)
        return int(window[tuple(pixels[distances.argmin()])]) - 1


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
        self._shape = {**shape, **lesson.known} | ({"taught_width": 1.0} if lesson.width else {})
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
        spot = np.array([y, x])
        proposal, origin = self._slice(z).at(spot, area), np.zeros(2, int)
        if proposal is None:
            proposal, origin = self._second_look(planes(self._frame)[z], spot, area)
        if proposal is None:
            return None
        outlines = (_placed(outline, origin, depth) for outline in proposal.outlines)
        return Proposal(tuple(outlines), proposal.best)

    def _second_look(
        self, image: Array, spot: Array, area: float | None
    ) -> tuple[Proposal | None, Array]:
        """Seek a cell that is too faint for its frame, or of the other polarity, close by."""
        box = around(spot, NEARBY * self._learnt["cell_width"], image.shape)
        spot = spot - corner(box)
        for flip in (1, -1) if self._either_polarity else (1,):
            known = self._learnt | {"polarity": flip * self._learnt["polarity"], "faintest": 0}
            choices = Choices(Scene(image[box], self._settings, known), self._lesson)
            if proposal := choices.at(spot, area):
                return proposal, corner(box)
        if not area:
            return None, corner(box)
        # The user has said where the cell is and how large, and the image adds nothing.
        y, x = np.indices(image[box].shape)
        disc = np.pi * ((y - spot[0]) ** 2 + (x - spot[1]) ** 2) <= area
        whole = tuple(slice(0, side) for side in disc.shape)
        return Proposal((Outline(whole, disc),), 0), corner(box)

    def sample(self, outline: Outline, point: tuple[int, ...], class_name: str | None) -> Sample:
        """Keep an outline with its surroundings; of one drawn in 3D, its largest slice."""
        frame = self._frame
        pixels = np.argwhere(outline.mask) + corner(outline.box)
        z = int(np.bincount(pixels[:, 0]).argmax()) if frame.ndim == 3 else 0
        pixels = pixels[pixels[:, 0] == z, 1:] if frame.ndim == 3 else pixels
        survey, image = self._slice(z).scene.survey, planes(frame)[z]
        survey.once("brightness", lambda: brightness(image))
        margin = MARGIN * survey["cell_width"]
        box = around(pixels, margin, image.shape)
        crop, mask = image[box], np.zeros(image[box].shape, bool)
        mask[tuple((pixels - corner(box)).T)] = True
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
            origin=(z, *corner(box).tolist())[-frame.ndim :],
            crop=crop.reshape(shape),
            mask=mask.reshape(shape),
            context={name: survey[name] for name in survey if name not in self._lesson.known},
            descriptors=dict(zip(DESCRIPTORS, descriptors.tolist(), strict=True)),
        )

    def _slice(self, z: int) -> Choices:
        if z not in self._choices:
            scene = Scene(planes(self._frame)[z], self._settings, self._shape | self._learnt)
            self._choices[z] = Choices(scene, self._lesson)
        return self._choices[z]


def _placed(outline: Outline, origin: Array, depth: list[int]) -> Outline:
    """Move an outline by `origin`, and into its slice if `depth` holds one."""
    starts = [*depth, *(corner(outline.box) + origin).tolist()]
    mask = outline.mask[None] if depth else outline.mask
    return Outline(tuple(map(slice, starts, np.add(starts, mask.shape).tolist())), mask)
