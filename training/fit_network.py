"""Trains the network, with a checkpoint from which the same command carries on."""

import time
from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional

from training.examples import ALL_KINDS, KINDS, draw_example
from training.targets import PLANES, planes
from training.unet import UNet

EXAMPLE, PATCH, BATCH = 192, 96, 16
POOL = 400  # examples that patches are cut from
FRESH = 1.3  # examples that enter the pool at each step: drawing one costs as much as four patches
OFF_SCALE = 0.11  # of the examples
RATE, DECAY = 4e-3, 0.03
WARM_UP, COOLING = 200, 0.7  # steps; and the last share of the run, in which the rate falls to 0
# Shares of the run. The maps are first learnt roughly; then septa, and sparse cells, count extra.
SEPTA_FROM, SPARSE_FROM = 0.39, 0.6
FINE_TUNING, TUNING_RATE = 0.05, 6e-4  # a last round with all kinds, as a share of the steps
ROUND = 2000  # steps between checkpoints. Each round has its own seed, so resuming changes nothing


def fit_network(sets, steps, seed, checkpoint, bfloat16):
    """Return the trained network."""
    torch.manual_seed(seed)
    network = UNet().to(memory_format=torch.channels_last)
    # Muon needs about half the steps of AdamW here. It takes matrices, so it gets views of kernels.
    kernels = [p for p in network.parameters() if p.ndim == 4 and min(p.shape[:2]) >= 16]
    matrices = [_matrix(kernel.detach()) for kernel in kernels]
    rest = [p for p in network.parameters() if all(p is not kernel for kernel in kernels)]
    optimisers = [
        torch.optim.Muon(matrices, RATE, DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, RATE, weight_decay=0, fused=True),
    ]
    done = 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
        for part, state in zip([network, *optimisers], states, strict=True):
            part.load_state_dict(state)
    end = steps + round(FINE_TUNING * steps)
    for first, last in pairwise([*range(0, steps, ROUND), steps, end]):
        if first < done or first == last:
            continue
        started, losses, tuning = time.monotonic(), [], first >= steps
        batches = _batches(
            sets, ALL_KINDS if tuning else KINDS, np.random.default_rng((seed, first))
        )
        for step, batch in zip(range(first, last), batches, strict=False):
            with torch.autocast("cpu", enabled=bfloat16):
                outputs = network(batch["input"].contiguous(memory_format=torch.channels_last))
            parts = _losses(*(output.float() for output in outputs[:3]), batch, first / steps)
            network.zero_grad()
            parts.sum().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 3, error_if_nonfinite=True)
            for kernel, matrix in zip(kernels, matrices, strict=True):
                matrix.grad = _matrix(kernel.grad)
            rate = RATE * min((step + 1) / WARM_UP, 1, (1 - step / steps) / COOLING)
            if tuning:
                rate = TUNING_RATE * (end - step) / (end - steps)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
            losses.append(parts.detach().numpy())
        states = [part.state_dict() for part in (network, *optimisers)]
        torch.save([last, *states], checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
        seconds = time.monotonic() - started
        print(f"step {last}: {seconds:.0f} s, losses {np.mean(losses, 0).round(4)}", flush=True)
    return network


def _matrix(kernel):
    return kernel.permute(0, 2, 3, 1).flatten(1)


def _batches(sets, kinds, rng):
    def fresh():
        return planes(draw_example(sets, EXAMPLE, rng, OFF_SCALE, kinds=kinds), rng)

    pool, owed = [fresh() for _ in range(POOL // 4)], 0.0
    while True:
        owed += FRESH
        while owed >= 1:
            pool, owed = [*pool[1 - POOL :], fresh()], owed - 1
        patches = [_patch(pool[i], rng) for i in rng.integers(len(pool), size=BATCH)]
        yield dict(zip(PLANES, torch.from_numpy(np.stack(patches, 1)[:, :, None]), strict=True))


def _patch(example, rng):
    """Cut the fullest of a few patches, and flip it in one of the eight ways."""
    corners = rng.integers(EXAMPLE - PATCH + 1, size=(rng.integers(1, 4), 2))
    patches = [example[:, y : y + PATCH, x : x + PATCH] for y, x in corners]
    patch = max(patches, key=lambda patch: patch[PLANES.index("foreground"), ::4, ::4].sum())
    down, right, turned = rng.choice([-1, 1], 3)
    return patch[:, ::down, ::right].transpose(0, *(1, 2)[::turned])


def _losses(maps, division, scale, batch, progress):
    def entropy(logits, truth, weight):
        return functional.binary_cross_entropy_with_logits(logits, truth, weight)

    maps, known = maps.contiguous(), batch["outlines_known"]
    foreground, depth, contact = maps.split(1, dim=1)
    # Large errors of depth are what splits or merges cells, so they cost extra.
    gross = ((depth.sigmoid() - batch["depth"]).square().square() * known).mean()
    cuts = known
    if progress >= SEPTA_FROM:
        # Whether a rod is one cell or two is decided by a few pixels, which the rest would drown.
        false_cut = contact.detach().sigmoid() * batch["depth"]
        missed_cut = depth.detach().sigmoid() * batch["contact"]
        cuts = known * (1 + 3 * batch["septum"] + 6 * (false_cut + missed_cut))
    if progress >= SPARSE_FROM:
        # Likewise, lawns would drown the sets whose fields hold a few cells each.
        cells = batch["foreground"]
        cuts = cuts * (1 + cells * ((0.5 / (0.04 + cells.mean((2, 3), True))).clamp(1, 4) - 1))
    coarse = {name: plane[..., 2::4, 2::4] for name, plane in batch.items()}
    septum = functional.avg_pool2d(batch["septum"], 4)
    classes = torch.arange(scale.shape[1])[:, None, None]
    shares = (1 - (coarse["scale"] - classes).abs()).clamp(min=0)
    return torch.stack(
        [
            entropy(foreground, batch["foreground"], known),
            3 * entropy(depth, batch["depth"], cuts),
            12 * gross,
            2.5 * entropy(contact, batch["contact"], cuts),
            entropy(division[:, :1], septum, coarse["septum_known"]),
            2 * entropy(division[:, 1:], coarse["progress"], coarse["septum"]),
            -0.3 * (shares * scale.log_softmax(1) * coarse["scale_known"]).sum(1).mean(),
        ]
    )
