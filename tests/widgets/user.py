"""A person at a real viewer, who has only a mouse and a keyboard.

The tests, the screenshots and the benchmark of the docks all act through this.
"""

import time
from unittest.mock import patch

import numpy as np
from qtpy.QtCore import QEventLoop, QPoint, Qt, QTimer
from qtpy.QtGui import QKeySequence
from qtpy.QtOpenGLWidgets import QOpenGLWidget
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QDialog, QFileDialog, QMainWindow

from cellsieve.widgets.docks import DOCKS, find_dock, show_dock
from cellsieve.widgets.layers.axis_layout import calibration
from cellsieve.widgets.result_view.open_views import views_in

LEFT = Qt.MouseButton.LeftButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier
CONTROL = Qt.KeyboardModifier.ControlModifier
# A first run compiles the engine.
PATIENCE_S = 180


def pause(milliseconds):
    """Let the event loop run. Unlike QTest.qWait, this lets Python's threads run too."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def plot_position(figure, x, y):
    """Return where a point of a plot's data is in its `FigureView`."""
    across, up = figure.picture.axes.transData.transform((x, y)) / figure.devicePixelRatioF()
    return QPoint(round(across), round(figure.height() - up))


class User:
    def __init__(self, viewer, size=(1366, 740)):
        self.viewer = viewer
        windows = [w for w in QApplication.topLevelWidgets() if isinstance(w, QMainWindow)]
        self.window = next(window for window in windows if window.isVisible())
        self.window.setGeometry(0, 0, *size)
        self.canvas = self.window.findChild(QOpenGLWidget)
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)

    def add_image(self, stack, **options):
        where = calibration(stack.geometry) | options
        return self.viewer.add_image(np.asarray(stack.data), **{"name": stack.name, **where})

    def open(self, name):
        dock = show_dock(self.viewer, name)
        self.settle()
        return dock

    def close(self, dock):
        self.viewer.window.remove_dock_widget(dock)
        pause(10)

    def dismiss_notices(self):
        """napari gives the canvas the keyboard when a notice fades, even while someone types."""
        for notice in self.canvas.findChildren(QDialog):
            notice.close()

    @property
    def result(self):
        return views_in(self.viewer)[-1]

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, "the viewer never got there"
            pause(2)

    def settle(self):
        """Wait until no dock and no result has anything left to do."""
        for _ in range(3):  # A queued signal may queue another.
            pause(0)
        self.wait_until(lambda: not any(part.busy for part in self._parts()))

    def _parts(self):
        train, agita, mamle, results, _ = docks = [find_dock(self.viewer, name) for name in DOCKS]
        yield from (worker for dock in docks if dock for worker in dock.workers)
        yield from (train.tools.preview, train.layers.steps) if train else ()
        yield from (mamle.stages.steps,) if mamle else ()
        yield from (results.steps,) if results else ()
        runs = [dock.latest for dock in (agita, mamle) if dock and dock.latest]
        yield from (run.view for run in runs if run.view)  # Its layers may be yet to come.
        yield from views_in(self.viewer)

    def press(self, button, *, settle=True):
        assert button.isVisible(), "the button is out of sight"
        assert button.isEnabled(), "the button is disabled"
        QTest.mouseClick(button, LEFT, PLAIN, QPoint(8, button.height() // 2))
        if settle:
            self.settle()

    def press_and_choose(self, button, path):
        """Press a button, or trigger a menu entry, and answer its file dialog with `path`."""
        with (
            patch.object(QFileDialog, "getOpenFileName", return_value=(str(path), "")),
            patch.object(QFileDialog, "getSaveFileName", return_value=(str(path), "")),
            patch.object(QFileDialog, "getExistingDirectory", return_value=str(path)),
            patch("qtpy.QtGui.QDesktopServices.openUrl"),
        ):
            button.trigger() if hasattr(button, "trigger") else self.press(button)
            self.settle()

    def key(self, keys, *, settle=True):
        combination = QKeySequence(keys)[0]
        target = QApplication.focusWidget() or self.canvas
        QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
        if settle:
            self.settle()

    def type(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()

    def choose(self, combo, text):
        """Pick the entry of a drop-down list that begins with `text`."""
        place = combo.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert place >= 0, f"no entry {text}"
        combo.setCurrentIndex(place)
        combo.activated.emit(place)
        combo.textActivated.emit(combo.currentText())
        self.settle()

    def tab(self, tabs, title):
        place = next(n for n in range(tabs.count()) if tabs.tabText(n).startswith(title))
        self.click_in(tabs.tabBar(), tabs.tabBar().tabRect(place).center())

    def click_in(self, widget, place, modifiers=PLAIN):
        QTest.mouseClick(widget, LEFT, modifiers, place)
        self.settle()

    def click_item(self, view, row, modifiers=PLAIN):
        index = view.model().index(row, 0)
        view.scrollTo(index)
        view.setFocus()
        self.click_in(view.viewport(), view.visualRect(index).center(), modifiers)

    def click_close_up(self, panel, title, down=0.5, across=0.5, modifiers=PLAIN):
        """Click in a picture of the Review tab, at shares of its height and width."""
        place = next(place for picture, place in panel.tiles() if picture.title == title)
        offset = QPoint(round(across * place.width()), round(down * place.height()))
        self.click_in(panel, place.topLeft() + offset, modifiers)

    def look_at(self, layer, coordinates):
        """Move the sliders to a place in a layer's data, and return where it is on the canvas."""
        dims = self.viewer.dims
        world = np.array(dims.point, float)
        world[-layer.ndim :] = layer.data_to_world(coordinates)
        for axis in dims.not_displayed:
            dims.set_point(axis, world[axis])
        origin, down, right = (self.viewer.canvas_to_world(at) for at in ((0, 0), (1, 0), (0, 1)))
        steps = np.column_stack([right - origin, down - origin])
        across, below = np.linalg.lstsq(steps, world - origin)[0]
        return QPoint(round(across), round(below))

    def click(self, layer, coordinates, modifiers=PLAIN, *, settle=True):
        if not self.canvas.rect().contains(self.look_at(layer, coordinates)):
            self.viewer.reset_view()
        place = self.look_at(layer, coordinates)
        self.canvas.setFocus()
        QTest.mouseClick(self.canvas, LEFT, modifiers, place)
        if settle:
            self.settle()

    def drag(self, layer, start, end):
        self.drag_in(self.canvas, self.look_at(layer, start), self.look_at(layer, end))
        self.canvas.grabFramebuffer()  # napari learns where the camera is only as it draws.

    def trace(self, layer, corners):
        """Drag along straight lines, from each of `corners` to the next."""
        first, *others = (self.look_at(layer, corner) for corner in corners)
        self.canvas.setFocus()
        QTest.mousePress(self.canvas, LEFT, PLAIN, first)
        for place in others:
            pause(20)
            QTest.mouseMove(self.canvas, place)
        pause(20)
        QTest.mouseRelease(self.canvas, LEFT, PLAIN, others[-1])
        self.settle()

    def drag_in(self, widget, start, end):
        widget.setFocus()
        QTest.mousePress(widget, LEFT, PLAIN, start)
        for share in (0.25, 0.5, 0.75, 1):
            pause(20)  # The canvas drops moves that follow one another too closely.
            QTest.mouseMove(widget, start + (end - start) * share)
        pause(20)
        QTest.mouseRelease(widget, LEFT, PLAIN, end)
        self.settle()

    def screenshot(self, path=None):
        pause(100)
        picture = self.window.grab()
        if path is not None:
            picture.save(str(path))
        return picture
