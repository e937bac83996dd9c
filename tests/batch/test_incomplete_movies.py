"""Series with gaps, and movies that have other frames than when they were run."""

import numpy as np
import pytest
import tifffile

import cellsieve
from cellsieve.io.results.source_image import source_image


def squares(t):
    labels = np.zeros((32, 32), np.uint8)
    labels[4:10, 4:10], labels[18:26, 14 + t % 4 : 22 + t % 4] = 1, 2
    return labels


def series(folder, times, draw=squares):
    folder.mkdir(exist_ok=True)
    for t in times:
        tifffile.imwrite(folder / f"t{t:02}.tif", draw(t))
    return folder


def picture(t):
    return 100 + 10 * t + 50 * squares(t).astype(np.uint16)


def test_a_frame_without_a_file_of_masks_is_missing_and_is_not_scored(tmp_path):
    images = series(tmp_path / "images", range(8), picture)
    result = cellsieve.measure(images, series(tmp_path / "masks", [0, 1, 6, 7]), track=True)
    assert result.run.geometry.missing == (2, 3, 4, 5)
    assert result.objects["track_id"].nunique() == 2
    cellsieve.write_result(result, tmp_path / "result")
    truth = np.stack([squares(t) for t in range(8)])
    assert cellsieve.score(truth, tmp_path / "result").f1 == 1
    assert cellsieve.score(tmp_path / "masks", truth).f1 == 1


def test_chosen_frames_that_span_a_gap_are_not_taken_for_all(tmp_path):
    images = series(tmp_path / "images", [0, 1, 6, 7], picture)
    truth = np.stack([squares(t) for t in range(8)])
    score = cellsieve.score(truth, cellsieve.measure(images, truth, frames=range(1, 7)))
    assert (score.f1, score.matched) == (1, 4)


def test_each_piece_of_a_binary_truth_is_an_object():
    assert cellsieve.score(255 * (squares(0) > 0), squares(0)).matched == 2


@pytest.mark.parametrize(
    ("measured", "files"),
    [([0, 1, 4, 5], [0, 1, 4, 5]), ([0, 1, 2], range(5)), ([0, 1, None, None], [0, 1])],
    ids=["gaps were closed", "has grown", "was stopped early"],
)
def test_a_result_keeps_its_image_when_that_has_other_frames(tmp_path, measured, files):
    movie, labels = (
        np.stack([0 * draw(0) if t is None else draw(t) for t in measured])
        for draw in (picture, squares)
    )
    result = cellsieve.measure(movie, labels, axes="TYX")
    source = cellsieve.open_image(series(tmp_path / "images", files, picture)).source
    result.run = result.run.model_copy(update={"source": source})
    np.testing.assert_array_equal(source_image(result).data[...], movie)
    series(tmp_path / "images", [0], lambda _: picture(9))
    with pytest.raises(cellsieve.InputError, match="no longer the image"):
        source_image(result)


def test_corrections_are_kept_when_more_frames_have_been_filmed(tmp_path):
    images = series(tmp_path / "images", range(3), picture)
    result = cellsieve.measure(images, series(tmp_path / "masks", range(3)))
    cellsieve.Editor(result, cellsieve.open_image(images)).delete([3])
    series(images, [3], picture)
    longer = cellsieve.measure(images, series(tmp_path / "masks", [3]), corrections=result)
    assert longer.objects.groupby("t").size().tolist() == [2, 1, 2, 2]
