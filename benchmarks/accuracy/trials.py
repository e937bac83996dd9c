"""One trial: teach in one way, run as the commands do, and judge."""

import tempfile
import time
import warnings
from typing import NamedTuple

import cellsieve
from benchmarks.accuracy.scores import SCORERS
from benchmarks.accuracy.sets import name_of
from benchmarks.accuracy.teaching import folds

# The first four say what the user gives. docs/accuracy.md explains each.
WAYS = ("nothing", "sizes", "clicks", "outlines", "paper", "tracked", "linked", "one-class")


class Trial(NamedTuple):
    """A set, the name of the way to try, and what that way means for this set."""

    images: object
    way: str
    given: str
    track: bool


def trials(images, ways):
    """List the trials that make sense for a set, of those in `ways`."""
    # The least that the method needs. For AGITA it is the best clicks that the set offers.
    least = "nothing" if images.method == "mamle" else "sizes" if _has_sizes(images) else "clicks"
    always_tracked = images.truth in ("points", "continuity") and images.geometry.frame_count > 1
    given = {"sizes": "sizes", "clicks": "clicks", "outlines": "outlines", "paper": least}
    if images.method == "mamle":
        given["nothing"] = "nothing"
    if images.truth == "classes":
        given["one-class"] = least
    if images.masks and images.facts.get("track"):
        given |= {"tracked": least, "linked": "nothing"}
    return [
        Trial(images, way, given[way], always_tracked or way in ("tracked", "linked"))
        for way in ways
        if way in given
    ]


def _has_sizes(images):
    return not (images.folder / "clicks.csv").exists() or bool(folds(images, "sizes", seed=0))


def run(trial, seed):
    """Return a trial's figures by name; none if the set offers nothing to teach in that way."""
    images, start = trial.images, time.process_time()
    results, counts, overlaps = {}, [], False
    with tempfile.TemporaryDirectory() as out, warnings.catch_warnings():
        warnings.simplefilter("ignore", cellsieve.InputWarning)
        for number, fold in enumerate(folds(images, trial.given, seed)):
            model = _taught(trial, fold.examples)
            results |= _results(trial, model, fold.judged, f"{out}/{number}")
            counts.append(model.object_count if model else 0)
            overlaps |= fold.overlaps
        if not results:
            return {}
        figures = SCORERS[images.truth](images, results)
    if trial.way == "one-class":
        del figures["classes"]  # The model cannot know the others.
    facts = {"given": trial.given, "examples": max(counts), "overlaps": overlaps}
    return figures | facts | {"cpu_s": round(time.process_time() - start, 1)}


def _taught(trial, examples):
    if examples is None:
        return None
    if trial.way == "one-class":
        kept = trial.images.facts.get("one_class", examples[0].class_name)
        examples = [click for click in examples if click.class_name == kept]
    return cellsieve.train(examples, trial.images.method, **_options(trial))


def _results(trial, model, names, out):
    images, method, options = trial.images, trial.images.method, _options(trial)
    if trial.way == "linked":
        method, options["labels"] = "measure", images.masks[names[0]].parent
    paths = [images.images[name] for name in names]
    batch = cellsieve.run_batch(method, paths, out, model, track=trial.track, **options)
    if batch.failed:
        raise cellsieve.InputError(batch.failed[0].reason)
    return {
        name_of(done.source.path): cellsieve.read_result(done.folder) for done in batch.finished
    }


def _options(trial):
    """The defaults; but the paper's MAMLE is told the modality, as its users were."""
    paper = {"preset": "paper", "modality": trial.images.facts.get("modality")}
    return trial.images.reading | (paper if trial.way == "paper" else {})
