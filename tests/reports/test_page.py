import base64
from html.parser import HTMLParser
from io import BytesIO

import numpy as np
import pytest
import tifffile
from drawn_experiments import two_strains
from drawn_movies import discs, family, untracked
from PIL import Image

from cellsieve.engine.data.result import Result
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.experiment import Experiment
from cellsieve.engine.experiment.gates import with_gate
from cellsieve.engine.lineage.track import track
from cellsieve.reports import page, pictures
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.texts = html, [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts += [data.strip()] * bool(data.strip())

    def after(self, title, count=1):
        place = self.texts.index(title) + 1
        return self.texts[place : place + count]

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "DPI", 40)

    def write(*results, stacks=None):
        page.write_report(Experiment(results), tmp_path / "report.html", stacks)
        return Page((tmp_path / "report.html").read_text(encoding="utf-8"))

    return write


def renamed(result, **changes):
    result.run = result.run.model_copy(update=changes)
    return result


def test_an_embryo_s_page_has_every_part_and_needs_no_other_file(report):
    embryo = simulate_embryo(1, shape=(12, 64, 64), frames=30, cells=(2, 8))
    result = untracked(embryo)
    track(result)
    result.objects.loc[5, "doubtful"] = True
    shown = report(result, stacks=[embryo.stack])
    expected = {"Mitotic index", "Phase durations", "Lineage tree", "Volume (µm³)", "Object 6"}
    assert expected <= set(shown.values("alt"))
    assert shown.after("Divisions") == ["6"]
    assert shown.after("Objects, first to last frame") == ["2 → 8"]
    assert "BMC Bioinformatics 15:9" in shown.html
    assert all(address.startswith(("#", "data:")) for address in shown.values("href"))
    for address in shown.values("src"):
        content = base64.b64decode(address.split(",")[1])
        assert (
            b"</text>" in content if "svg" in address[:20] else np.ptp(Image.open(BytesIO(content)))
        )


def test_rods_get_a_demograph_and_a_growth_rate(report):
    result = untracked(simulate_colony(1, shape=(160, 160), cells=12, frames=20))
    track(result)
    shown = report(result)
    assert {"Demograph", "Length at birth and at division"} <= set(shown.values("alt"))
    assert float(*shown.after("Median growth rate (1/min)")) == pytest.approx(0.023, rel=0.2)
    assert "Chowdhury" in shown.html


def test_images_are_compared_only_in_the_same_units(report):
    small, large = ({1: (50, 50, radius)} for radius in (3, 6))
    shown = report(discs([small]), discs([large]), discs([large], voxel_um=(0.5, 0.5)))
    assert shown.after("Median area (px²)", 3) == ["29", "113", "\N{EN DASH}"]
    assert [alt for alt in shown.values("alt") if alt.startswith("Area")] == ["Area (px²)"]
    assert "3. drawn" in shown.texts


def test_many_images_are_all_listed(report, monkeypatch):
    monkeypatch.setattr(page, "MOST_PICTURED", 1)
    shown = report(*(renamed(discs([{1: (50, 50, 5)}]), name=f"well {n}") for n in range(6)))
    assert shown.after("well 5", 2) == ["1", "81"]
    assert "have pictures of their own" in shown.html


@pytest.mark.parametrize("tracked", [False, True])
def test_empty_and_single_frame_results(report, tracked):
    results = Result(family().run), discs([{}], method="mamle"), discs([{1: (50, 50, 5)}])
    for result, count in zip(results, "001", strict=True):
        if tracked:
            track(result)
        shown = report(result)
        assert shown.after("Objects") == [count]
        assert "Lineage" not in shown.texts


def test_an_image_that_moved_or_was_replaced_is_left_out(report, tmp_path):
    path = tmp_path / "private folder" / "image.tif"
    result = renamed(discs([{1: (50, 50, 5)}]), source=Source(path=str(path), axes="TYX"))
    assert "image not available" in report(result).html
    path.parent.mkdir()
    tifffile.imwrite(path, np.ones((1, 60, 60), np.uint8))
    assert "image not available" in report(result).html
    tifffile.imwrite(path, np.ones((1, 100, 100), np.uint8))
    html = report(result).html
    assert "image not available" not in html
    assert "private folder" not in html


def test_users_text_stays_text(report):
    name = '"><marquee>$\\x$'
    result = renamed(
        discs([{1: (20, 20, 5), 2: (60, 60, 5)}], classes={1: name, 2: "b"}), name=name
    )
    result.objects["doubtful"] = True
    shown = report(result, result)
    assert "marquee" not in [tag for tag, _ in shown.tags]
    assert name in shown.texts


def test_a_slip_in_the_name_overwrites_no_data(tmp_path):
    with pytest.raises(InputError, match=r"must end in \.html"):
        page.write_report(Experiment([family()]), tmp_path / "objects.csv")


def test_conditions_are_compared_by_their_replicates(report, monkeypatch):
    monkeypatch.setattr(page, "MOST_PICTURED", 2)
    results = two_strains()
    for result in results:
        result.objects["area_px2"] = result.objects["signal"]
    shown = report(*results)
    assert shown.after("WT", 3) == ["3: day1, day2, day3", "3", "9"]
    assert shown.after("16 (8.55 to 23.5)") == ["+4 (1.52 to 6.48)"]
    assert "Too few replicates" not in shown.html
    pictured = [alt.split("_")[0] for alt in shown.values("alt") if "3 objects" in alt]
    assert pictured == ["mutant", "WT"]
    assert "Area (px²).csv" in shown.values("download")
    assert "Too few replicates" in report(results[0], results[3]).html


def test_the_page_obeys_the_gate_and_says_so(report):
    result = discs([{1: (20, 20, 3), 2: (60, 60, 6)}])
    result.run = with_gate(result, "area_px2 > 50")
    shown = report(result)
    assert shown.after("Objects", 5) == ["1", "Outside the gate", "1", "Median area (px²)", "113"]
    assert "Only the objects in the gate count: area_px2 > 50." in shown.texts
    assert "own gate" in report(result, discs([{1: (20, 20, 3)}])).html
    result.run = with_gate(result, "area_px2 > 500")
    assert "No objects are in the gate." in report(result).html


def test_only_sound_cycles_count(report):
    result = family()
    result.objects.loc[result.objects["label"] == 52, "flag"] = "jump"
    shown = report(result)
    assert shown.after("Sound cycles", 3) == ["0", "Cycles left out", "1"]
    assert "Median cell cycle (min)" not in shown.texts


def test_a_flag_that_a_user_called_fine_is_not_up_for_review(report):
    result = family()
    result.objects.loc[result.objects["label"] == 52, "flag"] = "jump"
    assert "1 \N{MULTIPLICATION SIGN} jump" in report(result).texts
    result.objects["flag_checked"] = result.objects["label"] == 52
    reasons = [text for text in report(result).texts if " \N{MULTIPLICATION SIGN} " in text]
    assert [text.split()[-1] for text in reasons if text.startswith("1 ")] == ["gap"]


def test_small_objects_in_a_wide_field_get_a_detail(report):
    assert "detail" in report(discs([{1: (50, 50, 2)}])).values("alt")
    assert "detail" not in report(discs([{1: (50, 50, 5)}])).values("alt")


def test_a_reporter_is_shown_along_tracks_and_over_time_by_condition(report):
    results = [renamed(family(), channel_names=("DNA", "GFP")) for _ in range(2)]
    for result in results:
        result.objects["nc_ratio_c0"] = result.objects["nc_ratio_c1"] = result.objects["t"] / 5
    shown = report(results[0]).values("alt")
    assert "Nuclear to cytoplasmic ratio, GFP, along tracks" in shown
    assert not [alt for alt in shown if "DNA" in alt]
    pooled = [renamed(r, groups={"condition": c}) for r, c in zip(results, "ab", strict=True)]
    assert "Nuclear to cytoplasmic ratio, GFP, over time" in report(*pooled).values("alt")


@pytest.mark.filterwarnings("error:Glyph")
def test_names_in_a_script_that_matplotlib_lacks_give_no_warning(report):
    results = [renamed(discs([{1: (20, 20, 5)}]), name=name) for name in ("細胞1", "細胞2")]
    assert "細胞1" in report(*results).texts
