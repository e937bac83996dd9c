"""Which rows of the object table are shown, and in what order."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.experiment.rules import rule_in, terms


def matching(objects: pd.DataFrame, text: str) -> Mask:
    """Return the rows that meet every condition of a filter, such as ``area > 4, meta``.

    A column may be named by its first letters. A bare number is a label, and any other bare
    text is part of a class or a flag.
    """
    met = np.ones(len(objects), bool)
    for term in terms(text):
        rule = rule_in(f"label = {term}" if term.isdecimal() else term)
        met &= rule.completed(objects.columns).met_by(objects) if rule else _named(objects, term)
    return met


def ordered(values: pd.Series, rows: Array, *, descending: bool) -> Array:
    """Sort row numbers by their values, missing ones last."""
    chosen = values.iloc[rows].reset_index(drop=True)
    if not pd.api.types.is_numeric_dtype(chosen):
        codes = pd.factorize(chosen, sort=True)[0]
        chosen = pd.Series(codes).where(codes >= 0)
    return rows[chosen.sort_values(ascending=not descending, kind="stable").index]


def _named(objects: pd.DataFrame, part: str) -> Mask:
    texts = objects[[name for name in ("class", "flag") if name in objects]]
    found = [v for name in texts for v in texts[name].unique() if part.lower() in str(v).lower()]
    return np.asarray(texts.isin(found).any(axis=1))
