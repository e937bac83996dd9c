"""Making a result of a Labels layer that came from another plugin, a file or the brush."""

from collections.abc import Generator
from typing import TYPE_CHECKING

from napari.layers import Labels

from cellsieve.engine.errors import InputError
from cellsieve.engine.methods import METHODS
from cellsieve.engine.training.model import Model
from cellsieve.io.images import UnknownAxesError
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button
from cellsieve.widgets.images.layer_image import LayerImage, full_resolution, read_layer
from cellsieve.widgets.layers.roles import ROLE, is_input
from cellsieve.widgets.result_view.open_views import open_view
from cellsieve.widgets.signals import listen
from cellsieve.widgets.state.document import Document
from cellsieve.widgets.tasks.stream import StreamingJob
from cellsieve.widgets.wording import explain

if TYPE_CHECKING:
    from cellsieve.engine.data.result import Result
    from cellsieve.engine.given.stack import LabelledStack


class LabelsMeasurer:
    """A `button` that shows only while the viewer holds labels that are not cellsieve's."""

    def __init__(self, dock: Dock) -> None:
        self._dock, self._layers = dock, dock.viewer.layers
        self._running = False
        self.button = button(
            "Measure labels layer",
            "Make a result of the selected Labels layer, or else the topmost, such as masks from "
            "Cellpose or StarDist. The model in the Train dock, if any, gives the classes.",
            self.measure,
        )
        for changed in (self._layers.events.inserted, self._layers.events.removed):
            listen(dock.cleanup, changed, self.refresh)

    def refresh(self) -> None:
        self.button.setVisible(self._labels() is not None)
        self.button.setEnabled(not self._running)

    def measure(self) -> None:
        if (labels := self._labels()) is None:
            return
        model, hint = self._model(), self._dock.hint
        try:
            image, stack = self._image_under(labels, classify=model is not None)
        except InputError as error:
            hint.fail(explain(error))
            return

        def take(value: "int | Result") -> None:
            if isinstance(value, int):
                hint.say(f"Measuring {labels.name}: frame {value} of {stack.geometry.frame_count}…")
            elif image.layer in self._layers:
                view = open_view(self._dock.viewer, Document(value, stack.given.stack), image)
                view.model, labels.visible = model, False

        self._set_running(True)
        hint.say(f"Measuring {labels.name}…")
        StreamingJob(self._dock.worker, _measured(stack, model), take, self._ended)

    def _ended(self, error: str | None) -> None:
        self._set_running(False)
        if error:
            self._dock.hint.fail(error)

    def _set_running(self, running: bool) -> None:
        self._running = running
        self.refresh()

    def _labels(self) -> Labels | None:
        layers = [*self._layers, self._layers.selection.active]
        own = [each for each in layers if isinstance(each, Labels) and ROLE not in each.metadata]
        return own[-1] if own and own[-1] in self._layers else None

    def _model(self) -> Model | None:
        trained = filter(None, map(self._dock.state.model_in_training, METHODS))
        return next((each.model for each in trained if each.model.object_count), None)

    def _image_under(self, labels: Labels, *, classify: bool) -> "tuple[LayerImage, LabelledStack]":
        """Choose among the images that fit: a selected one, or else the nearest that is shown."""
        from cellsieve.engine.given.stack import LabelledStack

        place, layers = self._layers.index(labels), self._layers
        images = sorted(
            filter(is_input, layers),
            key=lambda i: (i not in layers.selection, not i.visible, abs(layers.index(i) - place)),
        )
        problems = []
        for layer in images:
            try:
                image = read_layer(layer)
                values = full_resolution(labels)
                return image, LabelledStack.of(image.stack, values, labels.name, classify=classify)
            except UnknownAxesError:
                problems.append(f"Choose the axes of {layer.name} in the AGITA or MAMLE dock.")
            except InputError as error:
                problems.append(str(error))
        raise InputError(
            problems[0] if problems else f"Open the image that {labels.name} outlines."
        )


def _measured(stack: "LabelledStack", model: Model | None) -> "Generator[int | Result, None, None]":
    """Yield the number of frames done after each, and then the result."""
    from cellsieve.batch.frames import chosen_frames, process_frames, start_run
    from cellsieve.engine.data.result import Result
    from cellsieve.engine.edit.corrections import Corrections
    from cellsieve.engine.given.settings import MeasureSettings
    from cellsieve.engine.given.stack import with_measurements
    from cellsieve.engine.runner import Runner

    runner = Runner(with_measurements(MeasureSettings(), [stack]), model)
    times = chosen_frames(stack, None)
    result = Result(start_run(runner, stack, model, Corrections(), times))
    for frame in process_frames(runner, stack, result.run, times, Corrections()):
        result.add(frame)
        yield frame.t + 1
    yield result
