"""Giving stored results their conditions, their gate and their regions."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cellsieve.batch.inputs.label_files import LabelFinder
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError, InputWarning
from cellsieve.engine.experiment.gates import with_gate, with_region
from cellsieve.engine.experiment.groups import groups_from_folders, regrouped, with_groups
from cellsieve.io.experiment.gate_file import gate_rules
from cellsieve.io.experiment.region_files import read_region
from cellsieve.io.experiment.sample_sheet import Sample, read_sample_sheet
from cellsieve.io.results.files import Record, find_results, read_record
from cellsieve.io.results.folder import amend_stored


@dataclass(frozen=True)
class Design:
    """What a batch says about one image. What it leaves at None stays as the result has it.

    Attributes
    ----------
    implied
        The groups that the image's folders imply, for a result that has no others.
    """

    implied: dict[str, str]
    groups: dict[str, str] | None = None
    gate: str | None = None
    region: Source | None = None

    def start(self, run: Run) -> Run:
        """Give a new run its groups, which spares writing its table a second time."""
        by_user = self.groups is not None
        groups = self.groups if by_user else self.implied
        return run.model_copy(update={"groups": groups, "groups_by_user": by_user})

    def apply(self, folder: Path) -> Record:
        """Give a finished result this design, and return its record.

        It comes last, because a gate may name the columns that tracking adds.
        """
        record = read_record(folder)
        region = read_region(self.region, record.geometry) if self.region else record.region
        settled = self.groups is None or (self.groups == record.groups and record.groups_by_user)

        def change(result: Result) -> None:
            if self.groups is not None:
                result.run = with_groups(result, self.groups)
            result.run = with_region(result, region)
            result.run = with_gate(result, record.gate if self.gate is None else self.gate)

        if settled and region == record.region and self.gate in (None, record.gate):
            return record
        amend_stored(folder, change)
        return read_record(folder)


def designs(
    sources: Sequence[Source],
    folders: Sequence[Path],
    samples: Path | None,
    gate: str | Path | None,
    region: Path | None,
) -> list[Design]:
    """Read what was asked for, so that a slip in it is found before any image is run."""
    named = [Sample(folder.name, source) for folder, source in zip(folders, sources, strict=True)]
    nothing, rules = [None] * len(sources), None if gate is None else gate_rules(gate)
    return [
        Design(implied, groups, rules, mask)
        for implied, groups, mask in zip(
            groups_from_folders([source.path for source in sources]),
            read_sample_sheet(samples, named) if samples else nothing,
            region_sources(region, named) if region else nothing,
            strict=True,
        )
    ]


def region_sources(path: Path, samples: Sequence[Sample]) -> list[Source]:
    """Return each image's region: one file for all, or its own from a folder of them."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder of regions")
    finder, found = LabelFinder(path.absolute()), []
    for sample in samples:
        try:
            found.append(finder.labels_of(sample.source or Source(path=sample.name), alone=False))
        except InputError as error:
            raise InputError(f"the region of {sample}: {error}") from error
    return found


def regroup(out: Path) -> None:
    """Bring up to date the groups that folders imply: a later run may add a second condition."""
    runs = {}
    for folder in find_results(out):
        with suppress(InputError, OSError):  # A damaged result is reported when it is used.
            runs[folder] = read_record(folder).run(folder)
    for (folder, old), new in zip(runs.items(), regrouped(list(runs.values())), strict=True):

        def change(result: Result, groups: dict[str, str] = new.groups) -> None:
            if not result.run.groups_by_user:
                result.run = with_groups(result, groups, by_user=False)

        if new.groups != old.groups:
            with suppress(InputError):  # Such as a table with a column "condition" of its own.
                if mended := amend_stored(folder, change):
                    warnings.warn(f"{folder}: {mended}", InputWarning, stacklevel=1)
