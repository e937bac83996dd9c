"""A saved result as layers, with its image."""

from dataclasses import replace
from pathlib import Path

from napari.layers import Image, Layer
from napari.utils.notifications import show_warning

from cellsieve.engine.errors import InputError
from cellsieve.widgets.files.image_layers import image_layers
from cellsieve.widgets.layers.axis_layout import AxisLayout, calibration
from cellsieve.widgets.layers.channels import image_with_channel


def result_layers(folder: Path) -> list[Layer]:
    """Return the layers of a result's image, if its file still exists, then the result's own."""
    from cellsieve.io.results import read_result
    from cellsieve.io.source_image import source_image
    from cellsieve.widgets.result_view.view import ResultView
    from cellsieve.widgets.state.document import Document

    result = read_result(folder)
    run, images, stack = result.run, list[Image](), None
    if run.source is not None:
        try:
            stack = source_image(result)
            images += image_layers(run.source)
        except InputError as error:
            stack = None
            show_warning(f"The results are shown without their image: {error}")
    if stack and len(images) > 1 and (segmented := image_with_channel(images, run.channel)):
        # The docks start on the topmost layer, and show the samples that bear its name.
        images.sort(key=lambda layer: layer is segmented.layer)
        stack = replace(stack, name=segmented.stack.name)
    layout = AxisLayout(run.geometry.axes, run.geometry.shape)
    view = ResultView(Document(result, stack, folder), layout, calibration(run.geometry))
    if images:
        view.follow_image(images[-1])
    view.images = images
    return [*images, *view.layers]
