"""Foci, cytoplasmic rings and profiles, for a result in memory or in its folder."""

from functools import partial
from pathlib import Path

from cellsieve.api.images import Image, PathLike, open_image
from cellsieve.api.results import amend_each, stored_results
from cellsieve.engine.analysis.settings import Analysis, Channels
from cellsieve.engine.analysis.update import OnProgress, analyse_result
from cellsieve.engine.data.result import Result
from cellsieve.engine.errors import InputError
from cellsieve.io.results.folder import amend_stored
from cellsieve.io.results.source_image import source_image


def analyse(
    results: Result | PathLike,
    image: Image | None = None,
    *,
    foci: Channels | None = None,
    ring: bool | None = None,
    ring_width: float | None = None,
    profiles: bool | None = None,
    axes: str | None = None,
    progress: OnProgress | None = None,
) -> None:
    """Find foci, or measure rings or profiles. They then follow every correction and are saved.

    An analysis that is left at None stays as it is, and False takes it away.

    Parameters
    ----------
    results
        A result, a result folder, or a folder of those.
    image
        The image of one result. It is needed only if that came from no file, or has moved.
    foci
        The channel or channels to find foci in, by number or name.
    ring
        Measure a ring of cytoplasm around each nucleus, and their ratio, in every channel.
    ring_width
        In micrometres, or in pixels without calibration; by default, a third of the radius.
    profiles
        Measure each cell's midline, and every channel's intensity along it.
    axes
        The axes of `image`, if it is an array.
    progress
        Called with the number done and the total: of frames, or of results if there are several.

    Returns
    -------
    None
        The object table gains columns in place, and the result gains `foci` and `profiles`.

    Examples
    --------
    >>> import cellsieve
    >>> rods = cellsieve.simulate_colony(shape=(128, 128), modality="phase", layout="separate")
    >>> tagged = cellsieve.simulate_foci(rods, snr=10)
    >>> result = cellsieve.mamle(tagged.stack)
    >>> cellsieve.analyse(result, tagged.stack, foci=1, profiles=True)
    >>> len(result.foci) == result.objects["foci_c1"].sum() == len(tagged.foci)
    np.True_
    """
    asked = Analysis.asked(foci=foci, ring=ring, ring_width=ring_width, profiles=profiles)
    change = partial(_analyse, asked, image, axes)
    if isinstance(results, Result):
        return change(progress, results)
    folders = stored_results(results)
    if image is not None and len(folders) > 1:
        raise InputError(f"{results} holds {len(folders)} results, but the image is that of one")

    def amend(folder: Path) -> str:
        several = len(folders) > 1
        try:
            mended = amend_stored(folder, partial(change, None if several else progress))
        except InputError as error:
            raise InputError(f"{folder.name}: {error}") from error
        if progress and several:
            progress(folders.index(folder) + 1, len(folders))
        return mended

    return amend_each(folders, amend, "analysed")


def _analyse(
    asked: Analysis,
    image: Image | None,
    axes: str | None,
    progress: OnProgress | None,
    result: Result,
) -> None:
    run = result.run
    if not asked.model_fields_set and not run.analysis:
        raise InputError("say what to measure: foci in a channel, a ring, or profiles")
    if image is None:
        try:
            stack = source_image(result)
        except InputError as error:
            raise InputError(f"{error}: name its image") from error
    else:
        stack = open_image(image, axes=axes or (run.source.axes if run.source else None))
    analyse_result(result, stack, run.analysis.with_changes(asked), progress)
