"""pyproject.toml, the lock file and the imports agree."""

import ast
import re
import runpy
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PROJECT = PYPROJECT["project"]
LOCK = (ROOT / "requirements.lock").read_text("utf-8")
PYTHONS = runpy.run_path(ROOT / "run.py")["PYTHONS"]


def declared(*extras):
    lines = PROJECT["dependencies"] + [
        line for extra in extras for line in PROJECT["optional-dependencies"][extra]
    ]
    return [wanted for wanted in map(Requirement, lines) if wanted.name != PROJECT["name"]]


def pins():
    return [Requirement(line) for line in re.findall(r"^(\w.*) \\$", LOCK, re.M)]


def applies(requirement, system):
    return requirement.marker is None or requirement.marker.evaluate(system)


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize(
    ("platform", "machine"), [("win32", "AMD64"), ("darwin", "arm64"), ("linux", "x86_64")]
)
def test_the_lock_file_pins_what_is_declared(platform, machine, python):
    system = {"sys_platform": platform, "platform_machine": machine}
    system |= {"python_version": python, "python_full_version": f"{python}.0"}
    pinned = {pin.name: str(pin.specifier).lstrip("=") for pin in pins() if applies(pin, system)}
    stale = [
        str(wanted)
        for wanted in declared(*PROJECT["optional-dependencies"])
        if applies(wanted, system)
        and pinned.get(canonicalize_name(wanted.name), "0") not in wanted.specifier
    ]
    assert stale == [], "run: python run.py lock"


def test_the_lock_file_suits_any_index_and_leaves_training_out():
    assert "/" not in LOCK
    training = {Requirement(line).name for line in PYPROJECT["dependency-groups"]["training"]}
    assert training.isdisjoint(pin.name for pin in pins())


def test_every_dependency_has_a_minimum():
    wanted = declared(*PROJECT["optional-dependencies"])
    assert [str(one) for one in wanted if ">=" not in str(one.specifier)] == []


def test_every_imported_library_is_declared():
    imported = set()
    for path in ROOT.glob("src/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    names = {canonicalize_name(w.name) for w in declared("qt", "bm3d", "formats", "cluster")}
    providers = packages_distributions()
    undeclared = [
        module
        for module in imported - sys.stdlib_module_names - {"cellsieve"}
        if names.isdisjoint(map(canonicalize_name, providers.get(module, [module])))
    ]
    assert undeclared == []
