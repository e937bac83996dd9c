"""The choice of the open result whose corrections a run keeps."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import napari
from qtpy.QtWidgets import QWidget

from cellsieve.engine.settings import Settings
from cellsieve.widgets.controls.elements import combo, fill
from cellsieve.widgets.controls.layouts import titled
from cellsieve.widgets.images.layer_image import LayerImage
from cellsieve.widgets.layers.roles import RESULT, ROLE
from cellsieve.widgets.wording import count

if TYPE_CHECKING:
    from cellsieve.widgets.result_view.view import ResultView


class CorrectionsPicker(QWidget):
    """Offers the corrected results of the image, the latest first. Hidden while there is none."""

    def __init__(self, viewer: napari.Viewer, settings: Callable[[], Settings]) -> None:
        super().__init__()
        self._viewer, self._settings = viewer, settings
        self._views: list[ResultView | None] = [None]
        self._latest: float | None = None
        self.list = combo(
            "The outlines, deletions, classes and links that you set come out of the run as they "
            "are. Their frames are run too. The corrected result stays open either way."
        )
        self.setLayout(titled("Keep", self.list))
        self.hide()

    @property
    def selected(self) -> "ResultView | None":
        return self._views[max(self.list.currentIndex(), 0)]

    def refresh(self, image: LayerImage | None) -> None:
        """List the results again. A choice stands until another correction is made."""
        chosen, titles = self.selected, self._titles(image)
        views = sorted(titles, key=lambda view: view.document.corrected_at, reverse=True)
        latest = views[0].document.corrected_at if views else None
        self._views = [*views, None]
        stands = latest == self._latest and chosen in self._views
        self._latest = latest
        texts = [*(titles[view] for view in views), "no corrections: start afresh"]
        fill(self.list, texts, self._views.index(chosen) if stands else 0)
        self.setVisible(bool(views))

    def _titles(self, image: LayerImage | None) -> "dict[ResultView, str]":
        # The results' code is slow to import, and is loaded by the time that one is open.
        if image is None or all(each.metadata.get(ROLE) != RESULT for each in self._viewer.layers):
            return {}
        from cellsieve.engine.edit.marks import count_corrections
        from cellsieve.widgets.result_view.open_views import is_result_of, titles_of, views_in

        views = views_in(self._viewer)
        return {
            view: f"{count(number, 'correction')} of {title}"
            for view, title in zip(views, titles_of(views), strict=True)
            if not view.document.running
            and is_result_of(view, image, self._settings())
            and (number := count_corrections(view.document.result))
        }
