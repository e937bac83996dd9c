"""A gate that is kept for other images: a text file with a rule on each line."""

from os import PathLike
from pathlib import Path

from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.rules import parse_rules, rules_text
from cellsieve.io.atomic import atomic_path
from cellsieve.io.results.files import read_record


def gate_rules(gate: str | PathLike[str]) -> str:
    """Return checked rules from their text, from a file of them, or from a result folder."""
    if isinstance(gate, str) and not (gate and set(gate).isdisjoint("<>=") and Path(gate).exists()):
        return rules_text(parse_rules(gate))
    path = Path(gate)
    try:
        text = read_record(path).gate if path.is_dir() else path.read_text(encoding="utf-8-sig")
        rules = parse_rules("\n".join(s for s in text.splitlines() if not s.startswith("#")))
    except (InputError, OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as a gate: {error}") from error
    if not rules:
        raise InputError(f"{path} holds no gate")
    return rules_text(rules)


def write_gate(rules: str, path: Path) -> None:
    with atomic_path(path) as draft:
        draft.write_text("".join(f"{rule}\n" for rule in parse_rules(rules)), encoding="utf-8")
