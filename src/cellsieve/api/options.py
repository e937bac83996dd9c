"""Keyword options, sorted into how to read the image and how to segment it.

The public functions name each option in their signatures, because that is all that some editors
read. Defaults, limits and help stay in the models, and tests/api/test_help.py keeps both in step.
"""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from cellsieve.api.images import PathLike
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.engine.methods import method_of
from cellsieve.engine.settings import RUN_SETTINGS, Settings, validated
from cellsieve.engine.training.model import Model
from cellsieve.io.model_file import read_model

_READING = Source.model_fields.keys() - {"path"}
_SETTINGS = {name for kind in RUN_SETTINGS.values() for name in kind.model_fields} - {"method"}


class ResolvedOptions(NamedTuple):
    """The keywords for `open_image`, the complete settings, and the opened model."""

    reading: dict[str, Any]
    settings: Settings
    model: Model | None


def options_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Pick the settings and the reading options from a function's ``locals()``."""
    return {name: value for name, value in arguments.items() if name in _READING | _SETTINGS}


def resolve(
    method: str, model: Model | PathLike | None, options: Mapping[str, Any]
) -> ResolvedOptions:
    """Settings are the defaults, overridden by the model's, overridden by those in `options`."""
    if method not in RUN_SETTINGS:
        raise InputError(f"the method must be {' or '.join(RUN_SETTINGS)}, not {method!r}")
    if isinstance(model, str | os.PathLike):
        model = read_model(model)
    kind, remembered = RUN_SETTINGS[method], {}
    if model is not None and method_of(kind()).finds_objects:
        model.require_method(method)
        remembered = dict(model.settings)
    given = {name: value for name, value in options.items() if value is not None}
    reading = {name: given.pop(name) for name in _READING & given.keys()}
    if foreign := [name for name in given if name not in kind.model_fields]:
        raise InputError(f"{foreign[0]} is not a setting of {method}")
    return ResolvedOptions(reading, validated(kind, remembered | given), model)
