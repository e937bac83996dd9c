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
from cellsieve.engine.training.model import Model
from cellsieve.io.images import open_image
from cellsieve.io.model_file import read_model

_fitting = Lock()
_last_fit: dict[tuple[Settings, Path | None], Runner] = {}


def fitted_runner(settings: Settings, file: Path | None, model: Model | None = None) -> Runner:
    """Fit once in each process, however many threads ask. `model` spares reading its `file`."""
    with _fitting:
        if (settings, file) not in _last_fit:
            _last_fit.clear()
            model = model or (read_model(file) if file else None)
            _last_fit[settings, file] = Runner(settings, model)
        return _last_fit[settings, file]


@lru_cache(maxsize=8)
def opened_image(source: Source, labels: Source | None, classify: bool, _recipe: Recipe) -> Stack:
    """Open an image once for all its frames, and again only if its recipe says it changed."""
    stack = open_image(source)
    return labelled(stack, labels, classify=classify) if labels else stack


def forget_images() -> None:
    """Close the files that this process has opened for jobs."""
    opened_image.cache_clear()
