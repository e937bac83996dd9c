from functools import partial
from xml.etree import ElementTree

import pandas as pd
import pytest
from drawn_experiments import field, two_strains
from drawn_movies import discs, family

from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.gates import with_gate
from cellsieve.plots.catalogue import PLOTS, plot_named
from cellsieve.plots.drawing.saving import write_plot


def saved(path, name, results, *columns):
    write_plot(partial(plot_named(name).draw, results=results, columns=columns), path)
    return pd.read_csv(path.with_suffix(".data.csv"))


def words(path):
    return [text.text for text in ElementTree.parse(path).findall(".//{*}text")]


def offered(result):
    return {name for name, kind in PLOTS.items() if kind.suits(result)}


def test_only_plots_that_suit_a_result_are_offered():
    assert {"mitotic index", "phase durations", "lineage tree"} <= offered(family())
    assert "demograph" not in offered(family())
    assert {"mitotic index", "lineage tree"}.isdisjoint(offered(discs([{1: (20, 20, 5)}])))


def test_a_comparison_has_editable_text_and_every_value(tmp_path):
    table = saved(tmp_path / "f.svg", "comparison", two_strains(), "signal")
    assert {"WT", "3 replicates", "+4", "(1.52 to 6.48)", "day2"} <= set(words(tmp_path / "f.svg"))
    marks = table.groupby("mark")["signal"].agg(list)
    assert marks["condition mean"] == [12, 16]
    assert marks["replicate mean"] == [10, 12, 14, 13, 16, 19]
    assert len(marks["value"]) == 18


def test_too_few_replicates_get_no_interval_and_names_stay_text(tmp_path):
    results = [field([1, 2], "$\\x$"), field([3, 4], "=1+1")]
    table = saved(tmp_path / "f.svg", "comparison", results, "signal")
    assert {"$\\x$", "1 replicate", "(no interval)"} <= set(words(tmp_path / "f.svg"))
    assert "'=1+1" in set(table["condition"])


def test_a_pdf_embeds_a_font_that_can_be_edited(tmp_path):
    table = saved(tmp_path / "f.pdf", "class-counts", [family()])
    assert b"/FontFile2" in (tmp_path / "f.pdf").read_bytes()
    assert table.query("time_min == 4 and `class` == 'anaphase'")["objects"].item() == 2


@pytest.mark.parametrize(
    ("name", "columns", "column", "expected"),
    [
        ("scatter", ["t", "x"], "x", [40] * 7 + [32] * 2),
        ("cell cycles", [], "duration_min", [14]),
        ("mitotic index", [], "t", list(range(2, 11))),
        ("phase durations", [], "duration_min", [2, 2, 6, 2, 2, 2]),
    ],
)
def test_plots_obey_the_gate(tmp_path, name, columns, column, expected):
    result = family()
    result.run = with_gate(result, "x < 45")
    assert saved(tmp_path / "f.svg", name, [result], *columns)[column].tolist() == expected


def test_a_plot_s_table_never_replaces_a_result_s(tmp_path):
    (tmp_path / "objects.csv").write_text("mine")
    assert saved(tmp_path / "objects.svg", "histogram", [family()], "x")["objects"].sum() == 21
    assert (tmp_path / "objects.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("file", "name", "columns", "message"),
    [
        ("f.csv", "class counts", [], r"must end in \.svg"),
        ("f.svg", "pie", [], "choose from class-counts"),
        ("f.svg", "histogram", ["sgnal"], "no column of numbers"),
        ("f.svg", "histogram", [], "takes 1 column"),
        ("f.svg", "phase durations", [], "track the objects"),
    ],
)
def test_what_cannot_be_drawn_is_refused_and_leaves_no_file(tmp_path, file, name, columns, message):
    with pytest.raises(InputError, match=message):
        saved(tmp_path / file, name, [field([1])], *columns)
    assert not list(tmp_path.iterdir())


def growing(condition, replicate, radius, **timing):
    result = discs([{1: (50, 50, 3)}, {2: (50, 50, radius), 3: (20, 20, radius)}], **timing)
    groups = {"condition": condition, "replicate": replicate}
    return result.view(run=result.run.model_copy(update={"groups": groups}))


def test_a_time_course_has_each_replicate_and_an_interval_where_there_are_three(tmp_path):
    results = [growing("fed", str(radius), radius, interval_s=60) for radius in (3, 5, 6)]
    results.append(growing("starved", "3", 3, interval_s=90))
    table = saved(tmp_path / "f.svg", "time course", results, "area_px2").query("time_min > 0")
    assert table.query("mark == 'replicate mean'")["area_px2"].tolist() == [29, 81, 113, 29]
    means = table.query("mark == 'condition mean'")
    assert means["area_px2"].tolist() == pytest.approx([223 / 3, 29])
    assert means["mean_low"].notna().tolist() == [True, False]
    counts = saved(tmp_path / "f.svg", "time course", results[:1], "objects_per_frame")
    assert counts["objects_per_frame"].tolist() == [1, 2, 1, 2]
    slower = [results[0], growing("fed", "5", 5, interval_s=120)]
    counts = saved(tmp_path / "f.svg", "time course", slower, "objects_per_frame")
    assert counts.query("replicate == 5")["objects_per_frame"].tolist() == [1, 1.5]
    with pytest.raises(InputError, match="only some of the movies"):
        saved(tmp_path / "f.svg", "time course", [*results, growing("fed", "4", 3)], "area_px2")
