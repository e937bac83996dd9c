"""The outlines and links of greatest total gain, in a window that slides over the movie."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.result import FrameResult, Run
from cellsieve.engine.lineage.joint import constants as c
from cellsieve.engine.lineage.joint.bridges import Bridge
from cellsieve.engine.lineage.joint.candidates import Candidates
from cellsieve.engine.lineage.joint.graph import GraphBuilder, LinkedFrame
from cellsieve.engine.lineage.linking.hypotheses import NONE, Hypotheses
from cellsieve.engine.lineage.linking.programme import best_choice


class Decision(NamedTuple):
    """A frame's layers, its own choice first; the chosen objects of each; and the gaps to fill."""

    layers: Sequence[FrameResult]
    chosen: Sequence[Mask]
    bridges: Sequence[Bridge]


class _Open(NamedTuple):
    """The chosen nodes of decided frames that have no successor yet, and what that costs."""

    nodes: Array
    end_costs: Array


def decisions(
    frames: Iterable[Sequence[FrameResult]], run: Run, times: Sequence[int]
) -> Iterator[Decision]:
    """Decide the frames numbered `times`, in order. Only a window's worth of them is held."""
    builder, waiting = GraphBuilder(run, np.array(times)), list[Sequence[FrameResult]]()
    window, unfinished = list[LinkedFrame](), _Open(np.empty(0, int), np.empty(0))
    for done, layers in enumerate(frames, 1):
        waiting.append(layers)
        if _offers_any(layers):
            window.append(builder.add(Candidates.of(layers)))
        last = done == len(times)
        if last or len(waiting) == c.DECIDED_FRAMES + c.LOOKAHEAD_FRAMES:
            decided = waiting if last else waiting[: c.DECIDED_FRAMES]
            count = sum(map(_offers_any, decided))
            choices, unfinished = _decided(window, count, unfinished) if count else ([], unfinished)
            gaps = [
                bridge
                for frame, taken in zip(window, choices, strict=False)
                for bridge in frame.bridges
                if taken[node := bridge.after - frame.first] and not frame.specks[node]
            ]
            chosen = iter(choices)
            for layers in decided:
                sizes = np.cumsum([len(layer.objects) for layer in layers])
                taken = next(chosen) if sizes[-1] else np.zeros(0, bool)
                own_gaps = [bridge for bridge in gaps if bridge.t == layers[0].t]
                yield Decision(layers, np.split(taken, sizes[:-1]), own_gaps)
            window, waiting = window[count:], waiting[len(decided) :]


def _offers_any(layers: Sequence[FrameResult]) -> bool:
    return any(len(layer.objects) for layer in layers)


def _decided(window: list[LinkedFrame], count: int, earlier: _Open) -> tuple[list[Mask], _Open]:
    """Return each frame's chosen nodes, and those of the first `count` that are left open."""
    first, sizes = window[0].first, [len(frame.end_costs) for frame in window]
    nodes = np.append(earlier.nodes, first + np.arange(sum(sizes)))
    end_costs = np.concatenate([earlier.end_costs, *(frame.end_costs for frame in window)])
    links = Hypotheses.joined(*(frame.links for frame in window))
    links = links.take(np.isin(links.sources[:, 0], nodes))
    sources, targets = (
        np.where(ends == NONE, NONE, np.searchsorted(nodes, ends)) for ends in links[:2]
    )
    chosen, made = _best(window, earlier, Hypotheses(sources, targets, links.scores))
    stop = first + sum(sizes[:count])
    continued = links.sources[made & (links.targets[:, 0] < stop), 0]
    still = chosen & (nodes < stop) & ~np.isin(nodes, continued) & (nodes >= first)
    parts = zip(window, np.split(chosen[len(earlier.nodes) :], np.cumsum(sizes)[:-1]), strict=True)
    taken = [part | (frame.sure & ~frame.candidates.excluded_by(part)) for frame, part in parts]
    return taken, _Open(nodes[still], end_costs[still])


def _best(window: list[LinkedFrame], earlier: _Open, links: Hypotheses) -> tuple[Mask, Mask]:
    """Choose among the nodes, the `earlier` ones first, and among the links between them."""
    frames, before = [frame.candidates for frame in window], len(earlier.nodes)
    own = np.concatenate(
        [np.ones(before, bool), *(np.arange(len(f.gains)) < f.own_count for f in frames)]
    )
    gains = np.concatenate([np.full(before, c.USER_GAIN), *(frame.gains for frame in frames)])
    starts = np.concatenate([np.zeros(before), *(frame.start_costs for frame in window)])
    # The tracks of the window's last frame have not ended: it is not known yet how they go on.
    ended = [earlier.end_costs, *(frame.end_costs for frame in window[:-1])]
    ends = np.concatenate([*ended, 0 * window[-1].end_costs])
    sources, (link, column) = links.sources[:, 0], np.nonzero(links.targets != NONE)
    targets, shape = links.targets[link, column], (len(gains), len(sources))
    leaving = sparse.csc_array((np.ones(len(sources)), (sources, np.arange(len(sources)))), shape)
    arriving = sparse.csc_array((np.ones(len(link)), (targets, link)), shape)
    worth = links.scores + ends @ leaving + starts @ arriving
    useful = worth > 0
    linked = np.mean([frame.linked_share for frame in window])
    trust = np.interp(linked, (c.LEAST_LINKED, c.WELL_LINKED), (0, 1))

    # A node has a link in, or out, only if it is chosen, and then at most one.
    exclusive = sparse.block_diag(
        [sparse.csr_array((0, before)), *(frame.exclusive for frame in frames)]
    )
    unchosen = -sparse.eye_array(len(gains))
    uses = sparse.block_array(
        [[exclusive, None], [unchosen, leaving[:, useful]], [unchosen, arriving[:, useful]]],
        format="csc",
    )
    limits = np.append(np.ones(exclusive.shape[0]), np.zeros(2 * len(gains)))
    specks = np.concatenate([np.zeros(before, bool), *(frame.specks for frame in window)])
    costs = starts + ends + c.SPECK_COST * specks
    best = best_choice(np.append(gains - trust * costs, trust * worth[useful]), uses, limits)
    made = np.zeros(len(sources), bool)
    if best is None:
        return own, made
    made[useful] = best[len(gains) :]
    return best[: len(gains)], made
