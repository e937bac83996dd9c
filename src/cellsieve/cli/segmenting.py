"""The commands that make results: agita, mamle and measure."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cellsieve
from cellsieve.cli.analysing import Foci, Profiles, Ring, RingWidth
from cellsieve.cli.options import Gate, Region, Samples, frame_range, with_options
from cellsieve.cli.terminal import progress_bars
from cellsieve.engine.pipeline import Method
from cellsieve.engine.settings import RUN_SETTINGS

if TYPE_CHECKING:
    from rich.progress import Progress

    from cellsieve.batch.events import Event


def segment_command(method: Method) -> Callable[..., None]:
    """Make a method's command. They differ in their settings, and in needing a model or labels."""
    model_default: Any = ... if method.needs_model else None
    labels_default: Any = None if method.finds_objects else ...

    @with_options(RUN_SETTINGS[method.name])
    def command(
        images: Annotated[
            list[Path],
            typer.Argument(help="Files, folders of files, or a quoted pattern of time points."),
        ],
        out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the results.")],
        labels: Annotated[
            Path | None,
            typer.Option(
                help="A label file, or a folder whose files match the images by name.",
                hidden=method.finds_objects,
            ),
        ] = labels_default,
        model: Annotated[Path | None, typer.Option(help="A model file.")] = model_default,
        samples: Samples = None,
        gate: Gate = None,
        region: Region = None,
        foci: Foci = None,
        ring: Ring = None,
        ring_width: RingWidth = None,
        profiles: Profiles = None,
        track: Annotated[bool, typer.Option("--track", help="Link objects over time.")] = False,
        frames: Annotated[
            range | None,
            typer.Option(parser=frame_range, metavar="FIRST-LAST", help="Only these time points."),
        ] = None,
        sequence: Annotated[
            bool, typer.Option("--sequence", help="A folder is one movie, a file per time point.")
        ] = False,
        overwrite: Annotated[
            bool,
            typer.Option(
                "--overwrite", help="Replace results of other settings, keeping corrections."
            ),
        ] = False,
        drop_corrections: Annotated[
            bool,
            typer.Option("--drop-corrections", help="With --overwrite, discard corrections too."),
        ] = False,
        workers: Annotated[int | None, typer.Option(min=1, help="Local processes to use.")] = None,
        scheduler: Annotated[
            str | None, typer.Option(metavar="ADDRESS", help="A dask scheduler to run on.")
        ] = None,
        **options: Any,
    ) -> None:
        with _resumable(), progress_bars() as bars:
            batch = cellsieve.run_batch(
                method.name,
                images,
                out,
                model,
                labels=labels,
                samples=samples,
                gate=gate,
                region=region,
                foci=foci or None,
                ring=ring,
                ring_width=ring_width,
                profiles=profiles,
                track=track,
                frames=frames,
                sequence=sequence,
                overwrite=overwrite,
                drop_corrections=drop_corrections,
                workers=workers or (None if scheduler else "auto"),
                scheduler=scheduler,
                on_event=_narrator(bars),
                **options,
            )
        if batch.failed:
            total = len(batch.failed) + len(batch.finished)
            print(f"{len(batch.failed)} of {total} images failed:", file=sys.stderr)
            for failure in batch.failed:
                scene = "" if failure.source.scene is None else f", scene {failure.source.scene}"
                print(f"  {failure.source.path}{scene}: {failure.reason}", file=sys.stderr)
            raise typer.Exit(1)

    return command


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped. The same command resumes.", file=sys.stderr)
        raise


def _narrator(bars: "Progress") -> Callable[["Event"], None]:
    """Show a bar for each image in work, and a line for each that is finished."""
    from cellsieve.batch.events import Finished, Progress

    tasks = {}

    def narrate(event: "Event") -> None:
        if isinstance(event, Progress):
            if event.source not in tasks:
                tasks[event.source] = bars.add_task(Path(event.source.path).name)
            bars.update(tasks[event.source], completed=event.done, total=event.total)
        elif event.source in tasks:
            bars.remove_task(tasks.pop(event.source))
        if isinstance(event, Finished):
            width = event.learnt.get("cell_width")
            notes = [f"cell width {width:.1f} px"] if width else []
            notes += event.reading
            notes += ["kept from an earlier run"] * event.kept
            notes += [f"corrections kept: {event.corrections}"] if event.corrections else []
            print(", ".join([f"{event.folder}: {event.objects} objects", *notes]))
            if event.note:
                print(f"Note: {event.note}", file=sys.stderr)
            if event.advice:
                print(f"{event.folder}: {event.advice}", file=sys.stderr)

    return narrate
