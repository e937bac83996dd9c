"""The cross-validated confusion matrix, as a picture."""

from functools import partial
from typing import TYPE_CHECKING

from cellsieve.engine.errors import InputError
from cellsieve.engine.methods import method_of
from cellsieve.engine.training.model import Model
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.figure import FigureView

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class AccuracyPlot(FigureView):
    """Cross-validates the model whenever it changes while this tab is visible."""

    def __init__(self, dock: Dock) -> None:
        super().__init__(dock)
        self.setMaximumHeight(300)
        self.setToolTip("Each sample is classified by a model that has not seen it.")

    def set_model(self, model: Model) -> None:
        self.plot(partial(_draw, model))


def _draw(model: Model, axes: "Axes") -> None:
    import pandas as pd

    from cellsieve.plots.confusion import plot_confusion

    try:
        table = method_of(model.settings).confusion(model)
    except InputError:
        table = pd.DataFrame()
    plot_confusion(axes, table)
