"""Putting the page together."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.methods import method_of
from cellsieve.io.atomic import atomic_path
from cellsieve.plots.style import class_colours
from cellsieve.reports import facts, figures
from cellsieve.reports.review import review
from cellsieve.reports.subject import Subject

# Images that get pictures of their own, and that are compared in plots. The tables list all.
MOST_PICTURED, MOST_COMPARED = 12, 96


def write_report(
    results: Sequence[Result],
    path: str | PathLike[str],
    stacks: Sequence[Stack | None] | None = None,
) -> None:
    """Write one HTML page that needs no other file and sets the results side by side.

    Parameters
    ----------
    stacks
        Each result's image, where it is in memory. Otherwise it is opened from the result's
        source; if that is gone, the objects are drawn without it.
    """
    if not results:
        raise InputError("there are no results to report on")
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report is a web page, so its name must end in .html: not {path}")
    given = stacks or [None] * len(results)
    names = [result.run.name for result in results]
    if len(set(names)) < len(names):
        names = [f"{number}. {name}" for number, name in enumerate(names, 1)]
    subjects = [Subject(*fields) for fields in zip(results, names, given, strict=True)]
    pictured = subjects[:MOST_PICTURED]
    sections = [
        figures.overlays(pictured),
        figures.comparison(subjects[:MOST_COMPARED]),
        *figures.topics(pictured),
    ]
    templates = Environment(
        loader=PackageLoader("cellsieve.reports", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        names=names,
        pictured=len(pictured),
        compared=min(len(subjects), MOST_COMPARED),
        summaries=[facts.summary(subject) for subject in subjects],
        advice={s.name: s.result.run.advice for s in subjects if s.result.run.advice},
        colours=dict.fromkeys(pair for s in pictured for pair in class_colours(s.result).items()),
        sections=[section for section in sections if section.pictures],
        reviews=[review(subject) for subject in pictured if len(subject.objects)],
        settings=[facts.settings(subject) for subject in subjects],
        methods=facts.methods(subjects),
        references=sorted({method_of(result.run.settings).citation for result in results} - {""}),
    )
    with atomic_path(Path(path)) as draft:
        draft.write_text(page, encoding="utf-8")
