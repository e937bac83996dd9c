import cv2
import numpy as np
import pytest
import tifffile
from drawn_movies import discs

from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.gates import with_gate
from cellsieve.plots import movie
from cellsieve.plots.overlay import time_stamp


@pytest.fixture
def fading(monkeypatch):
    """Two discs that lose half their brightness in each frame; the right one is gated out."""
    monkeypatch.setattr(movie, "FEWEST_PIXELS", 200)
    result = discs([{2 * t + 1: (50, 25, 15), 2 * t + 2: (50, 75, 15)} for t in range(3)])
    result.run = with_gate(result, "x < 50")
    return result, Stack((result.labels > 0) * np.reshape([200, 100, 50], (3, 1, 1)), "TYX")


def test_a_movie_keeps_one_contrast_and_greys_what_is_outside_the_gate(fading, tmp_path):
    movie.write_overlay(fading[0], tmp_path / "m.tif", fading[1])
    movie.write_overlay(fading[0], tmp_path / "m.tif", fading[1])
    frames = tifffile.imread(tmp_path / "m.tif").astype(int)
    assert frames[:, 100, 50, 0] == pytest.approx([229, 114, 57], abs=1)
    colourful = np.ptp(frames, axis=3) > 50
    assert colourful[..., :100].any(axis=(1, 2)).all()
    assert not colourful[..., 100:].any()


def test_an_mp4_plays_the_chosen_frames_at_the_chosen_rate(fading, tmp_path):
    movie.write_overlay(fading[0], tmp_path / "m é.mp4", fading[1], range(1, 3), fps=5)
    video = cv2.VideoCapture(str(tmp_path / "m é.mp4"))
    assert (video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)) == (2, 5)
    assert video.read()[1][100, 50, 0] == pytest.approx(229, abs=8)
    video.release()


@pytest.mark.parametrize(
    ("name", "frames", "message"),
    [("m.png", range(2), "one frame"), ("m.mp4", [3], "no frame 3"), ("m.doc", None, "must end")],
)
def test_what_cannot_be_shown_is_refused(fading, tmp_path, name, frames, message):
    with pytest.raises(InputError, match=message):
        movie.write_overlay(fading[0], tmp_path / name, fading[1], frames)


@pytest.mark.parametrize(
    ("timing", "expected"),
    [
        ({}, "frame 3"),
        ({"interval_s": 0.05}, "0.15 s"),
        ({"interval_s": 10}, "30 s"),
        ({"interval_s": 90}, "4 min 30 s"),
        ({"interval_s": 120, "times_s": (0, 120, 240, 600)}, "10 min"),
        ({"interval_s": 3900}, "3 h 15 min"),
    ],
)
def test_the_time_is_written_in_a_form_that_suits_the_movie(timing, expected):
    assert time_stamp(Geometry(axes="TYX", shape=(4, 1, 1), **timing), 3) == expected
