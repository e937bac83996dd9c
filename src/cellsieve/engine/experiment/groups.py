"""The condition and the replicate that each image belongs to."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from natsort import natsorted

from cellsieve.engine.data.display.names import legible
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.errors import InputError

CONDITION, REPLICATE = "condition", "replicate"
# Columns of a sample sheet that make up the condition together, if it has none of that name.
FACTORS = ("group", "strain", "genotype", "cell_line", "treatment", "drug", "dose")
# The fields of a run that say how its objects enter an experiment.
DESIGN = ("groups", "groups_by_user", "gate", "region")
# Columns that cellsieve's own tables put beside the groups.
_RESERVED = ("image", "region", "in_gate", "gate")

# The levels of folders in an experiment: strain, treatment, replicate and field. Files whose paths
# differ in more levels than this were gathered from unrelated places, so their folders are ignored.
MOST_LEVELS = 4
# A folder is a replicate only if its name says so. Taking fields of view for replicates would
# make every difference look certain.
_REPLICATE = (
    r"(?:(?:bio(?:logical)?[ _-]?)?rep(?:licate|eat)?|r|exp(?:eriment|t)?|batch|culture|day"
    r"|embryo|animal|mouse|donor)[ _#-]*\d+|20\d\d[._-]?[01]\d[._-]?[0-3]\d"
)
_ENDS_IN_REPLICATE = re.compile(rf"(?:(.*?)[ _.-]+)?({_REPLICATE})", re.IGNORECASE)
_FIELD = re.compile(r"(?:pos(?:ition)?|field|fov|xy|tile|site|scene|series)[ _-]*\d+", re.I)
_CONTROL = re.compile(
    r"wt|wild[ _-]?type|(?:neg(?:ative)?[ _-]?)?(?:control|ctrl?|ctl)|untreated|mock|vehicle|dmso",
    re.IGNORECASE,
)


def telling_folders(paths: Sequence[str]) -> list[tuple[str, ...]]:
    """Return, for each file, those of the folders above it that not all the files share."""
    folders = [PurePath(legible(path)).parent.parts for path in paths]
    while folders and all(folders) and len({parts[0] for parts in folders}) == 1:
        folders = [parts[1:] for parts in folders]
    shared = set.intersection(*map(set, folders)) if folders else set()
    telling = [tuple(name for name in parts if name not in shared) for parts in folders]
    # "a/b" and "b/a" are told apart only by the order of their names.
    return telling if len(set(telling)) == len(set(folders)) else folders


def groups_from_folders(paths: Sequence[str]) -> list[dict[str, str]]:
    """Read each file's condition and replicate from its folders, as in ``WT/rep1/field1.tif``."""
    found = []
    telling = telling_folders(paths)
    if any(len(folders) > MOST_LEVELS for folders in telling):
        return [{} for _ in paths]
    for folders in telling:
        words: dict[str, list[str]] = {CONDITION: [], REPLICATE: []}
        for name in folders:
            if parts := _ENDS_IN_REPLICATE.fullmatch(name):
                words[CONDITION] += filter(None, [parts[1]])
                words[REPLICATE].append(parts[2])
            elif not _FIELD.fullmatch(name):
                words[CONDITION].append(name)
        found.append({column: " ".join(names) for column, names in words.items() if names})
    return found


def regrouped(runs: Sequence[Run]) -> list[Run]:
    """Give each run the groups that its image's folders imply, unless a user named them."""
    paths = [run.source.path for run in runs if run.source]
    implied = dict(zip(paths, groups_from_folders(paths), strict=True))
    return [
        run.model_copy(update={"groups": implied[run.source.path]})
        if run.source and not run.groups_by_user and implied[run.source.path]
        else run
        for run in runs
    ]


def completed_groups(runs: Sequence[Run]) -> list[Run]:
    """Return runs that are looked at together; if any lacks a condition, their folders say."""
    return list(runs) if all(CONDITION in run.groups for run in runs) else regrouped(runs)


def with_groups(result: Result, groups: Mapping[str, object], *, by_user: bool = True) -> Run:
    """Return the result's run with these groups in place of its own. Blank ones are left out."""
    named = {name: text for name, value in groups.items() if (text := str(value).strip())}
    require_free(named, result.objects.columns)
    return result.run.model_copy(update={"groups": named, "groups_by_user": by_user})


def design_of(earlier: Run, geometry: Geometry) -> dict[str, Any]:
    """Return the fields that a new run of the same image takes over from an earlier one."""
    analysis, before = earlier.analysis, earlier.geometry
    if analysis.ring_width and before.unit != geometry.unit:
        width = analysis.ring_width * geometry.spacing[-1] / before.spacing[-1]
        analysis = analysis.model_copy(update={"ring_width": width})
    fields: dict[str, Any] = {"gate": earlier.gate, "analysis": analysis}
    if earlier.groups_by_user:
        fields |= {"groups": earlier.groups, "groups_by_user": True}
    if earlier.region is not None and earlier.region.is_sound(geometry):
        fields["region"] = earlier.region
    return fields


def require_free(names: Iterable[str], columns: Collection[str] = ()) -> None:
    if taken := [name for name in names if name in columns or name in _RESERVED]:
        raise InputError(f"the tables already have a column “{taken[0]}”: choose another name")


def control_first(conditions: Iterable[str], control: str | None = None) -> list[str]:
    """Order conditions by name, after the control: the one chosen, or one named like a control."""
    names = natsorted(set(conditions), key=lambda name: (name.casefold(), name))
    if control is None:
        return sorted(names, key=lambda name: not _CONTROL.fullmatch(name))
    if control not in names:
        raise InputError(f"there is no condition “{control}”: only {', '.join(names)}")
    return sorted(names, key=lambda name: name != control)
