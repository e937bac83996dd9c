"""The image that corrected objects are measured on."""

from dataclasses import replace

from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError


def as_measured(stack: Stack, result: Result) -> Stack:
    """Return `stack` with the result's calibration, times and channels, as its rows have them."""
    ours, theirs = result.run.geometry, stack.geometry
    if (ours.frame_count, ours.frame_shape) != (theirs.frame_count, theirs.frame_shape):
        raise InputError(f"an image of shape {theirs.shape} does not fit labels of {ours.shape}")
    measured = result.objects.filter(regex=r"^mean_intensity_c\d+$").shape[1]
    if measured not in (0, stack.channel_count):
        raise InputError(
            f"the result was measured in {measured} channels, "
            f"but this image has {stack.channel_count}"
        )
    voxel = ours.voxel_um and (1.0, *ours.voxel_um)[-2 - ("Z" in stack.axes) :]
    return replace(
        as_aligned(stack, result.run),
        voxel_um=voxel,
        interval_s=ours.interval_s,
        times_s=ours.times_s,
        channel=result.run.channel,
    )


def as_aligned(stack: Stack, run: Run) -> Stack:
    """Return `stack` with its channels moved as they were in `run`, or not at all."""
    shifts = run.channel_shifts if len(run.channel_shifts) == stack.channel_count else ()
    return replace(stack, align_channels=False, known_shifts=shifts)
