"""The commands that look at an image: info and view."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import cellsieve
from cellsieve.cli.options import with_options
from cellsieve.engine.channels.names import listing, shift_listing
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
        steps = [after - before for before, after in pairwise(facts["times_s"] or ())]
        stamped = f" (time stamps: {min(steps):g} to {max(steps):g} s)" if steps else ""
        print("interval", f"{interval:g} s{stamped}" if interval else "unknown")
    if facts["missing"]:
        print("missing ", "frames", ", ".join(map(str, facts["missing"])))
    if facts["channel_names"]:
        print("channels", listing(facts["channel_names"]))
    if facts["channel_shifts"]:
        print("shifts  ", shift_listing(facts["channel_shifts"], facts["channel_names"]))
    print("pixels  ", facts["dtype"])
    if facts["scenes"] > 1:
        print("scenes  ", facts["scenes"], f"(this is scene {facts['scene']})")


def view(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Images or result folders.", exists=True)
    ] = None,
    dock: Annotated[
        Literal["Train", "AGITA", "MAMLE", "Results", "Analyse"], typer.Option(case_sensitive=False)
    ] = "Train",
    model: Annotated[Path | None, typer.Option(help="A model to load into the dock.")] = None,
) -> None:
    """Open napari with a dock ready."""
    from_extra("qtpy", "qt", "the viewer")
    from cellsieve.widgets.launch import open_viewer

    open_viewer(paths or [], dock, model)
