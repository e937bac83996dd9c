"""What the rest of the program knows of MAMLE."""

from collections.abc import Mapping

from cellsieve.engine.data.classes import UNCLASSIFIED
from cellsieve.engine.mamle.optics import WIDTH
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.pipeline import Method


def _bytes_per_voxel(settings: MamleSettings, learnt: Mapping[str, float]) -> int:
    """Return the measured peak, rounded up. The default enlarges images of narrow cells."""
    if settings.preset == "paper":
        return 200
    width = learnt.get("cell_width") or settings.cell_width or WIDTH
    return round(60 * max(WIDTH / width, 1) ** 2)


MAMLE = Method(
    name="mamle",
    title="MAMLE",
    purpose="cells",
    summary="Segment cells and colonies, with no training.",
    noun="cell",
    rejection="not a cell",
    default_classes=(UNCLASSIFIED,),
    needs_model=False,
    slice_by_slice=True,
    measurements="rod",
    has_class_rules=False,
    has_stage_images=True,
    has_shape_model=True,
    has_estimate=False,
    sampling_settings=("modality",),
    citation="Chowdhury S, Kandhavelu M, Yli-Harja O, Ribeiro AS. Cell segmentation by "
    "multi-resolution analysis and maximum likelihood estimation (MAMLE). "
    "BMC Bioinformatics 14(Suppl 10):S8, 2013.",
    descriptions={
        "default": "Cells were segmented by a method derived from MAMLE (Chowdhury et al., 2013), "
        "which chooses among candidate cells with a shape model learnt from the image.",
        "paper": "Cells were segmented by MAMLE (Chowdhury et al., 2013), which splits and merges "
        "regions by the likelihood of their shapes.",
    },
    bytes_per_voxel=_bytes_per_voxel,
)
