import numpy as np
import pandas as pd
import pytest

from cellsieve.widgets.result_view.colours import MOST_COLOURS, label_colormap, reaches


@pytest.mark.parametrize("t", [0, 70, 149])
def test_a_movie_with_more_labels_than_napari_has_colours_is_right_near_the_frame_on_show(t):
    labels = np.arange(1, 150_001)
    assert labels.max() > 2 * MOST_COLOURS
    objects = pd.DataFrame({"label": labels, "t": (labels - 1) // 1000})
    colours = np.random.default_rng(0).random((len(labels), 3))
    colormap = label_colormap(objects, colours, t, ["#ffffff"])
    frames = [other for other in range(150) if reaches(objects, t, other)]
    near = objects["t"].isin(frames).to_numpy()
    assert 10 < len(frames) < 60
    np.testing.assert_allclose(colormap.map(labels[near])[:, :3], colours[near], atol=1e-6)
