"""The base class of the docks: scrolling, sharing the mouse and keys, and cleanup on closing."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any
from weakref import WeakKeyDictionary

import napari
import numpy as np
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtGui import QKeySequence, QShortcut
from qtpy.QtWidgets import (
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QDockWidget,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QSizePolicy,
    QTextEdit,
    QWidget,
)

from cellsieve.widgets.controls.elements import GAP_PX
from cellsieve.widgets.controls.gl_guard import guard_removals
from cellsieve.widgets.controls.hint import Hint
from cellsieve.widgets.controls.layouts import column, panel
from cellsieve.widgets.images.shared_units import share_units
from cellsieve.widgets.layers.preload import shorten_collections
from cellsieve.widgets.signals import listen
from cellsieve.widgets.state.viewer_state import ViewerState
from cellsieve.widgets.tasks.worker import Worker

WIDTH_PX = 370
# The keys that choose the first nine classes.
CLASS_KEYS = "123456789"
# A press that moves no further than this is a click; more is a drag, which pans.
CLICK_SLACK_PX = 4

# napari's viewer has no room for a plugin's data. Each entry here is freed with its window.
_STATES: WeakKeyDictionary[object, ViewerState] = WeakKeyDictionary()


def _state_of(viewer: napari.Viewer) -> ViewerState:
    # A dock that napari opens gets a proxy of the viewer, whose window is a short-lived proxy too.
    window = getattr(viewer.window, "__wrapped__", viewer.window)
    return _STATES.setdefault(window, ViewerState())


class Dock(QWidget):
    """A cellsieve dock. Only the dock that was used last receives canvas clicks and shortcuts.

    Attributes
    ----------
    state
        What this dock shares with the other docks of its viewer.
    cleanup
        Callbacks that run when the dock or its window closes. They must not touch its widgets,
        which may be deleted by then.
    keys_help
        The shortcuts that the status bar lists, instead of napari's, while this dock is in use.
    """

    keys_help = ""

    def __init__(self, viewer: napari.Viewer) -> None:
        super().__init__()
        self.viewer = viewer
        self.state = _state_of(viewer)
        share_units(viewer)
        self.hint = Hint()
        self.in_use = False
        self.cleanup = ExitStack()
        self._frame: QDockWidget | None = None
        self._keys: list[QShortcut] = []
        self.workers: list[Worker] = []
        self.worker = self.new_worker()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)

        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._on_focus)
        cleanup = self.cleanup
        self.destroyed.connect(lambda: cleanup.close())
        application.aboutToQuit.connect(self._on_quit)
        listen(cleanup, viewer.events.help, self._show_keys)
        viewer.mouse_drag_callbacks.append(self._on_press)
        cleanup.callback(viewer.mouse_drag_callbacks.remove, self._on_press)

    def new_worker(self) -> Worker:
        worker = Worker()
        worker.failed.connect(self.hint.fail)
        self.cleanup.callback(worker.close)
        self.workers.append(worker)
        return worker

    def arrange(self, body: QLayout, footer: QLayout | None = None) -> None:
        """Show `body`, which scrolls if the screen is too small, above a fixed `footer`."""
        scroll = QScrollArea()
        scroll.setWidgetResizable(True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(panel(body))
        layout = column(scroll) if footer is None else column(scroll, footer)
        layout.setContentsMargins(GAP_PX, 0, GAP_PX, GAP_PX)
        self.setLayout(layout)
        self.setMinimumWidth(WIDTH_PX)

    def bind(self, action: Callable[[], object], *keys: str | QKeySequence.StandardKey) -> None:
        """Bind `keys` to `action` while this dock is in use, overriding napari's shortcuts."""
        for key in keys:
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setContext(Qt.ShortcutContext.ApplicationShortcut)
            shortcut.setEnabled(False)
            shortcut.setAutoRepeat(False)  # A key that is held must not edit objects unseen.
            shortcut.activated.connect(action)
            self._keys.append(shortcut)

    def bring_to_front(self) -> None:
        """Raise this dock's tab, and take the clicks and keys."""
        if self._frame is not None:
            self._frame.show()
            self._frame.raise_()
        self.use()

    def use(self) -> None:
        """Take the clicks and keys from the other docks."""
        if not self.in_use:
            shorten_collections(self.viewer)
            for dock in self.siblings():
                dock._set_in_use(False)
            self._set_in_use(True)

    def siblings(self) -> list["Dock"]:
        docks = self.viewer.window.dock_widgets.values()
        return [dock for dock in docks if isinstance(dock, Dock) and dock is not self]

    def on_use(self, in_use: bool) -> None:
        """React to gaining or losing the clicks and keys."""

    def on_click(self, event: Any) -> None:
        """React to a click on the canvas."""

    def on_close(self) -> None:
        """React to being closed in a viewer that stays open."""

    def sizeHint(self) -> QSize:  # noqa: N802
        return QSize(WIDTH_PX, 600)

    def event(self, event: QEvent) -> bool:
        # napari closes a dock by taking its widget out of it, with no close event.
        if event.type() == QEvent.Type.ParentChange:
            parent = self.parentWidget()
            if isinstance(parent, QDockWidget):
                self._frame = parent
                parent.visibilityChanged.connect(self._on_visibility)
                self.use()
            elif self._frame is not None:
                self._frame.visibilityChanged.disconnect(self._on_visibility)
                self._on_visibility(False)
                self._frame = None
                self.on_close()
                self.cleanup.close()
                self.deleteLater()
        return super().event(event)

    def _on_quit(self) -> None:
        self.cleanup.close()

    def _on_visibility(self, visible: bool) -> None:
        if visible:
            guard_removals(self.viewer, self._window())
            self.use()
            self._enable_keys(QApplication.focusWidget())
        elif self.in_use and self._frame is not None and self._window().isVisible():
            self._set_in_use(False)
            for dock in self.siblings():
                if not dock.visibleRegion().isEmpty():
                    dock.use()

    def _window(self) -> QWidget:
        """Return the viewer's window, even if the dock floats."""
        return (self._frame and self._frame.parentWidget()) or self.window()

    def _set_in_use(self, in_use: bool) -> None:
        if in_use != self.in_use:
            self.in_use = in_use
            self._enable_keys(QApplication.focusWidget())
            self.on_use(in_use)
            active = self.viewer.layers.selection.active
            self.viewer.help = active.help if active else ""
            self._show_keys()

    def _show_keys(self) -> None:
        if self.in_use and self.keys_help:
            self.viewer.help = self.keys_help

    def _on_focus(self, _: QWidget | None, focused: QWidget | None) -> None:
        if focused is not None and self._frame is not None and self.isAncestorOf(focused):
            self.use()
        self._enable_keys(focused)

    def _enable_keys(self, focused: QWidget | None) -> None:
        typing = isinstance(focused, QLineEdit | QAbstractSpinBox | QTextEdit | QPlainTextEdit)
        elsewhere = focused is not None and focused.window() not in (self.window(), self._window())
        in_layer_list = isinstance(focused, QAbstractItemView) and not self.isAncestorOf(focused)
        for shortcut in self._keys:
            for_layers = in_layer_list and shortcut.key().toString() in ("Del", "Backspace")
            shortcut.setEnabled(self.in_use and not (typing or elsewhere or for_layers))

    def _on_press(self, viewer: napari.Viewer, event: Any) -> Iterator[None]:
        active = viewer.layers.selection.active
        # Outside pan and zoom mode, the click belongs to the active layer's tool, such as a brush.
        if not self.in_use or event.button != 1 or (active and active.mode != "pan_zoom"):
            return
        start, dragged = np.array(event.pos), False
        yield
        while event.type == "mouse_move":
            dragged |= bool(np.abs(event.pos - start).max() > CLICK_SLACK_PX)
            yield
        if not dragged:
            self.on_click(event)
