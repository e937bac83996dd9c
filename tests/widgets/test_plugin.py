"""The manifest, and the docks as napari's own menus open them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from npe2 import PluginManifest
from qtpy.QtWidgets import QAbstractButton, QComboBox, QScrollArea
from widgets.true_results import place_of

from cellsieve.widgets.docks import DOCKS, find_dock
from cellsieve.widgets.images.layer_image import read_layer

ROOT = Path(__file__).parents[2]


def test_the_manifest_is_valid_and_offers_every_format():
    from cellsieve.io.image_paths import IMAGE_SUFFIXES

    manifest = PluginManifest.from_file(ROOT / "napari.yaml")
    manifest.validate_imports()
    classes = {command.id: command.python_name for command in manifest.contributions.commands}
    assert {w.display_name: classes[w.command] for w in manifest.contributions.widgets} == DOCKS
    (reader,) = manifest.contributions.readers
    assert set(reader.filename_patterns) == {f"*{suffix}" for suffix in IMAGE_SUFFIXES}


@pytest.mark.parametrize("name", DOCKS)
def test_a_dock_fits_a_laptop_and_explains_itself(name, user):
    _, dock = user.viewer.window.add_plugin_dock_widget("napari-cellsieve", name)
    user.settle()
    assert dock is find_dock(user.viewer, name)
    assert dock.hint.text()
    scroll = dock.findChild(QScrollArea)
    assert scroll.verticalScrollBar().maximum() == 0
    assert scroll.widget().width() <= scroll.viewport().width() < 420
    controls = [*dock.findChildren(QAbstractButton), *dock.findChildren(QComboBox)]
    named = [c for c in controls if c.isVisible() and (isinstance(c, QComboBox) or c.text())]
    assert [c for c in named if not c.toolTip()] == []


def test_the_whole_loop_runs_in_docks_that_napari_opened(user, sparse):
    """napari gives these a proxy of the viewer, which warns of any private attribute."""
    user.window.setUpdatesEnabled(True)
    image = user.add_image(sparse.stack)
    for name in DOCKS:
        user.viewer.window.add_plugin_dock_widget("napari-cellsieve", name)
    train = user.open("Train")
    user.choose(train.method, "MAMLE")
    user.click(image, place_of(sparse.truth, 1))
    user.key("Return")
    user.press(train.run)
    mamle = user.open("MAMLE")
    user.press(mamle.run)
    user.press(mamle.inspect)
    found = len(user.result.document.objects)
    user.click(image, place_of(sparse.truth, 2))
    user.key("Del")
    assert len(user.result.document.objects) == found - 1
    assert len(train.training.model.samples) == 1
    assert not train.tools.outliner.is_open, "the click was meant for the dock in front"


@pytest.mark.parametrize("first", ["Train", "AGITA"])
def test_the_model_is_handed_on_in_either_order_and_after_reopening(first, user, embryo_model):
    """napari opens the first dock, with a proxy of the viewer, and cellsieve opens the others."""
    user.viewer.window.add_plugin_dock_widget("napari-cellsieve", first)
    train = user.open("Train")
    train.use_model(embryo_model, None)
    user.press(train.run)
    user.close(user.open("AGITA"))
    agita = user.open("AGITA")
    assert agita.models.selected.model is embryo_model

    user.close(train)
    assert not user.open("Train").training.model.samples
    assert user.open("AGITA").models.selected.model is embryo_model
    user.press(agita.models.train)
    assert len(user.open("Train").training.model.samples) == len(embryo_model.samples)


@pytest.mark.parametrize(
    ("key", "axes"),
    [
        ("embryo", "TZYX"),
        ("phase_colony", "TYX"),
        ("fluorescent_colony", "YX"),
        ("cultured_cells", "YX"),
    ],
)
def test_a_sample_opens_calibrated(key, axes, user):
    (layer,) = user.viewer.open_sample("napari-cellsieve", key)
    stack = read_layer(layer).stack
    assert (stack.axes, stack.geometry.unit) == (axes, "um")


# One new process checks several things, since it takes seconds to start.
FRESH_START = """
import json, sys, threading
from pathlib import Path
from unittest.mock import Mock
import napari
import cellsieve.widgets.results.dock
from cellsieve.widgets.docks import find_dock, show_dock
from cellsieve.widgets.launch import open_viewer

seen = {"loaded": sorted({"sklearn", "ortools", "higra", "cv2", "matplotlib"} & set(sys.modules))}
warmed = threading.Event()

def warm_up(method):
    seen["warmed"] = [method, threading.current_thread() is not threading.main_thread()]
    warmed.set()
    return Mock()

sys.modules["cellsieve.api.warming"] = Mock(warm_up=warm_up)
napari.run = Mock()
open_viewer([Path("embryo.tif")], "AGITA", Path("embryo_model.json"))
one, two = napari.current_viewer(), napari.Viewer(show=False)
seen["can run"] = find_dock(one, "AGITA").run.isEnabled()
show_dock(two, "Train")
states = [show_dock(viewer, "AGITA").state for viewer in (one, two)]
seen["trains"] = [state.model_in_training("agita") is not None for state in states]
warmed.wait(60)
print(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def fresh_start(seated_user):
    command = [sys.executable, "-c", FRESH_START]
    return json.loads(subprocess.check_output(command, cwd=ROOT / "sample_data"))


def test_the_docks_load_their_method_only_in_the_background(fresh_start):
    assert (fresh_start["loaded"], fresh_start["warmed"]) == ([], ["agita", True])


def test_the_launcher_opens_an_image_with_its_model(fresh_start):
    assert fresh_start["can run"]


def test_each_viewer_has_a_state_of_its_own(fresh_start):
    assert fresh_start["trains"] == [False, True]
