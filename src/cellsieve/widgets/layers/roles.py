"""Which layers are the user's images and which are cellsieve's, and showing or hiding them."""

import napari
from napari.layers import Image, Layer

from cellsieve.widgets.layers.layer_list import set_visible

# The metadata key that marks a layer as made by cellsieve, and its values.
ROLE, RESULT, STAGE, TRAINING = "cellsieve_role", "result", "stage", "training"


def is_input(layer: Layer | None) -> bool:
    """Return whether a layer is a user's image, and not one that cellsieve made."""
    return isinstance(layer, Image) and ROLE not in layer.metadata


def reveal(viewer: napari.Viewer, image: Layer) -> None:
    """Show an image, and hide the opaque images above it."""
    set_visible(image, True)
    for layer in list(viewer.layers)[viewer.layers.index(image) + 1 :]:
        if is_input(layer) and layer.blending != "additive":
            set_visible(layer, False)


class ResultHider:
    """Hides the result layers while a preview or a stage is shown, and restores them after."""

    def __init__(self, viewer: napari.Viewer) -> None:
        self._viewer = viewer
        self._hidden: list[Layer] = []

    def set(self, hidden: bool) -> None:
        if hidden:
            results = [each for each in self._viewer.layers if each.metadata.get(ROLE) == RESULT]
            self._hidden += [layer for layer in results if layer.visible]
        for layer in self._hidden:
            set_visible(layer, not hidden)
        if not hidden:
            self._hidden.clear()
