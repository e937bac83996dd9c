import numpy as np
import pandas as pd
import pytest
from drawn_experiments import field, two_strains
from drawn_movies import family
from scipy import stats

import cellsieve
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment import effects
from cellsieve.engine.experiment.experiment import Experiment
from cellsieve.engine.experiment.summaries import summaries


def test_shared_replicates_are_paired():
    control, mutant = Experiment(two_strains()).compare("signal").to_dict("records")
    assert (control["condition"], control["mean"], control["replicates"]) == ("WT", 12, 3)
    expected = stats.ttest_rel([13, 16, 19], [10, 12, 14]).confidence_interval()
    assert (mutant["paired"], mutant["difference"]) == (True, 4)
    assert (mutant["difference_low"], mutant["difference_high"]) == pytest.approx(expected)
    assert mutant["ratio"] == pytest.approx(stats.gmean([13 / 10, 16 / 12, 19 / 14]))


def test_other_replicates_get_welch_s_interval():
    one, other = pd.Series([4.0, 9, 5, 7], list("abcd")), pd.Series([1.0, 2, 2.5], list("efg"))
    expected = stats.ttest_ind(one, other, equal_var=False).confidence_interval()
    assert effects.difference(one, other)[1:] == pytest.approx(expected)
    assert np.isnan(effects.ratio(one - 5, other)).all()


@pytest.mark.parametrize("names", ["abc", "def"])
def test_an_interval_holds_no_effect_19_times_in_20_however_many_cells_there_are(names):
    rng, held = np.random.default_rng(0), 0
    for _ in range(400):
        # Days differ by much more than the mean of a thousand cells is uncertain.
        means = rng.normal(0, 1, (2, 3)) + rng.normal(0, 1000**-0.5, (2, 3))
        one, other = pd.Series(means[0], list("abc")), pd.Series(means[1], list(names))
        _, low, high = effects.difference(one, other)
        held += low < 0 < high
    assert 0.92 < held / 400 < 0.99


def test_fields_are_pooled_and_are_no_replicates():
    results = [field([1], "WT"), field([3, 4, 4], "WT"), field([9], "WT"), field([7, 8], "ko")]
    experiment = Experiment(results)
    compared = experiment.compare("signal")
    assert compared["replicates"].tolist() == [1, 1]
    assert compared["difference"].iloc[1] == pytest.approx(7.5 - 4.2)
    assert compared.filter(regex="_low|_high").isna().all(axis=None)
    assert "WT has 1, ko has 1" in experiment.caveat
    assert "No replicate is named" in experiment.caveat


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ({"gate": "signal > 0"}, {}, "different gates"),
        ({"channel_names": ("DNA", "GFP")}, {"channel_names": ("GFP", "DNA")}, "channels"),
        ({"source": Source(path="a.tif")}, {"source": Source(path="a.tif")}, "counts twice"),
    ],
)
def test_images_that_cannot_be_pooled_are_pointed_out(first, second, words):
    results = two_strains()
    assert Experiment(results).caveat == ""
    for result, changes in zip(results, (first, second), strict=False):
        result.run = result.run.model_copy(update=changes)
    assert words in Experiment(results).caveat


def test_the_tables_go_from_objects_to_conditions():
    tables = summaries(Experiment([*two_strains(), field([20], "WT", "day3", dose="0")]))
    assert list(tables.objects.columns[:5]) == ["image", "condition", "replicate", "dose", "label"]
    assert tables.images["signal_median"].tolist() == [13, 16, 19, 10, 12, 14, 20]
    assert tables.images["image"].is_unique
    day = tables.replicates.set_index(["condition", "replicate"]).loc["WT", "day3"]
    assert (day["images"], day["objects"], day["objects_per_frame"]) == (2, 4, 2)
    assert day["signal_mean"] == (13 + 14 + 15 + 20) / 4
    signal = tables.prism.set_index("measure").loc["signal"]
    assert (signal["WT day1"], signal["mutant day3"]) == (10, 19)
    assert {"label", "t", "x"}.isdisjoint(tables.conditions["measure"])


def test_the_foci_of_the_objects_in_the_gate_are_joined_into_one_table(tmp_path):
    results = [field([1, 5], "WT"), field([7], "ko"), field([3], "untagged")]
    for result, labels in zip(results, ([1, 2, 2], [1]), strict=False):
        foci = pd.DataFrame({"label": labels, "t": 0, "amplitude": 10.0 * np.array(labels)})
        result.findings = result.findings._replace(foci=foci)
    cellsieve.set_gate(results, "signal > 2")
    cellsieve.summarise(results, tmp_path)
    rows = pd.read_csv(tmp_path / "per_focus.csv")[["condition", "label", "amplitude"]]
    assert rows.to_numpy().tolist() == [["WT", 2, 20], ["WT", 2, 20], ["ko", 1, 10]]
    cellsieve.summarise(results[2], tmp_path)
    assert not (tmp_path / "per_focus.csv").exists()


def test_prism_gets_as_many_columns_for_each_condition():
    prism = summaries(Experiment(two_strains()[1:])).prism.set_index("measure")
    np.testing.assert_array_equal(prism.loc["signal"], [10, 12, 14, np.nan, 16, 19])


def test_a_movie_gives_shares_of_classes_and_only_its_sound_cycles():
    result = family()
    row = summaries(Experiment([result])).images.iloc[0]
    assert (row["frames"], row["cycles"], row["cell_cycle_min_mean"]) == (11, 1, 14)
    assert row["mitotic_index_percent"] == pytest.approx(100 * 12 / 21)
    result.objects.loc[result.objects["label"] == 52, "touches_border"] = True
    row = summaries(Experiment([result])).images.iloc[0]
    assert (row["cycles"], row["cycles_left_out"]) == (0, 1)
    assert "cell_cycle_min_mean" not in row


def test_an_empty_image_counts_as_no_objects_and_no_measurement():
    experiment = Experiment([field([], "WT", "1"), field([4, 6], "WT", "2")])
    assert experiment.means("objects_per_frame")["WT"].tolist() == [0, 2]
    assert experiment.means("signal")["WT"].tolist() == [5]
    assert summaries(experiment).images["objects"].tolist() == [0, 2]
    with pytest.raises(InputError, match="choose from signal"):
        experiment.compare("signl")


def test_a_condition_that_pools_two_doses_is_pointed_out():
    results = [field([1], "treated", dose="1"), field([9], "treated", dose="10")]
    assert Experiment(results).caveat == "“treated” pools images of more than one dose."
