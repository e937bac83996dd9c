"""The results that the dock compares: the open ones, and those saved beside the one on show."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from natsort import natsorted
from psygnal import Signal

from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.experiment import Experiment
from cellsieve.engine.experiment.groups import CONDITION, DESIGN, completed_groups
from cellsieve.io.results.copies import without_copies
from cellsieve.io.results.files import OBJECTS, RECORD, find_results, read_record
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.result_view.open_views import titles_of, views_in
from cellsieve.widgets.result_view.safekeeping import is_recovery_copy
from cellsieve.widgets.result_view.view import ResultView


class Member(NamedTuple):
    """A result that is open in `view`, or else lies in `folder`. Call `read` on a worker."""

    name: str
    run: Run
    read: Callable[[], Result]
    folder: Path | None = None
    view: ResultView | None = None

    @property
    def stack(self) -> Stack | None:
        return self.view.document.stack if self.view else None


def saved_folder(view: ResultView) -> Path | None:
    folder = view.document.folder
    return None if folder is None or is_recovery_copy(folder) else folder


class Members:
    """What the comparison plot, the summary tables and the report cover.

    Attributes
    ----------
    with_saved
        Whether the user wants the saved results too. Until asked, that is so if they have groups.
    control
        The condition that the user chose to compare with.
    """

    changed = Signal()

    def __init__(self, dock: Dock) -> None:
        self._viewer, self._worker, self._hint = dock.viewer, dock.worker, dock.hint
        self.view: ResultView | None = None
        self.with_saved: bool | None = None
        self.control: str | None = None
        self._saved: dict[Path, tuple[object, Member]] = {}
        self._reader = cache(_shared_reader)
        self._counted: tuple[object, list[Path]] = None, []

    @property
    def includes_saved(self) -> bool:
        if self.with_saved is None and self.view is not None:
            return bool(self.view.document.result.run.groups)
        return bool(self.with_saved)

    def listed(self) -> list[Member]:
        """Return the members as they are now; later edits do not reach them."""
        members = [*self._open(), *(self.saved() if self.includes_saved else ())]
        return natsorted(members, key=lambda member: member.name)

    def alike(self) -> list[Member]:
        """Return the result on show and, if it has groups, the other members that have."""
        members = sorted(self.listed(), key=lambda member: member.view is not self.view)
        if self.view is None or not members or members[0].view is not self.view:
            return []
        runs = completed_groups([member.run for member in members])
        grouped = [m._replace(run=run) for m, run in zip(members, runs, strict=True) if run.groups]
        return grouped if runs[0].groups else members[:1]

    def saved(self) -> list[Member]:
        """Return the results in the same output folder that are not open."""
        if self.view is None or (own := saved_folder(self.view)) is None:
            return []
        shown = {member.folder.resolve() for member in self._open() if member.folder}
        known, self._saved = self._saved, {}
        for folder in find_results(own.resolve().parent):
            with suppress(InputError, OSError):  # One that is being written is listed next time.
                stamp = [(folder / name).stat().st_mtime_ns for name in (RECORD, OBJECTS)]
                fresh = folder in known and known[folder][0] == stamp
                member = known[folder][1] if fresh else _stored(folder, self._reader)
                self._saved[folder] = stamp, member
        state = shown, {folder: stamp for folder, (stamp, _) in self._saved.items()}
        if state != self._counted[0]:
            self._counted = state, without_copies(self._saved, preferred=shown)
        return [self._saved[folder][1] for folder in self._counted[1] if folder not in shown]

    def experiment(self, members: Sequence[Member]) -> Callable[[], Experiment]:
        """Return a job that gathers members. A control that none of them has is passed over."""
        chosen, runs = self.control, completed_groups([member.run for member in members])
        control = chosen if chosen in (run.groups.get(CONDITION) for run in runs) else None
        names = [member.name for member in members]
        return lambda: Experiment([member.read() for member in members], control, names)

    def change(
        self, members: Sequence[Member], action: Callable[[list[Result]], object], done: str
    ) -> None:
        """Let `action` set the runs of copies of the members; then keep those, all or none."""

        def work() -> list[Run]:
            from cellsieve.api.experiment import keep_runs
            from cellsieve.api.results import Opened

            copies = [member.read().view() for member in members]
            action(copies)
            stored = [(m, c.run) for m, c in zip(members, copies, strict=True) if m.view is None]
            keep_runs([Opened(m.read(), m.folder) for m, _ in stored], [run for _, run in stored])
            return [copy.run for copy in copies]

        def keep(runs: list[Run]) -> None:
            for member, run in zip(members, runs, strict=True):
                if member.view is not None and run != member.read().run:
                    self._update(member.view, run, done)
            self.changed.emit()
            self._hint.say(done)

        self._worker.submit(work, keep)

    def _update(self, view: ResultView, run: Run, done: str) -> None:
        """Change an open result. One that was saved is saved again, as those on disk are."""
        document, folder = view.document, saved_folder(view)
        was_saved = not (document.unsaved or view.edits.busy)
        done += "" if was_saved and folder else " Save this one to keep that."
        design = {name: getattr(run, name) for name in DESIGN}

        def change() -> None:
            result = document.result
            result.run = result.run.model_copy(update=design)
            result.objects = result.objects.copy()  # A document is saved while its table is.

        def show(_: object = None) -> None:
            document.refresh()
            self._hint.say(done)

        view.edits.read(change, show)
        if was_saved and folder is not None:
            view.edits.save(folder, show)

    def _open(self) -> list[Member]:
        views = [view for view in views_in(self._viewer) if not view.document.running]
        return list(map(open_member, views, titles_of(views)))


def open_member(view: ResultView, title: str = "") -> Member:
    result, folder = view.document.result.view(view.document.objects), saved_folder(view)
    name = folder.resolve().name if folder else title or result.run.name
    return Member(name, result.run, lambda: result, folder, view)


def _stored(folder: Path, reader: Callable[[], Callable[[Path], Result]]) -> Member:
    read = cache(lambda: reader()(folder))
    return Member(folder.name, read_record(folder).run(folder), read, folder)


def _shared_reader() -> Callable[[Path], Result]:
    """Hundreds of results that each held a file open would pass the system's limit."""
    from cellsieve.io.results.folder import reader_of_many

    return reader_of_many()
