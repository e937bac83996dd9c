"""Write gallery.md and its pictures, from simulated images: python -m docs.make_gallery

Run it again whenever the methods or their weights change. The measured figures decide which
section a picture goes into.
"""

import itertools
import re
import shutil
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

import cellsieve
from benchmarks.accuracy.scores import matches
from benchmarks.accuracy.teaching import EXAMPLES, drawn_outlines
from cellsieve.engine.data.display.overlay import overlay, rgb

DOCS = Path(__file__).parent
PICTURES = DOCS / "images" / "gallery"
# Each kind's title, then its keywords for `simulate_field`: kind, optics and cell width in pixels.
KINDS = {
    "Rods, phase contrast": ("rods", "phase", 11),
    "Rods, fluorescence": ("rods", "fluorescence", 11),
    "Rods, membrane stain": ("rods", "membrane", 11),
    "Cocci, bright field": ("cocci", "brightfield", 13),
    "Chains, membrane stain": ("chains", "membrane", 11),
    "Filaments, phase contrast": ("filaments", "phase", 9),
    "Mother machine, phase contrast": ("channels", "phase", 12),
    "Yeast, bright field": ("yeast", "brightfield", 20),
    "Yeast in traps": ("traps", "brightfield", 18),
    "Nuclei, fluorescence": ("nuclei", "fluorescence", 18),
    "Nuclei in stained tissue": ("nuclei", "stained", 16),
    "Cultured cells, phase contrast": ("flat", "phase", 26),
    "Cultured cells, bright field": ("flat", "brightfield", 26),
    "Cultured cells, DIC": ("flat", "dic", 26),
    "Epithelium, stained junctions": ("epithelium", "membrane", 18),
}
# Each title's keywords for `simulate_embryo` or `simulate_monolayer`.
EMBRYO = {"shape": (20, 140, 140), "frames": 36, "cells": (4, 28)}
MOVIES = {
    "An embryo, 3D": (cellsieve.simulate_embryo, EMBRYO),
    "A crowded, noisy embryo, 3D": (
        cellsieve.simulate_embryo,
        EMBRYO | {"crowding": 0.8, "noise": 3},
    ),
    "A monolayer of bright and dim nuclei, 2D": (
        cellsieve.simulate_monolayer,
        {"shape": (280, 280), "frames": 20, "cells": (40, 70)},
    ),
}
# A picture's side in pixels, the fields that are tried of each kind, and the cells that each needs.
SIDE, FIELDS, FEWEST_CELLS = 280, 5, 10
CLICKS_PER_CLASS = 6
# The F1 from which a field counts as working, and the gain from which teaching counts as helping.
GOOD, GAIN = 0.9, 0.05
# Blue, orange and yellow stay distinct under the common kinds of colour blindness.
RIGHT, WRONG, MISSED = rgb("#56b4e9"), rgb("#ff5a1f"), rgb("#f0e442")

HEAD = f"""# Gallery

Find the kind of image that is most like yours, to see whether you will need to teach cellsieve.
**Blue** outlines are right, **orange** ones are wrong, and **yellow** ones are true cells that
were missed. Under each picture is its [F1](accuracy.md#scoring-a-result), which is 1 if no cell
is missed and none is invented.

All these images are simulated, and the shipped weights learnt from the same simulator, so expect
less on your own. [Benchmarks](benchmarks.md#real-images) has the figures for real images.
`python -m docs.make_gallery` measures and writes this page.

## With no teaching

MAMLE ran with no settings on {FIELDS} random fields of each kind, which differ in crowding, blur,
noise and dirt. Each picture shows the middle one by F1, and the range of all is in brackets.
"""
TAUGHT = f"""## With teaching

These are the hardest of each kind's fields, wherever its F1 was under {GOOD}. MAMLE was
[taught](tutorials/teach.md) up to {EXAMPLES} true outlines from a part of the same field that lies
outside the picture.
"""
HELPED = f"""### Where teaching helps

Here teaching raised F1 by at least {GAIN}.
"""
WEAK = """### Where it gains little or nothing

On such images, expect to [correct](tutorials/correct.md) the result, or to bring
[masks from another program](own-labels.md).
"""
NUCLEI = f"""## Nuclei in movies, which always need clicks

AGITA was [trained](tutorials/train.md) on one movie, with {CLICKS_PER_CLASS} clicks in each phase
of the cell cycle and no sizes, and then ran on another. The figures cover every fourth frame of
that, and the pictures show its last. A volume is seen from above, so nuclei hide one another.
"""


class Field(NamedTuple):
    """A part of a simulated field with what MAMLE found there, and the rest to teach on."""

    image: np.ndarray
    truth: np.ndarray
    found: np.ndarray
    rest: list

    @property
    def f1(self):
        return cellsieve.score(self.truth, self.found).f1


def fields(first_seed, kind, optics, width):
    """Yield fields three pictures wide, of which the fullest third is segmented."""
    for seed in itertools.count(first_seed):
        whole = cellsieve.simulate_field(
            seed, kind=kind, optics=optics, shape=(SIDE, 3 * SIDE), cell_width=width
        )
        images, truths = (
            np.hsplit(np.asarray(a), 3) for a in (whole.stack.data, whole.truth.labels)
        )
        parts = sorted(zip(images, truths, strict=True), key=lambda part: cell_count(part[1]))
        *rest, (image, truth) = parts
        if min(cell_count(truth), sum(cell_count(mask) for _, mask in rest)) >= FEWEST_CELLS:
            yield Field(image, truth, cellsieve.mamle(image).labels, rest)


def cell_count(labels):
    return len(np.unique(labels[labels > 0]))


def taught(field):
    masked = [(cellsieve.open_image(image), mask.astype(int)) for image, mask in field.rest]
    model = cellsieve.train(drawn_outlines(masked, seed=0), "mamle")
    return field._replace(found=cellsieve.mamle(field.image, model).labels)


def picture(name, image, truth, found):
    """Save the outlines over the image, and return the Markdown that shows them."""
    (matched, right), true = matches(truth, found), np.unique(truth[truth > 0])
    # A true cell that is mostly under a wrong outline is shown by that.
    missed = np.setdiff1d(true[ndimage.mean(found > 0, truth, true) < 0.5], matched)
    labels = np.where(np.isin(truth, missed) & (found == 0), truth + found.max(), found)

    def colours_of(drawn):
        kinds = np.where(drawn > found.max(), 2, ~np.isin(drawn, right))
        return np.array([RIGHT, WRONG, MISSED])[kinds]

    file = PICTURES / f"{re.sub('[^a-z0-9]+', '-', name.lower())}.webp"
    Image.fromarray(overlay(labels, image, SIDE, colours_of)).save(file, quality=50, method=6)
    return f"![{name}]({file.relative_to(DOCS).as_posix()})"


def scored(name, field):
    return f"{picture(name, *field[:3])}<br>F1 {field.f1:.2f}"


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def mamle_sections():
    typical, helped, weak = [], [], []
    for number, (title, keywords) in enumerate(KINDS.items()):
        drawn = fields(100 * number, *keywords)
        tried = sorted(itertools.islice(drawn, FIELDS), key=lambda field: field.f1)
        hardest, middle = tried[0], tried[FIELDS // 2]
        spread = f"({hardest.f1:.2f} to {tried[-1].f1:.2f})"
        typical.append((-middle.f1, f"**{title}**<br>{scored(title, middle)} {spread}"))
        if hardest.f1 < GOOD:
            after = taught(hardest)
            row = [title, scored(f"{title}, untaught", hardest), scored(f"{title}, taught", after)]
            (helped if after.f1 >= hardest.f1 + GAIN else weak).append(row)
    cells = [cell for _, cell in sorted(typical)]
    yield from (HEAD, table([""] * 3, [cells[n : n + 3] for n in range(0, len(cells), 3)]))
    yield TAUGHT
    for text, rows in ((HELPED, helped), (WEAK, weak)):
        if rows:
            yield from (text, table(["Kind", "Untaught", "Taught"], rows))


def agita_row(title, simulate, keywords):
    model = cellsieve.train(simulate(1, **keywords).clicks(CLICKS_PER_CLASS))
    movie, last = simulate(2, **keywords), keywords["frames"] - 1
    result = cellsieve.agita(movie.stack, model, frames=range(last % 4, last + 1, 4))
    image, truth, found = (
        movie.stack.frame(last).image,
        *(each.movie.frame(last) for each in (movie.truth, result)),
    )
    f1 = cellsieve.score(movie.truth, result).f1
    before, after = picture(title, image, 0 * truth, 0 * found), f"{title}, clicked"
    return [title, before, f"{picture(after, image, truth, found)}<br>F1 {f1:.2f}"]


def main():
    warnings.simplefilter("ignore", cellsieve.InputWarning)
    shutil.rmtree(PICTURES, ignore_errors=True)
    PICTURES.mkdir()
    nuclei = [agita_row(title, *recipe) for title, recipe in MOVIES.items()]
    parts = [*mamle_sections(), NUCLEI, table(["Kind", "The image", "After clicks"], nuclei)]
    (DOCS / "gallery.md").write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main()
