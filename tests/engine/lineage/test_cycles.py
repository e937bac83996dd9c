import numpy as np
import pytest
from drawn_movies import discs, family, untracked

from cellsieve.engine.data.classes import PHASES
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.cycles import cell_cycles, phase_spells
from cellsieve.engine.lineage.growth import growth_fits
from cellsieve.engine.lineage.track import track
from cellsieve.simulate.colony import DOUBLING_S, simulate_colony


def test_a_whole_cycle_is_timed_in_minutes():
    cycles = cell_cycles(family()).set_index("track_id")
    assert cycles["parent_track"].fillna(0).tolist() == [0, 1, 1, 2, 2]
    assert cycles["generation"].tolist() == [0, 1, 1, 2, 2]
    assert cycles["complete"].tolist() == [False, True, False, False, False]
    assert cycles.loc[2, ["birth_min", "division_min", "duration_min"]].tolist() == [4, 18, 14]
    assert cycles.loc[2, [f"{phase}_min" for phase in PHASES]].tolist() == [6, 2, 2, 2, 2]


def test_what_the_movie_does_not_show_is_left_empty():
    cycles = cell_cycles(family()).set_index("track_id")
    assert cycles.loc[1, ["birth_min", "birth_area_um2", "prophase_min"]].isna().all()
    assert cycles.loc[3, ["division_min", "duration_min", "interphase_min"]].isna().all()


def test_only_phases_seen_from_start_to_end_are_timed():
    spells = phase_spells(family()).groupby("class")["duration"].agg(sorted).to_dict()
    # One telophase lasts through the frame in which its cell was missed.
    assert spells == {
        "interphase": [6],
        "prophase": [2],
        "metaphase": [2, 2],
        "anaphase": [2, 2, 2, 2],
        "telophase": [2, 4],
    }


@pytest.mark.parametrize("seed", range(3))
def test_bacteria_double_at_their_true_rate(seed):
    result = untracked(simulate_colony(seed, shape=(256, 256), cells=40, frames=40))
    track(result)
    cycles = cell_cycles(result).query("complete")
    rate = cycles["growth_rate_per_min"].median()
    # A rod's round ends do not grow, so its area rises some 6% faster than its length.
    assert rate == pytest.approx(1.06 * 60 * np.log(2) / DOUBLING_S, rel=0.02)
    assert 1.65 < (cycles["division_length_um"] / cycles["birth_length_um"]).median() < 2.05


@pytest.mark.parametrize("frames", [[{}], [{1: (50, 50, 5)}]])
def test_without_calibration_time_is_in_frames(frames):
    result = discs(frames, method="mamle")
    with pytest.raises(InputError, match="track them first"):
        cell_cycles(result)
    track(result)
    cycles = cell_cycles(result)
    assert len(cycles) == len(result.objects)
    assert cycles[["duration_frames", "growth_rate_per_frame"]].isna().all(axis=None)


def test_durations_follow_the_time_stamps():
    result = family()
    stamps = tuple(60.0 * minutes for minutes in (0, 2, 4, 6, 8, 10, 20, 30, 40, 50, 60))
    geometry = result.run.geometry.model_copy(update={"times_s": stamps})
    result.run = result.run.model_copy(update={"geometry": geometry})
    cycle = cell_cycles(result).set_index("track_id").loc[2]
    assert cycle[["birth_min", "division_min", "duration_min"]].tolist() == [4, 50, 46]
    assert cycle[[f"{phase}_min" for phase in PHASES]].tolist() == [22, 10, 10, 2, 2]
    assert phase_spells(result).query("`class` == 'prophase'")["duration"].tolist() == [10]


def test_a_cycle_at_the_border_or_with_an_unchecked_flag_is_not_sound():
    result = family()
    objects = result.objects.set_index("label", drop=False).assign(flag="", checked=False)
    objects.loc[52, "touches_border"] = True
    objects.loc[[63, 94], "flag"] = "jump"
    objects.loc[94, "checked"] = True
    result.objects = objects.reset_index(drop=True)
    cycles = cell_cycles(result)
    assert cycles["touches_border"].tolist() == [False, True, False, False, False]
    assert cycles["flagged"].tolist() == [False, False, True, False, False]
    assert cycles["sound"].tolist() == [True, False, False, True, True]


@pytest.mark.parametrize("count", [4, 5, 9, 60])
@pytest.mark.parametrize("factor", [0.1, 0.5, 2])
def test_one_bad_frame_anywhere_leaves_the_growth_rate_alone(count, factor):
    times = np.tile(np.cumsum(np.random.default_rng(count).uniform(1, 3, count)), count)
    sizes = 5 * np.exp(0.02 * times) * np.where(np.eye(count).ravel(), factor, 1)
    fits = growth_fits(times, sizes, np.repeat(np.arange(count), count))
    assert fits["rate"].to_numpy() == pytest.approx(0.02)
    assert (fits["frames"] == count - 1).all()
    assert fits["r2"].to_numpy() == pytest.approx(1)


def test_frames_cut_by_the_border_do_not_count_towards_growth():
    frames = [{t + 1: (50, 54 + 7 * t, 20 * 1.05**t)} for t in range(7)]
    result = discs(frames, method="mamle")
    track(result)
    (cycle,) = cell_cycles(result).itertuples()
    assert cycle.growth_rate_per_frame == pytest.approx(2 * np.log(1.05), rel=0.05)
    assert (cycle.growth_frames, cycle.touches_border) == (4, True)
