"""Make the pictures in docs/images by using the docks on simulated images.

xvfb-run -a -s "-screen 0 1440x900x24" python docs/make_screenshots.py [NAME...]

With names, such as colony, only those functions' pictures are made.
"""

import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

DOCS = Path(__file__).parent
os.environ["NAPARI_CONFIG"] = ""
sys.path.append(str(DOCS.parent / "tests"))

import napari  # noqa: E402
import numpy as np  # noqa: E402
from PIL import Image  # noqa: E402
from skimage.measure import find_contours  # noqa: E402
from widgets.true_results import place_of  # noqa: E402
from widgets.user import SHIFT, User, pause  # noqa: E402

import cellsieve  # noqa: E402
from cellsieve.simulate.embryo import simulate_embryo  # noqa: E402
from cellsieve.widgets.files.samples import cultured_field  # noqa: E402

CLICKS_PER_PHASE = 5


def shoot(user, name, *, whole=False):
    """Save the window, or only its canvas and dock, with 256 colours to keep the file small."""
    path = DOCS / "images" / f"{name}.png"
    user.viewer.status = ""
    user.dismiss_notices()
    user.screenshot(path)
    picture = Image.open(path).convert("RGB")
    if not whole:
        corner = user.canvas.mapTo(user.window, user.canvas.rect().topLeft())
        bottom = user.window.statusBar().y()
        picture = picture.crop((corner.x(), corner.y(), picture.width, bottom))
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(path, optimize=True)


def busiest_slice(result):
    """Return the frame and slice that show the most classes."""
    classes = result.objects.set_index("label")["class"]
    variety = {
        (t, z): (classes[present].nunique(), len(present))
        for t in range(result.run.geometry.frame_count)
        for z, plane in enumerate(result.movie.frame(t))
        if len(present := np.flatnonzero(np.bincount(plane.ravel())[1:] > 60) + 1)
    }
    return max(variety, key=variety.get)


def embryo_pictures(user):
    embryo = simulate_embryo(2, shape=(20, 224, 224), frames=48, cells=(6, 24))
    image = user.add_image(embryo.stack)
    train = user.open("Train")
    user.viewer.reset_view()
    for click in embryo.clicks(CLICKS_PER_PHASE):
        user.key(str(train.training.names.index(click.class_name) + 1), settle=False)
        user.click(image, (click.t, *click.point), settle=False)
        user.key("Return", settle=False)
    user.settle()
    t, z = busiest_slice(embryo.truth)
    plane = embryo.truth.movie.frame(t)[z]
    samples = train.layers.samples.data[t, z]
    largest = np.bincount(plane[samples == 0])[1:].argmax() + 1
    place = (t, z, *np.argwhere(plane == largest).mean(axis=0))
    phase = embryo.truth.objects.set_index("label").loc[largest, "class"]
    user.key(str(train.training.names.index(phase) + 1))
    user.click(image, place)
    shoot(user, "overview", whole=True)
    user.key("Esc")
    user.tab(train.tabs, "Accuracy")
    shoot(user, "train")

    user.press(train.run)
    agita = user.open("AGITA")
    user.press(agita.frames.track)
    user.press(agita.run)
    user.press(agita.inspect)
    results = user.open("Results")
    user.tab(results.tabs, "Lineage")
    user.click(image, place)
    shoot(user, "lineage")

    objects = user.result.document.objects
    mothers = objects["parent_label"].value_counts()
    mother = mothers.index[mothers == 2].min()
    user.tab(results.tabs, "Review")
    user.click(user.result.objects, place_of(user.result.document.result, mother))
    shoot(user, "review")


def colony_pictures(user):
    (layer,) = user.viewer.open_sample("napari-cellsieve", "phase_colony")
    user.viewer.dims.set_current_step(0, last := len(layer.data) - 1)
    mamle = user.open("MAMLE")
    user.press(mamle.run)
    user.viewer.reset_view()
    shoot(user, "run")

    user.press(mamle.inspect)
    user.open("Results")
    result = user.result.document.result
    cells = result.objects[result.objects["t"] == last]
    from_centre = np.hypot(cells["y"] - 160, cells["x"] - 160)
    for label in result.objects["label"][from_centre.nsmallest(2).index]:
        user.click(user.result.objects, place_of(result, label), SHIFT)
    shoot(user, "correct")


def teaching_pictures(user):
    (layer,) = user.viewer.open_sample("napari-cellsieve", "cultured_cells")
    train = user.open("Train")
    user.choose(train.method, "MAMLE")
    user.viewer.reset_view()
    user.canvas.setFocus()
    user.key("B")
    user.drag(layer, (140, 50), (300, 250))
    # Each cell in the box is drawn round with the brush, as a user would where all are wrong.
    truth = cultured_field().truth.labels
    user.press(train.tools.box_buttons.clear)
    user.press(train.tools.brush)
    for label in np.unique(truth[140:300, 50:250])[1:]:
        loop = max(find_contours(np.pad(truth == label, 1), 0.5), key=len)[::8].clip(1, 511) - 1
        user.trace(layer, [*loop, loop[0]])
    user.key("Esc")
    user.key("Ctrl+Return")
    user.viewer.reset_view()
    shoot(user, "teach")


def comparison_pictures(user):
    tutorial = (DOCS / "tutorials" / "reporter.md").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        exec(tutorial.split("```python")[1].split("```")[0], {})
        cellsieve.run_batch("mamle", "raw", "results", channel=0, ring=True, gate="doubtful = no")
        results = user.open("Results")
        user.press_and_choose(results.open, Path(folder, "results", "drug_day1_field1"))
        user.tab(results.tabs, "Plots")
        user.choose(results.plots.kind, "comparison")
        shoot(user, "comparison")


def foci_pictures(user):
    """Follow the tutorial, on the files that its own code makes."""
    page = (DOCS / "tutorials" / "foci.md").read_text("utf-8")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        exec(page.split("```python")[1].split("```")[0], {})
        cellsieve.run_batch("mamle", "strains", "results", channel="phase")
        user.viewer.open("results/WT_rep1_field1", plugin="napari-cellsieve")
        analyse = user.open("Analyse")
        for control in (analyse.choices.foci[1], analyse.choices.profiles, analyse.run):
            user.press(control)
        for layer in user.viewer.layers:
            layer.visible = layer is user.result.foci.layer or "GFP" in layer.name
        user.viewer.reset_view()
        user.viewer.scene.camera.zoom *= 2
        shoot(user, "analyse")
        user.press_and_choose(analyse.folder, Path("results").absolute())
        user.press(analyse.inspect)
        results = user.open("Results")
        user.tab(results.tabs, "Plots")
        user.choose(results.plots.kind, "demograph")
        shoot(user, "demograph")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        user = User(napari.Viewer(), size=(1240, 700))
        tutorials = (teaching_pictures, comparison_pictures, foci_pictures)
        for pictures in (embryo_pictures, colony_pictures, *tutorials):
            if sys.argv[1:] and pictures.__name__.removesuffix("_pictures") not in sys.argv:
                continue
            # No unsaved work is offered, or left behind.
            os.environ["XDG_DATA_HOME"] = str(Path(scratch, pictures.__name__))
            pictures(user)
            for dock in list(user.viewer.window.dock_widgets.values()):
                user.close(dock)
            pause(2000)
            user.viewer.layers.clear()
        user.viewer.close()
