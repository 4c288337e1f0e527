"""Asks pandas for a CSV file's names, its cells, and the columns that an option converts."""

from __future__ import annotations

import io
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from .._base.arguments import check_whole
from .csv_layout import check_dates, check_header

_ABOUT_MISSING = {"na_values", "keep_default_na"}
_ONLY_PANDAS_CONVERTS = ("dtype", "converters", "parse_dates")


class CsvFile:
    """A file and the user's options, which pandas can read more than once."""

    def __init__(self, path: Any, options: Mapping[str, Any]) -> None:
        self._path = path
        self._content = path.read() if hasattr(path, "read") else None
        self.name = str(path) if self._content is None else "the file"
        usual = {"keep_default_na": False, "na_filter": bool(options.keys() & _ABOUT_MISSING)}
        self.options = {**usual, **options}
        self.header = self._read_header()
        names = options.get("names")
        self.options |= _by_label(options, list(self.header if names is None else names))
        self.cells = self._read_text()

    def as_written(self) -> pd.DataFrame:
        """Return the cells with the marks of missing values left as text."""
        return self._read_text(na_filter=False) if self.options["na_filter"] else self.cells

    def index(self) -> pd.Index | None:
        """Return the rows' labels, if the file has them. Evenly spaced ones may be a range too."""
        column = self.options.get("index_col")
        found = self.cells.index
        if column is not None and column is not False:
            return self._typed.index
        return None if found.identical(pd.RangeIndex(len(found))) else found

    def converted(self) -> dict[Any, pd.Series]:
        """Return the columns whose type the user chose."""
        chosen = self._chosen()
        if not chosen:
            return {}
        frame = self._typed
        cells = self.cells
        for label in self._dates():
            if label in cells:
                check_dates(label, cells[label], frame[label], self.options)
        return {label: frame[label] for label in chosen if label in cells}

    def _dates(self) -> list[Any]:
        dates = self.options.get("parse_dates")
        return dates if isinstance(dates, list) else []

    def _chosen(self) -> set[Any]:
        dtype = self.options.get("dtype")
        typed = dtype if isinstance(dtype, Mapping) else () if dtype is None else self.cells.columns
        return {*typed, *(self.options.get("converters") or ()), *self._dates()}

    @cached_property
    def _typed(self) -> pd.DataFrame:
        """The table as pandas converts it, with R's missing values in the chosen columns."""
        labels = [*self.cells.columns, *self.cells.index.names]
        given = self.options.get("na_values")
        each = given if isinstance(given, Mapping) else dict.fromkeys(labels, _as_set(given))
        in_r = {label: {"NA", ""} | each.get(label, set()) for label in self._chosen()}
        return self._read(na_filter=True, na_values={**each, **in_r})

    def _read_text(self, **changes: Any) -> pd.DataFrame:
        return self._read(dtype=object, converters=None, parse_dates=None, **changes)

    def _read_header(self) -> dict[Any, str]:
        """Return each name as it is written, by pandas' label, which hides blanks and repeats."""
        row = self.options.get("header", "infer")
        if row is None or self.options.get("names") is not None:
            return {}
        row = 0 if row == "infer" else check_whole(row, "header", 0)
        whole = dict.fromkeys((*_ONLY_PANDAS_CONVERTS, "usecols", "index_col"))
        whole |= {"dtype": object, "na_filter": False, "skipfooter": 0}
        labels = self._read(**whole, nrows=0).columns
        first = self._read(**whole, header=None, names=range(len(labels)), nrows=row + 1)
        names = [name.strip(" \t") for name in first.iloc[row]]
        check_header(self.name, names, self.options)
        return dict(zip(labels, names, strict=True))

    def _read(self, **changes: Any) -> pd.DataFrame:
        source = self._path
        if self._content is not None:
            source = (io.StringIO if isinstance(self._content, str) else io.BytesIO)(self._content)
        try:
            return pd.read_csv(source, **(self.options | changes))
        except UnicodeError as error:
            raise ValueError(
                f"{self.name} is not {self.options.get('encoding') or 'UTF-8'} text. Pass its "
                "encoding, such as encoding='cp1252' for Excel's CSV, or encoding='utf-16'."
            ) from error
        except pd.errors.EmptyDataError as error:
            raise ValueError(f"{self.name} is empty") from error
        except pd.errors.ParserError as error:
            raise ValueError(
                f"{self.name} is not a table: {str(error).rpartition('error: ')[2].strip()}. Pass "
                "skiprows= if there is a title above the header, or sep= if commas do not part "
                "the cells; or mend that line."
            ) from error


def _by_label(options: Mapping[str, Any], labels: list[Any]) -> dict[str, Any]:
    """Return the options that single out columns, with labels for positions in the file."""
    at = {position: label for position, label in enumerate(labels) if position not in labels}
    found: dict[str, Any] = {
        name: {at.get(key, key): value for key, value in options[name].items()}
        for name in ("dtype", "converters", "na_values")
        if isinstance(options.get(name), Mapping)
    }
    if "na_values" in found:
        found["na_values"] = {key: _as_set(marks) for key, marks in found["na_values"].items()}
    if not isinstance(dates := options.get("parse_dates"), bool):
        found["parse_dates"] = [at.get(key, key) for key in _as_set(dates)]
    return found


def _as_set(values: Any) -> set[Any]:
    """pandas 2.2 fails on an index column's missing values in any other form."""
    return set(values if pd.api.types.is_list_like(values) else [values]) - {None}
