"""Which of a result's objects count. A gate and a region choose them, and delete nothing."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Mask
from cellsieve.engine.data.region import Region
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.rules import parse_rules, rules_text
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import is_tracked
from cellsieve.engine.lineage.family_trees import parent_rows, roots

IN_GATE, REGION = "in_gate", "region"


def is_gated(run: Run) -> bool:
    return bool(run.gate) or run.region is not None


def in_gate(objects: pd.DataFrame, run: Run) -> Mask:
    """Return the objects that lie in a region, if there are any, and meet the gate's rules."""
    passed = np.ones(len(objects), bool)
    if objects.empty or not is_gated(run):
        return passed
    table = objects.assign(**run.groups)
    if run.region is not None:
        table[REGION] = run.region.numbers(objects)
        passed &= table[REGION].to_numpy() > 0
    try:
        for rule in parse_rules(run.gate):
            passed &= rule.met_by(table)
    except InputError as error:
        raise InputError(f"the gate does not fit {run.name}: {error}") from error
    return passed


def with_gate(result: Result, rules: str) -> Run:
    """Return the result's run with another gate, once that is known to fit."""
    parsed = parse_rules(rules)
    classes = dict.fromkeys([kind.name for kind in result.run.classes])
    classes |= dict.fromkeys(result.objects["class"].unique())
    for name in (name for rule in parsed if rule.column == "class" for name in rule.values):
        if name.casefold() not in map(str.casefold, classes):
            raise InputError(f"{result.run.name} has no class “{name}”: only {', '.join(classes)}")
    run = result.run.model_copy(update={"gate": rules_text(parsed)})
    in_gate(result.objects, run)
    return run


def with_region(result: Result, region: Region | None) -> Run:
    """Return the result's run with another region, or with none."""
    if region is not None and REGION in result.objects:
        raise InputError(f"{result.run.name} already has a column “{REGION}”: rename that first")
    return result.run.model_copy(update={"region": region})


def gated(result: Result) -> Result:
    """Return a view, for plots and sums, whose table has only the objects in the gate."""
    if not is_gated(result.run):
        return result
    kept = result.objects[in_gate(result.objects, result.run)]
    return result.view(kept.reset_index(drop=True))


def gated_families(result: Result) -> Result:
    """Return a view with every family that reaches the gate, whole, and the column ``in_gate``."""
    if not is_gated(result.run) or not is_tracked(result.objects):
        return gated(result)
    passed, (founders, _) = in_gate(result.objects, result.run), roots(parent_rows(result.objects))
    kept = result.objects.assign(**{IN_GATE: passed})[np.isin(founders, founders[passed])]
    return result.view(kept.reset_index(drop=True))


def tracks_in_gate(result: Result, track_ids: "pd.Series[int]") -> Mask:
    """Return those of the tracks that spend over half of their frames in the gate."""
    passed = pd.Series(in_gate(result.objects, result.run))
    shares = passed.groupby(result.objects["track_id"].to_numpy(np.int64)).mean()
    return np.asarray(shares.reindex(track_ids).to_numpy() > 0.5)


def frames_in_gate(frames: Sequence[int], run: Run) -> list[int]:
    """Return those of the frames that meet the gate's rules on time."""
    clock = Clock.of(run.geometry)
    table = pd.DataFrame({"t": frames, f"time_{clock.unit}": clock.at(frames)})
    for rule in parse_rules(run.gate):
        table = table[rule.met_by(table)] if rule.column in table else table
    return table["t"].tolist()


def gate_in_words(run: Run) -> str:
    parts = ["inside the region"] * (run.region is not None) + [run.gate] * bool(run.gate)
    return ", ".join(parts)
