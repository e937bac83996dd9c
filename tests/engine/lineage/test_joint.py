"""Outlines and links as one decision: on drawn candidates, and on simulated movies."""

import itertools
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from drawn_movies import discs, parents_of

import cellsieve
from cellsieve.engine.data.result import FrameResult
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.lineage.joint import constants
from cellsieve.engine.lineage.joint.candidates import Candidates
from cellsieve.engine.lineage.joint.settle import settled
from cellsieve.engine.lineage.joint.window import decisions
from cellsieve.engine.lineage.linking import programme
from cellsieve.engine.measure.table import measure_objects

SHAPE = (60, 120)
# Four rods that never change, as (top, left, length, confidence).
BYSTANDERS = [(4, 8, 30, 0.95), (4, 70, 24, 0.95), (50, 12, 36, 0.95), (50, 75, 28, 0.95)]


def layer(stack, t, rods):
    labels = np.zeros(SHAPE, np.uint32)
    for label, (top, left, length, _) in enumerate(rods, 1):
        labels[top : top + 6, left : left + length] = label
    table = measure_objects(stack.frame(t), labels, "rod")
    columns = {"class": "cell", "confidence": [rod[3] for rod in rods], "doubtful": False}
    return FrameResult(t, Runs.pack(labels), table.assign(**columns))


def offered(own, runners_up=None, bystanders=BYSTANDERS, unseen=None):
    """The image shows each frame's own rods, and the `unseen` ones that no candidate outlines."""
    image = np.random.default_rng(0).normal(100, 1, (len(own), *SHAPE))
    for t, rods in enumerate(own):
        for top, left, length, _ in [*rods, *bystanders, *(unseen or {}).get(t, [])]:
            image[t, top : top + 6, left : left + length] += 50
    stack = Stack(image, "TYX")
    run = discs([{}] * len(own), shape=SHAPE, method="mamle").run
    frames = [
        [layer(stack, t, [*rods, *bystanders]), layer(stack, t, (runners_up or {}).get(t, []))]
        for t, rods in enumerate(own)
    ]
    return stack, run, frames


def lengths(own, runners_up=None, judged=lambda frame: None, **options):
    """Return the lengths of what is chosen in each frame, bystanders aside."""
    stack, run, frames = offered(own, runners_up, **options)
    tables = (
        settled(d, stack, run, judged).objects for d in decisions(frames, run, range(len(own)))
    )
    return [sorted(table.query("12 < y < 48")["area_px2"] // 6) for table in tables]


WHOLE, HALVES = (25, 30, 44), [(25, 30, 20), (25, 50, 24)]


def whole(confidence=0.95):
    return [(*WHOLE, confidence)]


def halves(confidence=0.95):
    return [(*half, confidence) for half in HALVES]


@pytest.mark.parametrize("t", range(1, 14))
def test_a_cell_that_was_there_before_and_after_is_recovered(t):
    own = [[] if frame == t else whole() for frame in range(15)]
    assert lengths(own, {t: whole(0.1)}) == [[44]] * 15


@pytest.mark.parametrize("missed", [[2], [5], [5, 6, 7], [6, 7]])
def test_a_cell_with_no_candidate_is_copied_in_where_the_image_shows_it(missed):
    moving = [[(25, 30 + t, 44, 0.95)] for t in range(13)]
    own = [[] if t in missed else rods for t, rods in enumerate(moving)]
    unseen, left_out = {t: moving[t] for t in missed}, [[44] * len(rods) for rods in own]
    assert lengths(own, unseen=unseen) == [[44]] * 13
    assert lengths(own) == left_out
    assert lengths(own, unseen=unseen, judged=lambda frame: np.ones(SHAPE, bool)) == left_out


def test_two_cells_that_touch_stay_two():
    own = [halves(), halves(), whole(0.9), whole(0.8), halves(), halves()]
    assert lengths(own, {2: halves(0.2), 3: halves(0.3)}) == [[20, 24]] * 6


def test_a_rod_divides_once_and_stays_divided():
    own = [whole(), whole(), halves(0.6), whole(0.8), whole(0.6), halves(), halves(), halves()]
    others = {2: whole(0.4), 3: halves(0.2), 4: halves(0.4), 5: whole(0.05)}
    assert lengths(own, others) == [[44]] * 5 + [[20, 24]] * 3


def test_a_speck_of_one_frame_goes_unless_a_user_vouched_for_it():
    assert lengths([[], [], [(30, 50, 8, 0.9)], [], []]) == [[]] * 5
    assert lengths([[], [], [(30, 50, 8, 1.0)], [], []]) == [[], [], [8], [], []]


def test_steady_dirt_goes_but_a_small_sure_cell_stays():
    assert lengths([[(30, 50, 7, 0.55)]] * 8) == [[]] * 8
    assert lengths([[(30, 50, 7, 0.95)]] * 8) == [[7]] * 8


@pytest.mark.parametrize("confidence", [0.25, 0.95])
def test_a_cell_of_usual_size_that_is_seen_once_stays(confidence):
    assert lengths([[], [], whole(confidence), [], []]) == [[], [], [44], [], []]


def test_a_users_outline_is_never_replaced():
    own = [halves(), halves(), whole(1.0), halves(), halves()]
    assert lengths(own, {2: halves(0.4)})[2] == [44]


def test_a_runner_up_that_is_never_chosen_stays_out_however_steady():
    assert lengths([whole(0.6)] * 12, dict.fromkeys(range(12), halves(0.9))) == [[44]] * 12
    assert lengths([[]] * 12, dict.fromkeys(range(12), whole(0.4))) == [[]] * 12


def test_a_frame_in_which_nothing_was_sure_is_filled_or_bridged():
    own = [halves(), halves(), [], halves(), halves()]
    assert lengths(own, {2: halves(0.3)}, bystanders=[]) == [[20, 24]] * 5
    assert lengths(own, bystanders=[]) == [[20, 24], [20, 24], [], [20, 24], [20, 24]]


@pytest.mark.parametrize("seed", range(3))
def test_cells_that_cannot_be_followed_are_all_kept(seed):
    rng = np.random.default_rng(seed)
    own = [
        [
            (top, rng.integers(2, 60), rng.integers(8, 55), 0.9)
            for top in rng.choice([14, 22, 30, 38], 2, False)
        ]
        for _ in range(12)
    ]
    assert lengths(own, bystanders=[]) == [sorted(rod[2] for rod in rods) for rods in own]


def test_the_frames_own_choice_stands_if_the_solver_runs_out_of_time(monkeypatch):
    monkeypatch.setattr(programme, "TIME_LIMIT_S", 0.0)
    own = [halves(), halves(), whole(), halves(), halves()]
    assert lengths(own, {2: halves(0.3)})[2] == [44]


def test_only_a_window_of_frames_is_held():
    _, run, frames = offered([whole()] * 30)
    taken = []
    stream = (taken.append(t) or frame for t, frame in enumerate(frames))
    ahead = [len(taken) - done for done, _ in enumerate(decisions(stream, run, range(30)))]
    assert len(ahead) == 30
    assert max(ahead) == constants.DECIDED_FRAMES + constants.LOOKAHEAD_FRAMES


@pytest.mark.parametrize("seed", range(5))
def test_every_two_outlines_that_overlap_much_exclude_each_other(seed):
    rng, stack = np.random.default_rng(seed), Stack(np.ones((1, *SHAPE)), "TYX")
    cuts = [np.sort(rng.choice(110, 6, replace=False)) for _ in range(3)]
    rods = [[(20, a, b - a, 0.5) for a, b in itertools.pairwise(each)] for each in cuts]
    rows = Candidates.of([layer(stack, 0, each) for each in rods]).exclusive.toarray()
    for (i, one), (k, other) in itertools.combinations(enumerate(itertools.chain(*rods)), 2):
        shared = min(one[1] + one[2], other[1] + other[2]) - max(one[1], other[1])
        clash = shared > constants.CONFLICT_SHARE * min(one[2], other[2])
        assert (rows[:, i] * rows[:, k]).any() == clash


def lineage_errors(truth, found):
    """Count the objects that have no match, and the matched ones with a wrong parent."""
    match = {}
    for t in range(truth.run.geometry.frame_count):
        true, ours = truth.movie.frame(t), found.movie.frame(t)
        pairs = pd.Series(1, [true[true > 0], ours[true > 0]]).groupby(level=[0, 1]).sum()
        sizes = np.bincount(true.ravel()), np.bincount(ours.ravel())
        match |= {a: b for (a, b), n in pairs.items() if b and 3 * n > sizes[0][a] + sizes[1][b]}
    true_parents, parents = parents_of(truth.objects), parents_of(found.objects)
    wrong = sum(match.get(true_parents.get(a)) != parents.get(b) for a, b in match.items())
    return len(truth.objects) + len(found.objects) - 2 * len(match) + wrong


def in_memory(simulation):
    return replace(simulation.stack, data=np.asarray(simulation.stack.data))


def errors_without_and_with_time(simulation, segment):
    stack = in_memory(simulation)
    linked_after = segment(stack)
    cellsieve.track(linked_after)
    return [lineage_errors(simulation.truth, r) for r in (linked_after, segment(stack, track=True))]


@pytest.mark.parametrize("modality", ["phase", "fluorescence"])
def test_time_nearly_halves_the_errors_in_a_colony(modality):
    options = {"shape": (200, 200), "cells": 36, "frames": 40, "modality": modality, "drift": 1}
    colonies = (cellsieve.simulate_colony(seed, **options) for seed in range(3))
    after, jointly = np.sum([errors_without_and_with_time(c, cellsieve.mamle) for c in colonies], 0)
    assert jointly < 0.65 * after


def test_time_mends_a_crowded_monolayer_that_was_clicked_in_interphase():
    errors, objects = np.zeros(2), 0
    for seed in range(3):
        movie = cellsieve.simulate_monolayer(seed, shape=(200, 200), frames=20, cells=(22, 32))
        clicks = [click for click in movie.clicks(20, seed) if click.class_name == "interphase"]
        segment = partial(cellsieve.agita, model=cellsieve.train(clicks))
        errors += errors_without_and_with_time(movie, segment)
        objects += len(movie.truth.objects)
    assert errors[1] <= errors[0]
    assert errors[1] < 0.012 * objects


def test_the_paper_preset_keeps_its_outlines_when_tracked(rods):
    options = {"axes": "TYX", "preset": "paper", "denoise": "gaussian", "frames": range(3)}
    tracked, plain = (cellsieve.mamle(rods, track=track, **options) for track in (True, False))
    assert np.array_equal(tracked.labels, plain.labels)
