"""Rules on a table's columns, as people type them: ``area_um2 > 4, class = metaphase``."""

import difflib
import math
import operator
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Mask
from cellsieve.engine.errors import InputError

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_RULE = re.compile(rf'("[^"]+"|\w[^<>=!]*?)\s*({"|".join(_COMPARISONS)})\s*(.+)')
_RANGE = re.compile(r"([-+.\deE]+)\s*<(=?)\s*([^<>=!]+?)\s*(<=?[^<>=!]+)")
_OUTSIDE_QUOTES = r'(?=(?:[^"]*"[^"]*")*[^"]*$)'
_BETWEEN_RULES, _BETWEEN_VALUES = r"[,;&\n]|\sand\s", r"\||\sor\s"
_TRUTHS = {"yes": "1", "true": "1", "no": "0", "false": "0"}


class Rule(NamedTuple):
    """A column, a sign, and the value to compare with; for ``=`` and ``!=``, any of several."""

    column: str
    sign: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{_quoted(self.column)} {self.sign} {' or '.join(map(_quoted, self.values))}"

    def met_by(self, table: pd.DataFrame) -> Mask:
        """Return the rows that meet the rule. One that has no number meets none."""
        if self.column not in table:
            names = list(map(str, table.columns))
            near = [name for name in names if name.startswith(self.column)]
            near = near or difflib.get_close_matches(self.column, names)
            advice = f": did you mean {' or '.join(near[:3])}?" if near else ""
            raise InputError(f"there is no column “{self.column}”{advice}")
        column, compare = table[self.column], _COMPARISONS[self.sign]
        if table.empty:
            return np.zeros(0, bool)
        if pd.api.types.is_numeric_dtype(column):
            numbers = column.to_numpy(float, na_value=np.nan)
            met = [compare(numbers, self._number(v)) & ~np.isnan(numbers) for v in self.values]
        elif compare in (operator.eq, operator.ne):
            codes, texts = pd.factorize(column.fillna(""))
            texts = texts.astype(str).str.casefold()
            met = [compare(texts, value.casefold())[codes] for value in self.values]
        else:
            raise InputError(f"{self.column} holds text, so compare it with = or !=")
        return np.asarray(np.all(met, axis=0) if self.sign == "!=" else np.any(met, axis=0))

    def completed(self, columns: Iterable[str]) -> "Rule":
        """Name the column in full: the shortest that begins with what was typed."""
        start = self.column.lower().replace(" ", "_")
        names = [name for name in columns if name.lower().replace(" ", "_").startswith(start)]
        if not names:
            raise InputError(f"no column begins with “{start}”")
        return self._replace(column=min(names, key=len))

    def _number(self, text: str) -> float:
        try:
            if not math.isnan(number := float(_TRUTHS.get(text.lower(), text))):
                return number
        except ValueError:
            pass
        raise InputError(f"{self.column} holds numbers, and “{text}” is none")


def terms(text: str) -> list[str]:
    """Cut text at each comma or "and". A range such as ``2 < area < 5`` gives two terms."""
    found = []
    for term in _split(text, _BETWEEN_RULES):
        if span := _RANGE.fullmatch(term):
            low, closed, column, upper = span.groups()
            found += [f"{column} >{closed} {low}", f"{column} {upper}"]
        else:
            found.append(term)
    return found


def rule_in(term: str) -> Rule | None:
    """Read one term; None if it compares nothing."""
    if (parts := _RULE.fullmatch(term)) is None:
        return None
    column, sign, rest = parts.groups()
    values = _split(rest, _BETWEEN_VALUES)
    if not values or any(re.search(f"[<>=]{_OUTSIDE_QUOTES}", value) for value in values):
        raise InputError(
            f"“{term}” is not one rule: put commas between rules, "
            "and “or” only between values, as in class = prophase or metaphase"
        )
    return Rule(column.strip('"'), sign, tuple(value.strip('"') for value in values))


def parse_rules(text: str) -> list[Rule]:
    """Read rules that must all be met."""
    rules = []
    for term in terms(text):
        if (rule := rule_in(term)) is None:
            advice = "write decimals with a point" if term.isdecimal() else "as in area_um2 > 4"
            raise InputError(f"“{term}” is no rule with a column, a sign and a value: {advice}")
        rules.append(rule)
    return rules


def rules_text(rules: Iterable[Rule]) -> str:
    return ", ".join(map(str, rules))


def _split(text: str, between: str) -> list[str]:
    return list(filter(None, map(str.strip, re.split(f"(?:{between}){_OUTSIDE_QUOTES}", text))))


def _quoted(text: str) -> str:
    plain = text and not re.search(f"{_BETWEEN_RULES}|{_BETWEEN_VALUES}|[<>=!]", text)
    return text if plain else f'"{text}"'
