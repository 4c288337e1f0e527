"""``as.Date``."""

from __future__ import annotations

import datetime
import re

import numpy as np

from ..._base.dates import DAY
from ..values import Dates, Factor, Value, as_numbers
from .factors import texts_of
from .table import one_number, r_function

_EPOCH = datetime.date(1970, 1, 1)
_YEAR_FIRST = re.compile(r"\s*(\d{4})([-/])(\d\d?)\2(\d\d?)(?!\d)")  # A time may follow.


@r_function("as.Date")
def _as_date(x: Value, format: Value | None = None, *, origin: Value | None = None) -> Dates:
    if isinstance(x, Factor):
        pattern = None if format is None else _whole_date(texts_of(format)[0])
        used = x.recoded(x.used_levels())
        days = [_day_of(text, pattern) for text in used.levels]
        return Dates(np.array([*days, np.nan])[used.codes], DAY)
    if isinstance(x, Dates):
        return Dates(x.values if x.unit == DAY else np.floor(x.values / DAY), DAY)
    origin = format if origin is None else origin  # For numbers, it is R's second argument.
    start = 0.0 if origin is None else one_number(_as_date(origin))
    return Dates(start + as_numbers(x), DAY)


def _whole_date(pattern: str) -> str:
    """R would take what a format leaves out from today's date, or give NA."""
    has_year = re.search("%[Yy]", pattern)
    has_day = "%j" in pattern or ("%d" in pattern and re.search("%[mbB]", pattern))
    if not (has_year and has_day):
        raise ValueError(f"the format {pattern!r} needs a year, a month and a day, as in %d/%m/%Y")
    return pattern


def _day_of(text: str, pattern: str | None) -> float:
    if not text.strip():
        return np.nan
    if pattern is not None:
        date = datetime.datetime.strptime(text.strip(), pattern).date()
    elif found := _YEAR_FIRST.match(text):
        date = datetime.date(int(found[1]), int(found[3]), int(found[4]))
    else:
        raise ValueError(f'{text!r} is not written as 2020-12-31; pass a format such as "%d/%m/%Y"')
    return (date - _EPOCH).days
