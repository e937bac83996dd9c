import numpy as np
import pandas as pd
import pytest
import tifffile

import cellsieve


@pytest.fixture
def stored(sparse, tmp_path):
    """A folder with the results of two images that have foci, and the foci of each."""
    tagged = cellsieve.simulate_foci(sparse, snr=12)
    metadata = {"axes": "CYX", "Channel": {"Name": ["cells", "R&D"]}}
    for name in "ab":
        path = tmp_path / f"{name}.tif"
        tifffile.imwrite(path, np.asarray(tagged.stack.data), ome=True, metadata=metadata)
        result = cellsieve.measure(path, sparse.truth, channel=0)
        cellsieve.write_result(result, tmp_path / "out" / name)
    return tmp_path / "out", tagged.foci


def test_foci_are_shown_follow_corrections_and_can_be_taken_away(user, stored):
    out, true = stored
    dock = user.open("Analyse")
    assert not dock.run.isEnabled()
    user.viewer.open(out / "a", plugin="napari-cellsieve")
    user.settle()
    user.press(dock.choices.foci[1])
    user.press(dock.run)
    view = user.result
    assert f"Foci in R&D: {len(true)}," in dock.summary.text()
    assert view.foci.layer in user.viewer.layers
    assert view.document.unsaved
    np.testing.assert_allclose(np.sort(view.foci.layer.data[:, -1]), np.sort(true["x"]), atol=0.5)

    label = int(true["label"].iloc[0])
    view.edits.apply(lambda editor: editor.delete([label]))
    user.settle()
    assert (
        view.foci.layer.features["label"].tolist() == true["label"][true["label"] != label].tolist()
    )

    layer = view.foci.layer
    user.press(dock.choices.foci[1])
    user.press(dock.run)
    assert layer not in user.viewer.layers
    assert "foci_c1" not in view.document.objects


def test_a_folder_is_analysed_with_its_open_result(user, stored):
    out, true = stored
    user.viewer.open(out / "a", plugin="napari-cellsieve")
    dock = user.open("Analyse")
    user.press(dock.choices.foci[1])
    user.press_and_choose(dock.folder, out)
    assert not dock.hint.is_error, dock.hint.text()
    assert len(pd.read_csv(out / "b" / "foci.csv")) == len(user.result.foci.layer.data) == len(true)
