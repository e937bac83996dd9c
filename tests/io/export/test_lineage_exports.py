import geff
import numpy as np
import pytest
import roifile
import tifffile
import zarr
from ctc_metrics import evaluate_sequence, validate_sequence
from ctc_metrics.utils.filesystem import read_tracking_file
from drawn_movies import discs, family, from_labels, parents_of, with_parents
from geff.validate.data import ValidationConfig
from skimage.measure import points_in_poly

from cellsieve.engine.errors import InputError
from cellsieve.io.export.ctc import write_ctc
from cellsieve.io.export.formats import EXPORTS
from cellsieve.io.export.geff import write_geff
from cellsieve.io.export.imagej_rois import write_imagej_rois

WIDE = (7, 7 + 2**16, 2**32 - 1)


def wide_labels():
    """Labels that would collide in 16 bits."""
    frames = [{WIDE[0]: (20, 20, 5), WIDE[1]: (60, 60, 5)}, {WIDE[2]: (60, 60, 5)}]
    return with_parents(discs(frames), {WIDE[2]: WIDE[1]})


def test_ctc_is_valid_and_scores_perfectly_against_the_true_tracks(tmp_path):
    result, truth = family(), tmp_path / "truth" / "TRA"
    write_ctc(result, tmp_path / "found")
    truth.mkdir(parents=True)
    for t, labels in enumerate(result.labels):
        cells = np.where((labels % 10 == 3) & (t > 4), 6, labels % 10)
        tifffile.imwrite(truth / f"man_track{t:03}.tif", cells.astype(np.uint16))
    tracks = ["1 0 1 0", "2 2 8 1", "3 2 3 1", "4 9 10 2", "5 9 10 2", "6 5 10 3"]
    (truth / "man_track.txt").write_text("\n".join(tracks))
    assert validate_sequence(str(tmp_path / "found"), threads=1)["Valid"]
    scores = evaluate_sequence(str(tmp_path / "found"), str(truth.parent), ["TRA", "BC"], threads=1)
    assert (scores["TRA"], scores["BC(0)"]) == (1, 1)


def test_ctc_renumbers_wide_labels(tmp_path):
    write_ctc(wide_labels(), tmp_path / "ctc")
    masks = tifffile.imread(sorted((tmp_path / "ctc").glob("mask*.tif")))
    assert masks.dtype == np.uint16
    assert [masks[0, 20, 20], masks[0, 60, 60], masks[1, 60, 60]] == [1, 2, 2]
    tracks = read_tracking_file(str(tmp_path / "ctc" / "res_track.txt"))
    assert tracks.tolist() == [[1, 0, 0, 0], [2, 0, 1, 0]]


def test_ctc_refuses_more_tracks_than_its_masks_hold(tmp_path):
    result = with_parents(from_labels(np.arange(1, 2**16 + 1).reshape(1, 256, 256)), {})
    with pytest.raises(InputError, match="65,535 tracks"):
        write_ctc(result, tmp_path / "ctc")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("make", [family, wide_labels])
def test_geff_holds_the_graph_the_table_and_the_labels(tmp_path, make):
    result, path = make(), tmp_path / "tracks.geff"
    result.objects["p_../a/b"] = 0.5
    write_geff(result, path)
    checks = ValidationConfig(graph=True, lineage=True, tracklet=True)
    graph, metadata = geff.read(path, data_validation=checks, backend="networkx")
    assert {child: parent for parent, child in graph.edges} == parents_of(result.objects)
    for row in result.objects.to_dict("records"):
        node = graph.nodes[row["label"]]
        assert all(node[name] == row[name] for name in ("t", "y", "x", "class", "track_id"))
        assert node["p_..%2Fa%2Fb"] == 0.5
    assert [axis.scale for axis in metadata.axes] == (
        [120, 0.5, 0.5] if make is family else [None] * 3
    )
    labels = zarr.open_array(path / metadata.related_objects[0].path)
    np.testing.assert_array_equal(labels[:], result.labels)


@pytest.mark.parametrize("name", ["ctc", "geff"])
def test_lineage_exports_need_tracks_and_never_overwrite(tmp_path, name):
    write = EXPORTS[name].write
    with pytest.raises(InputError, match="track them first"):
        write(discs([{1: (50, 50, 5)}]), tmp_path / "out")
    write(with_parents(discs([{}]), {}), tmp_path / "out")
    with pytest.raises(InputError, match="already exists"):
        write(family(), tmp_path / "out")


def filled(roi, shape):
    """Fill as ImageJ does: the pixels whose centres lie within an odd number of outlines."""
    centres = np.argwhere(np.ones(shape))[:, ::-1] + 0.5
    inside = [points_in_poly(centres, outline) for outline in roi.coordinates(multi=True)]
    return np.logical_xor.reduce(inside).reshape(shape)


def test_rois_cover_exactly_their_pixels_whatever_the_shape(tmp_path):
    labels = np.zeros((2, 24, 24), np.uint32)
    labels[0, :9, :9], labels[0, 3:6, 3:6], labels[0, 23, 23] = WIDE
    labels[1] = np.random.default_rng(0).integers(0, 3, (24, 24))
    write_imagej_rois(from_labels(labels), tmp_path / "RoiSet.zip")
    rois = roifile.roiread(tmp_path / "RoiSet.zip")
    assert [int(roi.name) for roi in rois] == [*WIDE, 1, 2]
    for roi in rois:
        np.testing.assert_array_equal(
            filled(roi, (24, 24)), labels[roi.position - 1] == int(roi.name)
        )
        assert roi.stroke_color == bytes.fromhex("ff56b4e9")


def test_a_volume_has_a_roi_in_each_slice(tmp_path):
    labels = np.zeros((2, 3, 12, 12), np.uint32)
    labels[1, 1:, 2:6, 3:9] = 4
    write_imagej_rois(from_labels(labels), tmp_path / "RoiSet.zip")
    rois = roifile.roiread(tmp_path / "RoiSet.zip")
    assert [(roi.name, roi.z_position, roi.t_position) for roi in rois] == [
        ("4-z1", 2, 2),
        ("4-z2", 3, 2),
    ]


def test_rois_refuse_coordinates_that_they_cannot_hold(tmp_path):
    with pytest.raises(InputError, match="reach only to pixel"):
        write_imagej_rois(from_labels(np.zeros((1, 2, 70_000))), tmp_path / "RoiSet.zip")
