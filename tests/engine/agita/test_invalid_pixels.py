import numpy as np
import pytest
from engine.agita.scenes import assert_found, plain, run, taught_plain

from cellsieve.engine.data.frame import Frame


@pytest.fixture(scope="module", params=["default", "paper"])
def model(request):
    return taught_plain(preset=request.param)


@pytest.mark.parametrize(
    ("part", "value"),
    [
        (np.s_[:, :, :8], 0),
        (np.s_[:, -12:], np.nan),
        (np.s_[:3], 0),
        (np.s_[12], 0),
        (np.s_[:, 60:63, 60:62], 65535),
        (np.s_[:, ::23, ::29], 65535),
    ],
)
def test_invalid_pixels_change_no_nucleus(model, part, value):
    scene = plain()
    pixels = scene.frame(1, offset=500).channels[0]
    pixels[part] = value
    assert_found(scene, run(model, Frame((pixels,), scene.spacing, "um")).labels)


@pytest.mark.parametrize("part", [np.s_[:, :, :26], np.s_[:10]])
def test_nuclei_end_where_the_picture_does(model, part):
    scene = plain()
    pixels = scene.frame(1, offset=500).channels[0]
    pixels[part] = scene.truth[part] = 0
    labels = run(model, Frame((pixels,), scene.spacing, "um")).labels
    assert not labels[part].any()
    if model.settings.preset == "default":
        assert_found(scene, labels)
