"""The settings of either method, and of a run on given labels."""

from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, Field, ValidationError

from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.errors import InputError
from cellsieve.engine.given.settings import MeasureSettings
from cellsieve.engine.mamle.settings import MamleSettings

MethodName: TypeAlias = Literal["agita", "mamle"]
RunKind: TypeAlias = Literal[MethodName, "measure"]
Settings: TypeAlias = Annotated[
    AgitaSettings | MamleSettings | MeasureSettings, Field(discriminator="method")
]
SETTINGS: dict[str, type[AgitaSettings] | type[MamleSettings]] = {
    "agita": AgitaSettings,
    "mamle": MamleSettings,
}
RUN_SETTINGS: dict[str, type[Settings]] = {**SETTINGS, "measure": MeasureSettings}

Validated = TypeVar("Validated", bound=BaseModel)


def validated(kind: type[Validated], values: dict[str, Any]) -> Validated:
    """Build a pydantic model from a user's values, or say in one line which one is wrong."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
