"""The methods by name. Reading their declarations loads neither method's libraries."""

from collections.abc import Mapping

from cellsieve.engine.agita.declaration import AGITA
from cellsieve.engine.given.declaration import GIVEN_NUCLEI, GIVEN_RODS
from cellsieve.engine.given.settings import MeasureSettings
from cellsieve.engine.mamle.declaration import MAMLE
from cellsieve.engine.pipeline import Method
from cellsieve.engine.settings import SETTINGS, Settings

METHODS: Mapping[str, Method] = {method.name: method for method in (AGITA, MAMLE)}
# What the docks call a rejected outline, whatever the method.
REJECTED = "not an object"


def method_of(settings: Settings) -> Method:
    """Return the method that `settings` belong to."""
    if isinstance(settings, MeasureSettings):
        return GIVEN_RODS if settings.measurements == "rod" else GIVEN_NUCLEI
    return METHODS[settings.method]


def teachable(settings: Settings) -> Settings:
    """Return `settings` or, for given labels, the defaults of the method for such objects."""
    own = method_of(settings)
    alike = (name for name, method in METHODS.items() if method.measurements == own.measurements)
    return settings if own.finds_objects else SETTINGS[next(alike)]()


def is_rejection(name: str) -> bool:
    """Return whether `name` is one of the words for a rejected outline, and so no class."""
    words = " ".join(name.casefold().split())
    return words == REJECTED or any(words == method.rejection for method in METHODS.values())
