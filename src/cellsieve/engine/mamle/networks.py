"""The shipped weights: ONNX files, which hold numbers and standard operators, never code."""

import os
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from cellsieve.engine.data.arrays import Array

# onnxruntime starts collecting usage data as it is imported, before any call could stop it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

WEIGHTS = Path(__file__).with_name("weights")
THREADS = min(os.cpu_count() or 1, 4)  # networks this small gain nothing from more
SMALL = 2**17  # values: on fewer, waking other threads costs more than it saves


def run_network(name: str, values: Array) -> list[Array]:
    """Return the outputs of the network in ``weights/<name>.onnx`` for one float32 input."""
    path = WEIGHTS / f"{name}.onnx"
    if values.size < SMALL:
        return _run_small(path, values.tobytes(), values.shape)
    return _run(_session(path, THREADS), values)


# A small image is seen whole when its cells are measured, and again when it is segmented.
@lru_cache(8)
def _run_small(path: Path, data: bytes, shape: tuple[int, ...]) -> list[Array]:
    return _run(_session(path, 1), np.frombuffer(data, np.float32).reshape(shape))


def _run(session: onnxruntime.InferenceSession, values: Array) -> list[Array]:
    return list(session.run(None, {session.get_inputs()[0].name: values}))


@cache
def _session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Frames run side by side, so an idle thread must not hold its core.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A plan for each size of input would only take memory.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
