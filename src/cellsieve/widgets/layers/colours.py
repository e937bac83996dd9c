"""The colours of the layers that cellsieve makes."""

from collections.abc import Sequence

from napari.utils.colormaps import CyclicLabelColormap

# For the open outline and the selection. Yellow stands out from bright cells and halos.
HIGHLIGHT = "#ffff00"
REJECTED_COLOUR = "#e5534b"
# With napari's usual blending, the 3D view hides whatever lies behind the brightest voxel of the
# image, and a track that is added to a bright image turns white.
ON_TOP = "translucent_no_depth"


def cyclic_colormap(colours: Sequence[str]) -> CyclicLabelColormap:
    """Colour label 1 with the first colour and so on, repeating the colours."""
    return CyclicLabelColormap(colors=["transparent", *(colours or ["white"])])
