"""The page's numbers and words."""

from collections.abc import Sequence
from importlib.metadata import version

import numpy as np

from cellsieve.engine.lineage.columns import marked
from cellsieve.engine.lineage.kinds import are_bacteria
from cellsieve.engine.lineage.phase_order import INTERPHASE, phase_ranks
from cellsieve.engine.methods import method_of
from cellsieve.plots.counts import mitotic_index
from cellsieve.plots.style import column_title
from cellsieve.reports.review import reasons
from cellsieve.reports.subject import Subject


def number(value: float) -> str:
    """Write three significant digits, without an exponent for large numbers."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def summary(subject: Subject) -> dict[str, str]:
    """Return the headline figures that apply to a result, by title."""
    objects, figures = subject.objects, {}
    if subject.is_movie:
        counts = objects.groupby("t").size()
        figures["Frames with objects"] = f"{len(counts):,}"
        figures["Objects, first to last frame"] = f"{counts.iloc[0]:,} → {counts.iloc[-1]:,}"
    else:
        figures["Objects"] = f"{len(objects):,}"
    if mitotic_index(subject.result) is not None:
        ranks = phase_ranks(objects["class"])
        share = int(np.sum(ranks > INTERPHASE)) / max(int(np.sum(ranks >= INTERPHASE)), 1)
        figures["Mitotic index (%)"] = number(100 * share)
    if subject.has_lineage:
        figures["Divisions"] = f"{subject.cycles['parent_track'].nunique():,}"
    for column, values in subject.measures.items():
        title = column_title(column)
        figures[f"Median {title[0].lower()}{title[1:]}"] = number(np.median(values))
    figures["To review"] = f"{len(reasons(objects)):,}"
    return figures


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
    if geometry.frame_count > 1:
        listed["Frame interval"] = (
            f"{geometry.interval_s:g} s" if geometry.interval_s else "unknown"
        )
    for name, field in type(run.settings).model_fields.items():
        value, extra = getattr(run.settings, name), field.json_schema_extra
        if field.title and value is not None:
            unit = extra.get("unit", "") if isinstance(extra, dict) else ""
            text = ("no", "yes")[value] if isinstance(value, bool) else value
            listed[field.title] = f"{text} {unit}".strip()
    listed |= {f"Learnt: {name.replace('_', ' ')}": number(v) for name, v in run.learnt.items()}
    listed["Classes"] = ", ".join(kind.name for kind in run.classes)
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
    if _corrected(subject):
        sentences.append("The results were corrected by hand.")
    return " ".join(sentences)


def _corrected(subject: Subject) -> bool:
    by_user = marked(subject.objects, "link_by_user") | marked(subject.objects, "class_by_user")
    return subject.result.run.edited or bool(by_user.any())
