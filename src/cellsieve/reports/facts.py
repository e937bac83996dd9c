"""The page's numbers and words."""

from collections.abc import Sequence
from importlib.metadata import version

import numpy as np

from cellsieve.engine.channels.names import listing, shift_listing
from cellsieve.engine.experiment.field import MITOTIC_INDEX
from cellsieve.engine.experiment.gates import gate_in_words, is_gated
from cellsieve.engine.lineage.columns import marked
from cellsieve.engine.lineage.linking.kinds import are_bacteria
from cellsieve.engine.methods import method_of
from cellsieve.plots.drawing.style import column_title, number
from cellsieve.reports.subject import Subject


def summary(subject: Subject) -> dict[str, str]:
    """Return the headline figures that apply to a result, by title."""
    objects, run = subject.objects, subject.result.run
    figures = {column_title(name): value for name, value in run.groups.items()}
    if subject.is_movie:
        counts = objects.groupby("t").size()
        figures["Frames with objects"] = f"{len(counts):,}"
        figures["Objects, first to last frame"] = f"{counts.iloc[0]:,} → {counts.iloc[-1]:,}"
    else:
        figures["Objects"] = f"{len(objects):,}"
    if is_gated(run):
        figures["Outside the gate"] = f"{len(subject.result.objects) - len(objects):,}"
    if MITOTIC_INDEX in subject.values:
        figures["Mitotic index (%)"] = number(subject.values[MITOTIC_INDEX].mean())
    if subject.has_lineage:
        figures["Divisions"] = f"{subject.tracks['parent_track'].nunique():,}"
        figures["Sound cycles"] = f"{len(subject.cycles):,}"
        figures["Cycles left out"] = f"{subject.cycles_left_out:,}"
    for column, values in subject.measures.items():
        title = column_title(column, run.channel_names)
        # The median of a few whole numbers hides most differences.
        name, average = ("Mean", np.mean) if column.startswith("foci_") else ("Median", np.median)
        figures[f"{name} {title[0].lower()}{title[1:]}"] = number(float(average(values)))
    figures["To review"] = f"{len(subject.to_review):,}"
    return figures


def advice(subjects: Sequence[Subject]) -> dict[str, list[str]]:
    """Return each reason to distrust a run, with the names of the images that it holds for."""
    found: dict[str, list[str]] = {}
    for subject in subjects:
        if words := subject.result.run.advice:
            found.setdefault(words, []).append(subject.name)
    return found


def gates(subjects: Sequence[Subject]) -> str:
    """Say which objects count, if not all do."""
    found = list(dict.fromkeys(gate_in_words(subject.result.run) for subject in subjects))
    if len(found) > 1:
        return "Only the objects in each image's own gate or region count: see Settings."
    return f"Only the objects in the gate count: {found[0]}." if found[0] else ""


def settings(subject: Subject) -> dict[str, str]:
    """Return how a result was made, by title. Settings left to be derived are not listed."""
    run, geometry = subject.result.run, subject.result.run.geometry
    voxel = " \N{MULTIPLICATION SIGN} ".join(f"{side:.4g}" for side in geometry.voxel_um or ())
    listed = {
        "Image size": f"{geometry.shape} {geometry.axes}",
        "Voxel size": f"{voxel} µm" if voxel else "not calibrated",
        "Channel": "mean of the colours" if run.channel is None else str(run.channel),
        "Method": method_of(run.settings).title,
    }
    if run.channel_names:
        listed["Channel names"] = listing(run.channel_names)
    if run.channel_shifts:
        listed["Channel shifts"] = shift_listing(run.channel_shifts, run.channel_names)
    if geometry.frame_count > 1:
        listed["Frame interval"] = (
            f"{geometry.interval_s:g} s" if geometry.interval_s else "unknown"
        )
    if geometry.missing:
        listed["Missing frames"] = ", ".join(map(str, geometry.missing))
    for name, field in type(run.settings).model_fields.items():
        value, extra = getattr(run.settings, name), field.json_schema_extra
        if field.title and value is not None:
            unit = extra.get("unit", "") if isinstance(extra, dict) else ""
            text = ("no", "yes")[value] if isinstance(value, bool) else value
            listed[field.title] = f"{text} {unit}".strip()
    listed |= {f"Learnt: {name.replace('_', ' ')}": number(v) for name, v in run.learnt.items()}
    listed["Classes"] = ", ".join(kind.name for kind in run.classes)
    if is_gated(run):
        listed["Gate"] = gate_in_words(run)
    listed["Corrected by a user"] = "yes" if _corrected(subject) else "no"
    return listed


def methods(subjects: Sequence[Subject]) -> dict[str, list[str]]:
    """Return each distinct methods paragraph, with the names of the images that it describes."""
    paragraphs: dict[str, list[str]] = {}
    for subject in subjects:
        paragraphs.setdefault(_paragraph(subject), []).append(subject.name)
    return paragraphs


def _paragraph(subject: Subject) -> str:
    chosen = subject.result.run.settings
    sentences = [
        f"Images were analysed with cellsieve {version('napari-cellsieve')}.",
        method_of(chosen).descriptions[chosen.preset],
    ]
    if subject.has_lineage:
        cues = "position and size"
        if are_bacteria(subject.result):
            cues = "overlap, position, growth and the conservation of area at division"
        elif "frame_class" in subject.objects:
            cues = "position, size and phase"
        sentences.append(
            f"Objects were linked from frame to frame by {cues}, after correction for drift, with "
            "links, divisions and short gaps chosen together by integer programming."
        )
        if "frame_class" in subject.objects:
            sentences.append(
                "Phases were then decoded along each lineage with a hidden Markov model that "
                "follows the order of the cell cycle."
            )
        if any(name.startswith("growth_rate") for name in subject.measures):
            sentences.append("Growth rates are slopes of the logarithm of area over a cell cycle.")
        sentences.append(
            "Cycles that touched the border or held an object with a doubtful link were left out."
        )
    if is_gated(subject.result.run):
        sentences.append(f"Objects were gated: {gate_in_words(subject.result.run)}.")
    if _corrected(subject):
        sentences.append("The results were corrected by hand.")
    return " ".join(sentences)


def _corrected(subject: Subject) -> bool:
    objects = subject.result.objects
    by_user = marked(objects, "link_by_user") | marked(objects, "class_by_user")
    return subject.result.run.edited or bool(by_user.any())
