"""The public functions explain themselves, and what they restate of the settings is true."""

import doctest
import inspect
import pydoc
import re
import shutil
from pathlib import Path
from pkgutil import resolve_name
from typing import get_type_hints

import jedi
import pytest

import cellsieve
from cellsieve.engine.data.source import Source
from cellsieve.engine.settings import RUN_SETTINGS as SETTINGS
from cellsieve.plots.catalogue import PLOTS

ROOT = Path(__file__).parents[2]
FUNCTIONS = [name for name in cellsieve.__all__ if inspect.isfunction(getattr(cellsieve, name))]
READING = [name for name in Source.model_fields if name != "path"]
# The functions that name every option in their signature, and whose settings those are.
METHODS_OF = {
    "agita": ["agita"],
    "mamle": ["mamle"],
    "measure": ["measure"],
    "run_batch": [*SETTINGS],
    "learn_shape": ["mamle"],
    "train": ["agita", "mamle"],
    "open_image": [],
    "info": [],
}


def settings_of(methods):
    fields = {name: f for method in methods for name, f in SETTINGS[method].model_fields.items()}
    return {name: field for name, field in fields.items() if name != "method"}


def documented_parameters(function):
    section = inspect.getdoc(function).split("Parameters\n----------\n")[1].split("\n\n")[0]
    heads = re.findall(r"^\**(\w[\w, ]*?)(?: : .*)?$", section, re.M)
    return [name for head in heads for name in head.split(", ")]


@pytest.mark.parametrize("name", METHODS_OF)
def test_a_signature_has_each_setting_with_its_type_and_leaves_the_default_to_the_model(name):
    function, fields = getattr(cellsieve, name), settings_of(METHODS_OF[name])
    parameters, types = inspect.signature(function).parameters, get_type_hints(function)
    keywords = {n for n, p in parameters.items() if p.kind == p.KEYWORD_ONLY}
    others = {"track", "frames", "corrections", "progress", "classes", "model"}
    others |= {"labels", "samples", "gate", "region", "sequence", "overwrite", "drop_corrections"}
    others |= {"workers", "scheduler", "on_event", "foci", "ring", "ring_width", "profiles"}
    assert keywords - others == {*fields, *READING}
    assert {n: types[n] for n in fields} == {n: f.annotation | None for n, f in fields.items()}
    assert {parameters[n].default for n in [*fields, *READING]} == {None}


@pytest.mark.parametrize("name", METHODS_OF)
def test_an_editor_completes_the_settings_from_the_source_alone(name, tmp_path, monkeypatch):
    monkeypatch.setattr(jedi.settings, "cache_directory", str(tmp_path))
    project = jedi.Project(tmp_path, added_sys_path=[str(ROOT / "src")])
    script = jedi.Script(
        f"import cellsieve\ncellsieve.{name}(a, b=",
        project=project,
        environment=jedi.InterpreterEnvironment(),
    )
    offered = {found.name for found in script.complete(2, len(f"cellsieve.{name}(a, "))}
    assert offered >= {f"{option}=" for option in [*settings_of(METHODS_OF[name]), *READING]}


@pytest.mark.parametrize(("name", "methods"), METHODS_OF.items())
def test_help_describes_each_setting(name, methods):
    shown = " ".join(pydoc.plain(pydoc.render_doc(getattr(cellsieve, name))).split())
    fields = settings_of(methods) | {option: Source.model_fields[option] for option in READING}
    assert [option for option, field in fields.items() if field.description not in shown] == []


def test_help_gives_choices_ranges_units_and_defaults():
    shown = inspect.getdoc(cellsieve.train)
    assert "\npreset : {'default', 'paper'}, default 'default'\n    The recommended" in shown
    assert "\nsensitivity : 0 to 1, default 0.5\n    AGITA only. " in shown
    assert re.search(r"\ncell_width : \d+ to \d+, in px\n    MAMLE only\. ", shown)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_parameters_and_what_it_returns(name):
    function = getattr(cellsieve, name)
    parameters = set(inspect.signature(function).parameters)
    assert sorted(documented_parameters(function)) == sorted(parameters)
    assert "\n\nReturns\n-------\n" in inspect.getdoc(function)


@pytest.mark.parametrize("name", [*FUNCTIONS, "Editor"])
def test_the_example_runs(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(getattr(cellsieve, name)).partition("Examples\n--------\n")[2]
    assert f"cellsieve.{name}(" in text
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, None)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_documents_its_own_parameters_and_its_example_runs(name):
    function = resolve_name(f"cellsieve.plots.{PLOTS[name].function}")
    if own := set(inspect.signature(function).parameters) - {"ax", "result"}:
        assert set(documented_parameters(function)) - {"result"} == own
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(function), {}, name, None, None)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


@pytest.mark.parametrize(
    "path",
    [
        "engine.edit.editor:Editor",
        "engine.lineage.cycles:cell_cycles",
        "engine.lineage.links:link",
        "engine.lineage.links:mark_division",
        "engine.lineage.links:rebuild_lineage",
        "engine.lineage.links:unlink",
        "simulate.colony:simulate_colony",
        "simulate.embryo:simulate_embryo",
    ],
)
def test_a_path_from_the_first_manual_leads_to_the_public_name(path):
    assert resolve_name(f"cellsieve.{path}") is getattr(cellsieve, path.partition(":")[2])


def test_the_other_paths_from_the_first_manual_can_be_imported():
    assert callable(resolve_name("cellsieve.plots.tree:plot_lineage_tree"))
    assert inspect.ismodule(resolve_name("cellsieve.engine.agita"))
