import numpy as np
import pytest

from cellsieve.engine.errors import InputError
from cellsieve.engine.score import Score, score


def strip(text):
    return np.array([[0 if letter == "." else ord(letter) for letter in text]])


@pytest.mark.parametrize(
    ("truth", "found", "expected"),
    [
        ("aaaa.", ".xxxx", {"correct": 1}),
        ("aaaaaa", "xxxxyy", {"over_segmented": 1}),
        ("aaaabb", "xxxxxx", {"under_segmented": 2}),
        ("aa....", "....xx", {"missed": 1, "spurious": 1}),
        ("aaaa", "xx..", {"missed": 1, "spurious": 1}),
        ("aaaa", "....", {"missed": 1}),
        ("....", "xxyy", {"spurious": 2}),
    ],
)
def test_each_kind_of_error(truth, found, expected):
    kinds = ("correct", "over_segmented", "under_segmented", "missed", "spurious")
    counts = score(strip(truth), strip(found)).summary()
    assert {kind: counts[kind] for kind in kinds if counts[kind]} == expected


def test_empty_frames_agree():
    assert score(strip("..."), strip("...")).f1 == 1
    assert score(strip("a.."), strip("...")).f1 == 0


@pytest.mark.parametrize("iou", [0.5, 0.75])
def test_matches_equal_a_comparison_of_every_pair(iou):
    rng = np.random.default_rng(0)
    truth = np.kron(rng.integers(0, 30, (2, 5, 5)), np.ones((2, 4, 4), int))
    found = np.where(rng.random(truth.shape) < 0.4 * truth / 30, np.roll(truth, 3), truth) * 10**8
    pairs = [
        (truth == a, found == b) for a in np.setdiff1d(truth, 0) for b in np.setdiff1d(found, 0)
    ]
    ious = np.array([(a & b).sum() / (a | b).sum() for a, b in pairs])
    result = score(truth, found, iou)
    assert result.matched == (ious > iou).sum() > 0
    assert result.mean_iou == pytest.approx(ious[ious > iou].mean())


def test_two_hundred_thousand_objects():
    truth = np.arange(1, 200_001, dtype=np.uint32).repeat(3).reshape(600, -1)
    assert score(truth, truth[::-1, ::-1]).correct == 200_000


def test_a_movies_total_counts_objects_not_frames():
    scores = [score(strip("abc"), strip("xyz")), score(strip("a"), strip("."))]
    assert sum(scores, Score()).f1 == pytest.approx(6 / 7)
    assert sum(scores, Score()).accuracy == 0.75


@pytest.mark.parametrize(
    ("found", "iou", "message"),
    [(strip("xx"), 0.5, "shape"), (np.array([[0.5]]), 0.5, "fractions"), (strip("x"), 0.3, "IoU")],
)
def test_what_cannot_be_compared_is_refused(found, iou, message):
    with pytest.raises(InputError, match=message):
        score(strip("a"), found, iou)
