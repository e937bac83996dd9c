"""The commands that look at an image: info and view."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import cellsieve
from cellsieve.cli.options import with_options
from cellsieve.engine.extras import from_extra


@with_options()
def info(
    image: Annotated[Path, typer.Argument(help="A file, or a folder or pattern of time points.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    **options: Any,
) -> None:
    """Show an image's axes and calibration."""
    facts = cellsieve.info(image, **options)
    if as_json:
        print(json.dumps(facts))
        return
    voxel, interval = facts["voxel_um"], facts["interval_s"]
    print("sizes   ", "  ".join(f"{axis} {size}" for axis, size in facts["sizes"].items()))
    print("voxel   ", " x ".join(f"{size:.4g}" for size in voxel) + " um" if voxel else "unknown")
    if "T" in facts["sizes"]:
        print("interval", f"{interval:g} s" if interval else "unknown")
    print("pixels  ", facts["dtype"])
    if facts["scenes"] > 1:
        print("scenes  ", facts["scenes"], f"(this is scene {options['scene'] or 0})")


def view(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Images or result folders.", exists=True)
    ] = None,
    dock: Annotated[
        Literal["Train", "AGITA", "MAMLE", "Results"], typer.Option(case_sensitive=False)
    ] = "Train",
    model: Annotated[Path | None, typer.Option(help="A model to load into the dock.")] = None,
) -> None:
    """Open napari with a dock ready."""
    from_extra("qtpy", "qt", "the viewer")
    from cellsieve.widgets.launch import open_viewer

    open_viewer(paths or [], dock, model)
