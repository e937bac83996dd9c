"""Making a model without a viewer."""

import itertools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cellsieve.api.images import Image, PathLike, open_image
from cellsieve.api.options import resolve
from cellsieve.engine.data.classes import ObjectClass, named_classes
from cellsieve.engine.errors import InputError
from cellsieve.engine.memory import require_memory
from cellsieve.engine.methods import method_of
from cellsieve.engine.settings import MethodName
from cellsieve.engine.training.clicks import Click, sample_clicks
from cellsieve.engine.training.model import Model
from cellsieve.io.clicks_file import read_clicks


def train(
    clicks: PathLike | Sequence[Click],
    method: MethodName = "agita",
    *,
    classes: Sequence[ObjectClass] = (),
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> Model:
    """Outline each clicked object and learn from them.

    Parameters
    ----------
    clicks
        A clicks file, or the clicks themselves.
    classes
        Size ranges, colours or inclusion rules for some of the clicked classes.
    progress
        Called after each click with the number done and the total.
    **options
        Those of `open_image` for a file's images, and the settings that the model remembers.
    """
    reading, settings, _ = resolve(method, None, options)
    if isinstance(clicks, str | os.PathLike):
        clicks = read_clicks(Path(clicks), lambda path: open_image(path, **reading))
    known = {c.name: c for c in named_classes(k.class_name for k in clicks if k.class_name)}
    if not known:
        raise InputError("training needs at least one click on an object")
    for given in classes:
        if strange := [n for n in (given.name, *given.may_not_contain) if n not in known]:
            raise InputError(f"no click has the class {strange[0]!r}")
        known[given.name] = known[given.name].model_copy(
            update=given.model_dump(exclude_unset=True)
        )
    for stack in {click.stack for click in clicks}:
        require_memory(stack, settings)
    done, total = itertools.count(1), len(clicks)

    def advance() -> None:
        if progress:
            progress(next(done), total)

    return sample_clicks(clicks, Model(settings=settings, classes=tuple(known.values())), advance)


def confusion(model: Model) -> pd.DataFrame:
    """Cross-validate a model: its samples counted by true class (rows) and predicted class."""
    return method_of(model.settings).confusion(model)


def learn_shape(image: Image, **options: Any) -> Model:
    """Learn MAMLE's shape model on one image, with no clicks, to use it on others."""
    from cellsieve.engine.mamle import method

    reading, settings, _ = resolve("mamle", None, options)
    assert settings.method == "mamle"
    stack = open_image(image, **reading)
    require_memory(stack, settings)
    return method.learn_shape(stack, settings)
