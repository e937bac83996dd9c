import pickle
from dataclasses import replace

import numpy as np
import pytest
from engine.agita.scenes import Scene, assert_found, plain, run, taught_plain, teach
from scipy import ndimage

from cellsieve.engine.agita import method
from cellsieve.engine.data.classes import ObjectClass, named_classes
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline

PLATE, CHROMATIDS = (6.5, 6.5, 2.1), (4.5, 4.5, 1.4)


@pytest.fixture(scope="module", params=[2, 3])
def ndim(request):
    return request.param


@pytest.fixture(scope="module")
def model(ndim):
    return taught_plain(ndim)


def test_one_click_is_enough(ndim):
    scene = plain(ndim)
    assert_found(scene, run(teach(scene, [(15, 15, "a")]), scene.frame(1)).labels, 0.85)


def test_a_touching_pair_is_two_nuclei(ndim, model):
    scene = Scene(ndim).nucleus(30, 25.2).nucleus(30, 34.8)
    assert_found(scene, run(model, scene.frame()).labels)


def test_a_dim_nucleus_is_found_beside_a_bright_one(ndim, model):
    scene = Scene(ndim).nucleus(30, 24, brightness=200).nucleus(30, 35.5, brightness=50)
    assert_found(scene, run(model, scene.frame()).labels)


def test_a_dark_nucleolus_is_part_of_its_nucleus(ndim, model):
    scene = Scene(ndim).nucleus(30, 30, 5.5).patch(30, 31, 2, 10)
    labels = run(model, scene.frame()).labels
    assert_found(scene, labels, 0.85)
    assert labels[scene.point(30, 31)]


def test_each_phase_comes_out_right_beside_large_interphases(ndim):
    lesson = Scene(ndim).nucleus(10, 10, 6).nucleus(10, 30, 7).prophase(10, 50).prophase(30, 10)
    lesson.nucleus(30, 30, PLATE, 220).nucleus(30, 50, (6.5, 2.1, 6.5), 220)
    lesson.nucleus(50, 27, CHROMATIDS, 220).nucleus(50, 33, CHROMATIDS, 220)
    places = [(10, 10), (10, 30), (10, 50), (30, 10), (30, 30), (30, 50), (50, 27), (50, 33)]
    names = np.repeat(["interphase", "prophase", "metaphase", "anaphase"], 2).tolist()
    clicks = [(*place, name) for place, name in zip(places, names, strict=True)]
    model = teach(lesson, clicks)
    for seed in 2, 3:
        model = model.with_samples(*teach(lesson, clicks, frame=lesson.frame(seed)).samples)

    scene = Scene(ndim).nucleus(15, 15, 7).nucleus(15, 26, PLATE, 220).prophase(15, 45)
    scene.nucleus(45, 15, 6.5).nucleus(45, 26, CHROMATIDS, 220).nucleus(45, 31, CHROMATIDS, 220)
    labels, predictions = run(model, scene.frame(1))
    assert_found(scene, labels, 0.6)
    places = [(15, 15), (15, 26), (15, 45), (45, 15), (45, 26), (45, 31)]
    found = [predictions["class"][labels[scene.point(*place)] - 1] for place in places]
    assert found == ["interphase", "metaphase", "prophase", "interphase", "anaphase", "anaphase"]
    assert np.allclose(predictions.filter(like="p_").sum(axis=1), 1)
    assert predictions["confidence"].between(0, 1).all()
    assert method.confusion(model).to_numpy().sum() == 24


def test_a_rejection_removes_its_like_and_nothing_else(ndim):
    def with_debris(*places):
        scene = plain(ndim)
        for y, x in places:
            scene.patch(y, x, (4, 6, 2.8), 200)
        return scene

    lesson, scene = with_debris((30, 30)), with_debris((30, 8), (12, 30))
    clicks = [(15, 15, "a"), (15, 45, "a"), (45, 15, "a")]
    assert run(teach(lesson, clicks), scene.frame(1)).labels.max() == 6
    model = teach(lesson, [*clicks, (30, 30, None)])
    assert_found(scene, run(model, scene.frame(1)).labels)
    assert method.confusion(model).index.tolist() == ["a", "not a nucleus"]


def test_rejecting_a_bad_outline_does_not_reject_good_nuclei(ndim, model):
    scene = plain(ndim)
    half = (scene.truth == 4) & (np.arange(scene.shape[-1]) < 90)
    outline = Outline(tuple(slice(0, size) for size in scene.shape), half)
    rejected = method.sampler(scene.frame(), model).sample(outline, scene.point(45, 43), None)
    assert_found(scene, run(model.with_samples(rejected), scene.frame(1)).labels)


@pytest.mark.parametrize("rungs", [-3, 4])
def test_outlines_are_as_tight_as_the_accepted_ones(ndim, model, rungs):
    taught = taught_plain(ndim, rungs=rungs)
    scene = plain(ndim)
    labels = run(taught, scene.frame(1)).labels
    size = np.count_nonzero(labels == labels[scene.point(15, 15)]) * np.prod(scene.spacing)
    assert size == pytest.approx(taught.samples[0].size, rel=0.07)
    assert abs(size / model.samples[0].size - 1) > 0.08


def test_the_outline_level_overrides_the_samples(ndim, model):
    frame = plain(ndim).frame()
    tight, loose = (run(model, frame, outline_level=level).labels > 0 for level in (0.8, 0.15))
    assert loose.sum() > 1.25 * tight.sum()


def test_sensitivity_admits_a_faint_odd_nucleus(ndim, model):
    frame = plain(ndim).nucleus(30, 30, 2.6, brightness=12).frame()
    counts = [run(model, frame, sensitivity=value).labels.max() for value in (0, 1)]
    assert counts == [4, 5]


def test_typed_sizes_override_the_learnt_ones(ndim, model):
    scene = plain(ndim).nucleus(30, 30, 2)
    size = (scene.truth == 5).sum() * np.prod(scene.spacing)
    assert run(model, scene.frame()).labels.max() >= 4
    typed = (ObjectClass(name="a", size_first=(size / 2, size * 2)),)
    labels = run(model.model_copy(update={"classes": typed}), scene.frame()).labels
    assert labels.max() == labels[scene.point(30, 30)] == 1


@pytest.mark.parametrize(("gain", "offset"), [(1e-3, 0), (250, 4000)])
def test_gain_and_offset_change_nothing(ndim, model, gain, offset):
    scene = plain(ndim)
    changed = run(model, scene.frame(1, gain, offset)).labels
    assert np.mean(changed != run(model, scene.frame(1)).labels) < 1e-5


@pytest.mark.parametrize("spacing", [(2.0, 0.8, 0.8), (0.7, 0.3, 0.3)])
def test_a_model_carries_over_to_another_voxel_size(ndim, model, spacing):
    scene = plain(ndim, spacing=spacing)
    assert_found(scene, run(model, scene.frame()).labels)


@pytest.mark.parametrize("model_unit", ["um", "px"])
@pytest.mark.parametrize("zoom", [1, 0.5])
def test_a_model_carries_over_when_only_one_side_is_calibrated(ndim, model_unit, zoom):
    uncalibrated = {"spacing": (1.0,) * ndim, "unit": "px"}
    frame = plain(ndim).frame(**uncalibrated) if model_unit == "px" else None
    model = taught_plain(ndim, frame=frame)
    scene = plain(ndim, spacing=(zoom, zoom / 2, zoom / 2))
    voxel = scene.spacing if model_unit == "px" else None
    stack = Stack(scene.frame().image, "ZYX"[-ndim:], voxel)
    segmenter = method.segmenter(model.settings, model)
    assert_found(scene, segmenter.segment(stack.frame(), segmenter.calibrate(stack)).labels)


def test_late_small_nuclei_are_found_in_a_still(ndim):
    early, late = Scene(ndim).nucleus(30, 15, 8).nucleus(30, 45, 8), Scene(ndim)
    for y, x in np.mgrid[10:60:13, 10:60:13].reshape(2, -1).T:
        late.nucleus(y, x, 3.5)
    first = teach(early, [(30, 15, "a"), (30, 45, "a")])
    last = teach(late, [(10, 10, "a"), (23, 23, "a")], frame=late.frame(progress=1.0))
    assert_found(late, run(first.with_samples(*last.samples), late.frame(1)).labels)


@pytest.mark.parametrize("kind", ["blank", "white", "photons", "interpolated", "vignette"])
def test_an_empty_frame_has_no_objects(ndim, model, kind):
    scene, rng = Scene(ndim), np.random.default_rng(0)
    noise = rng.normal(size=scene.shape)
    image = {
        "blank": 0 * noise,
        "white": noise,
        "photons": rng.poisson(0.02, scene.shape),
        "interpolated": ndimage.gaussian_filter(noise, 1, axes=(-2, -1)),
        "vignette": noise + 20 * ndimage.gaussian_filter(1.0 * scene.inside(30, 30, 25), 20),
    }[kind]
    labels, predictions = run(model, Frame((image,), scene.spacing, "um"))
    assert not labels.any()
    assert list(predictions) == ["class", "confidence", "doubtful"]


def test_noise_smoothed_into_blobs_is_hardly_ever_outlined():
    # Each field has room for some 300 nuclei.
    model, noise = taught_plain(2), np.random.default_rng(0).normal(size=(400, 400))
    frames = (Frame((ndimage.gaussian_filter(noise, px),), (0.5, 0.5), "um") for px in (3, 4, 6))
    assert sum(run(model, frame).labels.max() for frame in frames) <= 6


def test_a_nearly_empty_field_has_its_one_nucleus(ndim, model):
    scene = Scene(ndim).nucleus(20, 40)
    wide = np.pad(scene.light, [(0, 0)] * (ndim - 2) + [(0, 400)] * 2)
    image = np.random.default_rng(0).poisson(10 + wide)
    labels = run(model, Frame((image,), scene.spacing, "um")).labels
    assert_found(scene, labels[..., :120, :120])
    assert labels.max() == 1


def test_nuclei_cut_by_different_borders_are_single_pieces(ndim, model):
    scene = plain(ndim).nucleus(1, 30).nucleus(30, 59)
    labels = run(model, scene.frame()).labels
    assert_found(scene, labels, 0.6)
    assert all(ndimage.label(labels == label)[1] == 1 for label in range(1, 7))


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("shape", [(1, 9, 9), (1, 1, 12), (1, 1, 1)])
def test_a_plate_a_line_and_one_voxel_can_be_samples(preset, shape):
    scene = Scene()
    box = tuple(slice(10, 10 + size) for size in shape)
    scene.light[box] = 400
    frame = Frame((scene.light,), scene.spacing, "um")
    model = teach(scene, [], named_classes("ab"), preset=preset)
    for name in "ab":
        outline = Outline(box, np.ones(shape, bool))
        model = model.with_samples(method.sampler(frame, model).sample(outline, (10,) * 3, name))
    small = replace(frame, channels=(scene.light[8:13, 8:24, 8:24],))
    labels, predictions = run(model, small)
    assert labels.max() == len(predictions)
    assert np.isfinite(predictions.select_dtypes("number")).all(axis=None)


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("shape", [(2, 8, 8), (2, 1, 1), (3, 1, 40)])
def test_a_tiny_image_does_not_crash(ndim, model, preset, shape):
    image = np.random.default_rng(0).poisson(20, shape[-ndim:])
    frame = Frame((image,), model.samples[0].spacing, "um")
    assert not run(model, frame, preset=preset).labels.any()
    proposal = method.sampler(frame, model).propose((0,) * ndim)
    assert proposal is None or proposal.outline.mask.any()


def test_a_class_without_samples_is_never_given(ndim):
    model = taught_plain(ndim, classes=named_classes(["unused", "a"]))
    predictions = run(model, plain(ndim).frame()).predictions
    assert set(predictions["class"]) == {"a"}
    assert not predictions["p_unused"].any()


def test_stored_pixels_are_all_that_a_model_needs(ndim, model):
    stored = Model.model_validate_json(model.model_dump_json())
    bare = [s.model_copy(update={"descriptors": {"old": 1}, "context": {}}) for s in stored.samples]
    scene = plain(ndim)
    assert_found(scene, run(stored.model_copy(update={"samples": bare}), scene.frame()).labels)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_segmenter_can_be_sent_to_a_worker(ndim, model, preset):
    segmenter = method.segmenter(model.settings.model_copy(update={"preset": preset}), model)
    frame = plain(ndim).frame(1)
    sent = pickle.loads(pickle.dumps(segmenter)).segment(frame, {})
    assert sent.labels.max() == 4
    assert np.array_equal(sent.labels, segmenter.segment(frame, {}).labels)


def test_models_that_cannot_be_used_say_why(ndim, model):
    other = plain(5 - ndim).frame()
    with pytest.raises(InputError, match=f"trained on {ndim}D"):
        run(model, other)
    rejections = [sample.model_copy(update={"class_name": None}) for sample in model.samples]
    for unusable in None, model.model_copy(update={"samples": rejections}):
        with pytest.raises(InputError, match="at least one nucleus"):
            method.segmenter(model.settings, unusable)
