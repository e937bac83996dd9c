"""Signal connections that end with the dock or layer that made them."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any


def listen(links: ExitStack, signal: Any, slot: Callable[..., object]) -> None:
    """Connect a napari, psygnal or Qt signal until `links` is closed."""
    signal.connect(slot)
    links.callback(signal.disconnect, slot)
