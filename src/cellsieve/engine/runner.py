"""The step that the docks, the command line and cluster workers all run on each frame."""

from collections.abc import Callable, Mapping

from cellsieve.engine.big_frames import process_in_tiles
from cellsieve.engine.data.arrays import Mask
from cellsieve.engine.data.calibration import require_plausible
from cellsieve.engine.data.classes import UNCLASSIFIED, named_classes
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import FrameResult, Run
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.measure.table import object_table
from cellsieve.engine.memory import require_memory
from cellsieve.engine.methods import method_of
from cellsieve.engine.predictions import Segmentation
from cellsieve.engine.settings import Settings
from cellsieve.engine.tiles import tiles_within
from cellsieve.engine.training.as_taught import AsTaught
from cellsieve.engine.training.model import Model


class Runner:
    """A method, fitted once and then used on any number of images."""

    def __init__(self, settings: Settings, model: Model | None = None) -> None:
        if model is not None and method_of(settings).finds_objects:
            model.require_method(settings.method)
        self.settings = settings
        self.classes = (model and model.classes) or named_classes([UNCLASSIFIED])
        self.segmenter = method_of(settings).segmenter(settings, model)

    def start(self, stack: Stack) -> Run:
        """Learn what holds for all of an image's frames, and describe the run."""
        require_plausible(stack.geometry)
        require_memory(stack, self.settings)
        learnt = self.segmenter.calibrate(stack)
        return Run(
            name=stack.name,
            settings=self.settings,
            geometry=stack.geometry,
            classes=self.classes,
            channel=stack.segmented_channel(),
            channel_names=stack.channel_names,
            channel_shifts=stack.shifts,
            learnt=learnt,
            source=stack.source,
        )

    def process(self, frame: Frame, learnt: Mapping[str, float]) -> FrameResult:
        """Segment, classify and measure one frame."""
        return self._results(frame, learnt, lambda part: [self.segmenter.segment(part, learnt)])[0]

    def alternatives(self, frame: Frame, learnt: Mapping[str, float]) -> list[FrameResult]:
        """Return what `process` does, and then each set of runners-up."""
        return self._results(frame, learnt, lambda part: self.segmenter.alternatives(part, learnt))

    def _results(
        self,
        frame: Frame,
        learnt: Mapping[str, float],
        segment: Callable[[Frame], list[Segmentation]],
    ) -> list[FrameResult]:
        kind, tiling = method_of(self.settings).measurements, self.segmenter.tiling(frame, learnt)
        if tiling is not None and len(tiles := tiles_within(frame.shape, *tiling)) > 1:
            return process_in_tiles(frame, tiles, segment, kind)
        return [
            FrameResult(frame.t, Runs.pack(found.labels), object_table(frame, found, kind))
            for found in segment(frame)
        ]

    def judged(self, frame: Frame) -> Mask | None:
        """Return the voxels of a frame that the model's examples have decided, if any."""
        return self.segmenter.judged(frame) if isinstance(self.segmenter, AsTaught) else None
