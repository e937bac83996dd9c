"""How an object introduces itself: as text in a terminal, and with pictures in a notebook."""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.classes import ObjectClass
from cellsieve.engine.settings import Settings

# Classes that are counted by name; a table of many more would fill the screen.
_CLASSES_NAMED = 12


@dataclass(frozen=True)
class Summary:
    """A title and named facts. Any of them may hold a user's text, such as a class name."""

    title: str
    facts: Mapping[str, str]

    def text(self) -> str:
        width = max(map(len, self.facts)) + 2
        lines = [self.title, *(f"  {name:{width}}{fact}" for name, fact in self.facts.items())]
        return "\n".join(map(_printable, lines))

    def html(
        self, figures: Iterable[tuple[str, Iterable[Array]]], key: Iterable[ObjectClass] = ()
    ) -> str:
        """Follow the facts with figures, each a caption and RGB pictures, and a colour key."""
        cell = 'style="text-align: left"'
        parts = [f"<div><b>{_escaped(self.title)}</b><table>"]
        parts += [
            f"<tr><th {cell}>{_escaped(name)}</th><td {cell}>{_escaped(fact)}</td></tr>"
            for name, fact in self.facts.items()
        ]
        parts.append("</table>")
        for caption, pictures in figures:
            parts.append(f"<div>{_escaped(caption)}</div><div>{''.join(map(_img, pictures))}</div>")
        parts += [
            f'<span style="color: {escape(kind.colour)}">&#9632;</span> {_escaped(kind.name)} '
            for kind in key
        ]
        return "".join([*parts, "</div>"])


def counted(counts: Mapping[str, int]) -> str:
    """List counts by name, as in "3 interphase, 1 prophase"."""
    listed = [f"{count:,} {name}" for name, count in counts.items()]
    rest = len(listed) - _CLASSES_NAMED
    return ", ".join(listed[:_CLASSES_NAMED] + [f"and {rest} more"] * (rest > 0)) or "none"


def changed_settings(settings: Settings) -> str:
    """List the settings that differ from their defaults."""
    defaults = dict(type(settings)())
    changed = [f"{name}={value!r}" for name, value in settings if value != defaults[name]]
    return ", ".join(changed) or "the defaults"


def _printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _escaped(text: str) -> str:
    # A notebook typesets what stands between two dollar signs, unless an element parts them.
    return escape(_printable(text)).replace("$", "<span>$</span>")


def _img(picture: Array) -> str:
    from imagecodecs import png_encode

    data = base64.b64encode(png_encode(picture)).decode()
    style = "display: inline-block; margin: 2px; max-width: 100%"
    return f'<img alt="" style="{style}" src="data:image/png;base64,{data}">'
