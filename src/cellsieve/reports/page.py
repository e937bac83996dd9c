"""Putting the page together."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.experiment import Experiment
from cellsieve.engine.methods import method_of
from cellsieve.io.atomic import atomic_path
from cellsieve.plots.drawing.colouring import class_colours
from cellsieve.reports import facts, figures
from cellsieve.reports.conditions import compare_conditions
from cellsieve.reports.overlays import overlays
from cellsieve.reports.review import review
from cellsieve.reports.subject import Subject

# Images that get pictures of their own, and that are compared in plots. The tables list all.
MOST_PICTURED, MOST_COMPARED = 12, 96


def write_report(
    experiment: Experiment, path: Path, stacks: Sequence[Stack | None] | None = None
) -> None:
    """Write one HTML page that needs no other file, and compares the conditions.

    Parameters
    ----------
    stacks
        Each result's image, where it is in memory. Otherwise it is opened from the result's
        source; if that is gone, the objects are drawn without it.
    """
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report is a web page, so its name must end in .html: not {path}")
    results = [field.result for field in experiment.fields]
    pairs = zip(experiment.fields, stacks or [None] * len(results), strict=True)
    subjects = [Subject(field.result, field.name, stack) for field, stack in pairs]
    pictured = _pictured(subjects)
    comparison = compare_conditions(experiment, subjects)
    sections = [
        overlays(pictured),
        *([] if comparison else [figures.comparison(subjects[:MOST_COMPARED])]),
        *figures.topics(pictured, pooled=comparison is not None),
    ]
    templates = Environment(
        loader=PackageLoader("cellsieve.reports", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        names=[subject.name for subject in subjects],
        comparison=comparison,
        gates=facts.gates(subjects),
        pictured=len(pictured),
        compared=len(subjects) if comparison else min(len(subjects), MOST_COMPARED),
        summaries=[facts.summary(subject) for subject in subjects],
        advice=facts.advice(subjects),
        colours=dict.fromkeys(pair for s in pictured for pair in class_colours(s.result).items()),
        sections=[section for section in sections if section.pictures],
        reviews=[review(subject) for subject in pictured if len(subject.objects)],
        settings=[facts.settings(subject) for subject in subjects],
        methods=facts.methods(subjects),
        references=sorted({method_of(result.run.settings).citation for result in results} - {""}),
    )
    with atomic_path(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _pictured(subjects: Sequence[Subject]) -> list[Subject]:
    """Take images from each condition and replicate in turn, so that all are shown alike."""
    groups = pd.DataFrame([(subject.condition, subject.replicate) for subject in subjects])
    groups["field"] = groups.groupby([0, 1]).cumcount()
    groups["turn"] = groups.groupby([0, "field"]).cumcount()
    chosen = groups.sort_values(["field", "turn"], kind="stable").index[:MOST_PICTURED]
    return [subjects[place] for place in sorted(chosen)]
