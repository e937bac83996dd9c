"""The methods by name. Reading their declarations loads neither method's libraries."""

from collections.abc import Mapping

from cellsieve.engine.agita.declaration import AGITA
from cellsieve.engine.mamle.declaration import MAMLE
from cellsieve.engine.pipeline import Method
from cellsieve.engine.settings import Settings

METHODS: Mapping[str, Method] = {method.name: method for method in (AGITA, MAMLE)}


def method_of(settings: Settings) -> Method:
    """Return the method that `settings` belong to."""
    return METHODS[settings.method]
