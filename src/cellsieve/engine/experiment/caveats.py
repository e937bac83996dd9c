"""Reasons to doubt a comparison, in words for whoever reads it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from cellsieve.engine.experiment.effects import FEWEST_REPLICATES
from cellsieve.engine.experiment.field import Field
from cellsieve.engine.experiment.groups import FACTORS, REPLICATE


def unlike(fields: Sequence[Field]) -> list[str]:
    """Name what differs between images that are pooled or compared as if they were alike."""
    runs = [field.result.run for field in fields]
    kinds: dict[str, set[object]] = {
        "gates": {run.gate for run in runs},
        "channels": {run.channel_names for run in runs if run.channel_names},
        "units": {run.geometry.unit for run in runs},
    }
    return [name for name, found in kinds.items() if len(found) > 1]


def caveats(replicates: Mapping[tuple[str, str], Sequence[Field]]) -> Iterator[str]:
    """Yield sentences about the images of each condition and replicate."""
    fields = [field for members in replicates.values() for field in members]
    if differences := unlike(fields):
        yield f"The images have different {' and '.join(differences)}, so take care."
    seen: dict[object, str] = {}
    for field in fields:
        source = field.result.run.source
        first = seen.setdefault((source.path, source.scene) if source else field, field.name)
        if first != field.name:
            yield f"{first} and {field.name} are results of one image, which so counts twice."
            break
    yield from dict.fromkeys(
        f"“{condition}” pools images of more than one {factor.replace('_', ' ')}."
        for (condition, _), members in replicates.items()
        for factor in FACTORS
        if len({field.result.run.groups.get(factor) for field in members}) > 1
    )
    counts = Counter(condition for condition, _ in replicates)
    few = [f"{name} has {count}" for name, count in counts.items() if count < FEWEST_REPLICATES]
    if few and len(replicates) > 1:
        yield (
            f"Too few replicates to tell a real difference from chance: {', '.join(few)}, and an "
            f"interval needs {FEWEST_REPLICATES}. Cells and fields of one sample are not "
            "independent, so they do not count as replicates."
        )
        if not any(REPLICATE in field.result.run.groups for field in fields):
            yield "No replicate is named: use a sample sheet, or folders such as WT/rep1."
