"""Options that several commands share, and those made from the settings models."""

import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from pydantic import BaseModel

from cellsieve.engine.data.source import Source

Command = TypeVar("Command", bound=Callable[..., None])

Samples = Annotated[
    Path | None,
    typer.Option(metavar="SHEET.csv", help="A table of each image's condition and replicate."),
]
Gate = Annotated[
    str | None,
    typer.Option(
        metavar="RULES",
        help='Count only the objects that meet rules such as "area_um2 > 1, doubtful = no", '
        "or those of a gate file or of another result.",
    ),
]
Region = Annotated[
    Path | None,
    typer.Option(
        metavar="MASK",
        help="Count only within a mask or ImageJ ROIs, or a folder of masks named as the images.",
    ),
]


def numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not numbers separated by commas") from None


def voxel_size(text: str) -> tuple[float, ...]:
    sizes = numbers(text)
    if re.fullmatch(r"\d+,\d+", text) and sizes[0] != sizes[1]:
        raise typer.BadParameter(
            f"{text!r} may have a decimal comma: write {text.replace(',', '.')} for one size, "
            f"or {sizes[0]},{sizes[1]} for Y,X"
        )
    return sizes


def frame_range(text: str) -> range:
    if not (match := re.fullmatch(r"(\d+)(?:-(\d+))?", text)):
        raise typer.BadParameter(f"{text!r} is not a frame such as 5 or a range such as 0-9")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _option(name: str, kind: Any, *flags: str, **details: Any) -> inspect.Parameter:
    annotation = Annotated[kind | None, typer.Option(*flags, **details)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _reading(name: str, kind: Any, flag: str, **details: Any) -> inspect.Parameter:
    text = Source.model_fields[name].description
    return _option(name, kind, flag, help=text, rich_help_panel="Reading images", **details)


READING = (
    _reading("axes", str, "--axes"),
    _reading("channel", str, "--channel", metavar="NAME|NUMBER"),
    _reading("channel_names", str, "--channel-names", metavar="NAME,NAME"),
    _reading("align_channels", bool, "--align-channels"),
    _reading("scene", int, "--scene"),
    _reading("voxel_um", tuple, "--voxel-size", parser=voxel_size, metavar="Z,Y,X"),
    _reading("interval_s", float, "--interval"),
)


def with_options(*settings: type[BaseModel]) -> Callable[[Command], Command]:
    """Fill a command's ``**options`` with the reading options and each field of `settings`.

    An option that is not given is None, so that a model's own setting can stand.
    """
    fields = {
        name: _option(
            name,
            field.annotation,
            help=field.description,
            show_default=False if field.default is None else str(field.default),
            rich_help_panel="Settings",
        )
        for model in settings
        for name, field in model.model_fields.items()
        if name != "method"
    }

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        parameters = [*own, *fields.values(), *READING]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate
