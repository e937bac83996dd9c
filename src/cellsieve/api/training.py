"""Making a model without a viewer."""

import itertools
from collections.abc import Callable, Sequence
from typing import Literal, cast

import pandas as pd

from cellsieve.api.docstrings import describes_options
from cellsieve.api.examples import Examples, read_examples
from cellsieve.api.images import Image, VoxelSize, open_image
from cellsieve.api.options import options_among, resolve
from cellsieve.engine.data.calibration import require_plausible
from cellsieve.engine.data.classes import ObjectClass, named_classes
from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle.settings import Denoiser, MamleSettings, Modality
from cellsieve.engine.memory import require_memory
from cellsieve.engine.methods import method_of
from cellsieve.engine.pipeline import TeachingEstimate
from cellsieve.engine.settings import MethodName
from cellsieve.engine.shared_settings import Preset
from cellsieve.engine.training.clicks import sample_clicks
from cellsieve.engine.training.masks import boxes_of
from cellsieve.engine.training.model import Model


@describes_options("agita", "mamle")
def train(
    clicks: Examples,
    method: MethodName = "agita",
    *,
    classes: Sequence[ObjectClass] = (),
    progress: Callable[[int, int], object] | None = None,
    sensitivity: float | None = None,
    outline_level: float | None = None,
    median_filter: bool | None = None,
    modality: Literal["auto", Modality] | None = None,
    cell_width: float | None = None,
    division: float | None = None,
    polarity: Literal["auto", "bright", "dark"] | None = None,
    denoise: Denoiser | None = None,
    max_cell_area: int | None = None,
    edge_scales: int | None = None,
    decomposition_levels: int | None = None,
    threshold_window: int | None = None,
    doubtful_below: float | None = None,
    preset: Preset | None = None,
    axes: str | None = None,
    channel: int | str | None = None,
    channel_names: Sequence[str] | None = None,
    align_channels: bool | None = None,
    scene: int | None = None,
    voxel_um: VoxelSize | None = None,
    interval_s: float | None = None,
) -> Model:
    """Learn from clicks, or from images with masks.

    The model remembers the settings. The reading options apply to all images but a `Click`'s.
    A click that finds no object is left out, with an `InputWarning`.

    Parameters
    ----------
    clicks
        A clicks file; a folder with ``images/NAME.*`` and ``masks/NAME.*``; or a list of `Click`
        objects and ``(image, mask)`` pairs of arrays or files. In a mask, 0 is background,
        each connected piece of one positive value is an object, and negative pixels are not
        judged. Those objects have the class "nucleus" for AGITA and "cell" for MAMLE.
    method
        "agita" for nuclei, or "mamle" for cells.
    classes
        Size ranges, colours or inclusion rules for some of the classes.
    progress
        Called after each click or mask with the number done and the total.

    Returns
    -------
    Model
        A sample for each click and a box for each masked frame, to pass to `agita`, `mamle` or
        `write_model`.

    Examples
    --------
    >>> import cellsieve
    >>> model = cellsieve.train("sample_data/embryo_clicks.csv")
    >>> [kind.name for kind in model.classes]
    ['interphase', 'prophase', 'metaphase', 'anaphase', 'telophase']
    >>> colony = cellsieve.simulate_colony(seed=1, shape=(100, 100), cells=6)
    >>> model = cellsieve.train([(colony.stack, colony.truth.labels)], "mamle")
    >>> len(model.boxes)
    1
    """
    reading, settings, _ = resolve(method, None, options_among(locals()))
    points, masked = read_examples(clicks, reading)
    names = [click.class_name for click in points if click.class_name]
    known = {c.name: c for c in named_classes(names + [method_of(settings).noun] * bool(masked))}
    if not known:
        raise InputError("training needs at least one click on an object, or one mask")
    for given in classes:
        if strange := [n for n in (given.name, *given.may_not_contain) if n not in known]:
            raise InputError(f"no click has the class {strange[0]!r}")
        known[given.name] = known[given.name].model_copy(
            update=given.model_dump(exclude_unset=True)
        )
    for stack in {each.stack for each in points} | {each.stack for each in masked}:
        require_plausible(stack.geometry)
        require_memory(stack, settings)
    done, total = itertools.count(1), len(points) + len(masked)

    def advance() -> None:
        if progress:
            progress(next(done), total)

    boxes = boxes_of(masked, method_of(settings), advance)
    model = Model(settings=settings, classes=tuple(known.values()), boxes=boxes)
    model = sample_clicks(points, model, advance)
    if not model.object_count:
        raise InputError("none of the clicks on an object can be used")
    return model


def estimate(model: Model) -> TeachingEstimate | None:
    """Estimate what teaching gains, by cross-validation on the model's own examples.

    Parameters
    ----------
    model
        A model with samples or boxes.

    Returns
    -------
    TeachingEstimate or None
        The F1 ``untaught`` (None for a method that needs a model) and ``taught``, and the number
        of ``objects`` that they were measured on. None if the method has no estimate, or the
        examples are too few for one.

    Examples
    --------
    >>> import cellsieve
    >>> colony = cellsieve.simulate_colony(seed=1, shape=(100, 100), cells=6)
    >>> model = cellsieve.train([(colony.stack, colony.truth.labels)], "mamle")
    >>> estimate = cellsieve.estimate(model)
    >>> estimate is None or 0 <= estimate.taught <= 1
    True
    """
    return method_of(model.settings).estimate(model)


def confusion(model: Model) -> pd.DataFrame:
    """Cross-validate a model, to see which classes it confuses.

    Parameters
    ----------
    model
        A model with samples.

    Returns
    -------
    pandas.DataFrame
        The samples, counted by their true class (rows) and their predicted class (columns).

    Examples
    --------
    >>> import cellsieve
    >>> matrix = cellsieve.confusion(cellsieve.read_model("sample_data/embryo_model.json"))
    >>> print(matrix.loc["metaphase"].idxmax())
    metaphase
    """
    return method_of(model.settings).confusion(model)


@describes_options("mamle")
def learn_shape(
    image: Image,
    *,
    modality: Literal["auto", Modality] | None = None,
    cell_width: float | None = None,
    division: float | None = None,
    polarity: Literal["auto", "bright", "dark"] | None = None,
    denoise: Denoiser | None = None,
    doubtful_below: float | None = None,
    preset: Preset | None = None,
    max_cell_area: int | None = None,
    edge_scales: int | None = None,
    decomposition_levels: int | None = None,
    threshold_window: int | None = None,
    axes: str | None = None,
    channel: int | str | None = None,
    channel_names: Sequence[str] | None = None,
    align_channels: bool | None = None,
    scene: int | None = None,
    voxel_um: VoxelSize | None = None,
    interval_s: float | None = None,
) -> Model:
    """Learn MAMLE's shape model on one image, with no clicks, to use it on others.

    Parameters
    ----------
    image
        A file, a folder or pattern with a file per time point, an array, or a `Stack`.
        It should show many typical cells.

    Returns
    -------
    Model
        The shape and the settings, to pass to `mamle` or `write_model`.

    Examples
    --------
    >>> import cellsieve
    >>> crowded = cellsieve.simulate_colony(seed=1, shape=(200, 200))
    >>> model = cellsieve.learn_shape(crowded.stack)
    >>> sparse = cellsieve.simulate_colony(seed=2, shape=(100, 100), cells=3)
    >>> result = cellsieve.mamle(sparse.stack, model)
    """
    from cellsieve.engine.mamle import method

    reading, settings, _ = resolve("mamle", None, options_among(locals()))
    stack = open_image(image, **reading)
    require_memory(stack, settings)
    return method.learn_shape(stack, cast(MamleSettings, settings))
