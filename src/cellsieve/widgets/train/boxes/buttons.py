"""The buttons and the advice that the dock shows while a box is open."""

from cellsieve.widgets.controls.elements import button, main_button
from cellsieve.widgets.train.boxes.editor import BoxEditor


class BoxButtons:
    """Takes the place of Accept, Reject and the preview's controls while a box is open."""

    def __init__(self, editor: BoxEditor) -> None:
        self._editor = editor
        self.merge = button("Merge", "Make one object of the selected ones (M).", self.on_merge)
        self.split = button(
            "Split",
            "Cut the selected object at its neck (S), or between Shift-clicks in it.",
            self.on_split,
        )
        self.delete = button("Delete", "Remove the selected objects (Del).", self.on_delete)
        self.finish = main_button(
            "Finish box",
            "Every object in the box is right: learn them, and the rest as background "
            "(Ctrl+Enter).",
            editor.finish,
        )
        self.clear = button(
            "Clear",
            "Delete all the outlines, if drawing afresh is quicker than mending them.",
            lambda: editor.apply(lambda box: box.clear()),
        )
        self.discard = button("Discard", "Close the box without your edits.", editor.discard)

    def on_merge(self) -> None:
        self._editor.apply(lambda box: box.merge())

    def on_split(self) -> None:
        self._editor.apply(lambda box: box.split())

    def on_delete(self) -> None:
        self._editor.apply(lambda box: box.delete())

    def refresh(self) -> None:
        view = self._editor.view
        selected = view.selected if view else 0
        for each in (self.merge, self.split, self.delete, self.finish, self.clear, self.discard):
            each.setVisible(self._editor.is_open)
        self.merge.setEnabled(selected > 1)
        self.split.setEnabled(selected == 1)
        self.delete.setEnabled(selected > 0)
        self.clear.setEnabled(view is not None and view.objects > 0)
        self.finish.setEnabled(view is not None)
        self.finish.setText(f"Finish box ({view.objects:,})" if view else "Finish box")

    def advice(self, noun: str, *, brushing: bool) -> str:
        view, bounds = self._editor.view, self._editor.bounds
        if view is None or bounds is None:
            return "Finding what is in the box…"
        if brushing:
            return f"Draw around each {noun}; a stroke out of one grows it. E erases, Esc ends."
        if view.steps:
            return "Use + and - to fit it. Click the next, or finish the box when all are right."
        if view.selected > 1:
            return "M merges these into one, Del deletes them."
        if view.seeds > 1:
            return f"S splits this into {view.seeds} parts, one for each click."
        if view.selected:
            return "S splits this, Del deletes it. Shift-click another to merge them."
        deep = len(bounds) == 3 and bounds[0].stop - bounds[0].start > 1
        where = f", in slices {bounds[0].start} to {bounds[0].stop - 1}" if deep else ""
        return (
            f"Put every {noun} in the box right{where}. "
            "Click a missed one to add it, a wrong one to mend it."
        )
