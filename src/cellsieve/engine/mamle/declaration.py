"""What the rest of the program knows of MAMLE."""

from collections.abc import Mapping

from cellsieve.engine.data.classes import UNCLASSIFIED
from cellsieve.engine.mamle.constants import FAMILIAR
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.pipeline import Method


def _bytes_per_voxel(settings: MamleSettings) -> int:
    """Return the measured peak of a large frame, rounded up."""
    return 200 if settings.preset == "paper" else 26


def _advice(settings: MamleSettings, learnt: Mapping[str, float]) -> str:
    teach = "outline a few in the Train dock, and run with that model"
    if settings.preset == "paper":
        return ""
    if "familiarity" not in learnt:
        return f"No cells were recognised in the frames tried. If there are some, {teach}."
    if learnt["familiarity"] < FAMILIAR:
        return f"This image is unlike those that MAMLE knows. If its outlines are poor, {teach}."
    return ""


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
    has_interior_map=True,
    has_shape_model=True,
    has_estimate=True,
    citation="Chowdhury S, Kandhavelu M, Yli-Harja O, Ribeiro AS. Cell segmentation by "
    "multi-resolution analysis and maximum likelihood estimation (MAMLE). "
    "BMC Bioinformatics 14(Suppl 10):S8, 2013.",
    descriptions={
        "default": "Cells were segmented by a method derived from MAMLE (Chowdhury et al., 2013), "
        "in which a small neural network maps the cells, and the best disjoint candidates are "
        "chosen with a shape model learnt from the image.",
        "paper": "Cells were segmented by MAMLE (Chowdhury et al., 2013), which splits and merges "
        "regions by the likelihood of their shapes.",
    },
    advice=_advice,
    bytes_per_voxel=_bytes_per_voxel,
)
