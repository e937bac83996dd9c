"""The docks, timed through a real viewer: xvfb-run -a python benchmarks/docks.py [PART...]

The parts are opening, AGITA, MAMLE, folder and table; "small" or "large" keeps to one size.

Each row is the time from the user's action until the viewer has nothing left to do, and the
longest that its event loop stood still meanwhile. The last column is the most CPU time that the
viewer's own thread took without a break, which other programs on the machine hardly change.
Drawing is included, so "napari alone" shows what napari and the graphics driver cost.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path
from statistics import median

os.environ["NAPARI_CONFIG"] = ""
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import napari
import numpy as np
import tifffile
from qtpy.QtCore import QPoint, Qt, QTimer
from timing import save_image
from widgets.user import User, pause, plot_position

from cellsieve.widgets.docks import DOCKS, show_dock

BEAT_MS = 2
EMBRYOS = {"small": ((20, 192, 192), 10), "large": ((31, 512, 512), 10)}
COLONIES = {"small": (512, 512), "large": (1620, 1620)}
FOLDERS = {"small": 10, "large": 100}
TABLES = {"small": 10_000, "large": 100_000}
# Nothing of cellsieve is imported yet, so the dock pays for all of it.
FIRST_OPENING = """
import sys, time, napari, napari.qt, numpy
viewer = napari.Viewer()
viewer.add_image(numpy.zeros((512, 512), "uint16"))
napari.qt.get_qapp().processEvents()
start, cpu_start = time.perf_counter(), time.thread_time()
viewer.window.add_plugin_dock_widget("napari-cellsieve", sys.argv[1])
napari.qt.get_qapp().processEvents()
print(time.perf_counter() - start, time.thread_time() - cpu_start)
"""


class Stopwatch:
    def __init__(self, user):
        self._user, self._beats, self.title = user, [], ""
        self._heart = QTimer(interval=BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._beat)
        self._heart.start()

    def _beat(self):
        self._beats.append((time.perf_counter(), time.thread_time()))

    def measure(self, action, done=None):
        """Return the seconds until `done`, or until all is still, and the longest stalls."""
        pause(50)
        self._beats.clear()
        self._beat()
        action()
        self._user.wait_until(done) if done else self._user.settle()
        seconds = time.perf_counter() - self._beats[0][0]
        self._user.settle()
        pause(20)
        return seconds, *np.diff(self._beats, axis=0).max(axis=0)

    def row(self, name, *actions, done=None):
        self.print(name, [self.measure(action, done) for action in actions])

    def keys(self, name, *keys):
        self.row(name, *(partial(self._user.key, key) for key in keys))

    def print(self, name, measured):
        """Print the median time of several tries, and the longest stalls of any."""
        times, *stalls = zip(*measured, strict=True)
        longest = " | ".join(f"{1000 * max(each):.0f}" for each in stalls)
        print(f"| {self.title} | {name} | {median(times):.2f} | {longest} |", flush=True)


def clear(user):
    for dock in list(user.viewer.window.dock_widgets.values()):
        user.close(dock)
    pause(200)
    user.viewer.layers.clear()
    pause(200)


def switches_to_3d_and_back(user):
    return [partial(setattr, user.viewer.dims, "ndisplay", shown) for shown in (3, 2)]


def time_opening(user, watch):
    watch.title = "512x512"
    for name in ("Train", "MAMLE", "Results"):
        said = subprocess.check_output([sys.executable, "-c", FIRST_OPENING, name])
        seconds, cpu_seconds = map(float, said.split())
        watch.print(f"open {name} in a new process", [(seconds, seconds, cpu_seconds)])
    viewer = user.viewer
    viewer.add_image(np.zeros((512, 512), np.uint16))
    for name in DOCKS:
        watch.row(f"open {name}", partial(show_dock, viewer, name), done=lambda: True)
    labels = np.ones((512, 512), np.uint8)
    watch.row("napari alone: add a Labels layer", *[lambda: viewer.add_labels(labels)] * 3)
    clear(user)


def time_training(user, watch, simulation, path, method):
    from widgets.true_results import place_of

    watch.row("open the image", partial(user.viewer.open, path, plugin="napari-cellsieve"))
    if method == "AGITA":
        watch.row("napari alone: 3D view and back", *switches_to_3d_and_back(user))
    image, train = user.viewer.layers[0], user.open("Train")
    user.viewer.reset_view()
    user.choose(train.method, method)
    user.wait_until(lambda: all("preload" not in each.name for each in threading.enumerate()))
    objects = simulation.truth.objects
    labels = objects["label"][objects["t"] == objects["t"].max() // 2]
    places = [place_of(simulation.truth, label) for label in labels[:: len(labels) // 4][:4]]
    places = [(0,) * (image.ndim - len(place)) + place for place in places]
    user.click(image, places[0])
    user.key("Return")
    clicks, accepts = [], []
    for place in places[1:]:
        user.look_at(image, place)
        user.settle()
        click = partial(user.click, image, place, settle=False)
        clicks.append(
            watch.measure(click, lambda: train.tools.outliner.is_open or train.hint.is_error)
        )
        assert train.tools.outliner.is_open, train.hint.text()
        accept = partial(user.key, "Return", settle=False)
        accepts.append(
            watch.measure(accept, lambda: not (train.worker.busy or train.tools.preview.busy))
        )
    watch.print("click to outline", clicks)
    watch.print("accept to new preview", accepts)
    watch.keys("next doubtful", "N")
    user.key("Esc")

    user.viewer.reset_view()
    *before, y, x = places[1]
    corners = [(*before, *np.clip((y + d, x + d), 0, image.data.shape[-1] - 1)) for d in (-50, 50)]
    user.key("B")
    watch.row("draw a box", partial(user.drag, image, *corners))
    watch.row("box: select", partial(user.click, image, places[1]))
    watch.keys("box: delete and undo", "Del", "Ctrl+Z")
    finish = partial(user.key, "Ctrl+Return", settle=False)
    watch.row(
        "finish the box",
        finish,
        done=lambda: not (train.tools.box.is_open or train.tools.preview.busy),
    )
    if method == "AGITA":
        watch.row("accuracy tab", partial(user.tab, train.tabs, "Accuracy"))
    watch.row(
        "save the model", partial(user.press_and_choose, train.save, path.with_name("m.json"))
    )
    watch.row(f"go to the {method} dock", partial(user.press, train.run))
    return user.open(method)


def time_corrections(user, watch, dock):
    from widgets.true_results import place_of

    if dock.frames.track.isEnabled():
        user.press(dock.frames.track)
    watch.row("run", partial(user.press, dock.run))
    watch.row("go to the Results dock", partial(user.press, dock.inspect))
    results, view = user.open("Results"), user.result
    user.viewer.reset_view()
    keys = {"split": "S", "merge": "M", "delete": "Del", "undo": "Ctrl+Z"}
    edits = {name: [] for name in ("select", *keys)}
    for label in view.document.labels[:: len(view.document.labels) // 2][:2]:
        place = place_of(view.document.result, label)
        user.look_at(view.objects, place)
        edits["select"].append(watch.measure(partial(user.click, view.objects, place)))
        for name, key in keys.items():
            edits[name].append(watch.measure(partial(user.key, key)))
    for name, measured in edits.items():
        watch.print(name, measured)
    user.click(view.objects, place)
    user.key("Del")
    user.key("A")
    watch.row("add by a click", partial(user.click, view.objects, place))
    watch.keys("review: next", "N", "N")
    watch.keys("review: fine", "Return")
    watch.row("colour by a column", partial(user.choose, results.colouring, "confidence"))
    watch.row("plots", partial(user.tab, results.tabs, "Plots"))
    return results


def time_lineage(user, watch, results):
    watch.row("lineage tree", partial(user.tab, results.tabs, "Lineage"))
    user.key("N")
    watch.keys("split along the track", "Shift+S")
    watch.keys("track again", "T")
    user.choose(results.colouring, "class")
    dims = user.viewer.dims
    watch.row("next frame", *(partial(dims.set_current_step, 0, t) for t in (1, 2, 3)))
    watch.row("3D view and back", *switches_to_3d_and_back(user))


def time_analyses(user, watch, results):
    view, gate, figure = user.result, results.experiment.gate, results.plots.figure
    user.choose(results.plots.kind, "histogram")
    ends = view.document.objects["area_um2"].quantile([0.2, 0.8])
    drag = partial(user.drag_in, figure, *(plot_position(figure, end, 1) for end in ends))
    watch.row("select in a histogram", drag)
    user.key("Esc")
    user.tab(results.tabs, "Experiment")
    watch.row("gate", partial(user.type, gate.rules, "area > 2"))
    side = view.objects.extent.world[1, -1]
    corners, units = [(0, 0), (side, 0), (side, side)], view.objects.units[-2:]
    user.viewer.add_shapes([corners], shape_type="polygon", units=units)
    watch.row("region", partial(user.choose, gate.region, "inside"))
    analyse = user.open("Analyse")
    for tick in (analyse.choices.foci[0], analyse.choices.profiles, analyse.choices.ring):
        user.press(tick)
    watch.row("foci, profiles and rings", partial(user.press, analyse.run))
    user.open("Results")
    user.key("N")
    watch.keys("delete, with analyses", "Del")


def time_outputs(user, watch, results, folder):
    outputs, document = results.outputs, user.result.document
    entries = {action.text(): action for action in outputs.export.menu().actions()}
    for name, control, path in (
        ("save", outputs.save, folder),
        ("overlay picture", entries["Overlay picture…"], folder / "overlay.png"),
        ("report", outputs.report, folder / "report.html"),
    ):
        watch.row(name, partial(user.press_and_choose, control, path))
    clear(user)
    # A drop reaches the reader from the event loop.
    drop = partial(user.viewer.open, document.folder, plugin="napari-cellsieve")
    watch.row("drop a result", lambda: QTimer.singleShot(0, drop), done=lambda: user.viewer.layers)
    clear(user)


def time_given_labels(user, watch, simulation):
    image = user.add_image(simulation.stack)
    user.viewer.add_labels(simulation.truth.labels, scale=image.scale, units=image.units)
    button = user.open("Results").measurer.button
    watch.row("measure a labels layer", partial(user.press, button))
    clear(user)


def time_method(user, watch, method, size, folder):
    from cellsieve.simulate.colony import simulate_colony
    from cellsieve.simulate.embryo import simulate_embryo

    if method == "AGITA":
        shape, frames = EMBRYOS[size]
        simulation = simulate_embryo(7, shape=shape, frames=frames, cells=(16, 32))
    else:
        simulation = simulate_colony(7, shape=COLONIES[size], layout="lawn")
    path = save_image(folder / f"{size}-{method}.ome.tif", simulation.stack)
    watch.title = f"{method} {'x'.join(map(str, simulation.stack.data.shape))}"
    dock = time_training(user, watch, simulation, path, method)
    if method == "MAMLE":
        watch.row("show stages", partial(user.press, dock.show_stages))
    results = time_corrections(user, watch, dock)
    (time_lineage if method == "AGITA" else time_analyses)(user, watch, results)
    time_outputs(user, watch, results, folder)
    time_given_labels(user, watch, simulation)


def time_folder(user, watch, files, folder):
    from cellsieve.simulate.colony import simulate_colony

    pixels = np.asarray(simulate_colony(7, shape=(128, 128), cells=12).stack.data)
    (folder := folder / f"{files} files").mkdir()
    for number in range(files):
        tifffile.imwrite(folder / f"{number}.tif", np.roll(pixels, number, axis=1))
    watch.title = f"{files} files of 128x128"
    watch.row("run on a folder", partial(user.press_and_choose, user.open("MAMLE").folder, folder))
    clear(user)


def time_table(user, watch, rows):
    """A movie of one simulated field, over and over, with each cell linked to its last self."""
    import pandas as pd
    from widgets.true_results import show_result, true_result

    from cellsieve.engine.data.label_movie import LabelMovie
    from cellsieve.engine.data.result import Result
    from cellsieve.engine.lineage.links import rebuild_lineage
    from cellsieve.simulate.colony import simulate_colony

    field = simulate_colony(3, shape=(512, 512), layout="lawn")
    still, picture = true_result(field), np.asarray(field.stack.data)
    cells, first = len(still.objects), still.movie.frame(0)
    frames = -(-rows // cells)
    geometry = still.run.geometry.model_copy(update={"axes": "TYX", "shape": (frames, 512, 512)})
    objects = pd.concat([still.objects.assign(t=t) for t in range(frames)], ignore_index=True)
    objects["label"] = labels = np.arange(len(objects)) + 1
    objects["parent_label"] = pd.Series(labels - cells, dtype="Int64").where(labels > cells)
    movie = LabelMovie(geometry, lambda t: np.where(first > 0, first + t * cells, 0))
    result = Result(
        still.run.model_copy(update={"geometry": geometry}),
        movie,
        rebuild_lineage(objects, geometry),
    )
    layer = user.viewer.add_image(
        np.broadcast_to(picture, geometry.shape), axis_labels="TYX", scale=(1, *geometry.spacing)
    )
    dock = show_result(user, layer, result)
    table, watch.title = dock.table, f"{len(objects):,} tracked objects"
    header = table.view.horizontalHeader()
    heading = QPoint(header.sectionViewportPosition(3) + 20, 8)
    watch.row("sort", *[lambda: user.click_in(header.viewport(), heading)] * 3)
    texts = ("area > 2, confidence < 0.9", "cell", "")
    watch.row("filter", *(lambda text=t: user.type(table.filter, text) for t in texts))
    rows_far_apart = (10, len(objects) // 2, len(objects) - 10)
    watch.row(
        "go to a row",
        *(lambda r=r: user.click_item(table.view, r) for r in rows_far_apart),
    )
    watch.row("delete and undo", lambda: user.key("Del"), lambda: user.key("Ctrl+Z"))
    watch.row("select all", lambda: user.key("Ctrl+A"))
    user.key("Esc")
    user.tab(dock.tabs, "Plots")
    watch.row("scatter", lambda: user.choose(dock.plots.kind, "scatter"))
    watch.row("lineage tree", lambda: user.tab(dock.tabs, "Lineage"))
    clear(user)


def main(folder, parts):
    os.environ["XDG_DATA_HOME"] = str(folder)  # Unsaved work is not offered to the real user.
    user = User(napari.Viewer(), size=(1440, 870))
    watch = Stopwatch(user)
    print("| Input | Action | Seconds | Longest stall (ms) | Its CPU (ms) |\n|---|---|---|---|---|")
    sizes = [size for size in TABLES if size in parts] or list(TABLES)
    parts = set(parts) - set(sizes) or {"opening", "AGITA", "MAMLE", "folder", "table"}
    if "opening" in parts:
        time_opening(user, watch)
    for size in sizes:
        for method in sorted(parts & {"AGITA", "MAMLE"}):
            time_method(user, watch, method, size, folder)
        if "folder" in parts:
            time_folder(user, watch, FOLDERS[size], folder)
        if "table" in parts:
            time_table(user, watch, TABLES[size])
    user.viewer.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
