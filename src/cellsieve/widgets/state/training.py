"""The model being trained, with undo and redo."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from psygnal import Signal

from cellsieve.engine.data.classes import PALETTE, ObjectClass, named_classes
from cellsieve.engine.errors import InputError
from cellsieve.engine.methods import METHODS, is_rejection
from cellsieve.engine.settings import SETTINGS, Settings, validated
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.replacement import same_place, with_boxes, with_replacement
from cellsieve.engine.training.sample import Sample


def new_model(method: str) -> Model:
    names = METHODS[method].default_classes
    return Model(settings=SETTINGS[method](), classes=named_classes(names))


class Training:
    """A model and its history.

    Attributes
    ----------
    path
        The file that the model was loaded from or last saved to.
    with_draft
        The model as it is saved: with the open box, if that has edits, as an unfinished one.
    """

    changed = Signal()
    started = Signal()
    drafted = Signal()

    def __init__(self, model: Model) -> None:
        self.start(model)

    def start(self, model: Model, path: Path | None = None, *, saved: bool = True) -> None:
        """Begin again from `model`."""
        if not model.classes:
            model = model.model_copy(update={"classes": new_model(model.settings.method).classes})
        self.model, self.with_draft, self.path = model, model, path
        self._draft: FinishedBox | None = None
        self._saved = model if saved else None
        self._past: list[Model] = []
        self._future: list[Model] = []
        self.started.emit()
        self.changed.emit()

    def mark_saved(self, model: Model, path: Path) -> None:
        self._saved, self.path = model, path
        self.changed.emit()

    @property
    def unsaved(self) -> bool:
        return self.with_draft is not self._saved

    @property
    def holds_work(self) -> bool:
        return self.model.has_examples or bool(self.with_draft.unfinished)

    @property
    def names(self) -> list[str]:
        return [kind.name for kind in self.model.classes]

    @property
    def counts(self) -> Counter[str | None]:
        """The number of outlines of each class, in samples and in boxes."""
        counts = Counter(sample.class_name for sample in self.model.samples)
        counts.update(name for box in self.model.boxes for name in box.class_names)
        return counts

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        self._step_history(self._past, self._future)

    def redo(self) -> None:
        self._step_history(self._future, self._past)

    def set_settings(self, settings: Settings) -> None:
        self._change(settings=settings)

    def add_samples(self, samples: Iterable[Sample], classes: Iterable[ObjectClass] = ()) -> None:
        """Add samples, and those of `classes` that are new. A sample replaces one of its object."""
        kept = with_replacement(self.model.samples, samples)
        new = [kind for kind in classes if kind.name not in self.names]
        self._change(samples=kept, classes=(*self.model.classes, *new))

    def add_boxes(self, boxes: Iterable[FinishedBox], classes: Iterable[ObjectClass] = ()) -> None:
        """Add boxes, and those of `classes` that are new. A box replaces what it overlaps."""
        added = list(boxes)
        model = with_boxes(self.model, added)
        new = [kind for kind in classes if kind.name not in self.names]
        self._change(
            samples=model.samples,
            boxes=model.boxes,
            unfinished=self._unfinished_besides(added),
            classes=(*model.classes, *new),
        )

    def remove_box(self, box: FinishedBox) -> None:
        self._change(
            boxes=tuple(other for other in self.model.boxes if other is not box),
            unfinished=tuple(other for other in self.model.unfinished if other is not box),
        )

    def keep_draft(self, box: FinishedBox | None) -> None:
        """Have the open box saved with the model. It has an undo of its own, so this is no step."""
        if box is not self._draft:
            self._draft = box
            self._set_model(self.model)
            self.drafted.emit()

    def set_draft_aside(self) -> FinishedBox | None:
        """Move the open box's draft, if there is one, into the model, and return it."""
        draft, self._draft = self._draft, None
        if draft is not None:
            self._change(unfinished=self.with_draft.unfinished)
        return draft

    def adopt(self, before: Model, after: Model) -> tuple[int, int]:
        """Merge in the changes from `before` to `after`, and count the new samples and boxes.

        `before` is an earlier state of this model. Changes made here since then are kept.
        """
        old, new = (set(map(id, (*model.samples, *model.boxes))) for model in (before, after))
        lost = old - new
        kept = {
            "samples": tuple(sample for sample in self.model.samples if id(sample) not in lost),
            "boxes": tuple(box for box in self.model.boxes if id(box) not in lost),
        }
        samples = [sample for sample in after.samples if id(sample) not in old]
        boxes = [box for box in after.boxes if id(box) not in old]
        model = with_boxes(self.model.model_copy(update=kept), boxes).with_samples(*samples)
        classes = [kind for kind in after.classes if kind.name not in self.names]
        self._change(samples=model.samples, boxes=model.boxes, classes=(*model.classes, *classes))
        return len(samples), len(boxes)

    def remove_sample(self, sample: Sample) -> None:
        self._change(samples=tuple(other for other in self.model.samples if other is not sample))

    def reclassify(self, sample: Sample, name: str | None) -> None:
        changed = sample.model_copy(update={"class_name": name})
        self._change(samples=tuple(changed if s is sample else s for s in self.model.samples))

    def add_class(self) -> None:
        taken = {kind.colour for kind in self.model.classes}
        colour = next((colour for colour in PALETTE if colour not in taken), PALETTE[0])
        names = (f"class {len(self.names) + extra}" for extra in range(1, len(self.names) + 2))
        new = ObjectClass(name=next(n for n in names if n not in self.names), colour=colour)
        self._change(classes=(*self.model.classes, new))

    def edit_class(self, current: str, /, **values: Any) -> None:
        """Change fields of a class. Its samples and the inclusion rules follow a new name."""
        old = self.model.classes[self.names.index(current)]
        new = validated(ObjectClass, old.model_dump() | values)
        if new.name != current and is_rejection(new.name):
            raise InputError(f"“{new.name}” is the word for a rejected outline: choose another")
        if new.name != current and new.name in self.names:
            raise InputError(f"there is a class named “{new.name}” already")
        if new != old:
            classes = [new if kind is old else kind for kind in self.model.classes]
            self._set_classes(classes, {name: name for name in self.names} | {current: new.name})

    def remove_class(self, name: str) -> None:
        """Remove a class with its samples. Its objects in boxes are no longer judged."""
        if len(self.names) == 1:
            raise InputError("a model needs at least one class")
        classes = [kind for kind in self.model.classes if kind.name != name]
        self._set_classes(classes, {kind.name: kind.name for kind in classes})

    def merge_classes(self, name: str) -> None:
        """Merge all classes into one named `name`, for users who only count objects."""
        self._set_classes(named_classes([name]), dict.fromkeys(self.names, name))

    def _set_classes(self, classes: Iterable[ObjectClass], renamed: Mapping[str, str]) -> None:
        """Replace the classes. Samples and rules of a class missing from `renamed` are dropped."""

        def with_rules(kind: ObjectClass) -> ObjectClass:
            rules = tuple(renamed[name] for name in kind.may_not_contain if name in renamed)
            return kind.model_copy(update={"may_not_contain": rules})

        samples = tuple(
            sample.model_copy(update={"class_name": renamed[name]}) if name else sample
            for sample in self.model.samples
            if (name := sample.class_name) is None or name in renamed
        )
        boxes, unfinished = (
            tuple(new for box in some if (new := box.renamed(renamed)))
            for some in (self.model.boxes, self.model.unfinished)
        )
        new_classes = tuple(map(with_rules, classes))
        self._change(classes=new_classes, samples=samples, boxes=boxes, unfinished=unfinished)

    def _unfinished_besides(self, boxes: list[FinishedBox]) -> tuple[FinishedBox, ...]:
        old = self.model.unfinished
        return tuple(box for box in old if not any(same_place(box, new) for new in boxes))

    def _set_model(self, model: Model) -> None:
        self.model = self.with_draft = model
        if self._draft is not None:
            unfinished = (*self._unfinished_besides([self._draft]), self._draft)
            self.with_draft = model.model_copy(update={"unfinished": unfinished})

    def _change(self, **fields: Any) -> None:
        self._past.append(self.model)
        self._future.clear()
        self._set_model(self.model.model_copy(update=fields))
        self.changed.emit()

    def _step_history(self, source: list[Model], target: list[Model]) -> None:
        if source:
            target.append(self.model)
            self._set_model(source.pop())
            self.changed.emit()
