"""What the rest of the program knows of AGITA."""

from cellsieve.engine.agita.constants import BYTES_PER_VOXEL, TILED_BYTES
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.data.classes import PHASES
from cellsieve.engine.pipeline import Method


def _bytes_per_voxel(settings: AgitaSettings) -> int:
    return BYTES_PER_VOXEL[settings.preset]


def _tiled_bytes(settings: AgitaSettings) -> int | None:
    return TILED_BYTES if settings.preset == "default" else None


AGITA = Method(
    name="agita",
    title="AGITA",
    purpose="nuclei and their phases",
    summary="Segment and classify nuclei with a model.",
    noun="nucleus",
    rejection="not a nucleus",
    default_classes=PHASES,
    needs_model=True,
    slice_by_slice=False,
    measurements="nuclear",
    has_class_rules=True,
    has_stage_images=False,
    has_shape_model=False,
    has_estimate=True,
    citation="Gul-Mohammed J, Arganda-Carreras I, Andrey P, Galy V, Boudier T. A generic "
    "classification-based method for segmentation of nuclei in 3D images of early embryos. "
    "BMC Bioinformatics 15:9, 2014.",
    descriptions={
        "default": "Nuclei were segmented and classified by a method derived from that of "
        "Gul-Mohammed et al. (2014), trained on example nuclei.",
        "paper": "Nuclei were segmented and classified by the method of Gul-Mohammed et al. "
        "(2014), in which a random forest trained on example nuclei chooses among all thresholds.",
    },
    bytes_per_voxel=_bytes_per_voxel,
    tiled_bytes=_tiled_bytes,
)
