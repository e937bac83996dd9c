"""The commands that work on results: track, report, export and score."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import cellsieve
from cellsieve.cli.terminal import printed_warnings, progress_bar
from cellsieve.io.export.formats import EXPORTS, ExportName

_RESULTS_HELP = "One image's result folder, or a folder of them."
Results = Annotated[Path, typer.Argument(help=_RESULTS_HELP)]
ManyResults = Annotated[list[Path], typer.Argument(help=_RESULTS_HELP)]
Control = Annotated[
    str | None,
    typer.Option(help="The condition to compare with.", show_default="such as WT, or the first"),
]


def track(results: Results) -> None:
    """Link the objects of existing results over time."""
    with printed_warnings(sys.stdout), progress_bar("Tracking"):
        cellsieve.track(results)
    print(f"Lineages are in {results}")


def report(
    results: ManyResults,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The page.", show_default="RESULTS/report.html"),
    ] = None,
    control: Control = None,
) -> None:
    """Write one HTML page about one or more results."""
    page = out or results[0] / "report.html"
    with progress_bar("Drawing"):
        cellsieve.report(results, page, control=control)
    print(page)


def export(
    results: Results,
    format: Annotated[ExportName, typer.Option(help="The format to write.")],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="Where to write.", show_default="in each result folder"),
    ] = None,
) -> None:
    """Write results in another program's format."""
    from cellsieve.api.results import stored_results

    folders = stored_results(results)
    if out and len(folders) > 1:
        raise cellsieve.InputError(f"{results} holds {len(folders)} results, but --out names one")
    for folder in folders:
        path = out or folder / EXPORTS[format].file_name
        try:
            cellsieve.export(folder, format, path)
        except cellsieve.InputError as error:
            raise cellsieve.InputError(f"{folder.name}: {error}") from error
        print(path)


def score(
    truth: Annotated[Path, typer.Argument(help="Your own label image.")],
    found: Annotated[Path, typer.Argument(help="A result folder, or any label image.")],
    iou: Annotated[float, typer.Option(help="The overlap above which two objects match.")] = 0.5,
    axes: Annotated[str | None, typer.Option(help="The axes, if neither file says.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Compare labels with your own truth: F1, and the count of each kind of error."""
    summary = cellsieve.score(truth, found, iou=iou, axes=axes).summary()
    if as_json:
        print(json.dumps(summary))
        return
    for name, value in summary.items():
        print(f"{name.replace('_', ' '):16}{round(value, 3)}")
