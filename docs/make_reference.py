"""Write settings.md and reference.md from the code: python docs/make_reference.py"""

import inspect
import re
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal, get_args, get_origin

import cellsieve
from cellsieve.batch.command import option_name
from cellsieve.engine.data.source import Source
from cellsieve.engine.settings import RUN_SETTINGS, SETTINGS
from cellsieve.plots.catalogue import PLOTS

SETTINGS_HEAD = """# Settings

You can usually leave all of these as they are. Each setting is a field in its dock, an option of
the commands, and a keyword in Python, where `--cell-width` is spelt `cell_width`. A setting with no
default is worked out from the image or the model. A model remembers the settings that it was
trained with, and a setting that you give overrules the model's.

Those marked "paper preset" act only with `--preset paper`, which runs the method as it was
published. `docs/make_reference.py` writes this page.
"""
REFERENCE_HEAD = """# Python reference

This page lists every public name, as `help(cellsieve.NAME)` shows it. Start with the
[guide to Python](api.md) if you are new to cellsieve. The examples run in the project's folder.
`docs/make_reference.py` writes this page from the docstrings.
"""
READING_HEAD = """
## Reading options

`**reading` in a signature stands for these keywords. They say what an array cannot, or overrule
what a file says. `**settings` stands for the method's [settings](settings.md).
"""
PLOTS_HEAD = """
## Plots on your own axes

[`save_plot`](#save_plot) is the easy way to a figure. These functions draw the same
[plots](figures.md#plots) on a matplotlib Axes, `ax`, so that you can arrange and restyle them. A
`result` is a [`Result`](#result-class), whose objects are all drawn, whatever its gate. Import each
function from the module that its signature names.
"""
# Each heading's public names. A name that is in none of them goes under "Other".
TOPICS = {
    "Images": "open_image info Stack",
    "Teaching": "train Click ObjectClass estimate TeachingEstimate confusion learn_shape Model "
    "read_model write_model",
    "Segmenting": "agita mamle measure run_batch",
    "Results": "Result read_result write_result export score Score",
    "Correcting": "review_queue Editor Outline",
    "Lineages": "track cell_cycles track_signals link unlink mark_division rebuild_lineage",
    "Experiments": "analyse set_conditions set_gate gated_objects summarise Summaries",
    "Figures": "save_plot save_overlay report",
    "Simulating": "simulate_embryo simulate_monolayer simulate_colony simulate_field simulate_foci "
    "simulate_reporter Simulation",
    "Errors": "InputError InputWarning",
}
READING = {name: field for name, field in Source.model_fields.items() if name != "path"}
SETTING_NAMES = {name for kind in RUN_SETTINGS.values() for name in kind.model_fields} - {"method"}


def pages():
    """Return each page's text by its file name."""
    return {"settings.md": settings_page(), "reference.md": reference_page()}


def settings_page():
    text = SETTINGS_HEAD
    for method, model in SETTINGS.items():
        rows = [setting(*item) for item in model.model_fields.items() if item[0] != "method"]
        text += f"\n## {method.upper()}\n\n" + table(
            ["Option", "Values", "Default", "Meaning"], rows
        )
    return text


def setting(name, field):
    if get_origin(field.annotation) is Literal:
        values = ", ".join(f"`{value}`" for value in get_args(field.annotation))
    elif field.annotation is bool:
        values = f"off with `{option_name('no_' + name)}`"
    else:
        ends = [getattr(m, end) for end in ("ge", "le") for m in field.metadata if hasattr(m, end)]
        span = {2: "{} to {}", 1: "from {}", 0: ""}[len(ends)].format(*ends)
        values = f"{span} {(field.json_schema_extra or {}).get('unit', '')}".strip()
    default = "" if field.default is None else f"`{field.default}`"
    return [f"`{option_name(name)}`", values, default, field.description]


def reference_page():
    listed = {topic: names.split() for topic, names in TOPICS.items()}
    listed["Other"] = sorted(set(cellsieve.__all__).difference(*listed.values()))
    listed = {topic: names for topic, names in listed.items() if names}
    index = [
        [
            topic,
            ", ".join(
                f"[`{name}`](#{name.lower()}{'-class' * name[0].isupper()})" for name in names
            ),
        ]
        for topic, names in listed.items()
    ]
    options = [[f"`{name}`", field.description] for name, field in READING.items()]
    parts = [REFERENCE_HEAD, table(["Topic", "Names"], index)]
    parts += [READING_HEAD[1:], table(["Keyword", "Meaning"], options)]
    for topic, names in listed.items():
        parts.append(f"## {topic}\n")
        for name in names:
            thing = getattr(cellsieve, name)
            parts += class_entry(thing) if inspect.isclass(thing) else entry(thing, "cellsieve.")
    parts.append(PLOTS_HEAD[1:])
    for plot in PLOTS.values():
        function = resolve_name(f"cellsieve.plots.{plot.function}")
        parts += entry(function, f"{function.__module__}.")
    return "\n".join(parts)


def entry(function, prefix):
    return [f"### {function.__name__}\n", *described(function, prefix)]


def class_entry(kind):
    """Describe a class, its documented properties, and the methods that say what they return."""
    members = {name: member for name, member in vars(kind).items() if name[0] != "_"}
    properties = [
        (name, inspect.getdoc(member))
        for name, member in members.items()
        if isinstance(member, property | cached_property) and member.__doc__
    ]
    parts = [f"### {kind.__name__} (class)\n", *described(kind, "cellsieve.", properties)]
    for name, member in members.items():
        if inspect.isfunction(member) and "Returns" in sections(member)[1]:
            parts += [f"#### {kind.__name__}.{name}\n", *described(member, "")]
    return parts


def described(thing, prefix, properties=()):
    """Yield the Markdown paragraphs of a signature and a docstring."""
    summary, found = sections(thing)
    shared = shared_options(thing)
    if inspect.isfunction(thing) or "Parameters" in found:
        yield f"```text\n{signature(thing, prefix, shared)}\n```\n"
    yield f"{markdown(summary)}\n"
    parameters = [item for item in items(found.get("Parameters", "")) if item[0] not in shared]
    attributes = [*items(found.get("Attributes", "")), *properties]
    for title, rows in (("Parameter", parameters), ("Attribute", attributes)):
        if rows:
            cells = [[f"`{name.replace(', ', '`, `')}`", text] for name, text in rows]
            yield table([title, "Meaning"], cells)
    for kind, text in items(found.get("Returns", "")):
        if text:
            returned = "nothing" if kind == "None" else f"`{kind}`"
            yield f"**Returns** {returned}. {markdown(' '.join(text.split()))}\n"
    if "Examples" in found:
        yield f"```pycon\n{found['Examples']}\n```\n"


def sections(thing):
    """Split a docstring in NumPy's style into its summary and its sections by heading."""
    summary, *rest = re.split(r"\n\n(\w+)\n-{3,}\n", inspect.getdoc(thing) or "")
    return summary, dict(zip(rest[::2], rest[1::2], strict=True))


def items(section):
    """Return the name and the indented text of each item in a section."""
    return re.findall(r"^(\S.*?)(?: : .*)?$((?:\n +.*)*)", section, re.M)


def shared_options(thing):
    """Map the options that many functions share to the word that stands for them."""
    names = set(inspect.signature(thing).parameters) if inspect.isfunction(thing) else set()
    if not names.issuperset(READING):
        return {}
    return dict.fromkeys(names & SETTING_NAMES, "**settings") | dict.fromkeys(READING, "**reading")


def signature(thing, prefix, shared):
    """Spell a call without its types, in lines of up to 100 characters."""
    own = [
        parameter.replace(annotation=parameter.empty)
        for name, parameter in inspect.signature(thing).parameters.items()
        if name not in ("self", *shared)
    ]
    words = str(inspect.Signature(own))[1:-1].split(", ") + sorted(set(shared.values()))[::-1]
    lines = [f"{prefix}{thing.__name__}("]
    for word in filter(None, words):
        lines += ["    "] * (len(lines[-1] + word) > 98)
        lines[-1] += f"{word}, "
    return "\n".join(line.rstrip() for line in lines).removesuffix(",") + ")"


def markdown(text):
    return text.replace("``", "`")


def table(heads, rows):
    cells = [[markdown(" ".join(cell.split())).replace("|", r"\|") for cell in row] for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in (heads, *cells)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]]) + "\n"


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
