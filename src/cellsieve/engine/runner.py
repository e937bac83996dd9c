"""The step that the docks, the command line and cluster workers all run on each frame."""

from collections.abc import Mapping, Sequence
from functools import partial

from cellsieve.engine.big_frames import claimed, joined, measured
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
from cellsieve.engine.tiles import Tile, tiles_within, two_at_a_time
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
        return self.layers(frame, learnt, runners_up=False)[0]

    def alternatives(self, frame: Frame, learnt: Mapping[str, float]) -> list[FrameResult]:
        """Return what `process` does, and then each set of runners-up."""
        return self.layers(frame, learnt, runners_up=True)

    def layers(
        self, frame: Frame, learnt: Mapping[str, float], *, runners_up: bool
    ) -> list[FrameResult]:
        """Return a frame's objects and, if asked, each set of its runners-up."""
        frame, tiles = self.cut(frame, learnt)
        kind = method_of(self.settings).measurements
        if not tiles:
            return [
                FrameResult(frame.t, Runs.pack(found.labels), object_table(frame, found, kind))
                for found in self._segment(frame, learnt, runners_up)
            ]

        def measure(claims: Sequence[FrameResult]) -> list[FrameResult]:
            one = partial(measured, frame, tiles, claims=claims.__getitem__, kind=kind)
            return list(two_at_a_time(range(len(tiles)), one))

        found = two_at_a_time(tiles, partial(self.claims, frame, learnt, runners_up))
        return [joined(tiles, parts) for parts in list(map(measure, zip(*found, strict=True)))]

    def cut(self, frame: Frame, learnt: Mapping[str, float]) -> tuple[Frame, list[Tile]]:
        """Return a frame with what its tiles must share, and the tiles; none if it stays whole."""
        tiling = self.segmenter.tiling(frame, learnt)
        if tiling is None or len(tiles := tiles_within(frame.shape, *tiling[:2])) == 1:
            return frame, []
        return frame.with_faults(frame.all_faults(), statistics=tiling.statistics), tiles

    def claims(
        self, frame: Frame, learnt: Mapping[str, float], runners_up: bool, tile: Tile
    ) -> list[FrameResult]:
        """Segment one tile of a frame that was `cut`."""
        layers = self._segment(frame.window(tile.window), learnt, runners_up)
        return [claimed(found, tile, frame.t) for found in layers]

    def _segment(
        self, frame: Frame, learnt: Mapping[str, float], runners_up: bool
    ) -> list[Segmentation]:
        if runners_up:
            return self.segmenter.alternatives(frame, learnt)
        return [self.segmenter.segment(frame, learnt)]

    def judged(self, frame: Frame) -> Mask | None:
        """Return the voxels of a frame that the model's examples have decided, if any."""
        return self.segmenter.judged(frame) if isinstance(self.segmenter, AsTaught) else None
