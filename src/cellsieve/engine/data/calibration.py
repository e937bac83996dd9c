"""Voxel sizes that no microscope has: in the wrong unit, or the size of a print."""

import math

from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.errors import InputError

# In um: from electron microscopy to a pixel that is wider than any nucleus.
FINEST_PIXEL, COARSEST_PIXEL = 0.002, 40.0
# A voxel's longest side over its shortest. Slices 10 um apart at 0.065 um a pixel give 154.
MOST_ANISOTROPY = 250.0
# The dots per inch that programs write into a picture that has no calibration.
_PRINT_RESOLUTIONS = (72, 75, 96, 100, 120, 144, 150, 180, 200, 240, 300, 350, 400, 600, 1200, 2400)
_INCH_UM = 25400
REMEDY = "Give it in micrometres with --voxel-size (voxel_um= in Python)"


def is_print_size(pixel_um: float) -> bool:
    return any(math.isclose(_INCH_UM / pixel_um, dpi, rel_tol=2e-3) for dpi in _PRINT_RESOLUTIONS)


def require_plausible(geometry: Geometry) -> None:
    """Refuse a voxel size that cannot be meant, and say what probably went wrong."""
    if geometry.voxel_um is None:
        return
    spacing = geometry.spacing
    if max(spacing[-2:]) > COARSEST_PIXEL:
        fault = "is larger than a cell: is it in nanometres?"
    elif min(spacing) < FINEST_PIXEL:
        fault = "is finer than any microscope's: is it in metres or millimetres?"
    elif max(spacing) > MOST_ANISOTROPY * min(spacing):
        fault = (
            f"has one side {max(spacing) / min(spacing):.0f} times another: do the units differ?"
        )
    else:
        return
    raise InputError(f"the voxel size, {spelt(spacing)}, {fault} {REMEDY}")


def spelt(voxel_um: tuple[float, ...]) -> str:
    return " x ".join(f"{size:.4g}" for size in voxel_um) + " um"
