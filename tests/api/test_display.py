"""What a result and a model show in a terminal and in a notebook."""

import base64
import re
from pathlib import Path

import numpy as np
import pytest
from drawn_movies import discs, family
from imagecodecs import png_decode

import cellsieve
from cellsieve.engine.data.label_movie import LabelMovie

MODEL = Path(__file__).parents[2] / "sample_data" / "embryo_model.json"
ODD_NAME = '<b onclick="x">$a$ & \x1b[2J\n'


def pictures(shown):
    found = re.findall(r'src="data:image/png;base64,([^"]+)"', shown._repr_html_())
    return [png_decode(base64.b64decode(data)) for data in found]


def has_colour(picture, colour):
    return (np.abs(picture.astype(int) - list(bytes.fromhex(colour[1:]))) <= 1).all(-1).any()


def test_a_result_sums_itself_up():
    assert repr(family()).splitlines() == [
        "Result for drawn",
        "  image     T 11, Y 100, X 100, voxel 0.5 x 0.5 um, every 120 s",
        "  method    AGITA",
        "  settings  the defaults",
        "  objects   21",
        "  classes   9 interphase, 4 anaphase, 4 telophase, 2 prophase, 2 metaphase",
        "  doubtful  0",
        "  tracks    5",
    ]


def test_a_notebook_reads_and_shows_only_the_fullest_frame():
    frames = [{1: (20, 20, 9)}, {2: (20, 20, 9), 3: (70, 70, 9)}]
    result = discs(frames, classes={1: "a", 2: "b", 3: "c"})
    stored, read = result.movie, []
    result.movie = LabelMovie(stored.geometry, lambda t: read.append(t) or stored.frame(t))
    assert "tracks" not in repr(result)
    assert read == []
    (picture,) = pictures(result)
    assert read == [1]
    assert [has_colour(picture, kind.colour) for kind in result.run.classes] == [False, True, True]
    key = re.findall(r'color: (#\w+)">&#9632;</span> (\w+)', result._repr_html_())
    assert key == [(kind.colour, kind.name) for kind in result.run.classes]


def test_a_volume_is_one_flat_picture():
    embryo = cellsieve.simulate_embryo(shape=(8, 48, 96), frames=1, cells=(4, 4))
    assert [picture.shape for picture in pictures(embryo.truth)] == [(240, 480, 3)]


def test_a_model_counts_and_shows_its_samples_by_class():
    model = cellsieve.read_model(MODEL)
    model = model.with_samples(model.samples[0].model_copy(update={"class_name": None}))
    assert str(model) == repr(model)
    assert re.search(
        r"^Model for AGITA\n.*\n  samples +\d+ interphase, .*, 1 not a nucleus$", str(model)
    )
    shown = pictures(model)
    assert len(shown) == len(model.samples)
    assert has_colour(shown[0], model.classes[0].colour)


def test_what_is_empty_says_so():
    model = cellsieve.Model(settings={"method": "mamle", "division": 0.7})
    assert repr(model) == "Model for MAMLE\n  settings  division=0.7\n  samples   none"
    for empty in model, discs([{}]), cellsieve.Result(discs([{}]).run):
        assert "none" in repr(empty)
        assert pictures(empty) == []


@pytest.fixture(params=["result", "model"])
def oddly_named(request):
    if request.param == "result":
        result = discs([{1: (20, 20, 9)}], classes=ODD_NAME)
        result.run = result.run.model_copy(update={"name": ODD_NAME})
        return result
    sample = cellsieve.read_model(MODEL).samples[0].model_copy(update={"class_name": ODD_NAME})
    kind = cellsieve.ObjectClass(name=ODD_NAME)
    return cellsieve.Model(settings={"method": "agita"}, classes=[kind], samples=[sample])


def test_a_user_s_text_is_shown_and_never_obeyed(oddly_named):
    text, page = repr(oddly_named), oddly_named._repr_html_()
    assert r'<b onclick="x">$a$ & \x1b[2J\n' in text
    assert page.count("&lt;b onclick=&quot;x&quot;&gt;<span>$</span>a<span>$</span> &amp; ") >= 2
    assert "<b onclick" not in page
    assert "\x1b" not in text + page
