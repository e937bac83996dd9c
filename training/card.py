"""The model card: what the weights are, what they learnt from, and whom to credit."""

import hashlib

from training.examples import ALL_KINDS, SIMULATED

CARD = """\
# MAMLE's weights

`python -m training` wrote these files and this card. Both are ONNX graphs of standard operators.

| File | Bytes | SHA-256 |
|---|---|---|
{files}

`maps.onnx` is a U-Net that turns a grey image into maps of foreground, depth, contact, septa and
cell width. `scorer.onnx` is a perceptron that rates each candidate outline.

## Use and limits

They outline cells and nuclei in 2D light microscopy, for research. They know the kinds of image
below and no others. Where the sets disagree on when one cell is two, the weights follow the set
that an image most resembles. Accuracy measured on these sets is in-sample.

## Training

Seed {seed}, {steps:,} steps in {precision}, and {candidates:,} candidates for the scorer.
{simulated:.0%} of the network's examples came from cellsieve's simulator: {kinds}.

| Set | Shows | Images | Cells | Credit | Licence |
|---|---|---|---|---|---|
{sets}

The weights are under the project's licence. The credits above must stay with them.
"""


def write_card(folder, sets, options):
    """Write MODEL_CARD.md beside the weights."""

    def table(rows):
        return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)

    weights = {path.name: path.read_bytes() for path in sorted(folder.glob("*.onnx"))}
    card = CARD.format(
        files=table(
            (f"`{name}`", f"{len(data):,}", f"`{hashlib.sha256(data).hexdigest()}`")
            for name, data in weights.items()
        ),
        sets=table(
            (
                s.name,
                s.facts.get("shows", ""),
                len(s.examples),
                s.cells,
                s.facts["credit"],
                s.facts["licence"],
            )
            for s in sets
        ),
        seed=options.seed,
        steps=options.steps,
        precision="float32" if options.float32 else "bfloat16",
        candidates=options.candidates,
        simulated=SIMULATED if sets else 1,
        kinds=", ".join(ALL_KINDS),
    )
    (folder / "MODEL_CARD.md").write_text(card, encoding="utf-8")
