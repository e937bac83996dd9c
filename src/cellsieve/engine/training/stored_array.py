"""Arrays as fields of a model file: compressed bytes in text."""

import base64
import zlib
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from cellsieve.engine.data.arrays import Array

_STORED_TYPES = {"float32": "<f4", "int32": "<i4", "bool": "?"}


def _encode(array: Array) -> dict[str, Any]:
    values = np.ascontiguousarray(array, _STORED_TYPES[array.dtype.name]).reshape(-1, 1)
    # Every value's first byte, then every second byte...: quicker to compress, and smaller.
    packed = zlib.compress(values.view(np.uint8).T.tobytes(), level=1)
    return {
        "dtype": array.dtype.name,
        "shape": list(array.shape),
        "zlib_base64": base64.b64encode(packed).decode(),
    }


def _decode(value: Any) -> Array:
    if isinstance(value, np.ndarray):
        return np.array(
            value, {"b": bool, "f": np.float32}.get(value.dtype.kind, np.int32), order="C"
        )
    try:
        raw = zlib.decompress(base64.b64decode(value["zlib_base64"], validate=True))
        dtype = np.dtype(_STORED_TYPES[value["dtype"]])
        planes = np.frombuffer(raw, np.uint8).reshape(dtype.itemsize, -1)
        return np.stack(list(planes), axis=1).view(dtype).reshape(value["shape"])
    except (KeyError, TypeError, zlib.error) as error:
        raise ValueError("the stored pixels are damaged") from error


StoredArray = Annotated[Array, PlainValidator(_decode), PlainSerializer(_encode, when_used="json")]
