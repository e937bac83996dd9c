"""The state that one viewer's docks share, and the requests that they make of one another."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from psygnal import Signal

from cellsieve.engine.training.model import Model
from cellsieve.widgets.state.training import Training

if TYPE_CHECKING:
    from cellsieve.widgets.state.document import Document


@dataclass(frozen=True)
class ModelInTraining:
    """The Train dock's model at one moment, and the file that holds exactly it, if any."""

    model: Model
    path: Path | None


@dataclass(frozen=True, eq=False)
class SampleRequest:
    """Corrections are being turned into samples for `training`, whose model was then `base`."""

    training: Training
    base: Model


class ViewerState:
    """The only link between the docks: each calls these methods and listens to these signals.

    A request reaches only the docks that are open, so show the receiving dock first.

    Attributes
    ----------
    training_requested
        Emitted with a model that the Train dock should start from.
    samples_requested
        Emitted when corrections begin to be turned into samples.
    samples_ready
        Emitted with the model from before those samples, and the model that has them.
    run_requested
        Emitted with the name of the method whose dock should choose the model in training.
    result_requested
        Emitted with the `Document` that the Results dock should show.
    folder_requested
        Emitted with a result folder that the Results dock should open.
    """

    training_requested = Signal(Model)
    samples_requested = Signal()
    samples_ready = Signal(Model, Model)
    run_requested = Signal(str)
    result_requested = Signal(object)
    folder_requested = Signal(Path)

    def __init__(self) -> None:
        self._training: Training | None = None

    def open_training(self, training: Training) -> None:
        """Share the Train dock's model until `close_training`."""
        self._training = training

    def close_training(self, training: Training) -> None:
        if self._training is training:
            self._training = None

    def model_in_training(self, method: str) -> ModelInTraining | None:
        """Return the Train dock's model; None if the dock is closed or trains another method."""
        training = self._training
        if training is None or training.model.settings.method != method:
            return None
        return ModelInTraining(training.model, None if training.unsaved else training.path)

    def request_training(self, model: Model) -> None:
        """Have the Train dock start from `model`, unless it has samples for that method already."""
        training, current = self._training, self.model_in_training(model.settings.method)
        if training is None or current is None or not training.holds_work:
            self.training_requested.emit(model)

    def request_samples(self, model: Model) -> SampleRequest:
        """Prepare the open Train dock for samples from a result that was made with `model`.

        Add the samples to the request's `base`, and pass the new model to `deliver_samples`.
        """
        if self._training is None:
            raise RuntimeError("show the Train dock before sending it samples")
        self.request_training(model)
        self.samples_requested.emit()
        return SampleRequest(self._training, self._training.model)

    def deliver_samples(self, request: SampleRequest, with_samples: Model) -> None:
        """Hand the samples to the Train dock. They are dropped if it was closed meanwhile."""
        if request.training is self._training:
            self.samples_ready.emit(request.base, with_samples)

    def request_run(self, method: str) -> None:
        """Have a method's dock choose the model in training."""
        self.run_requested.emit(method)

    def request_folder(self, folder: Path) -> None:
        """Have the Results dock open a folder of results, without stalling the viewer."""
        self.folder_requested.emit(folder)

    def request_result(self, document: "Document") -> None:
        """Have the Results dock show `document`."""
        self.result_requested.emit(document)
