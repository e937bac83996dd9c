"""The frame and sampler of the last click, kept for the next one."""

from functools import lru_cache, partial
from threading import Lock
from typing import TYPE_CHECKING

from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.methods import method_of
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Proposal
from cellsieve.widgets.layers.canvas import Hit
from cellsieve.widgets.layers.voxels import brightest_voxel
from cellsieve.widgets.tasks.worker import Worker

if TYPE_CHECKING:
    from cellsieve.engine.pipeline import Sampler


class SamplerCache:
    """Keeps the latest frame and its sampler. Slow: call it from workers."""

    def __init__(self) -> None:
        self._read = lru_cache(maxsize=1)(Stack.frame)
        self._reading = Lock()
        self._latest: tuple[Frame, Model, Sampler] | None = None

    def frame(self, stack: Stack, t: int) -> Frame:
        with self._reading:
            return self._read(stack, t)

    def sampler(self, stack: Stack, t: int, model: Model) -> "Sampler":
        frame = self.frame(stack, t)
        if self._latest is None or self._latest[0] is not frame or self._latest[1] is not model:
            self._latest = frame, model, method_of(model.settings).sampler(frame, model)
        return self._latest[2]

    def prepare(self, worker: Worker, stack: Stack, t: int, model: Model) -> None:
        """Have `worker` build a sampler in advance, so that the first click is quick."""
        # An error is ignored here. It recurs, and is reported, when the user clicks.
        job = partial(self.sampler, stack, t, model)
        worker.submit(job, failed=lambda _: None, topic="prepare")

    def propose(
        self, stack: Stack, hit: Hit, model: Model, class_name: str
    ) -> tuple[tuple[int, ...], Proposal]:
        """Return the voxel that a click means, and the outlines of the object there."""
        point = brightest_voxel(self.frame(stack, hit.t), hit.points)
        proposal = self.sampler(stack, hit.t, model).propose(point, class_name)
        if proposal is None:
            raise InputError("nothing stands out there. Click again, or draw it with Brush.")
        return point, proposal
