"""JSON files that say what they are and which version of their format they follow."""

import json
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from cellsieve.engine.errors import InputError
from cellsieve.engine.settings import validated

Content = TypeVar("Content", bound=BaseModel)


class Format(NamedTuple):
    name: str
    version: int

    def dumps(self, content: BaseModel) -> str:
        header = {"format": self.name, "format_version": self.version}
        return json.dumps(header | content.model_dump(mode="json"), indent=1) + "\n"

    def read(self, path: Path, kind: type[Content]) -> Content:
        try:
            fields: Any = json.loads(path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is damaged, or is not a {self.name}: {error}") from error
        if not isinstance(fields, dict) or fields.pop("format", None) != self.name:
            raise InputError(f"{path} is not a {self.name}")
        version = fields.pop("format_version", None)
        if isinstance(version, int) and version > self.version:
            raise InputError(
                f"{path} comes from a newer cellsieve (format version {version}; this one reads "
                f"up to {self.version}): upgrade cellsieve to open it"
            )
        # Each version so far only adds fields that have defaults, so older files need no migration.
        if version not in range(1, self.version + 1):
            raise InputError(f"{path} is damaged: its format version is {version!r}")
        try:
            return validated(kind, fields)
        except InputError as error:
            raise InputError(f"{path} is damaged: {error}") from error
