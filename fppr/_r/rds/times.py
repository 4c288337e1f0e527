"""R's dates and times, as pandas'."""

from __future__ import annotations

import datetime
import functools
import re
import zoneinfo

import numpy as np
import pandas as pd

from ..._base.arrays import Floats
from ..._base.dates import DAY
from .r_objects import RObject

_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6}
_OFFSET = re.compile(r"(?:[A-Za-z]{3,}|<.+>)([+-]?)(\d\d?)(?::(\d\d))?")  # As in "GMT+2".
_YEAR = 365.25 * DAY  # As lubridate counts it.
_PERIOD_UNITS = {"minute": 60, "hour": 3600, "day": DAY, "month": _YEAR / 12, "year": _YEAR}
_known_zones = functools.cache(zoneinfo.available_timezones)


def dates(saved: RObject) -> pd.DatetimeIndex:
    return _from_seconds(saved.flat_numbers() * DAY)


def instants(saved: RObject) -> pd.DatetimeIndex:
    """Read a POSIXct. Its zone decides only how it is shown."""
    return _from_seconds(saved.flat_numbers()).tz_localize("UTC").tz_convert(_zone(saved) or "UTC")


def clock_times(saved: RObject) -> pd.DatetimeIndex:
    """Read a POSIXlt. If it has only the zone of the machine that made it, it gets none."""
    members = saved.members()
    fields = [
        members[name].flat_numbers() for name in ("sec", "min", "hour", "mday", "mon", "year")
    ]
    length = max(map(len, fields))
    second, minute, hour, day, month, year = (np.resize(field, length) for field in fields)
    months = 12 * (year - 70) + month
    first_days = np.nan_to_num(months).astype("datetime64[M]").astype("datetime64[D]").astype(float)
    days = np.where(np.isnan(months), np.nan, first_days) + day - 1
    times = _from_seconds(DAY * days + 3600 * hour + 60 * minute + second)
    is_summer = np.resize(members["isdst"].flat_numbers() > 0, length)
    return times.tz_localize(_zone(saved), ambiguous=is_summer, nonexistent="NaT")


def period_lengths(saved: RObject) -> Floats:
    """Read lubridate's Period, whose bare numbers are only its seconds past the minute."""
    seconds = saved.flat_numbers()
    for name, unit in _PERIOD_UNITS.items():
        seconds = seconds + unit * saved.attribute(name).flat_numbers()
    return seconds


def _zone(saved: RObject) -> str | datetime.tzinfo | None:
    name = [*saved.attribute("tzone").texts(), ""][0]
    if name in _known_zones():
        return name
    if not (match := _OFFSET.fullmatch(name)):
        return None
    offset = datetime.timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    return datetime.timezone(offset if match[1] == "-" else -offset)  # POSIX counts westwards.


def _from_seconds(seconds: Floats) -> pd.DatetimeIndex:
    """Take the coarsest unit that loses nothing. An infinite date becomes missing."""
    missing = ~np.isfinite(seconds)
    seconds = np.where(missing, 0.0, seconds)
    exact = (
        unit for unit, n in _TICKS_PER_SECOND.items() if (np.rint(seconds * n) / n == seconds).all()
    )
    unit = next(exact, "ns")
    per_second = _TICKS_PER_SECOND.get(unit, 10**9)
    if not (np.abs(seconds) * per_second < 2**63).all():
        raise ValueError("it has a date that is too far off")
    whole = np.floor(seconds)
    fractions = np.rint((seconds - whole) * per_second).astype(np.int64)
    ticks = whole.astype(np.int64) * per_second + fractions
    return pd.DatetimeIndex(ticks.view(f"datetime64[{unit}]")).where(~missing)
