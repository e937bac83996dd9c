"""Going through the objects that need a look, gravest first."""

import numpy as np

from cellsieve.engine.lineage.columns import marked
from cellsieve.widgets.state.document import Document

# What each lineage flag means, and its usual cause.
FLAG_ADVICE = {
    "over two daughters": "It has over two daughters: is one a piece of another?",
    "jump": "It jumps: is it linked to the wrong cell?",
    "vanishes": "It vanishes: is it missed or merged in the next frame?",
    "appears": "It appears: is it missed or merged in the frame before?",
    "gap": "Its track skips a frame: is it missed in the frame before?",
    "phase order": "Its phases run backward: is one of them wrong?",
    "one frame": "It lives for one frame: is it a speck, or missed in the frames around?",
}


def next_to_review(document: Document, *, beyond_queue: bool) -> int | None:
    """Return the gravest object that was not passed over yet, and count it as visited.

    Those that were passed over come round again. With an empty queue and `beyond_queue`, the
    other unchecked objects follow, least certain first.
    """
    objects = document.objects
    waiting = document.reasons.index.to_numpy()
    if len(waiting) == 0 and beyond_queue:
        unchecked = objects[~marked(objects, "checked")]
        waiting = unchecked.sort_values("confidence", kind="stable")["label"].to_numpy()
    if len(waiting) == 0:
        return None
    if np.isin(waiting, list(document.visited)).all():
        document.visited.clear()
    label = int(waiting[~np.isin(waiting, list(document.visited))][0])
    document.visited.add(label)
    return label
