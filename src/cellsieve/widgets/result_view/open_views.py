"""Finding the results that are open in a viewer, and opening one for a new run."""

import napari
from napari.layers import Labels

from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.training.model import Model
from cellsieve.widgets.layers.image import LayerImage
from cellsieve.widgets.layers.placement import placement
from cellsieve.widgets.result_view.view import ResultArray, ResultView
from cellsieve.widgets.state.document import Document


def views_in(viewer: napari.Viewer) -> list[ResultView]:
    """Return the results that are open in a viewer, the topmost last."""
    arrays = [layer.data for layer in viewer.layers if isinstance(layer, Labels)]
    found = dict.fromkeys(data.view for data in arrays if isinstance(data, ResultArray))
    return [view for view in found if not view.is_closed]


def view_for(viewer: napari.Viewer, image: LayerImage, run: Run, model: Model | None) -> ResultView:
    """Return layers for a new run.

    An unsaved, unedited result of one frame of this image counts as a trial, and its layers are
    reused. All other results are hidden.
    """
    view = None
    for old in views_in(viewer):
        document = old.document
        trial = document.objects["t"].nunique() <= 1 and not document.running
        untouched = not (document.folder or document.result.run.edited or old.edits.busy)
        alike = (old.layout, document.result.run.classes) == (image.layout, run.classes)
        if view is None and image.layer in old.images and alike and trial and untouched:
            view = old
            document.start(Result(run), image.stack)
        else:
            old.show(False)
    if view is None:
        view = ResultView(Document(Result(run), image.stack), image.layout, placement(image.layer))
        view.attach(viewer)
        view.follow_image(image.layer)
    view.model = model
    view.show()
    return view
