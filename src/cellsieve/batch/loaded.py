"""What each process keeps from one step to the next: the fitted method and the open images."""

from functools import lru_cache
from pathlib import Path
from threading import Lock

from cellsieve.batch.inputs.label_files import labelled
from cellsieve.batch.inputs.recipes import Recipe
from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.runner import Runner
from cellsieve.engine.settings import Settings
from cellsieve.io.images import open_image
from cellsieve.io.model_file import read_model

_fitting = Lock()


def fitted_runner(settings: Settings, model: Path | None) -> Runner:
    """Fit once in each process, however many threads ask. `model` is named after its content."""
    with _fitting:
        return _fitted(settings, model)


@lru_cache(maxsize=1)
def _fitted(settings: Settings, model: Path | None) -> Runner:
    return Runner(settings, read_model(model) if model else None)


@lru_cache(maxsize=8)
def opened_image(source: Source, labels: Source | None, classify: bool, _recipe: Recipe) -> Stack:
    """Open an image once for all its frames, and again only if its recipe says it changed."""
    stack = open_image(source)
    return labelled(stack, labels, classify=classify) if labels else stack


def forget_images() -> None:
    """Close the files that this process has opened for jobs."""
    opened_image.cache_clear()
