"""Dates as the numbers that R keeps for them."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .arrays import Floats

DAY = 86_400.0  # Seconds.


def holds_dates(column: pd.Series) -> bool:
    kind = pd.api.types.infer_dtype(column, skipna=True)
    is_dated = column.dtype.kind == "M" or kind in ("date", "datetime", "datetime64")
    return is_dated and bool(column.notna().any())


def since_1970(column: pd.Series) -> tuple[Floats, float]:
    """Count days, as R does for a Date; or seconds, as for a POSIXct, given times or a zone.

    The second value is that unit, in seconds.
    """
    stamps = pd.DatetimeIndex(pd.to_datetime(column, utc=True)).tz_convert(None)
    seconds = (stamps.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if stamps.unit == "ns":  # So many do not fit in a double.
        whole, rest = np.divmod(stamps.asi8, 10**9)
        seconds = np.where(stamps.isna(), np.nan, whole + rest / 1e9)
    has_zone = getattr(column.dropna().iloc[0], "tzinfo", None) is not None
    unit = 1.0 if has_zone or (seconds % DAY > 0).any() else DAY
    return seconds / unit, unit


def dates_as_numbers(vector: object) -> object:
    """Return a vector of dates as numbers, with any labels, and anything else as it is."""
    if getattr(getattr(vector, "dtype", None), "kind", None) in ("f", "i", "u", "b"):
        return vector
    is_flat = isinstance(vector, (list, tuple)) or getattr(vector, "ndim", None) == 1
    if not (is_flat and holds_dates(column := pd.Series(vector))):
        return vector
    numbers = since_1970(column)[0]
    return pd.Series(numbers, vector.index) if isinstance(vector, pd.Series) else numbers
