import gc
import os
import sys
from unittest.mock import Mock

import pytest

from cellsieve.engine.data.classes import named_classes
from cellsieve.engine.training.clicks import sample_clicks
from cellsieve.engine.training.model import Model
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo

# The developer's own napari settings are neither read nor overwritten.
os.environ["NAPARI_CONFIG"] = ""


@pytest.fixture(scope="session")
def seated_user(request):
    """One viewer serves every test: making one takes seconds."""
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        pytest.skip("the viewer needs a display: run under xvfb-run")
    request.getfixturevalue("qapp")
    import napari
    from widgets.user import User

    from cellsieve.widgets.layers import preload

    # The engine is compiled as the tests need it, and the collector's exemption stays.
    patch = pytest.MonkeyPatch()
    patch.setattr(preload, "prepare_method", Mock())
    patch.setattr(preload, "_collect_everything_again", lambda event: None)
    viewer = napari.Viewer()
    assert not napari.settings.get_settings().config_path
    user = User(viewer, size=(1100, 740))  # A laptop's height; a narrow canvas draws sooner.
    user.close(user.open("Results"))  # A first dock guards against napari's crash on removals.
    yield user
    viewer.close()
    patch.undo()
    gc.unfreeze()


@pytest.fixture
def user(seated_user, qtbot, tmp_path, monkeypatch):
    """A user at an empty viewer. An exception in any slot or callback fails the test.

    Drawing is slow without a GPU, so the window is drawn only once, as the test leaves it.
    """
    from qtpy.QtCore import QStandardPaths
    from widgets.user import pause

    from cellsieve.widgets.result_view.open_views import views_in

    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda _: str(tmp_path / "home"))
    viewer = seated_user.viewer
    seated_user.dismiss_notices()
    gc.freeze()  # napari collects garbage whenever a layer is removed.
    seated_user.window.setUpdatesEnabled(False)
    yield seated_user
    seated_user.window.setUpdatesEnabled(True)
    seated_user.window.repaint()
    docks, views = list(viewer.window.dock_widgets.values()), views_in(viewer)
    busy = [worker for dock in docks for worker in dock.workers] + views
    for dock in docks:
        seated_user.close(dock)
    viewer.layers.clear()
    viewer.dims.ndisplay = 2
    pause(20)
    seated_user.wait_until(lambda: not any(part.busy for part in busy))
    assert not viewer.layers, "a closed dock or result added a layer"


@pytest.fixture(scope="session")
def embryo():
    """TZYX: nuclei that divide."""
    return simulate_embryo(1, shape=(16, 96, 96), frames=12, cells=(3, 6))


@pytest.fixture(scope="session")
def embryo_model(embryo):
    classes = named_classes(embryo.truth.objects["class"])
    return sample_clicks(
        embryo.clicks(2), Model(settings=embryo.truth.run.settings, classes=classes)
    )


@pytest.fixture(scope="session")
def colony():
    """TYX: fluorescent rods that grow and divide."""
    return simulate_colony(1, shape=(128, 128), cells=8, founders=4, frames=8)


@pytest.fixture(scope="session")
def sparse():
    """YX: rods that lie apart."""
    return simulate_colony(2, shape=(160, 160), layout="separate", cells=10)
