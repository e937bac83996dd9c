"""Which layers are the user's images and which are cellsieve's, and showing or hiding them."""

import napari
from napari.layers import Image, Layer

# A key of the metadata of layers that cellsieve makes, and its values.
ROLE, RESULT, STAGE = "cellsieve_role", "result", "stage"


def is_input(layer: Layer | None) -> bool:
    """Tell a user's image from the other layers, a method's intermediate pictures included."""
    return isinstance(layer, Image) and ROLE not in layer.metadata


def reveal(viewer: napari.Viewer, image: Layer) -> None:
    """Show an image, and hide the images that lie opaquely over it."""
    image.visible = True
    for layer in list(viewer.layers)[viewer.layers.index(image) + 1 :]:
        if is_input(layer) and layer.blending != "additive":
            layer.visible = False


class ResultHider:
    """Hides the results in a viewer while other labels would be mistaken for them."""

    def __init__(self, viewer: napari.Viewer) -> None:
        self._viewer = viewer
        self._hidden: list[Layer] = []

    def set(self, covered: bool) -> None:
        if covered:
            results = [each for each in self._viewer.layers if each.metadata.get(ROLE) == RESULT]
            self._hidden += [layer for layer in results if layer.visible]
        for layer in self._hidden:
            layer.visible = not covered
        if not covered:
            self._hidden.clear()
