"""Finding the results that are open in a viewer, and opening one for a new run."""

from collections.abc import Sequence

import napari
from napari.layers import Labels

from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.edit.same_image import other_layout
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.experiment import grouped_name
from cellsieve.engine.experiment.groups import completed_groups
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.model import Model
from cellsieve.widgets.images.layer_image import LayerImage
from cellsieve.widgets.layers.placement import placement
from cellsieve.widgets.result_view.view import ResultArray, ResultView
from cellsieve.widgets.state.document import Document


def views_in(viewer: napari.Viewer) -> list[ResultView]:
    """Return the results that are open in a viewer, the topmost last."""
    arrays = [layer.data for layer in viewer.layers if isinstance(layer, Labels)]
    found = dict.fromkeys(data.view for data in arrays if isinstance(data, ResultArray))
    return [view for view in found if not view.is_closed]


def titles_of(views: Sequence[ResultView]) -> list[str]:
    """Name each result after its groups and its image, and number those that share a name."""
    runs = completed_groups([view.document.result.run for view in views])
    names = [grouped_name(run, run.name) for run in runs]
    return [
        f"{name}, run {names[: place + 1].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]


def is_result_of(view: ResultView, image: LayerImage, settings: Settings) -> bool:
    """Tell whether a result seems to be of this image and channel. No pixel is compared."""
    run, stack = view.document.result.run, image.stack
    files = [source and (source.path, source.scene or 0) for source in (run.source, stack.source)]
    same = files[0] == files[1] if all(files) else run.name == stack.name
    try:
        return (same or image.layer in view.images) and not other_layout(run, stack, settings)
    except InputError:
        return False  # No channel is chosen yet.


def view_for(
    viewer: napari.Viewer,
    image: LayerImage,
    run: Run,
    model: Model | None,
    carried_from: ResultView | None,
) -> ResultView:
    """Return layers for a new run, which keeps the corrections of `carried_from`.

    An unsaved result of one frame of this image counts as a trial, and its layers are reused,
    unless it was edited or holds corrections that the run lacks. All other results are hidden.
    """
    view = None
    for old in views_in(viewer):
        document = old.document
        trial = document.objects["t"].nunique() <= 1 and not document.running
        own_work = document.folder or document.can_undo or document.can_redo or old.edits.busy
        untouched = not own_work and (old is carried_from or not document.result.run.edited)
        alike = (old.layout, document.result.run.classes) == (image.layout, run.classes)
        if view is None and image.layer in old.images and alike and trial and untouched:
            view = old
            old.edits.keep_run(False)
            document.start(Result(run), image.stack)
        else:
            old.show(False)
    if view is None:
        view = open_view(viewer, Document(Result(run), image.stack), image)
    view.model = model
    view.show()
    return view


def open_view(viewer: napari.Viewer, document: Document, image: LayerImage) -> ResultView:
    """Lay a result over an image that is open."""
    view = ResultView(document, image.layout, placement(image.layer))
    view.attach(viewer)
    view.follow_image(image.layer)
    return view


def keep_run(viewer: napari.Viewer, view: ResultView) -> None:
    """Keep a run on disk until it is saved, in place of uncorrected runs on the same image."""
    for other in views_in(viewer):
        if other is not view and other.images == view.images:
            other.edits.keep_run(False)
    view.edits.keep_run(True)
