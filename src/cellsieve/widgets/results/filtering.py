"""Which rows of the object table are shown, and in what order."""

import operator
import re

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import marked

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_CONDITION = re.compile(rf"(\w[^<>=!]*?)\s*({'|'.join(_COMPARISONS)})\s*(.+)")
_TRUTHS = {"yes": "1", "true": "1", "no": "0", "false": "0"}


def matching(objects: pd.DataFrame, text: str) -> Mask:
    """Return the rows that meet every condition of a filter, such as ``area > 4, meta``.

    A column may be named by its first letters. A bare number is a label, and any other bare
    text is part of a class or a flag.
    """
    met = np.ones(len(objects), bool)
    for term in filter(None, map(str.strip, re.split(r",|\band\b", text))):
        met &= _meets(objects, term)
    return met


def to_check(objects: pd.DataFrame) -> Mask:
    """Return the rows that are doubtful, or that tracking has flagged."""
    flagged = objects["flag"].fillna("").ne("").to_numpy() if "flag" in objects else False
    return marked(objects, "doubtful") | flagged


def ordered(values: pd.Series, rows: Array, *, descending: bool) -> Array:
    """Sort row numbers by their values, missing ones last."""
    chosen = values.iloc[rows].reset_index(drop=True)
    if not pd.api.types.is_numeric_dtype(chosen):
        codes = pd.factorize(chosen, sort=True)[0]
        chosen = pd.Series(codes).where(codes >= 0)
    return rows[chosen.sort_values(ascending=not descending, kind="stable").index]


def _meets(objects: pd.DataFrame, term: str) -> Mask:
    condition = _CONDITION.fullmatch(f"label = {term}" if term.isdecimal() else term)
    if condition is None:
        texts = objects[[name for name in ("class", "flag") if name in objects]]
        found = [
            v for name in texts for v in texts[name].unique() if term.lower() in str(v).lower()
        ]
        return np.asarray(texts.isin(found).any(axis=1))
    start, sign, value = condition.groups()
    start = start.lower().replace(" ", "_")
    names = sorted((name for name in objects.columns if name.lower().startswith(start)), key=len)
    if not names:
        raise InputError(f"no column begins with “{start}”")
    column, compare = objects[names[0]], _COMPARISONS[sign]
    if not pd.api.types.is_numeric_dtype(column):
        return np.asarray(compare(column, value), bool)
    try:
        number = float(_TRUTHS.get(value.lower(), value))
    except ValueError as error:
        raise InputError(f"{names[0]} holds numbers, and “{value}” is none") from error
    return np.asarray(compare(column.to_numpy(float, na_value=np.nan), number))
