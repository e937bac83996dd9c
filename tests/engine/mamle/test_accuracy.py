"""F1 and sizes on simulated cells, with no settings. The floors follow docs/benchmarks.md."""

import numpy as np
import pytest
from drawn_cells import segment

import cellsieve
from cellsieve.engine.score import Score, score
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.field import simulate_field

MODALITIES = ["fluorescence", "phase", "membrane", "brightfield"]


def f1(fields, **options):
    scores = (score(field.truth.labels, segment(field.stack, **options).labels) for field in fields)
    return sum(scores, Score()).f1


def colonies(seeds=(1, 2, 3), **options):
    return [simulate_colony(seed, **{"shape": (224, 224)} | options) for seed in seeds]


@pytest.mark.parametrize("form", ["rods", "cocci"])
@pytest.mark.parametrize("modality", MODALITIES)
def test_a_dense_colony(modality, form):
    # A membrane stain shows the septum early, and the scorer counts two cells from then on.
    floors = (
        {"rods": 0.66, "cocci": 0.83} if modality == "membrane" else {"rods": 0.92, "cocci": 0.97}
    )
    assert f1(colonies(modality=modality, form=form)) > floors[form]


@pytest.mark.parametrize(
    ("kind", "width", "floor"),
    [
        ("rods", 11, 0.92),
        ("cocci", 11, 0.95),
        ("chains", 11, 0.9),
        ("channels", 12, 0.92),
        ("yeast", 22, 0.82),
        ("traps", 22, 0.68),
        ("nuclei", 18, 0.87),
        ("flat", 36, 0.92),
        ("epithelium", 18, 0.94),
    ],
)
def test_every_kind_of_cell(kind, width, floor):
    shape = (max(12 * width, 200),) * 2
    fields = [simulate_field(seed, kind=kind, shape=shape, cell_width=width) for seed in range(8)]
    assert f1(fields) > floor


@pytest.mark.parametrize("modality", ["fluorescence", "phase"])
@pytest.mark.parametrize("width", [6, 10, 17, 36])
def test_the_width_is_estimated_at_any_magnification(modality, width):
    fields = colonies((2, 3), shape=(16 * width,) * 2, modality=modality, cell_width=width)
    for field in fields:
        assert cellsieve.mamle(field.stack).run.learnt["cell_width"] == pytest.approx(
            width, rel=0.2
        )
    assert f1(fields) > 0.88


@pytest.mark.parametrize("typed", [4, 7, 10, 14, 25, 60])
def test_a_typed_width_never_makes_things_worse(typed):
    fields = colonies(modality="phase")
    assert f1(fields, cell_width=typed) >= f1(fields) - 0.01


def test_rods_of_twice_the_width_share_a_field():
    options = {"shape": (320, 240), "layout": "separate", "modality": "phase"}
    scores = [Score(), Score()]
    for seed in range(4):
        halves = [
            simulate_colony(seed, cell_width=w, cells=n, **options) for w, n in ((8, 40), (16, 12))
        ]
        labels = segment(np.hstack([half.stack.data for half in halves])).labels
        for k, part in enumerate(np.hsplit(labels, 2)):
            scores[k] += score(halves[k].truth.labels, part)
    assert min(each.f1 for each in scores) > 0.8


@pytest.mark.parametrize("layout", ["separate", "lawn"])
@pytest.mark.parametrize("modality", ["fluorescence", "phase"])
def test_lengths_and_widths_are_within_five_percent(modality, layout):
    for colony in colonies(modality=modality, layout=layout, shape=(300, 300)):
        found = cellsieve.mamle(colony.stack).objects.query("not touches_border")
        under = colony.truth.labels[tuple(found[["y", "x"]].to_numpy().round().astype(int).T)]
        true = colony.truth.objects.set_index("label").reindex(under)
        for column in ("length_um", "width_um"):
            ratios = found[column].to_numpy() / true[column].to_numpy()
            assert np.nanmedian(ratios) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("modality", ["fluorescence", "phase"])
@pytest.mark.parametrize("form", ["rods", "cocci"])
def test_a_noisy_lawn(modality, form):
    total = Score()
    for seed, colony in enumerate(colonies(modality=modality, form=form, layout="lawn")):
        image = np.asarray(colony.stack.data)
        noisy = image + np.random.default_rng(seed).normal(0, image.std() / 2, image.shape)
        total += score(colony.truth.labels, segment(noisy).labels)
    assert total.f1 > 0.85


def test_wrong_cells_get_less_confidence():
    right, wrong = [], []
    for seed in range(4):
        field = simulate_field(seed, kind="flat", cell_width=22)
        labels, predictions = segment(field.stack)
        for number, confidence in enumerate(predictions["confidence"], 1):
            matched = score(field.truth.labels, labels == number).matched
            (right if matched else wrong).append(confidence)
    assert np.mean(wrong) < np.mean(right) - 0.1
