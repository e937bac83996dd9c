import numpy as np
import pytest

from cellsieve import InputError, Stack
from cellsieve.io.clicks_file import read_clicks

CLEAN = "image,t,z,y,x,class,size\nin/a.tif,1,,5,7,noyau é,12.5\nin/a.tif,0,,2,3,=1+1,\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "clicks.csv").write_bytes(text.encode(encoding))

    def open_stack(path):
        assert path == tmp_path / "in" / "a.tif"
        return Stack(np.zeros((2, 10, 10)), "TYX", name="a")

    clicks = read_clicks(tmp_path / "clicks.csv", open_stack)
    return [(click.t, click.point, click.class_name, click.size) for click in clicks]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("12.5", "12,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("image", "Image").replace("in/", "in\\"),
        "My clicks,,\n\n" + CLEAN.replace("\n", ",,\n,,,\n"),
        CLEAN.replace("5,7", "5.0,6.8").replace("=1+1", "'=1+1"),
        "class,x,y,t,image,size,note\nnoyau é,7,5,1,in/a.tif,12.5,ok\n=1+1,3,2,0,in/a.tif\n",
    ],
)
def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_clicks(tmp_path, text):
    assert read(tmp_path, text) == [(1, (5, 7), "noyau é", 12.5), (0, (2, 3), "=1+1", None)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0,,2", ",,2", "row 3: t is empty"),
        ("1,,5", "1,4,5", "row 2: z is 4, outside a"),
        ("12.5", '"1,250"', "row 2: size is 1,250, which may be thousands"),
        ("12.5", "12,5", "row 2: more cells than columns"),
        ("12.5", "big", "row 2: size is 'big'"),
        ("12.5", "0", "row 2: size is 0"),
        ("=1+1", "", "row 3: class is empty"),
        ("=1+1", "Noyau é", "row 3: the class 'Noyau é' is spelt 'noyau é' above"),
        ("class", "kind", "no header row"),
    ],
)
def test_a_bad_row_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize("size", ["1,250.125", "1.250,125", "1\xa0250,125", "1.250125e3"])
def test_thousands_marks_are_read_where_they_cannot_be_decimals(tmp_path, size):
    assert read(tmp_path, CLEAN.replace("12.5", f'"{size}"'))[0][3] == 1250.125


def test_another_encoding_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(InputError, match="CSV UTF-8"):
        read(tmp_path, CLEAN, "cp1252")


@pytest.mark.parametrize("words", ["Not a nucleus", "NOT A CELL", "not an  Object"])
def test_a_click_can_say_no_in_any_spelling(tmp_path, words):
    text = CLEAN.replace("=1+1", words).replace("noyau é", words.lower())
    assert [click[2] for click in read(tmp_path, text)] == [None, None]
