"""A workaround for a crash in napari when a layer is removed."""

import napari
from qtpy.QtCore import QObject
from qtpy.QtOpenGLWidgets import QOpenGLWidget
from qtpy.QtWidgets import QWidget


class _Guard(QObject):
    def __init__(self, canvas: QOpenGLWidget) -> None:
        super().__init__(canvas)
        self._canvas = canvas

    def make_current(self) -> None:
        self._canvas.makeCurrent()


def guard_removals(viewer: napari.Viewer, window: QWidget) -> None:
    """Make the canvas's OpenGL context current before any layer is removed, from now on.

    napari 0.10 frees a layer's buffers in whichever context Qt used last. If that is the
    window's own, Mesa's driver crashes at the next draw, and unsaved work is lost.
    """
    canvas = window.findChild(QOpenGLWidget)
    if canvas is not None and canvas.findChild(_Guard) is None:
        viewer.layers.events.removing.connect(_Guard(canvas).make_current)
