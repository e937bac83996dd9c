"""Making a change to the selected objects, but never by accident to one that is out of sight."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button
from cellsieve.widgets.result_view.view import ResultView
from cellsieve.widgets.wording import count

if TYPE_CHECKING:
    from cellsieve.engine.edit.editor import Editor


class SelectionEditor:
    """Edits `view`, and says what was done.

    Attributes
    ----------
    go_ahead
        The button that makes an edit of which some objects are out of sight. No key presses it.
    """

    def __init__(self, dock: Dock) -> None:
        self._hint = dock.hint
        self.view: ResultView | None = None
        self._offered: Callable[[], None] = self.withdraw_offer
        self.go_ahead = button("", "Change them all. Undo takes it back.", lambda: self._offered())
        self.go_ahead.hide()

    @property
    def selection(self) -> tuple[int, ...]:
        return self.view.document.selection if self.view else ()

    @property
    def is_ready(self) -> bool:
        return self.view is not None and not self.view.document.running

    def counted(self, along: bool = False) -> str:
        return count(len(self.selection), "object") + " along the track" * along

    def withdraw_offer(self) -> None:
        self.go_ahead.hide()

    def edit(
        self,
        verb: str,
        change: Callable[["Editor", tuple[int, ...]], Any],
        done: str,
        *,
        together: bool = False,
        then: Callable[[], object] | None = None,
    ) -> None:
        """Make a change to the selected objects if they are on show, and else go to them.

        Objects that are edited `together`, as by a merge or a link, may lie in different slices
        or frames, so one of them on show is enough.
        """
        if (view := self.view) is None or not (labels := self.selection):
            return
        apply = partial(self.apply, lambda editor: change(editor, labels), done, then)
        unseen = len(view.out_of_sight(labels))
        if unseen == 0 or (together and unseen < len(labels)):
            apply()
            return
        if unseen == len(labels):
            view.show()
            view.go_to(labels[-1])
        if together or not (unseen := len(view.out_of_sight(labels))):
            self._hint.fail(
                "Nothing was changed, because the selection was out of sight. "
                f"Here it is: repeat to {verb}."
            )
            return
        self._hint.fail(
            f"Nothing was changed: {unseen:,} of the {len(labels):,} selected are not on show. "
            "Press Esc, or go ahead with the wide button below."
        )
        self._offered = apply
        self.go_ahead.setText(f"{verb.capitalize()} all {len(labels):,}, seen or not")
        self.go_ahead.show()

    def apply(
        self, change: Callable[["Editor"], Any], done: str, then: Callable[[], object] | None = None
    ) -> None:
        """Make a change, and select the objects that it returns."""
        self.withdraw_offer()
        if (view := self.view) is None or view.document.running:
            return

        def show(made: int | list[int] | None) -> None:
            if made is not None:
                view.document.select(np.atleast_1d(made))
            frames = view.document.edited_frames
            reach = f"Frames {min(frames)} to {max(frames)} changed. " if len(frames) > 1 else ""
            self._hint.say(reach + done)
            if then is not None and view is self.view:
                then()

        view.edits.apply(change, show)
