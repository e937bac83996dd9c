"""Filling in a function's help from the models that define its settings."""

import inspect
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic.fields import FieldInfo

from cellsieve.engine.data.source import Source
from cellsieve.engine.methods import method_of
from cellsieve.engine.settings import RUN_SETTINGS, RunKind

Function = TypeVar("Function", bound=Callable[..., Any])

# The heading before which the entries go, so that they end the "Parameters" section.
_RETURNS = "\n\nReturns\n"
# Characters in a line of help, which `help` indents further.
_WIDTH = 88


def describes_options(*methods: RunKind) -> Callable[[Function], Function]:
    """Add the settings of `methods`, then the reading options, to a docstring's parameters."""

    def decorate(function: Function) -> Function:
        # Python run with -OO keeps no docstrings.
        if function.__doc__:
            parameters, heading, rest = inspect.cleandoc(function.__doc__).partition(_RETURNS)
            function.__doc__ = "\n".join([parameters, *_entries(methods)]) + heading + rest
        return function

    return decorate


def _entries(methods: tuple[RunKind, ...]) -> Iterator[str]:
    kinds = [RUN_SETTINGS[method] for method in methods]
    fields = {name: field for kind in kinds for name, field in kind.model_fields.items()}
    for name, field in fields.items():
        if name != "method":
            owners = [method_of(kind()).title for kind in kinds if name in kind.model_fields]
            only = f"{' and '.join(owners)} only. " if len(owners) < len(methods) else ""
            yield _entry(name + _values(field), f"{only}{field.description}")
    for name, field in Source.model_fields.items():
        if name != "path":
            yield _entry(name, str(field.description))


def _values(field: FieldInfo) -> str:
    """Spell a setting's choices or range, its unit and its default."""
    limits = {k: getattr(m, k) for m in field.metadata for k in ("ge", "le") if hasattr(m, k)}
    parts = []
    if get_origin(field.annotation) is Literal:
        parts.append("{" + ", ".join(map(repr, get_args(field.annotation))) + "}")
    elif limits.keys() == {"ge", "le"}:
        parts.append(f"{limits['ge']} to {limits['le']}")
    elif "ge" in limits:
        parts.append(f"at least {limits['ge']}")
    if isinstance(field.json_schema_extra, dict) and "unit" in field.json_schema_extra:
        parts.append(f"in {field.json_schema_extra['unit']}")
    if field.default is not None:
        parts.append(f"default {field.default!r}")
    return " : " + ", ".join(parts) if parts else ""


def _entry(head: str, text: str) -> str:
    return f"{head}\n{textwrap.indent(textwrap.fill(text, _WIDTH), '    ')}"
