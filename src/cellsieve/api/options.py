"""Keyword options, sorted into how to read the image and how to segment it."""

import os
from typing import Any, NamedTuple, cast

from cellsieve.api.images import PathLike, Reading
from cellsieve.engine.errors import InputError
from cellsieve.engine.settings import SETTINGS, Settings, validated
from cellsieve.engine.training.model import Model
from cellsieve.io.model_file import read_model


class Choices(NamedTuple):
    reading: Reading
    settings: Settings
    model: Model | None


def resolve(method: str, model: Model | PathLike | None, options: dict[str, Any]) -> Choices:
    """Settings are the defaults, overridden by the model's, overridden by those in `options`."""
    if method not in SETTINGS:
        raise InputError(f"the method must be {' or '.join(SETTINGS)}, not {method!r}")
    if isinstance(model, str | os.PathLike):
        model = read_model(model)
    if model is not None:
        model.require_method(method)
    given = {name: value for name, value in options.items() if value is not None}
    reading = {name: given.pop(name) for name in Reading.__annotations__ if name in given}
    kind = SETTINGS[method]
    if foreign := [name for name in given if name not in kind.model_fields]:
        raise InputError(f"{foreign[0]} is not a setting of {method}")
    remembered = dict(model.settings) if model else {}
    settings = validated(kind, remembered | given)
    return Choices(cast(Reading, reading), settings, model)
