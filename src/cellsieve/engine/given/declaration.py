"""What the rest of the program knows of a run on given labels."""

from dataclasses import replace

from cellsieve.engine.data.classes import UNCLASSIFIED
from cellsieve.engine.pipeline import Method

# The column that holds each object's value in the given labels; 0 for one that was added later.
GIVEN_LABEL = "given_label"
# Bytes a voxel: the given values, their pieces as 64-bit numbers, and the labels.
_WORKING_BYTES = 24

GIVEN_NUCLEI = Method(
    name="measure",
    package="given",
    title="Given labels",
    purpose="objects that are outlined already",
    summary="Measure, classify and track labels from another program.",
    noun="nucleus",
    rejection="not a nucleus",
    default_classes=(UNCLASSIFIED,),
    finds_objects=False,
    needs_model=False,
    slice_by_slice=False,
    measurements="nuclear",
    has_class_rules=False,
    has_stage_images=False,
    has_shape_model=False,
    has_estimate=False,
    citation="",
    descriptions={"default": "Objects that had been outlined with other software were measured."},
    bytes_per_voxel=lambda settings: _WORKING_BYTES,
)
GIVEN_RODS = replace(GIVEN_NUCLEI, noun="cell", rejection="not a cell", measurements="rod")
