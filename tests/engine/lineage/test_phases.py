import numpy as np
import pandas as pd
import pytest
from drawn_movies import discs, family, untracked

from cellsieve.engine.data.classes import PHASES
from cellsieve.engine.lineage.phases import decode_phases
from cellsieve.engine.lineage.track import track
from cellsieve.simulate.embryo import simulate_embryo


def classed(changes, by_user=False):
    result = family()
    objects = result.objects
    objects["class"] = objects["label"].map(changes).fillna(objects["class"])
    objects["class_by_user"] = objects["label"].isin(changes) & by_user
    track(result)
    return result


def test_a_wrong_phase_is_mended_and_kept_in_its_own_column():
    objects = classed({73: "anaphase", 52: "metaphase"}).objects
    assert objects["class"].tolist() == family().objects["class"].tolist()
    assert objects.set_index("label")["frame_class"][[73, 52]].tolist() == ["anaphase", "metaphase"]


def test_a_user_s_class_stands_even_against_the_cycle():
    result = classed({63: "metaphase", 73: "prophase"}, by_user=True)
    track(result)
    objects = result.objects.set_index("label")
    assert objects["class"][[63, 73]].tolist() == ["metaphase", "prophase"]
    assert objects["flag"][73] == "phase order"


def test_classes_that_are_no_phases_are_left_alone():
    assert classed({73: "dead"}).objects.set_index("label")["class"][73] == "dead"
    result = discs([{t: (50, 50, 5)} for t in (1, 2, 3)], classes={1: "a", 2: "b", 3: "a"})
    track(result)
    assert result.objects["class"].tolist() == ["a", "b", "a"]
    assert "frame_class" not in result.objects


def test_a_single_frame_keeps_its_classes():
    classes = dict(enumerate(PHASES, 1))
    result = discs([{k: (15 * k, 50, 5) for k in classes}], classes=classes)
    track(result)
    assert result.objects["class"].tolist() == list(PHASES)


@pytest.mark.parametrize("mitotic", ["Mitosis", "metaphase", "prophase", "anaphase", "telophase"])
def test_with_two_classes_cells_enter_and_leave_mitosis(mitotic):
    names = ["Interphase"] * 6 + [mitotic] * 5 + ["Interphase"] * 6
    classes = dict(enumerate(names, 1))
    result = discs([{label: (50, 50, 5)} for label in classes], classes=classes)
    track(result)
    assert result.objects["class"].tolist() == names
    assert (result.objects["flag"] == "").all()


@pytest.mark.parametrize("seed", range(3))
def test_decoding_mends_most_of_a_classifier_s_errors_and_is_repeatable(seed):
    embryo = simulate_embryo(seed, shape=(128, 128), frames=90, cells=(2, 16))
    objects = untracked(embryo).objects.assign(parent_label=embryo.truth.objects["parent_label"])
    truth = objects["class"].to_numpy()
    scores = np.exp(np.random.default_rng(seed).normal(2.5 * (truth[:, None] == np.array(PHASES))))
    objects[[f"p_{phase}" for phase in PHASES]] = scores / scores.sum(axis=1, keepdims=True)
    objects["class"] = np.array(PHASES)[scores.argmax(axis=1)]
    decoded = decode_phases(objects, PHASES)
    assert (decoded["class"] != truth).sum() < (objects["class"] != truth).sum() / 4
    pd.testing.assert_frame_equal(decode_phases(decoded, PHASES), decoded)


@pytest.mark.parametrize("seed", range(3))
def test_phases_briefer_than_a_frame_are_not_invented(seed):
    embryo = simulate_embryo(seed, shape=(128, 128), frames=14, cells=(4, 40))
    truth = embryo.truth.objects
    assert (decode_phases(truth, PHASES)["class"] == truth["class"]).mean() > 0.99


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("vote", "phase"), [(0.7, "metaphase"), (1.0, "anaphase")])
def test_before_a_division_only_a_sure_anaphase_stands(vote, phase, seed):
    truth = simulate_embryo(seed, shape=(128, 128), frames=90, cells=(2, 16)).truth.objects
    last = (truth["class"] == "metaphase") & (
        truth.groupby("track_id").cumcount(ascending=False) < 2
    )
    votes = pd.get_dummies(truth["class"], prefix="p", dtype=float)
    votes.loc[last, ["p_metaphase", "p_anaphase"]] = 1 - vote, vote
    assert decode_phases(truth.join(votes), PHASES)["class"][last].mode().item() == phase
