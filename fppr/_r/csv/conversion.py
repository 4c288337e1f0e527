"""Applies to a column of text the options of pandas that say what its cells mean."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas._libs.parsers import STR_NA_VALUES

from ..._numerics.decimals import read_number
from ..._numerics.r_build import RBuild
from .columns import Column, Spelling, text_column, typed_column
from .options import CsvOptions

_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[-/.](\d\d?)[-/.](\d\d(?:\d\d)?)(?!\d)")


def is_meant(key: Hashable, column: Column, labels: list[Hashable]) -> bool:
    """Tell whether an option means this column: by its label, or else by its position."""
    return key == (column.label if key in labels else column.position)


class Converter:
    def __init__(
        self, options: CsvOptions, labels: list[Hashable], decimal: str, r: RBuild
    ) -> None:
        self._options = options
        self._labels = labels
        self._decimal = decimal
        self._r = r

    def is_chosen(self, column: Column) -> bool:
        """Tell whether an option gives the column its type."""
        options = self._options
        settings = [self._own(options.get(name), column) for name in ("dtype", "converters")]
        return any(setting is not None for setting in settings) or self._is_date(column)

    def convert(self, column: Column, is_index: bool = False) -> ArrayLike:
        spelling = self.spelling(column)
        if function := self._own(self._options.get("converters"), column):
            values = pd.Series(list(map(function, column.cells)))
            return values.mask(values.isin(spelling.missing | spelling.missing_numbers)).array
        if (is_index or self.is_chosen(column)) and self._has_usual_marks:
            spelling = spelling._replace(missing=spelling.missing | {""})
        if self._is_date(column) or (is_index and self._options.get("parse_dates") is True):
            return self._dates(column, pd.Series(text_column(column.cells, spelling), dtype=object))
        dtype = self._own(self._options.get("dtype"), column)
        if dtype is None:
            return typed_column(column.cells, spelling)
        return _as_type(column, pd.api.types.pandas_dtype(dtype), spelling)

    def spelling(self, column: Column) -> Spelling:
        """Read pandas' options, and add what R takes as given."""
        options = self._options
        truths = {"T": True, "TRUE": True, "F": False, "FALSE": False}
        truths |= dict.fromkeys(options.get("true_values") or (), True)
        truths |= dict.fromkeys(options.get("false_values") or (), False)
        texts = set(map(str, self._marks(column)))
        numbers = frozenset(x for text in texts if (x := read_number(text, self._r)) is not None)
        texts |= {str(int(x)) for x in numbers if x.is_integer()}
        thousands = options.get("thousands")
        return Spelling(self._decimal, thousands, frozenset(texts), numbers, truths, self._r)

    @property
    def _has_usual_marks(self) -> bool:
        """Whether "NA" is missing. If not, it can be Namibia."""
        return self._options.get("na_filter", True) and self._options.get("keep_default_na", True)

    def _marks(self, column: Column) -> list[object]:
        options = self._options
        na_values = self._own(options.get("na_values"), column)
        if na_values is None or not options.get("na_filter", True):
            na_values = []
        usual = STR_NA_VALUES if "keep_default_na" in options else ["NA"]
        return [*listed(na_values), *(usual if self._has_usual_marks else ())]

    def _own(self, option: object, column: Column) -> Any:
        """Return a column's setting, from one for all columns or a mapping."""
        if not isinstance(option, Mapping):
            return option
        keys = (column.label, column.position)
        key = next((k for k in keys if k in option and is_meant(k, column, self._labels)), None)
        if key is not None:
            return option[key]
        if isinstance(option, defaultdict) and option.default_factory:
            return option.default_factory()
        return None

    def _is_date(self, column: Column) -> bool:
        return any(is_meant(key, column, self._labels) for key in date_keys(self._options))

    def _dates(self, column: Column, texts: pd.Series) -> ArrayLike:
        form = self._own(self._options.get("date_format"), column)
        day_first = self._options.get("dayfirst")
        if form is None and day_first is None:
            day_first = _has_day_first(column.name, texts.dropna().unique().tolist())
        is_year_first = texts.dropna().str.match(r"\s*\d{4}").all()  # pandas would swap the rest.
        settings = {"format": form, "dayfirst": bool(day_first) and not is_year_first}
        try:
            dates = pd.to_datetime(texts, **settings)
        except ValueError:
            dates = texts
        if dates.dtype.kind != "M":
            unread = pd.to_datetime(texts, errors="coerce", utc=True, **settings).isna()
            raise ValueError(
                f"column {column.name!r} cannot be read as dates of one form and zone, because of "
                f"{texts[(unread & texts.notna()).argmax()]!r}. Pass date_format= or na_values=, "
                "or mend it."
            )
        return dates.array


def date_keys(options: CsvOptions) -> list[Hashable]:
    dates = options.get("parse_dates")
    return [] if dates is None or isinstance(dates, bool) else listed(dates)


def listed(values: object) -> list[Hashable]:
    return list(values) if pd.api.types.is_list_like(values) else [values]  # type: ignore[call-overload]


def _as_type(column: Column, dtype: np.dtype, spelling: Spelling) -> ArrayLike:
    if dtype.kind == "b":  # As pandas writes them.
        spelling = spelling._replace(truths={**spelling.truths, "True": True, "False": False})
    categories = getattr(dtype, "categories", None)
    holds_numbers = (dtype if categories is None else categories.dtype).kind in "fiub"
    values = pd.Series((typed_column if holds_numbers else text_column)(column.cells, spelling))
    try:
        converted = values.astype(dtype)
        if holds_numbers and dtype.kind in "iub" and (converted != values).any():
            raise ValueError("it has other values")
    except (ValueError, TypeError) as error:
        raise ValueError(f"column {column.name!r} cannot be of type {dtype}: {error}") from error
    return converted.mask(values.isna()).array if values.hasnans else converted.array


def _has_day_first(name: Hashable, texts: list[str]) -> bool:
    """Let a number above 12 decide. pandas would guess that the month comes first."""
    dates = list(filter(None, map(_DAY_AND_MONTH.match, texts)))
    are_first, are_second = (any(int(date[k]) > 12 for date in dates) for k in (1, 2))
    has_short_year = any(len(date[3]) == 2 for date in dates)  # Then the year could be first.
    is_open = not (are_first or are_second) and any(int(d[1]) != int(d[2]) for d in dates)
    if is_open or (has_short_year and not are_second):
        raise ValueError(
            f"column {name!r} has dates such as {dates[0].string!r}, which can be read in two "
            "ways. Pass dayfirst=True, dayfirst=False or date_format=."
        )
    return are_first
