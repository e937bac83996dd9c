import numpy as np
import pytest
from drawn_movies import discs, family, untracked

from cellsieve.engine.data.classes import PHASES
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.cycles import cell_cycles, phase_spells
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
