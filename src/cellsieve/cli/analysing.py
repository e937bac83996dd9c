"""The command that adds foci, rings and profiles to results, and its options."""

from pathlib import Path
from typing import Annotated

import typer

import cellsieve
from cellsieve.cli.results import Results
from cellsieve.cli.terminal import progress_bar
from cellsieve.engine.analysis.settings import Analysis


def _option(name: str, *flags: str, metavar: str | None = None) -> object:
    text = Analysis.model_fields[name].description
    return typer.Option(
        *flags, help=text, metavar=metavar, show_default=False, rich_help_panel="Analyses"
    )


Foci = Annotated[list[str] | None, _option("foci", metavar="CHANNEL")]
NoFoci = Annotated[
    bool, typer.Option("--no-foci", help="Take the foci away.", rich_help_panel="Analyses")
]
Ring = Annotated[bool | None, _option("ring")]
RingWidth = Annotated[float | None, _option("ring_width")]
Profiles = Annotated[bool | None, _option("profiles")]


def analyse(
    results: Results,
    foci: Foci = None,
    no_foci: NoFoci = False,
    ring: Ring = None,
    ring_width: RingWidth = None,
    profiles: Profiles = None,
    image: Annotated[
        Path | None, typer.Option(help="The image of one result, if it has moved.")
    ] = None,
) -> None:
    """Add foci, cytoplasmic rings or profiles along cells to existing results."""
    if foci and no_foci:
        raise cellsieve.InputError("--foci and --no-foci contradict each other")
    with progress_bar("Analysing") as progress:
        cellsieve.analyse(
            results,
            image,
            foci=() if no_foci else foci or None,
            ring=ring,
            ring_width=ring_width,
            profiles=profiles,
            progress=progress,
        )
    print(f"The measurements are in {results}")
