"""The commands that lead from results to a figure: conditions, gate, summarise, plot, overlay."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cellsieve
from cellsieve.cli.options import Gate, Region, Samples, frame_range, numbers
from cellsieve.cli.results import Control, ManyResults
from cellsieve.cli.terminal import progress_bar

if TYPE_CHECKING:
    import pandas as pd

Channel = Annotated[
    str | None, typer.Option(help="The channel to show: its name, or its number from 0.")
]


def conditions(results: ManyResults, samples: Samples = None) -> None:
    """Give results their conditions and replicates, from a sheet or from their images' folders."""
    _show(cellsieve.set_conditions(results, samples))


def gate(
    results: ManyResults,
    gate: Gate = None,
    region: Region = None,
    clear: Annotated[
        bool, typer.Option("--clear", help="Remove the gate and the region, so that all count.")
    ] = False,
) -> None:
    """Choose the objects that count in summaries, plots and reports. Nothing is deleted."""
    unset = "" if clear else None
    _show(cellsieve.set_gate(results, unset if gate is None else gate, region=region or unset))


def summarise(
    results: ManyResults,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The folder for the tables.", show_default="RESULTS"),
    ] = None,
    control: Control = None,
) -> None:
    """Write tables per image, replicate and condition, for R or Prism."""
    tables = cellsieve.summarise(results, out or results[0], control=control)
    _show(tables.replicates[["condition", "replicate", "images", "objects"]])
    print(f"The tables are in {out or results[0]}: see per_image.csv and per_condition.csv")
    if tables.caveat:
        print(tables.caveat, file=sys.stderr)


def plot(
    results: Annotated[Path, typer.Argument(help="A result folder, or a folder of them.")],
    kind: Annotated[str, typer.Argument(help="Such as comparison, histogram or lineage-tree.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="A .svg, .pdf or .png file.")],
    columns: Annotated[list[str] | None, typer.Argument(help="The columns to plot.")] = None,
    control: Control = None,
    channel: Channel = None,
    track: Annotated[int | None, typer.Option(help="The last cell of a kymograph.")] = None,
    inches: Annotated[
        Any, typer.Option(parser=numbers, metavar="WIDTH,HEIGHT", help="The plot's size.")
    ] = None,
) -> None:
    """Save a plot, with its numbers beside it."""
    cellsieve.save_plot(
        results,
        kind,
        out,
        columns or (),
        control=control,
        channel=channel,
        track=track,
        inches=inches,
    )
    print(out)


def overlay(
    result: Annotated[Path, typer.Argument(help="One image's result folder.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="A .png, .svg or .pdf picture; .mp4 or .tif movie.")
    ],
    frames: Annotated[
        range | None,
        typer.Option(parser=frame_range, metavar="FIRST-LAST", help="The time points to show."),
    ] = None,
    channel: Channel = None,
    fps: Annotated[float, typer.Option(help="The movie's frames a second.")] = 8.0,
    image: Annotated[Path | None, typer.Option(help="The image, if it has moved.")] = None,
) -> None:
    """Save the outlines over the image, with a scale bar and the time."""
    with progress_bar("Drawing"):
        cellsieve.save_overlay(result, out, image, frames=frames, channel=channel, fps=fps)
    print(out)


def _show(table: "pd.DataFrame") -> None:
    print(table.to_string(index=False, na_rep=""))
