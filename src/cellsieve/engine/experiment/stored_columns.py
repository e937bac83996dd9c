"""The columns that a run adds to its stored tables: its groups, the region and the gate.

They are worked out on each save and taken off on opening, so no edit can leave them stale.
"""

from contextlib import suppress

import pandas as pd

from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.gates import IN_GATE, REGION, in_gate, is_gated, tracks_in_gate


def stored_objects(objects: pd.DataFrame, run: Run) -> pd.DataFrame:
    """Return an object table as it is written."""
    table = objects.assign(**run.groups)
    if run.region is not None:
        table[REGION] = run.region.numbers(objects)
    # Work must be saved even if the gate's column is gone. Summaries and plots then say so.
    with suppress(InputError):
        if is_gated(run):
            table[IN_GATE] = in_gate(objects, run)
    return table


def stored_cycles(cycles: pd.DataFrame, result: Result) -> pd.DataFrame:
    """Return a table with a row per track as it is written."""
    table = cycles.assign(**result.run.groups)
    with suppress(InputError):
        if is_gated(result.run):
            table[IN_GATE] = tracks_in_gate(result, cycles["track_id"])
    return table


def opened_objects(table: pd.DataFrame, run: Run) -> tuple[pd.DataFrame, Run]:
    """Take the added columns off a table. A group that was retyped in it goes into the run."""
    for name in table.columns.intersection(list(run.groups)):
        typed = [text for text in table[name].dropna().astype(str).unique() if text]
        if len(typed) > 1:
            raise InputError(
                f"{run.name} has the {name} “{typed[0]}” in some rows and “{typed[1]}” in others: "
                "an image has only one"
            )
        if typed and typed[0] != run.groups[name]:
            groups = run.groups | {name: typed[0]}
            run = run.model_copy(update={"groups": groups, "groups_by_user": True})
    added = [*run.groups, *[REGION] * (run.region is not None), *[IN_GATE] * is_gated(run)]
    return table.drop(columns=added, errors="ignore"), run
