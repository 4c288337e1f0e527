"""Reads a CSV file into the frame that R would make of it. pandas splits it into cells."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arguments import check_flag, check_whole
from .._base.arrays import Mask, Positions
from .csv_columns import Spelling, repaired_names, typed_column
from .csv_layout import (
    check_dates,
    check_header,
    check_layout,
    warn_of_stray_text,
    warn_of_total,
)

_ABOUT_MISSING = {"na_values", "keep_default_na"}
_ONLY_PANDAS_CONVERTS = ("dtype", "converters", "parse_dates")


def read_csv(path: Any, check_names: bool = True, **options: Any) -> pd.DataFrame:
    """Read a CSV file as R's ``read.csv(stringsAsFactors = TRUE)`` does.

    R and pandas differ in the last bit of some numbers, in what is missing and in the order of
    levels. Any of those can give another model.

    Parameters
    ----------
    path : str, path-like or file
    check_names : bool, default True
        Whether to repair the names as R does, so that ``my col`` becomes ``my.col``.
    **options
        Those of `pandas.read_csv`, such as `sep`, `decimal`, `encoding`, `skiprows`, `na_values`
        and `parse_dates`. They name columns as the file does. A column that `dtype`,
        `converters` or `parse_dates` names is converted by pandas.

    Returns
    -------
    DataFrame
        Each column holds integers, doubles, booleans or categories. ``NA`` is missing, and so is
        a blank among numbers or booleans. Blank rows, and blank columns with no name, are left
        out. If the header is one name short, the first column becomes the index.

    Raises
    ------
    ValueError
        If the file needs an option, which the message names.

    Warns
    -----
    PPRWarning
        If a column of numbers became categories, the header holds only numbers, the last row is a
        total, or dates could be read in two ways.

    Examples
    --------
    >>> import fppr, io
    >>> table = fppr.read_csv(io.StringIO("dose (mg),side effect\\n1.5,None\\nNA,mild\\n"))
    >>> table
       dose..mg. side.effect
    0        1.5        None
    1        NaN        mild
    >>> list(table["side.effect"].cat.categories)
    ['mild', 'None']
    """
    check_names = check_flag(check_names, "check_names")
    if options.get("chunksize") or options.get("iterator"):
        raise ValueError("a column's type depends on all its cells, so a file is read in one piece")
    if isinstance(options.get("na_values"), Mapping):
        options["na_values"] = {k: _as_set(v) for k, v in options["na_values"].items()}
    usual = {"keep_default_na": False, "na_filter": bool(options.keys() & _ABOUT_MISSING)}
    file = _File(path, usual | options)
    header = file.header()
    cells = file.cells()
    names = [header.get(label, label) for label in cells.columns]
    index = file.index(cells)
    has_row_names = options.get("index_col") is None and index is not None
    as_written = file.cells(na_filter=False) if usual["na_filter"] else cells
    rows = _filled_rows(as_written, has_index=index is not None)
    check_layout(file.name, cells.iloc[rows[:100]], names, has_row_names, options)
    warn_of_total(file.name, cells.iloc[rows[-1:]].to_numpy().ravel().tolist())

    kept = slice(None) if len(rows) == len(cells) else rows  # A slice spares a copy.
    spelling, converted = Spelling.of(options), file.converted_by_pandas(cells, list(header))
    columns, kept_names = [], []
    for (label, column), name in zip(cells.items(), names, strict=True):
        texts, absent = _texts(column.to_numpy()[kept])
        if name == "" and not "".join(texts).strip():
            continue
        if label in converted:
            columns.append(converted[label].array[rows])
        else:
            columns.append(typed_column(texts, absent, spelling))
            warn_of_stray_text(name, columns[-1])
        kept_names.append(name)
    if check_names:
        kept_names = repaired_names([f"V{n + 1}" if isinstance(n, int) else n for n in kept_names])
    frame = pd.DataFrame(dict(enumerate(columns)), None if index is None else index[rows])
    return frame.set_axis(kept_names, axis=1)


def _texts(cells: NDArray[np.object_]) -> tuple[list[str], Mask]:
    """Return the cells, with "" for those that pandas found missing, and where those are."""
    if pd.api.types.infer_dtype(cells, skipna=False) == "string":
        return cells.tolist(), np.zeros(cells.size, bool)
    absent = pd.isna(cells)
    return np.where(absent, "", cells).tolist(), absent


def _filled_rows(cells: pd.DataFrame, has_index: bool) -> Positions:
    """Return the rows that hold anything, if only a name or the mark of a missing value."""
    columns = [column for _, column in cells.items()]
    if has_index:
        columns += [names for _, names in cells.index.to_frame().astype(str).items()]
    blank = np.arange(len(cells))
    for column in columns:
        texts = _texts(column.to_numpy()[blank])[0]
        blank = blank[~np.fromiter(map(bool, map(str.strip, texts)), bool, len(texts))]
    return np.delete(np.arange(len(cells)), blank)


class _File:
    """A file and the user's options, which pandas can read more than once."""

    def __init__(self, path: Any, options: dict[str, Any]) -> None:
        self._path, self._options = path, options
        self._content = path.read() if hasattr(path, "read") else None
        self.name = str(path) if self._content is None else "the file"

    def read(self, **changes: Any) -> pd.DataFrame:
        source = self._path
        if self._content is not None:
            source = (io.StringIO if isinstance(self._content, str) else io.BytesIO)(self._content)
        try:
            return pd.read_csv(source, **(self._options | changes))
        except UnicodeError as error:
            raise ValueError(
                f"{self.name} is not {self._options.get('encoding') or 'UTF-8'} text. Pass its "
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

    def cells(self, **changes: Any) -> pd.DataFrame:
        """Return the table with every cell as text."""
        return self.read(dtype=object, converters=None, parse_dates=None, **changes)

    def header(self) -> dict[Any, str]:
        """Return each name as it is written, by pandas' label, which hides blanks and repeats."""
        row = self._options.get("header", "infer")
        if row is None or self._options.get("names") is not None:
            return {}
        row = 0 if row == "infer" else check_whole(row, "header", 0)
        whole = dict.fromkeys((*_ONLY_PANDAS_CONVERTS, "usecols", "index_col"))
        whole |= {"dtype": object, "na_filter": False, "skipfooter": 0}
        labels = self.read(**whole, nrows=0).columns
        first = self.read(**whole, header=None, names=range(len(labels)), nrows=row + 1)
        names = [name.strip(" \t") for name in first.iloc[row]]
        check_header(self.name, names, self._options)
        return dict(zip(labels, names, strict=True))

    def converted_by_pandas(self, cells: pd.DataFrame, labels: list[Any]) -> dict[Any, pd.Series]:
        """Return the columns whose type the user chose. An option may give their positions."""
        labels = labels or list(cells.columns)
        dtype, converters, dates = map(self._options.get, _ONLY_PANDAS_CONVERTS)
        typed = dtype if isinstance(dtype, Mapping) else () if dtype is None else cells.columns
        dates = dates if isinstance(dates, (list, tuple)) else ()
        keys = [*typed, *(converters or ()), *dates]
        chosen = {labels[k] if isinstance(k, int) and k not in cells else k: k for k in keys}
        if not chosen:
            return {}
        frame = self.read(na_filter=True, na_values=self._missing_values(labels))
        for label, key in chosen.items():
            if key in dates and label in cells:
                check_dates(label, cells[label], frame[label], self._options)
        return {label: frame[label] for label in chosen if label in cells}

    def index(self, cells: pd.DataFrame) -> pd.Index | None:
        """Return the rows' labels, if the file has them. Evenly spaced ones may be a range too."""
        column = self._options.get("index_col")
        if column is not None and column is not False:
            return self.read().index
        return None if cells.index.identical(pd.RangeIndex(len(cells))) else cells.index

    def _missing_values(self, labels: list[Any]) -> dict[Any, set[Any]]:
        given = self._options.get("na_values")
        each = given if isinstance(given, Mapping) else dict.fromkeys(labels, given)
        return {label: {"NA", ""} | _as_set(each.get(label)) for label in labels}


def _as_set(values: Any) -> set[Any]:
    """pandas 2.2 fails on an index column's missing values in any other form."""
    return set(values if pd.api.types.is_list_like(values) else [values]) - {None}
