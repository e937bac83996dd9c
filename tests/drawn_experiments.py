"""Small experiments whose every value is known, for the tests of summaries, plots and reports."""

import numpy as np
from drawn_movies import from_labels


def field(values, condition=None, replicate=None, name="field", **others):
    """Return a still with a small object for each of `values`, which fill the column "signal"."""
    labels = np.zeros((1, 5, 3 * len(values) + 2), np.uint32)
    labels[0, 2, 2 : 3 * len(values) + 1 : 3] = np.arange(len(values)) + 1
    result = from_labels(labels)
    result.objects["signal"] = np.asarray(values, float)
    named = {"condition": condition, "replicate": replicate, **others}
    groups = {column: text for column, text in named.items() if text}
    result.run = result.run.model_copy(update={"groups": groups, "name": name})
    return result


def two_strains():
    """Replicate means of 10, 12 and 14 in the wild type, and of 13, 16 and 19 in the mutant."""
    means = {"mutant": (13, 16, 19), "WT": (10, 12, 14)}
    return [
        field([mean - 1, mean, mean + 1], strain, f"day{day}")
        for strain in means
        for day, mean in enumerate(means[strain], 1)
    ]
