import numpy as np
import pytest
from engine.edit.drawn_results import assert_consistent, discs, editor_of
from scipy import ndimage

from cellsieve.engine.edit.editor import Editor
from cellsieve.engine.edit.operations.cuts import cut
from cellsieve.simulate.colony import simulate_colony

COARSE_Z = (2.0, 0.26, 0.26)


def worst_iou(parts, truths):
    return min(max((p & t).sum() / (p | t).sum() for p in parts) for t in truths)


def doublet(offset_um, rng):
    """Two speckled nuclei of radius 4.5 um, in slices eight times as thick as a pixel is wide."""
    places = np.moveaxis(np.indices((12, 70, 70)), 0, -1) * COARSE_Z
    centres = np.array([11, 9, 9]) + np.outer([-0.5, 0.5], offset_um)
    distances = np.array([np.linalg.norm(places - centre, axis=-1) for centre in centres])
    truth = np.where(distances.min(axis=0) < 4.5, distances.argmin(axis=0) + 1, 0)
    speckle = ndimage.gaussian_filter(rng.normal(size=truth.shape), (0, 2, 2))
    return truth, (truth > 0) * (100 + 200 * speckle), np.rint(centres / COARSE_Z).astype(int)


@pytest.mark.parametrize("offset_um", [(7, 0, 0), (0, 7, 0), (5, 3, 4)])
@pytest.mark.parametrize("seeded", [False, True])
def test_a_doublet_in_thick_slices_is_cut_between_its_nuclei(offset_um, seeded):
    truth, image, centres = doublet(offset_um, np.random.default_rng(0))
    editor = editor_of([truth > 0], image=[image], voxel_um=COARSE_Z)
    # Clicks are seldom central.
    labels = editor.split(1, centres + np.array([[0, 7, -5], [0, -3, 8]]) if seeded else ())
    parts = [editor.result.movie.frame(0) == label for label in labels]
    assert len(parts) == 2
    assert worst_iou(parts, [truth == 1, truth == 2]) > 0.85
    assert_consistent(editor)


@pytest.mark.parametrize("polarity", [1, -1], ids=["bright", "dark"])
def test_a_seam_is_found_in_bright_cells_and_in_dark_ones(polarity):
    cells = np.zeros((21, 80), bool)
    cells[5:16, 5:33] = cells[5:16, 35:75] = True
    image = polarity * ndimage.gaussian_filter(cells.astype(float), 1.5)
    mask = ndimage.binary_closing(cells, np.ones((1, 5)))
    sizes = sorted(part.sum() / 11 for part in cut(mask, image, (1, 1)))
    np.testing.assert_allclose(sizes, [29, 41], atol=1.5)


@pytest.mark.parametrize("seed", range(20))
def test_any_blob_is_cut_into_whole_parts_that_hold_their_seeds(seed):
    rng = np.random.default_rng(seed)
    shape = [(20, 20), (1, 20, 20), (5, 14, 14)][seed % 3]
    centres = np.array(shape) // 2 + rng.integers(-2, 3, (3, len(shape))) * (np.array(shape) > 9)
    mask = discs(*centres, radius=rng.uniform(3, 6), shape=shape) > 0
    seeds = list(map(tuple, rng.permutation(np.argwhere(mask))[: rng.choice([0, 2, 4])]))
    parts = cut(mask, rng.random(shape), tuple(rng.uniform(0.2, 2, len(shape))), seeds)
    np.testing.assert_array_equal(np.sum(parts, axis=0), mask)
    assert len(parts) == max(len(seeds), 2)
    assert all(part[voxel] for part, voxel in zip(parts, seeds, strict=False))
    assert all(ndimage.label(part, np.ones((3,) * len(shape)))[1] == 1 for part in parts)


@pytest.mark.parametrize("modality", ["phase", "fluorescence"])
def test_merged_neighbours_of_a_colony_come_apart_as_they_were(modality):
    colony = simulate_colony(3, shape=(128, 128), cells=16, modality=modality)
    result, truth = colony.truth, colony.truth.movie.frame(0)
    width = 2 * ndimage.distance_transform_edt(truth == 1).max()
    result.run = result.run.model_copy(update={"learnt": {"cell_width": width}})
    editor, scores = Editor(result, colony.stack), []
    for label in result.objects["label"]:
        near = truth[ndimage.binary_dilation(truth == label, iterations=2)]
        for other in np.setdiff1d(near, [0, label])[:1].tolist():
            parts = editor.split(editor.merge([label, other]))
            found = [result.movie.frame(0) == part for part in parts]
            scores.append(worst_iou(found, [truth == label, truth == other]))
            editor.undo()
            editor.undo()
    assert len(scores) >= 10
    assert np.mean(np.array(scores) > 0.7) >= 0.9
