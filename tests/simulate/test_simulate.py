import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from cellsieve.engine.data.classes import PHASES
from cellsieve.engine.errors import InputError
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo

SMALL = {
    "embryo": lambda seed: simulate_embryo(seed, shape=(16, 96, 96), frames=24, cells=(2, 8)),
    "flat embryo": lambda seed: simulate_embryo(
        seed, shape=(96, 96), frames=30, cells=(3, 12), drift=1
    ),
    "rods": lambda seed: simulate_colony(seed, shape=(220, 220), frames=25, cells=30, drift=1),
    "cocci": lambda seed: simulate_colony(seed, shape=(99, 99), frames=25, cells=20, form="cocci"),
}


def measured(simulation):
    truth, stack = simulation.truth, simulation.stack
    return pd.concat(
        [
            measure_objects(
                stack.frame(t), truth.movie.frame(t), method_of(truth.run.settings).measurements
            )
            for t in range(stack.geometry.frame_count)
        ],
        ignore_index=True,
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", SMALL)
def test_the_table_describes_the_labels(name, seed):
    simulation = SMALL[name](seed)
    truth, found = simulation.truth.objects, measured(simulation)
    pd.testing.assert_frame_equal(truth[["label", "t"]], found[["label", "t"]])
    np.testing.assert_allclose(truth[["y", "x"]], found[["y", "x"]], atol=1.5)
    size = truth.filter(regex="volume|area").columns[0]
    assert (found[size] / truth[size]).median() == pytest.approx(1, abs=0.025)


@pytest.mark.parametrize("name", SMALL)
def test_every_object_comes_from_one_in_the_frame_before(name):
    truth = SMALL[name](1).truth.objects
    assert (truth["parent_label"].isna() == (truth["t"] == 0)).all()
    later = truth[truth["t"] > 0]
    parents = truth.set_index("label").loc[later["parent_label"]]
    assert (parents["t"].to_numpy() == later["t"] - 1).all()
    sisters = later.groupby("parent_label")["label"].transform("size")
    assert set(sisters) == {1, 2}
    assert ((parents["track_id"].to_numpy() == later["track_id"]) == (sisters == 1)).all()


@pytest.mark.parametrize("name", SMALL)
def test_a_seed_fixes_every_frame_in_any_order(name):
    movie, again = np.asarray(SMALL[name](2).stack.data), SMALL[name](2).stack.data
    for index in [(7,), (-1, 3), (slice(2, 9, 3), ..., 5), (..., 0)]:
        np.testing.assert_array_equal(again[index], movie[index])
    assert not np.array_equal(SMALL[name](3).stack.data[7], movie[7])


@pytest.mark.parametrize("name", SMALL)
def test_clicks_land_on_different_objects_of_their_class(name):
    simulation = SMALL[name](0)
    clicks, truth = simulation.clicks(3), simulation.truth
    labels = [truth.movie.frame(click.t)[click.point] for click in clicks]
    assert len(set(labels)) == 3 * len(truth.run.classes)
    classes = truth.objects.set_index("label").loc[labels, "class"]
    assert classes.tolist() == [click.class_name for click in clicks]


@pytest.mark.parametrize("seed", range(3))
def test_an_embryo_cycles_through_the_phases_and_its_nuclei_shrink(seed):
    truth = simulate_embryo(seed).truth.objects
    assert truth.groupby("t").size().iloc[[0, -1]].tolist() == [4, 90]
    later = truth[truth["t"] > 0]
    earlier = truth.set_index("label").loc[later["parent_label"], "class"]
    changes = {(a, b) for a, b in zip(earlier, later["class"], strict=True) if a != b}
    assert changes == set(zip(PHASES, PHASES[1:] + PHASES[:1], strict=True))
    volumes = truth[truth["class"] == "interphase"].groupby("t")["volume_um3"].median()
    assert volumes.iloc[0] > 3 * volumes.iloc[-1]


@pytest.mark.parametrize("seed", range(3))
def test_an_embryos_signal_fades_with_time_and_depth(seed):
    options = {"seed": seed, "shape": (16, 64, 64), "frames": 2, "cells": (4, 4), "noise": 0}
    steady = np.asarray(simulate_embryo(fading=0, depth_loss=0, **options).stack.data) - 100.0
    dimmed = np.asarray(simulate_embryo(fading=0.5, depth_loss=0.75, **options).stack.data) - 100.0
    kept = dimmed[:, 8].sum(axis=(1, 2)) / steady[:, 8].sum(axis=(1, 2))
    np.testing.assert_allclose(kept, [0.5, 0.25], rtol=0.1)


def test_the_tiniest_embryo_still_has_all_its_nuclei():
    simulation = simulate_embryo(shape=(4, 16, 16), frames=3, cells=(1, 4))
    assert measured(simulation)["label"].tolist() == simulation.truth.objects["label"].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_a_colony_grows_to_500_cells_that_touch_but_hardly_overlap(seed):
    colony = simulate_colony(seed, shape=(640, 640), cells=500, frames=60)
    truth = colony.truth.objects.query("t == 59").reset_index()
    found = measure_objects(colony.stack.frame(59), colony.truth.movie.frame(59), "rod")
    assert len(found) == 500
    assert (found["area_um2"] / truth["area_um2"]).min() > 0.88
    assert found["neighbours"].mean() > 5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", ["rods", "cocci"])
def test_layouts_range_from_separate_cells_to_one_lawn(form, seed):
    lawn, apart = (
        simulate_colony(seed, shape=(200, 300), form=form, layout=layout).truth
        for layout in ("lawn", "separate")
    )
    assert (lawn.labels > 0).mean() > 0.7
    assert ndimage.label(apart.labels, np.ones((3, 3)))[1] == len(apart.objects) > 10


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("modality", "core", "rim"),
    [("fluorescence", 1, -1), ("phase", -1, 1), ("membrane", 1, 1), ("brightfield", 1, -1)],
)
def test_each_modality_has_its_contrast(modality, core, rim, seed):
    colony = simulate_colony(seed, shape=(200, 200), layout="separate", modality=modality)
    image, depth = colony.stack.data[:], ndimage.distance_transform_edt(colony.truth.labels > 0)
    assert np.sign(image[depth > 4].mean() - np.median(image)) == core
    assert np.sign(image[depth == 1].mean() - image[depth > 4].mean()) == rim


@pytest.mark.parametrize(
    "impossible",
    [
        lambda: simulate_embryo(cells=(8, 4)),
        lambda: simulate_embryo(shape=(64,)),
        lambda: simulate_embryo(voxel_um=(1, 1)),
        lambda: simulate_embryo(depth_loss=2),
        lambda: simulate_colony(modality="DIC"),
        lambda: simulate_colony(form="spirals"),
        lambda: simulate_colony(layout="lawn", frames=5),
        lambda: simulate_colony(layout="lawn", cells=10**6),
    ],
)
def test_impossible_requests_are_refused(impossible):
    with pytest.raises(InputError):
        impossible()
