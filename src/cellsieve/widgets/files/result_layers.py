"""A saved result as layers, with its image."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from napari.layers import Image, Layer
from napari.utils.notifications import show_warning

from cellsieve.engine.errors import InputError
from cellsieve.widgets.files.image_layers import image_layers, layers_of
from cellsieve.widgets.images.channels import image_with_channel
from cellsieve.widgets.images.chosen import prefer
from cellsieve.widgets.layers.axis_layout import AxisLayout, calibration

if TYPE_CHECKING:
    from cellsieve.widgets.state.document import Document


class SavedResult(NamedTuple):
    """A result that was read, with its image's layers, or else why it has none."""

    document: "Document"
    images: list[Image]
    problem: str


def read_saved(folder: Path) -> SavedResult:
    """Read a result, and its image if the file still exists. Slow, and safe on any thread."""
    from cellsieve.io.results.folder import read_result
    from cellsieve.io.results.source_image import source_image
    from cellsieve.widgets.state.document import Document

    result = read_result(folder)
    if (source := result.run.source) is None:
        return SavedResult(Document(result, None, folder), [], "")
    try:
        stack = source_image(result)
        images = list(
            image_layers(source) if stack.source else layers_of(stack, True, source.scene)
        )
    except InputError as error:
        return SavedResult(Document(result, None, folder), [], str(error))
    if len(images) > 1 and (segmented := image_with_channel(images, result.run.channel)):
        # The Train dock shows the samples that bear the name of its layer.
        prefer(segmented.layer, images)
        stack = replace(stack, name=segmented.stack.name)
    return SavedResult(Document(result, stack, folder), images, "")


def result_layers(saved: SavedResult) -> list[Layer]:
    """Return the image's layers, then the result's first. The rest come once it is in a viewer."""
    from cellsieve.widgets.result_view.view import ResultView

    if saved.problem:
        show_warning(f"The results are shown without their image: {saved.problem}")
    geometry = saved.document.result.run.geometry
    view = ResultView(
        saved.document, AxisLayout(geometry.axes, geometry.shape), calibration(geometry)
    )
    if saved.images:
        view.follow_image(saved.images[0])
    view.images = saved.images
    return [*saved.images, *view.layers]
