"""Write settings.md from the settings models: python docs/make_settings.py"""

from pathlib import Path
from typing import Literal, get_args, get_origin

from cellsieve.batch.command import option_name
from cellsieve.engine.settings import SETTINGS

INTRODUCTION = """# Settings

Each setting is a field in its dock, an option of the commands, and a keyword in Python (with
underscores: `--cell-width` is `cell_width`). `docs/make_settings.py` writes this page.
"""


def row(name, field):
    if get_origin(field.annotation) is Literal:
        values = ", ".join(f"`{value}`" for value in get_args(field.annotation))
    elif field.annotation is bool:
        values = f"off with `{option_name('no_' + name)}`"
    else:
        values = (field.json_schema_extra or {}).get("unit", "")
    default = "" if field.default is None else f"`{field.default}`"
    return f"| `{option_name(name)}` | {values} | {default} | {field.description} |\n"


def page():
    text = INTRODUCTION
    for method, model in SETTINGS.items():
        text += (
            f"\n## {method.upper()}\n\n| Option | Values | Default | Meaning |\n|---|---|---|---|\n"
        )
        text += "".join(row(*item) for item in model.model_fields.items() if item[0] != "method")
    return text


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), encoding="utf-8")
