"""The docks, timed through a real viewer: xvfb-run -a python benchmarks/docks.py

Each row is the time from the user's action until the viewer has nothing left to do, and the
longest that its event loop stood still meanwhile. Drawing is included, so rows marked
"napari alone" show what napari and the graphics driver cost without cellsieve.
"""

import gc
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

os.environ["NAPARI_CONFIG"] = ""
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import napari
import numpy as np
from qtpy.QtCore import QPoint, Qt, QTimer
from timing import save_image
from widgets.user import User, pause

from cellsieve.widgets.docks import DOCKS, show_dock

BEAT_MS = 2
EMBRYOS = {"small": ((20, 192, 192), 10), "large": ((31, 512, 512), 10)}
COLONIES = {"small": (512, 512), "large": (1620, 1620)}
TABLES = {"small": 10_000, "large": 100_000}
# Nothing of cellsieve is imported yet, so the dock pays for all of it.
FIRST_OPENING = """
import sys, time, napari, napari.qt, numpy
viewer = napari.Viewer()
viewer.add_image(numpy.zeros((512, 512), "uint16"))
napari.qt.get_qapp().processEvents()
start = time.perf_counter()
viewer.window.add_plugin_dock_widget("napari-cellsieve", sys.argv[1])
napari.qt.get_qapp().processEvents()
print(time.perf_counter() - start)
"""


class Stopwatch:
    def __init__(self, user):
        self._user, self._beats = user, []
        self._heart = QTimer(interval=BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(lambda: self._beats.append(time.perf_counter()))
        self._heart.start()

    def measure(self, action, done=None):
        """Return the seconds until `done`, or until all is still, and the longest stall."""
        pause(100)
        self._beats[:] = [start := time.perf_counter()]
        action()
        self._user.wait_until(done) if done else self._user.settle()
        seconds = time.perf_counter() - start
        self._user.settle()
        pause(20)
        return seconds, np.diff(self._beats).max()

    def row(self, title, *actions, done=None):
        self.print(title, [self.measure(action, done) for action in actions])

    def print(self, title, measured):
        """Print the median time of several tries, and the longest stall of any."""
        times, stalls = zip(*measured, strict=True)
        print(f"| {title} | {median(times):.3f} | {1000 * max(stalls):.0f} |", flush=True)


def clear(user):
    for dock in list(user.viewer.window.dock_widgets.values()):
        user.close(dock)
    pause(200)
    user.viewer.layers.clear()
    pause(200)


def time_opening(user, watch):
    for name in DOCKS:
        seconds = float(subprocess.check_output([sys.executable, "-c", FIRST_OPENING, name]))
        print(f"| open {name} in a new process | {seconds:.3f} | {1000 * seconds:.0f} |")
    viewer = user.viewer
    viewer.add_image(np.zeros((512, 512), np.uint16))
    for name in DOCKS:
        watch.row(f"open {name}", lambda name=name: show_dock(viewer, name), done=lambda: True)
    labels = np.ones((512, 512), np.uint8)
    watch.row("napari alone: add a Labels layer", *[lambda: viewer.add_labels(labels)] * 3)


def time_training(user, watch, title, simulation, path, method):
    from widgets.true_results import place_of

    (image,) = user.viewer.open(path, plugin="napari-cellsieve")
    train = user.open("Train")
    user.viewer.reset_view()
    user.choose(train.method, method)
    objects = simulation.truth.objects
    labels = objects["label"][objects["t"] == objects["t"].max() // 2]
    places = [place_of(simulation.truth, label) for label in labels[:: len(labels) // 6][:6]]
    places = [(0,) * (image.ndim - len(place)) + place for place in places]
    user.click(image, places[0])  # Compiles the method, if it was never used before.
    user.key("Return")
    clicks, accepts = [], []
    for place in places[1:]:
        user.look_at(image, place)
        user.settle()
        clicks.append(
            watch.measure(
                lambda place=place: user.click(image, place, settle=False),
                lambda: train.outliner.is_open or train.hint.is_error,
            )
        )
        assert train.outliner.is_open, train.hint.text()
        accepts.append(watch.measure(lambda: user.key("Return", settle=False)))
    watch.print(f"{title}: click to outline", clicks)
    watch.print(f"{title}: accept to new preview", accepts)
    user.press(train.run)
    return user.open(method)


def time_result(user, watch, title, dock, folder):
    from widgets.true_results import place_of

    if dock.frames.track.isEnabled():
        user.press(dock.frames.track)
    watch.row(f"{title}: run", lambda: user.press(dock.run))
    user.press(dock.inspect)
    results, document = user.open("Results"), user.result.document
    user.viewer.reset_view()
    edits = {"select": [], "split": [], "merge": [], "delete": [], "undo": []}
    for label in document.labels[:: len(document.labels) // 3][:3]:
        place = place_of(document.result, label)
        user.look_at(user.result.objects, place)
        edits["select"].append(watch.measure(lambda at=place: user.click(user.result.objects, at)))
        for name, key in (("split", "S"), ("merge", "M"), ("delete", "Del"), ("undo", "Ctrl+Z")):
            edits[name].append(watch.measure(lambda key=key: user.key(key)))
    for name, measured in edits.items():
        watch.print(f"{title}: {name}", measured)
    watch.row(f"{title}: save", lambda: user.press_and_choose(results.outputs.save, folder))
    report = folder / "report.html"
    watch.row(f"{title}: report", lambda: user.press_and_choose(results.outputs.report, report))
    clear(user)
    # A drop reaches the reader from the event loop.
    drop = partial(user.viewer.open, document.folder, plugin="napari-cellsieve")
    watch.row(
        f"{title}: reopen", lambda: QTimer.singleShot(0, drop), done=lambda: user.viewer.layers
    )
    clear(user)


def time_table(user, watch, title, rows):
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
    table, title = dock.table, f"{title} table, {len(objects):,} rows"
    header = table.view.horizontalHeader()
    heading = QPoint(header.sectionViewportPosition(3) + 20, 8)
    watch.row(f"{title}: sort", *[lambda: user.click_in(header.viewport(), heading)] * 3)
    texts = ("area > 2, confidence < 0.9", "cell", "")
    watch.row(f"{title}: filter", *(lambda text=t: user.type(table.filter, text) for t in texts))
    rows_far_apart = (10, len(objects) // 2, len(objects) - 10)
    watch.row(
        f"{title}: go to a row",
        *(lambda r=r: user.click_item(table.view, r) for r in rows_far_apart),
    )
    watch.row(f"{title}: delete and undo", lambda: user.key("Del"), lambda: user.key("Ctrl+Z"))
    watch.row(f"{title}: select all", lambda: user.key("Ctrl+A"))
    user.key("Esc")
    user.tab(dock.tabs, "Plots")
    watch.row(f"{title}: scatter", lambda: user.choose(dock.plots.kind, "scatter"))
    watch.row(f"{title}: lineage tree", lambda: user.tab(dock.tabs, "Lineage"))
    clear(user)


def main(folder, parts):
    os.environ["XDG_DATA_HOME"] = str(folder)  # Unsaved work is not offered to the real user.
    user = User(napari.Viewer(), size=(1440, 870))
    gc.freeze()  # As `cellsieve view` does.
    watch = Stopwatch(user)
    print("| Action | Seconds | Longest stall (ms) |\n|---|---|---|")
    time_opening(user, watch)
    clear(user)

    from cellsieve.simulate.colony import simulate_colony
    from cellsieve.simulate.embryo import simulate_embryo

    for size in ("small", "large"):
        shape, frames = EMBRYOS[size]
        images = {
            "AGITA": lambda s=shape, n=frames: simulate_embryo(
                7, shape=s, frames=n, cells=(16, 32)
            ),
            "MAMLE": lambda s=COLONIES[size]: simulate_colony(7, shape=s, layout="lawn"),
        }
        for method in filter(parts.__contains__, images):
            simulation = images[method]()
            path = save_image(folder / f"{size}-{method}.ome.tif", simulation.stack)
            title = f"{method} {'x'.join(map(str, simulation.stack.data.shape))}"
            dock = time_training(user, watch, title, simulation, path, method)
            time_result(user, watch, title, dock, folder)
        if "table" in parts:
            time_table(user, watch, size, TABLES[size])
    user.viewer.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:] or ("AGITA", "MAMLE", "table"))
