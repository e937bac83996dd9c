"""Arrays as fields of a model file: compressed bytes in text, without loss."""

import base64
import math
import zlib
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from cellsieve.engine.data.arrays import Array, Mask

_STORED_TYPES = {"float32": "<f4", "int32": "<i4", "bool": "?", "uint16": "<u2"}


def _encode(array: Array) -> dict[str, Any]:
    """Store only the values that differ from the one above and from the one before.

    zlib alone gains little from the flat patches of labels and of a sample's surroundings.
    """
    rows = array.reshape(-1, array.shape[-1])
    unlike_above = _changes(rows)
    values = rows[unlike_above]
    unlike_before = _changes(values)
    values = values[unlike_before]
    # Most cameras give whole numbers, which compress better as such.
    whole = values.dtype.kind == "f" and np.array_equal(values, values.clip(0, 2**16 - 1).round())
    stored_as = "uint16" if whole else array.dtype.name
    values = np.ascontiguousarray(values, _STORED_TYPES[stored_as]).reshape(-1, 1)
    return {
        "dtype": array.dtype.name,
        "shape": list(array.shape),
        "stored_as": stored_as,
        "changes": [_packed(np.packbits(flags)) for flags in (unlike_above, unlike_before)],
        # Every value's first byte, then every second byte...: quicker to compress, and smaller.
        "zlib_base64": _packed(values.view(np.uint8).T, zlib.Z_RLE),
    }


def _decode(value: Any) -> Array:
    if isinstance(value, np.ndarray):
        return np.array(
            value, {"b": bool, "f": np.float32}.get(value.dtype.kind, np.int32), order="C"
        )
    try:
        stored_as = np.dtype(_STORED_TYPES[value.get("stored_as", value["dtype"])])
        planes = _unpacked(value["zlib_base64"]).reshape(stored_as.itemsize, -1)
        values = np.stack(list(planes), axis=1).view(stored_as).ravel()
        shape = value["shape"]
        if "changes" in value:  # Format version 1 stored every value.
            above, before = (np.unpackbits(_unpacked(text)) > 0 for text in value["changes"])
            above = above[: math.prod(shape)].reshape(-1, shape[-1])
            values = values[np.cumsum(before[: np.count_nonzero(above)]) - 1]
            places = np.where(above, np.cumsum(above).reshape(above.shape) - 1, 0)
            values = values[np.maximum.accumulate(places)]
        return np.asarray(values.astype(_STORED_TYPES[value["dtype"]]).reshape(shape))
    except (AttributeError, IndexError, KeyError, TypeError, zlib.error) as error:
        raise ValueError("the stored pixels are damaged") from error


def _changes(values: Array) -> Mask:
    """Tell which values differ from those before them along the first axis."""
    changed = np.ones(values.shape, bool)
    changed[1:] = values[1:] != values[:-1]
    return changed


def _packed(data: Array, strategy: int = zlib.Z_DEFAULT_STRATEGY) -> str:
    packer = zlib.compressobj(strategy=strategy)
    return base64.b64encode(packer.compress(data.tobytes()) + packer.flush()).decode()


def _unpacked(text: str) -> Array:
    return np.frombuffer(zlib.decompress(base64.b64decode(text, validate=True)), np.uint8)


StoredArray = Annotated[Array, PlainValidator(_decode), PlainSerializer(_encode, when_used="json")]
