import weakref

import numpy as np
import pandas as pd
import pytest
from drawn_movies import discs, family, from_labels, parents_of, untracked

from cellsieve.engine.data.label_movie import LabelMovie
from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.links import link, mark_division, unlink
from cellsieve.engine.lineage.track import track, track_steps
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo


def tracked(result):
    track(result)
    return parents_of(result.objects)


def rods(*frames):
    """Draw each frame's ``{label: (top, left, length)}`` as rods 6 pixels wide."""
    labels = np.zeros((len(frames), 40, 100), np.uint32)
    for t, frame in enumerate(frames):
        for label, (top, left, length) in frame.items():
            labels[t, top : top + 6, left : left + length] = label
    return from_labels(labels, "mamle")


def share_of_links_found(simulation, result=None):
    found, true = tracked(result or untracked(simulation)), parents_of(simulation.truth.objects)
    return len(found.items() & true.items()) / len(found.items() | true.items())


@pytest.mark.parametrize("method", ["agita", "mamle"])
def test_a_nucleus_divides_beside_one_that_does_not(method):
    frames = [
        {1: (30, 50, 7), 2: (60, 50, 7)},
        {3: (30, 40, 5), 4: (30, 60, 5), 5: (61, 51, 7)},
        {6: (30, 38, 5), 7: (30, 62, 5), 8: (61, 52, 7)},
    ]
    result = discs(frames, method=method)
    assert tracked(result) == {3: 1, 4: 1, 5: 2, 6: 3, 7: 4, 8: 5}
    assert result.objects["track_id"].tolist() == [1, 2, 3, 4, 2, 3, 4, 2]


def test_the_mother_is_the_nucleus_in_metaphase():
    frames = [{1: (44, 50, 5), 2: (56, 50, 5)}, {3: (50, 40, 4), 4: (50, 60, 4)}]
    for mother, other in (1, 2), (2, 1):
        classes = {mother: "metaphase", other: "interphase", 3: "anaphase", 4: "anaphase"}
        assert tracked(discs(frames, classes=classes)) == {3: mother, 4: mother}


def test_a_rod_divides_between_touching_neighbours():
    before = {1: (10, 30, 30), 2: (16, 25, 40), 3: (22, 32, 28)}
    after = {4: (10, 30, 32), 5: (16, 24, 21), 6: (16, 45, 21), 7: (22, 31, 30)}
    assert tracked(rods(before, after)) == {4: 1, 5: 2, 6: 2, 7: 3}


def test_a_rod_split_for_one_frame_has_not_divided():
    result = rods(
        {1: (16, 25, 40)}, {2: (16, 25, 24), 3: (16, 49, 17)}, {4: (16, 24, 42)}, {5: (16, 24, 43)}
    )
    assert tracked(result) == {2: 1, 4: 2, 5: 4}
    assert result.objects.set_index("label")["flag"][3] == "one frame"


def test_rods_merged_for_one_frame_keep_their_tracks():
    frames = [{10 * t + 1: (16, 20, 24), 10 * t + 2: (16, 44, 30)} for t in range(5)]
    frames[2] = {21: (16, 20, 54)}
    for t, frame in enumerate(frames):
        frame |= {10 * t + 3: (4, 10, 25), 10 * t + 4: (28, 50, 35), 10 * t + 5: (4, 60, 20)}
    result = rods(*frames)
    track(result)
    tracks = result.objects.set_index("label")["track_id"]
    assert tracks[[41, 42]].tolist() == tracks[[1, 2]].tolist()


@pytest.mark.parametrize(("missed", "bridged"), [(1, True), (3, True), (4, False)])
@pytest.mark.parametrize("blank", [False, True])
def test_short_gaps_are_bridged(missed, bridged, blank):
    frames = [{} if blank else {100 + t: (20, 20, 6)} for t in range(missed + 2)]
    frames[0][1], frames[-1][2] = (70, 70, 6), (71, 71, 6)
    assert (tracked(discs(frames)).get(2) == 1) == bridged


def test_a_stage_jump_far_longer_than_the_spacing_of_cells():
    places = np.random.default_rng(0).permutation(np.argwhere(np.ones((6, 6))))[:20] * 14 + 15
    frames = [
        {100 * t + k + 1: (y + dy, x + dx, 5) for k, (y, x) in enumerate(places)}
        for t, (dy, dx) in enumerate([(0, 0), (1, 0), (47, 80), (45, 81)])
    ]
    result = discs(frames, shape=(200, 200))
    assert tracked(result) == {label: label - 100 for frame in frames[1:] for label in frame}
    assert (result.objects["flag"] == "").all()


def test_slices_segmented_on_their_own_are_tracked_on_their_own():
    labels = np.zeros((2, 2, 30, 60), np.uint32)
    labels[0, 0, 10:16, 10:40], labels[0, 1, 10:16, 14:44] = 1, 2
    labels[1, 0, 10:16, 14:44], labels[1, 1, 10:16, 10:40] = 3, 4
    assert tracked(from_labels(labels, "mamle")) == {3: 1, 4: 2}


@pytest.mark.parametrize("frames", [[{}], [{}, {}], [{1: (50, 50, 5), 2: (20, 20, 5)}]])
@pytest.mark.parametrize("method", ["agita", "mamle"])
def test_empty_and_single_frames_are_no_error(frames, method):
    result = discs(frames, method=method)
    assert tracked(result) == {}
    assert result.objects["parent_label"].dtype == "Int64"
    assert result.objects["track_id"].is_unique
    assert (result.objects["flag"] == "").all()


def test_a_result_without_any_frame_is_no_error():
    assert tracked(Result(discs([{}]).run)) == {}


def test_tracking_again_or_in_another_row_order_changes_nothing():
    result = family()
    truth = parents_of(result.objects)
    assert tracked(result) == truth
    first = result.objects
    result.objects = first.sample(frac=1, random_state=0)
    track(result)
    pd.testing.assert_frame_equal(result.objects.sort_index(), first)


def test_links_that_a_user_set_survive_tracking():
    result = family()
    geometry = result.run.geometry
    objects = unlink(result.objects, geometry, 73)
    objects = link(objects, geometry, 42, 53)
    result.objects = mark_division(objects, geometry, 83, 94, 95)
    parents = tracked(result)
    assert 73 not in parents
    assert [child for child, parent in parents.items() if parent == 42] == [53]
    assert [child for child, parent in parents.items() if parent == 83] == [94, 95]


@pytest.mark.parametrize("typed", [{73: None}, {95: None}, {53: 42, 52: 33}, {53: 42}])
def test_parents_typed_into_the_table_survive_tracking(typed):
    result = family()
    for label, parent in typed.items():
        result.objects.loc[result.objects["label"] == label, "parent_label"] = parent
    parents = tracked(result)
    assert {label: parents.get(label) for label in typed} == typed


@pytest.mark.parametrize("shape", [(16, 96, 96), (160, 160)])
@pytest.mark.parametrize(("phases", "seeds"), [(True, range(3)), (False, range(3, 6))])
def test_a_drifting_embryo(shape, phases, seeds):
    for seed in seeds:
        embryo = simulate_embryo(seed, shape=shape, frames=40, cells=(3, 20), drift=3)
        result = untracked(embryo)
        if not phases:
            result.run = result.run.model_copy(update={"classes": ()})
        assert share_of_links_found(embryo, result) > 0.98, seed


@pytest.mark.parametrize(("form", "seeds"), [("rods", 4), ("cocci", 10)], ids=["rods", "cocci"])
def test_a_drifting_colony(form, seeds):
    options = {"shape": (320, 320), "form": form, "cells": 70, "frames": 30, "drift": 10}
    shares = [share_of_links_found(simulate_colony(seed, **options)) for seed in range(seeds)]
    # Rounding differs between processors and sends a colony another way, so the floor of a single
    # seed allows for a rare swap of neighbours. One frame that is misaligned leaves under 0.9.
    assert min(shares) > 0.96
    assert np.mean(shares) > 0.995


@pytest.mark.parametrize("method", ["agita", "mamle"])
@pytest.mark.parametrize("seed", range(3))
def test_a_lattice_of_alike_cells_that_shifts_by_one_cell(method, seed):
    radii = np.random.default_rng(seed).uniform(5.2, 6, 64)
    places = np.argwhere(np.ones((8, 8))) * 12 + 20
    frames = [
        {100 * t + k + 1: (y, x + shift, radii[k]) for k, (y, x) in enumerate(places)}
        for t, shift in enumerate([0, 0, 0, 12])
    ]
    result = discs(frames, shape=(130, 140), method=method)
    assert tracked(result) == {label: label - 100 for frame in frames[1:] for label in frame}


def test_only_a_few_frames_of_labels_are_held():
    result = untracked(simulate_colony(5, shape=(128, 128), cells=10, frames=12))
    stored, read = result.movie, []

    def source(t):
        labels = stored.frame(t).copy()
        read.append(weakref.ref(labels))
        return labels

    result.movie = LabelMovie(stored.geometry, source)
    held = [sum(frame() is not None for frame in read) for _ in track_steps(result)]
    assert len(read) == 12
    assert max(held) <= 2


@pytest.mark.parametrize(
    ("form", "frames", "floor", "founders"),
    [("rods", 9, 0.8, 5), ("rods", 14, 0.98, 2), ("cocci", 14, 0.97, 2)],
)
def test_a_colony_that_nearly_doubles_in_a_frame_keeps_its_founder(form, frames, floor, founders):
    shares = []
    for seed in range(4):
        options = {"shape": (340, 340), "cells": 90, "founders": 1, "drift": 3}
        colony = simulate_colony(seed, form=form, frames=frames, **options)
        result = untracked(colony)
        shares.append(share_of_links_found(colony, result))
        assert result.objects["parent_label"].isna().sum() <= founders
    assert np.mean(shares) > floor


def test_a_rod_that_divided_twice_between_frames_has_four_daughters():
    before = {1: (17, 30, 36)}
    after = {2 + k: (17, 14 + 17 * k, 17) for k in range(4)}
    result = rods(before, after)
    assert tracked(result) == dict.fromkeys(after, 1)
    assert result.objects["flag"].iloc[0] == "over two daughters"


def test_missing_files_are_not_missed_frames():
    frames = [{t + 1: (50, 40 + t, 6)} if t in (0, 1, 8, 9) else {} for t in range(10)]
    assert tracked(discs(frames, missing=tuple(range(2, 8)))) == {2: 1, 9: 2, 10: 9}


def test_a_run_of_every_fifth_frame_is_linked():
    frames = [{} if t % 5 else {t + 1: (50, 40 + t // 5, 6)} for t in range(16)]
    assert tracked(discs(frames)) == {6: 1, 11: 6, 16: 11}


@pytest.mark.parametrize("speed", [1.5, 3, 4])
def test_nuclei_that_pass_each_other_as_one_clump_keep_their_tracks(speed):
    labels, (y, x) = np.zeros((21, 150, 120), np.uint32), np.indices((150, 120))
    for t, pair, side in np.ndindex(21, 3, 2):
        sign, apart = 2 * side - 1, 2 * np.hypot(6 + pair, speed * (t - 10))
        centre = 25 + 50 * pair + sign * (6 + pair), 60 + sign * speed * (t - 10)
        label = 10 * t + 2 * pair + 1 + side * (apart > 19)
        labels[t, np.hypot(y - centre[0], x - centre[1]) < 9 + side] = label
    result = from_labels(labels)
    track(result)
    tracks = result.objects.set_index("label")["track_id"]
    assert tracks[range(201, 207)].tolist() == tracks[range(1, 7)].tolist()
    assert tracks.nunique() == 6


def test_brightness_tells_apart_two_nuclei_of_equal_signal():
    result = discs([{1: (50, 43, 9), 2: (50, 59, 6)}, {3: (58, 52, 9), 4: (42, 50, 6)}])
    result.objects["corrected_mean_c0"] = result.objects["mean_intensity_c0"] = [100, 225, 100, 225]
    assert tracked(result) == {3: 1, 4: 2}
