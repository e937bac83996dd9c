"""Libraries that come with an extra, and what to say where one is missing."""

from importlib import import_module
from typing import Any

from cellsieve.engine.errors import InputError


def from_extra(module: str, extra: str, purpose: str) -> Any:
    """Import `module`, which `purpose` needs and `extra` installs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the extra '{extra}': "
            f'run pip install ".[{extra}]" in the folder that holds cellsieve'
        ) from error
