"""Fingerprints of all that decides a result, by which a later run knows its own work."""

import hashlib
from pathlib import Path
from typing import TypeAlias

from cellsieve import __version__
from cellsieve.engine.data.source import Source
from cellsieve.engine.settings import Settings
from cellsieve.io.fingerprint import CONTENT, fingerprint

# Pairs and not a dict, so that it can be a key.
Recipe: TypeAlias = tuple[tuple[str, str], ...]


def recipe(
    source: Source,
    labels: Source | None,
    settings: Settings,
    model: Path | None,
    frames: range | None,
) -> Recipe:
    return (
        (CONTENT, fingerprint(source)),
        *([("labels", fingerprint(labels, whole=True))] if labels else []),
        ("image options", digest(repr(source.model_dump(exclude={"path", "scene"})))),
        ("settings", digest(settings.model_dump_json())),
        ("model", model.stem if model else ""),
        ("frames", "" if frames is None else f"{frames.start}:{frames.stop}:{frames.step}"),
        ("cellsieve version", __version__),
    )


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
