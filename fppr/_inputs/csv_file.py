"""Asks pandas for a CSV file's names, its cells, and the columns that an option converts."""

from __future__ import annotations

import io
from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import check_whole
from .._base.arrays import Mask
from .csv_columns import has_default_marks
from .csv_layout import check_dates, check_header
from .csv_text import ABOUT_SOURCE, read_text

_ABOUT_MISSING = {"na_values", "keep_default_na"}
_ONLY_PANDAS_CONVERTS = ("dtype", "converters", "parse_dates")


class CsvFile:
    """A file and the user's options, which pandas can read more than once."""

    def __init__(self, source: Any, options: Mapping[str, Any]) -> None:
        self.name = "the file" if hasattr(source, "read") else str(source)
        self._content = read_text(source, self.name, options).encode(errors="surrogatepass")
        self._default_marks = {"NA", ""} if has_default_marks(options) else set()
        self._filters = options.get("na_filter", True)
        usual: dict[str, Any] = {
            "keep_default_na": False,
            "na_filter": bool(options.keys() & _ABOUT_MISSING),
        }
        self.options = usual | {k: value for k, value in options.items() if k not in ABOUT_SOURCE}
        if options.get("engine") == "pyarrow":  # It cannot hand over the cells as they are written.
            del self.options["engine"]
        self.header = self._read_header()
        names = options.get("names")
        self.options |= _by_label(options, list(self.header if names is None else names))
        self.cells = self._read_text()

    def as_written(self) -> pd.DataFrame:
        """Return the cells with the marks of missing values left as text."""
        return self._read_text(na_filter=False) if self.options["na_filter"] else self.cells

    def marked(self, label: Hashable) -> Mask:
        """Tell where a number is one of `na_values`, however it is spelled."""
        if "na_values" in self.options and self._typed[label].dtype.kind in "fiu":
            return self._typed[label].isna().to_numpy()
        return np.zeros(len(self.cells), bool)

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
        if isinstance(dtype, Mapping) and not isinstance(dtype, defaultdict):
            typed = list(dtype)
        else:
            typed = [] if dtype is None else self._labels()
        return {*typed, *(self.options.get("converters") or ()), *self._dates()}

    def _labels(self) -> list[Hashable]:
        return [*self.cells.columns, *self.cells.index.names]

    @cached_property
    def _typed(self) -> pd.DataFrame:
        """The table as pandas converts it, with R's marks of missing values beside the user's."""
        given = self.options.get("na_values")
        labels = self._labels()
        each = given if isinstance(given, Mapping) else dict.fromkeys(labels, _as_set(given))
        marks = {label: self._default_marks | each.get(label, set()) for label in labels}
        return self._read(na_filter=self._filters, na_values={**each, **marks})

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
        source = io.BytesIO(self._content)
        try:
            return pd.read_csv(source, encoding_errors="surrogatepass", **(self.options | changes))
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
    if isinstance(dtype := options.get("dtype"), defaultdict):
        found["dtype"] = defaultdict(dtype.default_factory, found["dtype"])
    if "na_values" in found:
        found["na_values"] = {key: _as_set(marks) for key, marks in found["na_values"].items()}
    if not isinstance(dates := options.get("parse_dates"), bool):
        found["parse_dates"] = [at.get(key, key) for key in _as_set(dates)]
    return found


def _as_set(values: Any) -> set[Any]:
    """pandas 2.2 fails on an index column's missing values in any other form."""
    return set(values if pd.api.types.is_list_like(values) else [values]) - {None}
