"""The open outline: proposed for a click, adjusted, then accepted or rejected."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from psygnal import Signal

from cellsieve.engine.training.outline import Outline, Proposal
from cellsieve.engine.training.sample import Sample
from cellsieve.widgets.layers.canvas import Hit
from cellsieve.widgets.layers.sampler_cache import SamplerCache
from cellsieve.widgets.layers.voxels import outline_of, point_in
from cellsieve.widgets.state.training import Training
from cellsieve.widgets.tasks.worker import Worker
from cellsieve.widgets.train.layers import TrainLayers


@dataclass(frozen=True)
class ProposedOutline:
    """A click and its outlines; the proposal's `best` is the one displayed."""

    t: int
    point: tuple[int, ...]
    proposal: Proposal


class Outliner:
    """Holds the open outline. Commands queue behind a pending proposal, so typing ahead works.

    Attributes
    ----------
    strokes
        How many brush strokes the open outline has had.
    """

    changed = Signal()

    def __init__(
        self, training: Training, layers: TrainLayers, samplers: SamplerCache, worker: Worker
    ) -> None:
        self._training, self._layers = training, layers
        self._samplers, self._worker = samplers, worker
        self.proposed: ProposedOutline | None = None
        self.strokes = 0

    @property
    def is_open(self) -> bool:
        return self.proposed is not None or self.strokes > 0

    def can_step(self, by: int) -> bool:
        proposal = self.proposed.proposal if self.proposed else None
        return proposal is not None and 0 <= proposal.best + by < len(proposal.outlines)

    def prepare(self, t: int) -> None:
        """Build the sampler of frame `t` in advance, so that the first click is quick."""
        if (image := self._layers.image) is not None:
            self._samplers.prepare(self._worker, image.stack, t, self._training.model)

    def click(self, hit: Hit, class_name: str) -> None:
        if (image := self._layers.image) is None:
            return
        if self.strokes:
            self.decide(class_name)  # Keep a brushed outline when the user clicks elsewhere.
        model = self._training.model

        def propose() -> ProposedOutline:
            point, proposal = self._samplers.propose(image.stack, hit, model, class_name)
            return ProposedOutline(hit.t, point, proposal)

        def show(proposed: ProposedOutline) -> None:
            if image is self._layers.image:
                self._show(proposed)

        self._worker.drop("prepare")
        self._worker.submit(propose, show)

    def open(self, t: int, outline: Outline) -> None:
        """Open an outline that the preview found."""
        self._show(ProposedOutline(t, point_in(outline), Proposal((outline,), 0)))

    def step(self, by: int) -> None:
        """Show the next looser outline, or with -1 the next tighter."""

        def take_step() -> None:
            if self.proposed is not None and self.can_step(by):
                proposal = replace(self.proposed.proposal, best=self.proposed.proposal.best + by)
                self._show(replace(self.proposed, proposal=proposal))

        self._when_shown(take_step)

    def decide(self, class_name: str | None) -> None:
        """Make a sample of the outline as it is drawn. A `class_name` of None rejects it."""
        self._when_shown(partial(self._sample, class_name))

    def cancel(self) -> None:
        self._layers.take_outline()
        self._close()

    def on_stroke(self) -> None:
        self.strokes += 1
        self.changed.emit()

    def undo(self) -> None:
        """Take back a stroke, or else the open outline, or else a change to the model."""
        if self.strokes:
            self.strokes -= 1
            self._layers.outline.undo()
            self.changed.emit()
        elif self.proposed is not None:
            self.cancel()
        else:
            self._worker.after(self._training.undo)

    def _when_shown(self, action: Callable[[], None]) -> None:
        if self.strokes:
            action()
        else:
            self._worker.after(action)

    def _show(self, proposed: ProposedOutline) -> None:
        self.proposed, self.strokes = proposed, 0
        self._layers.show_outline(proposed.t, proposed.point, proposed.proposal.outline)
        self.changed.emit()

    def _close(self) -> None:
        self.proposed, self.strokes = None, 0
        if self._layers.all:
            self._layers.outline.mode = "pan_zoom"
        self.changed.emit()

    def _sample(self, class_name: str | None) -> None:
        image, model, proposed = self._layers.image, self._training.model, self.proposed
        if image is None or not self.is_open:
            return
        drawn = self._layers.take_outline()

        def describe() -> list[Sample]:
            samples = []
            for t, mask in drawn.items():
                if (outline := outline_of(mask)) is not None:
                    point = point_in(
                        outline, proposed.point if proposed and proposed.t == t else None
                    )
                    sampler = self._samplers.sampler(image.stack, t, model)
                    samples.append(sampler.sample(outline, point, class_name))
            return samples

        def add(samples: list[Sample]) -> None:
            same_method = self._training.model.settings.method == model.settings.method
            if samples and same_method:
                wanted = [kind for kind in model.classes if kind.name == class_name]
                self._training.add_samples(samples, wanted)

        self._worker.submit(describe, add)
        self._close()
