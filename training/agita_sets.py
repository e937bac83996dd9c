"""The public sets that AGITA's weights learn from."""

import json

import tifffile

import cellsieve

# For the sets that the shipped weights learnt from, by the name of their folder.
_BBBC038 = "BBBC038, Caicedo et al. 2019; masks by the Carpenter lab; CC0"
CREDITS = {
    "mouse_embryo_4d": "BBBC050, Tokuoka et al. 2020; masks by the authors; CC BY 3.0",
    "fluor_nuclei_2d": _BBBC038,
    "dsb_fluorescent_nuclei": _BBBC038,
}


def facts_of(folder):
    return json.loads((folder / "set.json").read_text(encoding="utf-8"))


def credits_of(folders):
    """Return each set's credit by its name, or stop if one may not be learnt from."""
    found = {}
    for folder in folders:
        facts = facts_of(folder)
        if facts.get("may_train") is not True:
            raise SystemExit(f'{folder} is not marked "may_train": true in its set.json')
        found[folder.name] = facts.get("credit") or CREDITS.get(folder.name)
        if not found[folder.name]:
            raise SystemExit(f'the weights need a "credit" in {folder}/set.json')
    return found


def labelled_frames(folder, left_out=()):
    """Yield each frame of a set's images with its true labels."""
    for path in sorted((folder / "images").glob("*.tif")):
        if path.stem not in left_out:
            stack = cellsieve.open_image(path)
            truth = tifffile.imread(folder / "truth" / path.name).astype(int).clip(0)
            for t in range(stack.geometry.frame_count):
                yield stack.frame(t), truth[stack.geometry.frame_index(t)]
