"""The choice of the open result that a dock works on."""

from contextlib import ExitStack

import napari
from psygnal import Signal

from cellsieve.engine.methods import teachable
from cellsieve.widgets.controls.elements import combo, fill
from cellsieve.widgets.images.layer_image import image_name, stack_for
from cellsieve.widgets.layers import preload
from cellsieve.widgets.layers.roles import is_input, reveal
from cellsieve.widgets.result_view.open_views import titles_of, views_in
from cellsieve.widgets.result_view.view import ResultView
from cellsieve.widgets.signals import listen
from cellsieve.widgets.state.document import Document


class ResultPicker:
    """Follows the newest result, or the one that the user picks in `list` or by its layers.

    Attributes
    ----------
    links
        Connections that end when another result is chosen.
    """

    changed = Signal()
    listed = Signal()

    def __init__(self, viewer: napari.Viewer, cleanup: ExitStack, tip: str) -> None:
        self._viewer = viewer
        self.view: ResultView | None = None
        self.views: list[ResultView] = []
        self.links = cleanup.enter_context(ExitStack())
        self.list = combo(tip)
        self.list.activated.connect(lambda place: self._switch_to(self.views[place]))
        listen(cleanup, viewer.layers.events.inserted, self.refresh)
        listen(cleanup, viewer.layers.events.removed, self.refresh)
        listen(cleanup, viewer.layers.selection.events.active, self.follow_active_layer)

    def refresh(self) -> None:
        known, self.views = self.views, views_in(self._viewer)
        for view in self.views:
            view.attach(self._viewer)
            self._find_image(view)
        new = [view for view in self.views if view not in known]
        if new or self.view not in self.views:
            self._choose((new or self.views)[-1] if self.views else None)
        else:
            self._choose(self.view)
        self.listed.emit()

    def view_of(self, document: Document) -> ResultView | None:
        return next((view for view in self.views if view.document is document), None)

    def choose_document(self, document: Document) -> None:
        self._choose(self.view_of(document) or self.view)

    def follow_active_layer(self) -> None:
        active = self._viewer.layers.selection.active
        self._choose(next((view for view in self.views if active in view.layers), self.view))

    def _choose(self, view: ResultView | None) -> None:
        fill(self.list, titles_of(self.views), self.views.index(view) if view else -1)
        if view is not self.view:
            self.view = view
            self.links.close()
            self.changed.emit()
            if view is not None:
                preload.prepare_method(teachable(view.document.result.run.settings).method)

    def _switch_to(self, view: ResultView) -> None:
        """Show only this result, on its own image."""
        for other in self.views:
            other.show(other is view)
        for layer in view.images:
            if layer in self._viewer.layers:
                reveal(self._viewer, layer)
        self._choose(view)

    def _find_image(self, view: ResultView) -> None:
        """Give a result that was opened without its image the open layer of that name."""
        document, run = view.document, view.document.result.run
        for layer in filter(is_input, self._viewer.layers):
            if document.stack is None and run.name in (layer.name, image_name(layer)):
                document.stack = stack_for(layer, run.geometry)
                view.images = [layer] if document.stack else []
