"""What a result's analyses found, in a few sentences."""

import pandas as pd

from cellsieve.engine.data.result import Run
from cellsieve.engine.lineage.columns import is_tracked, marked


def summary(run: Run, objects: pd.DataFrame, channels: list[str]) -> str:
    lines = []
    for number, name in enumerate(channels):
        columns = objects.reindex(columns=[f"foci_c{number}", f"nc_ratio_c{number}"])
        counts, ratios = (values.dropna() for _, values in columns.items())
        if len(counts):
            lines.append(
                f"Foci in {name}: {counts.sum():,}, or {counts.mean():.2f} per object. "
                f"{(counts == 0).mean():.0%} of the objects have none."
            )
        # A channel in which few rings glow, such as a stain of DNA, has no typical ratio.
        if 2 * len(ratios) > len(objects):
            lines.append(f"Nuclear to cytoplasmic ratio in {name}: median {ratios.median():.2f}.")
        elif f"nc_ratio_c{number}" in objects and number != run.channel:
            lines.append(f"In {name}, most rings are no brighter than the background.")
    if "old_pole_known" in objects and is_tracked(objects) and len(objects):
        lines.append(
            f"The old pole is known in {marked(objects, 'old_pole_known').mean():.0%} of the cells."
        )
    if run.analysis.profiles:
        lines.append("Each cell's profile is saved with the result, and shown by the demograph.")
    return "\n\n".join(lines)
