import numpy as np
import pytest

from cellsieve import InputError, simulate_monolayer


@pytest.mark.parametrize("seed", range(3))
def test_anaphase_lasts_one_frame_and_families_differ_in_brightness(seed):
    movie = simulate_monolayer(seed, shape=(200, 200), frames=24, cells=(24, 36))
    objects = movie.truth.objects
    anaphases = objects.query("`class` == 'anaphase'").groupby("track_id").size()
    assert anaphases.tolist() == [1] * 24
    image, labels = movie.stack.data[0] - 110.0, movie.truth.movie.frame(0)
    resting = objects.query("t == 0 and `class` == 'interphase'")["label"]
    means = [image[labels == label].mean() for label in resting]
    assert 3 < np.max(means) / np.min(means) < 6


def test_a_monolayer_is_a_movie():
    with pytest.raises(InputError, match="at least two frames"):
        simulate_monolayer(frames=1)
