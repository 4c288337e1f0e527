"""Plain values and labels as JSON. Whatever JSON lacks becomes ``{"type": ..., ...}``."""

from __future__ import annotations

import datetime
import decimal
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .archive import Arrays


def _timestamp(text: str, zone: str | None) -> pd.Timestamp:
    return pd.Timestamp(text).tz_convert(zone) if zone else pd.Timestamp(text)


def _index(values: Any, dtype: str, name: Any) -> pd.Index:
    return pd.Index(values, dtype=dtype, name=name, tupleize_cols=False)


def _zone(stamp: Any) -> str | None:
    """Return the name of a time zone of zoneinfo, pytz or dateutil, if it has one."""
    zone = stamp.tzinfo
    file = re.search(r"(?:zoneinfo[/\\]|tzfile\(')([A-Z][\w/+-]*)'", repr(zone))
    of_dateutil = file[1] if file else None
    return getattr(zone, "key", None) or getattr(zone, "zone", None) or of_dateutil


def _index_parts(index: pd.Index) -> list[Any]:
    if isinstance(index.dtype, pd.DatetimeTZDtype) and not _has_name(index.dtype):
        index = index.tz_convert(_zone(index) or "UTC")
    plain = isinstance(index.dtype, np.dtype) and index.dtype.kind != "O"
    values = index.to_numpy() if plain else index.to_list()
    dtype = str(index.dtype) if _has_name(index.dtype) else "object"
    return [values, "string" if dtype == "string[pyarrow]" else dtype, index.name]


def _has_name(dtype: Any) -> bool:
    """Tell whether pandas can make a dtype again from its text."""
    try:
        pd.api.types.pandas_dtype(str(dtype))
    except (TypeError, NotImplementedError):
        return False
    return True


# For each tag: the type, how to take a value apart, and how to put it together. Subclasses first.
_TYPES: dict[str, tuple[Any, Callable[[Any], list[Any]], Callable[..., Any]]] = {
    "float": (float, lambda v: [repr(v)], float),  # Only those that are not finite.
    "tuple": (tuple, list, lambda *items: items),
    "dict": (Mapping, lambda v: [list(pair) for pair in v.items()], lambda *pairs: dict(pairs)),
    "bytes": (bytes, lambda v: [v.hex()], bytes.fromhex),
    "decimal": (decimal.Decimal, lambda v: [str(v)], decimal.Decimal),
    "na": (type(pd.NA), lambda v: [], lambda: pd.NA),
    "nat": (type(pd.NaT), lambda v: [], lambda: pd.NaT),
    "timestamp": (datetime.datetime, lambda v: [v.isoformat(), _zone(v)], _timestamp),
    "date": (datetime.date, lambda v: [v.isoformat()], datetime.date.fromisoformat),
    "time": (datetime.time, lambda v: [v.isoformat()], datetime.time.fromisoformat),
    "timedelta": (datetime.timedelta, lambda v: [pd.Timedelta(v).value], pd.Timedelta),
    "period": (
        pd.Period,
        lambda v: [v.ordinal, v.freqstr],
        lambda k, freq: pd.Period(ordinal=k, freq=freq),
    ),
    "interval": (pd.Interval, lambda v: [v.left, v.right, v.closed], pd.Interval),
    "slice": (slice, lambda v: [v.start, v.stop, v.step], slice),
    "range": (range, lambda v: [v.start, v.stop, v.step], range),
    "range-index": (
        pd.RangeIndex,
        lambda v: [v.start, v.stop, v.step, v.name],
        lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    ),
    "multi-index": (
        pd.MultiIndex,
        lambda v: [v.get_level_values(k) for k in range(v.nlevels)],
        lambda *levels: pd.MultiIndex.from_arrays(levels),
    ),
    "categorical-index": (
        pd.CategoricalIndex,
        lambda v: [v.codes, v.categories, bool(v.ordered), v.name],
        lambda *parts: pd.CategoricalIndex(pd.Categorical.from_codes(*parts[:3]), name=parts[3]),
    ),
    "index": (pd.Index, _index_parts, _index),
    "series": (
        pd.Series,
        lambda v: [pd.Index(v), v.index],
        lambda v, index: pd.Series(v.array, index),
    ),
    "frame": (pd.DataFrame, lambda v: [v.to_numpy(), v.index, v.columns], pd.DataFrame),
    "extension-array": (
        pd.api.extensions.ExtensionArray,
        lambda v: [pd.Index(v)],
        lambda v: v.array,
    ),
    "object-array": (
        np.ndarray,
        lambda v: [v.tolist()],
        lambda items: np.array(items, dtype=object),
    ),
}


def encode(value: Any, arrays: Arrays, encode_part: Callable[[Any], Any]) -> Any:
    """Return JSON for a value, adding its arrays to `arrays`."""
    if isinstance(value, np.generic):
        value = pd.Series([value]).iloc[0] if value.dtype.kind in "mM" else value.item()
    if value is None or type(value) in (bool, int, str):
        return value
    if type(value) is float and math.isfinite(value):
        return value
    if isinstance(value, list):
        return [encode_part(item) for item in value]
    if isinstance(value, np.ma.MaskedArray):
        value = np.where(np.ma.getmaskarray(value), None, value.data)  # type: ignore[call-overload]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        name = f"{len(arrays)}.npy"
        arrays[name] = value
        return {"type": "array", "file": name}
    for tag, (kind, take_apart, _) in _TYPES.items():
        if isinstance(value, kind):
            return {"type": tag, "parts": [encode_part(part) for part in take_apart(value)]}
    raise ValueError(
        f"the model cannot be saved: {value!r} is a {type(value).__name__}. "
        "Use text, numbers or dates for names and labels."
    )


def is_value(item: Any) -> bool:
    """Tell a value's JSON from a record's."""
    return not isinstance(item, dict) or item["type"] == "array" or item["type"] in _TYPES


def decode(item: Any, arrays: Arrays, decode_part: Callable[[Any], Any]) -> Any:
    if isinstance(item, list):
        return [decode_part(part) for part in item]
    if not isinstance(item, dict):
        return item
    if item["type"] == "array":
        array = arrays[item["file"]]
        return array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
    return _TYPES[item["type"]][2](*map(decode_part, item["parts"]))
