"""The figures of all trials as Markdown."""

COLUMNS = {
    "nothing": "No input",
    "sizes": "Clicks with sizes",
    "clicks": "Clicks alone",
    "outlines": "Outlines",
    "paper": "Paper preset",
}
# The ways that have a row of their own, with their figures under what the user gave.
ROWS = {
    "one-class": "The same, clicked in one class only",
    "tracked": "The same, tracked",
    "linked": "The same, tracked from the true masks",
}
MEASURES = {
    "f1": ("F1", ".3f"),
    "centres": ("centres", ".3f"),
    "points": ("F1 on marked centres", ".3f"),
    "links": ("links right", ".3f"),
    "mass_kept": ("mass kept", ".3f"),
    "classes": ("classes right", ".3f"),
    "least_found": ("found, of the worst class", ".3f"),
    "count_error": ("count error", ".1%"),
    "breaks": ("broken tracks", "d"),
}
GIVEN = {"nothing": "nothing", "sizes": "clicks with sizes", "clicks": "clicks alone"}
LEGEND = """\
The number of clicks or outlines that taught the model is in brackets. Under "Paper preset", MAMLE
is told only the modality, and AGITA gets the clicks, with their sizes if they have any.

† The shipped weights were allowed to learn from this set, so expect less on your own images.

‡ The clicks or outlines lie on images that are also judged. Elsewhere, they never do.
"""


def page(sets, figures):
    """Return the tables. `figures` holds each trial's figures by the set's folder and the way."""
    sets = sorted(sets, key=lambda images: bool(images.facts.get("may_train")))
    parts = []
    for method in ("agita", "mamle"):
        own = (images for images in sets if images.method == method)
        if rows := [row for images in own for row in _rows(images, figures[images.folder])]:
            heads = ["Set", "Images judged", "Measure", *COLUMNS.values()]
            parts += [f"### {method.upper()}\n", _table(heads, rows)]
    parts.append(LEGEND)
    if rows := [row for images in sets if (row := _doubt(images, figures[images.folder]))]:
        heads = ["Set", "Method", "Given", "Wrong outlines that are doubtful", "Right ones"]
        parts += ["### Doubt\n", _table(heads, rows)]
    return "\n".join(parts)


def _rows(images, ways):
    ways = {way: found for way, found in ways.items() if found}
    rows = [(_title(images), {way: ways[way] for way in COLUMNS if way in ways})]
    for way, title in ROWS.items():
        if way in ways:
            title = title if rows[0][1] else title.replace("The same", _title(images))
            rows.append((title, {ways[way].get("given", "nothing"): ways[way]}))
    for title, cells in rows:
        if cells:
            measures = [name for name in MEASURES if any(name in cell for cell in cells.values())]
            named = "; ".join(MEASURES[name][0] for name in measures)
            texts = [_cell(cells[way], measures) if way in cells else "" for way in COLUMNS]
            yield [title, str(len(images.judged)), named[:1].upper() + named[1:], *texts]


def _cell(found, measures):
    if "failed" in found:
        return "failed"
    text = "; ".join(_number(found.get(name), MEASURES[name][1]) for name in measures)
    return text + f" ({found['examples']})" * bool(found["examples"]) + "‡" * found["overlaps"]


def _doubt(images, ways):
    """The row for the least input that the method was tried with, if the set has masks."""
    for way, given in GIVEN.items():
        if "wrong" in (found := ways.get(way, {})):
            shares = [
                f"{_number(found[f'{kind}_doubtful'], '.0%')} of {found[kind]:,}"
                for kind in ("wrong", "right")
            ]
            return [_title(images), images.method.upper(), given.capitalize(), *shares]
    return None


def _title(images):
    return images.facts["title"].replace("|", r"\|") + "†" * bool(images.facts.get("may_train"))


def _number(value, spec):
    return "none" if value is None else format(value, spec)


def _table(heads, rows):
    """Lay rows out in Markdown, without the columns that are empty."""
    used = [n for n in range(len(heads)) if any(row[n] for row in rows)]
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join("| " + " | ".join(line[n] for n in used) + " |\n" for line in lines)
