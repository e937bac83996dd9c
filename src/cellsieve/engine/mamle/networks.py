"""The shipped weights: ONNX files, which hold numbers and standard operators, never code."""

import os
from functools import cache
from pathlib import Path

import onnxruntime

from cellsieve.engine.data.arrays import Array

WEIGHTS = Path(__file__).with_name("weights")
THREADS = min(os.cpu_count() or 1, 4)  # networks this small gain nothing from more


def run_network(name: str, values: Array) -> list[Array]:
    """Return the outputs of the network in ``weights/<name>.onnx`` for one float32 input."""
    session = _session(WEIGHTS / f"{name}.onnx")
    return list(session.run(None, {session.get_inputs()[0].name: values}))


@cache
def _session(path: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    # Frames run side by side, so an idle thread must not hold its core.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A plan for each size of input would only take memory.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
