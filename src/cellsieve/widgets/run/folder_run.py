"""One run on a folder of images, with its progress and its failures."""

from collections.abc import Callable, Generator
from pathlib import Path

from qtpy.QtWidgets import QPlainTextEdit

from cellsieve.widgets.controls.progress import ProgressRow
from cellsieve.widgets.run.jobs import FolderProgress
from cellsieve.widgets.tasks.stream import StreamingJob
from cellsieve.widgets.tasks.worker import Worker
from cellsieve.widgets.wording import count


class FolderRun:
    """Starts `job` when it is made. `ended` is called with a message and whether it is an error."""

    def __init__(
        self,
        worker: Worker,
        progress: ProgressRow,
        failures: QPlainTextEdit,
        job: Generator[FolderProgress, None, None],
        out: Path,
        ended: Callable[[str, bool], None],
    ) -> None:
        self._progress, self._failures, self._out, self._ended = progress, failures, out, ended
        self._latest = FolderProgress(0, 0, 0, ())
        progress.begin("Looking at the folder…")
        self._stream = StreamingJob(worker, job, self._advance, self._finish)

    def cancel(self) -> None:
        self._stream.cancel()

    def _advance(self, latest: FolderProgress) -> None:
        self._latest = latest
        done = f"{latest.finished:,} of {count(latest.total, 'image')}"
        self._progress.advance(latest.share, done)
        if latest.failures:
            self._failures.setPlainText("\n".join(latest.failures))
            self._failures.show()

    def _finish(self, error: str | None) -> None:
        failures = self._latest.failures
        text = f"The results of {count(self._latest.finished, 'image')} are in {self._out}."
        if failures:
            text += f" {len(failures):,} failed: see below."
        if self._stream.cancelled:
            text = f"Stopped. {text} The same run will resume."
        else:
            text += " Drop a result's folder on the viewer to inspect it."
        self._ended(error or text, bool(error or failures))
