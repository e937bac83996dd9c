"""The commands that make a model: train and learn-shape."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cellsieve
from cellsieve.cli.options import numbers, with_options
from cellsieve.cli.terminal import progress_bar
from cellsieve.engine.settings import SETTINGS, MethodName, validated

if TYPE_CHECKING:
    from cellsieve import Model, ObjectClass

ModelOut = Annotated[Path, typer.Option("--out", "-o", help="The model file.", dir_okay=False)]


@with_options(*SETTINGS.values())
def train(
    examples: Annotated[
        Path,
        typer.Argument(
            help="A table of clicks (image,t,z,y,x,class and size), "
            "or a folder with images/NAME.* and masks/NAME.*."
        ),
    ],
    out: ModelOut,
    method: Annotated[MethodName, typer.Option(help="The method to train.")] = "agita",
    size_range: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CLASS=MIN,MAX[,MIN,MAX]",
            help="A class's volumes (areas in 2D) at the first and the last time point.",
        ),
    ] = None,
    may_not_contain: Annotated[
        list[str] | None,
        typer.Option(metavar="CLASS=INNER", help="INNER never lies inside an object of CLASS."),
    ] = None,
    **options: Any,
) -> None:
    """Learn a model from a table of clicks, or from images with masks."""
    classes = _class_rules(size_range or [], may_not_contain or [])
    with progress_bar("Reading examples") as progress:
        model = cellsieve.train(examples, method, classes=classes, progress=progress, **options)
    _save(model, out)
    if model.boxes:
        boxes = f"{len(model.boxes)} {'box' if len(model.boxes) == 1 else 'boxes'}"
        print(f"{model.object_count} objects from {boxes} in {out}")
    else:
        print(f"{len(model.samples)} samples in {out}")
    if estimate := cellsieve.estimate(model):
        print(estimate.summary())
    if len(model.classes) > 1:
        print("Cross-validation (rows: clicked class; columns: predicted class)")
        print(cellsieve.confusion(model).to_string())


@with_options(SETTINGS["mamle"])
def learn_shape(
    image: Annotated[Path, typer.Argument(help="An image with many typical cells.")],
    out: ModelOut,
    **options: Any,
) -> None:
    """Save the cell shape that MAMLE learns from one image, for use on others."""
    _save(cellsieve.learn_shape(image, **options), out)
    print(f"Shape model in {out}")


def _class_rules(size_ranges: list[str], exclusions: list[str]) -> list["ObjectClass"]:
    rules: dict[str, dict[str, Any]] = {}
    for text in size_ranges:
        name, _, listed = text.rpartition("=")
        if not name or len(sizes := numbers(listed)) not in (2, 4):
            raise typer.BadParameter(f"{text!r} is not CLASS=MIN,MAX or CLASS=MIN,MAX,MIN,MAX")
        rules.setdefault(name, {}).update(size_first=sizes[:2], size_last=sizes[-2:])
    for text in exclusions:
        name, _, inner = text.rpartition("=")
        rules.setdefault(name, {}).setdefault("may_not_contain", []).append(inner)
    return [validated(cellsieve.ObjectClass, {"name": n, **rule}) for n, rule in rules.items()]


def _save(model: "Model", out: Path) -> None:
    from cellsieve.io.atomic import keep_copy
    from cellsieve.io.model_file import MODEL_FORMAT

    if (
        out.exists()
        and out.read_bytes().splitlines() != MODEL_FORMAT.dumps(model).encode().splitlines()
    ):
        print(f"The earlier {out.name} is kept as {keep_copy(out).name}")
    cellsieve.write_model(model, out)
