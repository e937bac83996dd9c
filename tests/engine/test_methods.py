import subprocess
import sys

import pytest

from cellsieve.engine.methods import METHODS, method_of
from cellsieve.engine.settings import SETTINGS


def test_the_declarations_load_no_numerical_library():
    program = "import sys, cellsieve.engine.methods; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert "cellsieve.engine.mamle.declaration" in loaded.split()
    assert not {"numpy", "pandas", "cv2", "numba"} & set(loaded.split())


@pytest.mark.parametrize("name", SETTINGS)
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_declaration_fits_its_settings(name, preset):
    settings = SETTINGS[name](preset=preset)
    method = method_of(settings)
    assert method is METHODS[name]
    assert method.descriptions[preset].endswith(".")
    assert method.bytes_per_voxel(settings) > 0


def test_shared_settings_stand_between_the_main_ones_and_the_papers():
    assert list(SETTINGS["agita"].model_fields) == [
        *("method", "sensitivity", "outline_level"),
        *("doubtful_below", "preset"),
        "median_filter",
    ]


@pytest.mark.parametrize("kind", SETTINGS.values())
def test_the_paper_presets_doubt_below_half_unless_told_otherwise(kind):
    assert kind(preset="paper").doubtful_below == 0.5 < kind().doubtful_below
    assert kind(preset="paper", doubtful_below=0.9).doubtful_below == 0.9
