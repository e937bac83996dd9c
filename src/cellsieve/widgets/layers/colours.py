"""The colours of the layers that cellsieve makes."""

from collections.abc import Sequence

from napari.utils.colormaps import CyclicLabelColormap

# The colour of what is being worked on: it stands out from bright cells and from halos.
HIGHLIGHT = "#ffff00"
REJECTED_COLOUR = "#e5534b"


def cyclic_colormap(colours: Sequence[str]) -> CyclicLabelColormap:
    """Colour label 1 with the first colour and so on, round and round."""
    return CyclicLabelColormap(colors=["transparent", *(colours or ["white"])])
