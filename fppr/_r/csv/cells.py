"""Has pandas split a CSV file into cells of text. It converts nothing."""

from __future__ import annotations

import csv
import io
import re

import numpy as np
import pandas as pd

from ..._base.arguments import check_whole
from ..._base.arrays import Positions
from .columns import Cells, Column, Texts
from .layout import FileLayout
from .options import CsvOptions

_ABOUT_SPLITTING = {
    "names", "engine", "skipinitialspace", "skiprows", "skipfooter", "nrows", "skip_blank_lines",
    "lineterminator", "quotechar", "quoting", "doublequote", "escapechar", "comment", "dialect",
    "on_bad_lines",
}  # fmt: skip
_QUOTED = re.compile(r'([ \t]*)"((?:[^"]|"")*+)"([^"]*)')


def split(text: str, file: str, layout: FileLayout, options: CsvOptions) -> Cells:
    content = text[layout.start :].encode(errors="surrogatepass")
    splitting = _splitting(layout, options)
    header = _header_row(options)
    table = _read(content, file, splitting | {"header": header})
    labels = names = table.columns.to_list()
    has_header = header is not None and options.get("names") is None
    if has_header:
        names = _names_as_written(content, file, splitting, header or 0, len(labels))
    cells = [column.to_numpy() for _, column in table.items()]
    if splitting.get("engine") == "python":  # Only it marks the cells that a short row lacks.
        cells = [np.where(pd.isna(column), "", column) for column in cells]
    index = None if table.index.identical(pd.RangeIndex(len(table))) else table.index
    if layout.has_quote_after_space:
        unquoted = np.frompyfunc(lambda cell: _unquoted(cell, file), 1, 1)
        cells = list(map(unquoted, cells))
        names, labels = (list(unquoted(np.array(row, object))) for row in (names, labels))
        index = None if index is None else index.map(unquoted)
    if has_header:
        names = [name.strip(" \t") for name in names]

    rows = _filled_rows(cells, index)
    kept = slice(None) if len(rows) == len(table) else rows  # A slice spares a copy.
    columns = [Column(names[k], labels[k], k, column[kept]) for k, column in enumerate(cells)]
    return Cells(columns, None if index is None else index[kept], has_header)


def _splitting(layout: FileLayout, options: CsvOptions) -> dict[str, object]:
    given = {name: value for name, value in options.items() if name in _ABOUT_SPLITTING}
    separator = layout.separator
    if "dialect" not in given:
        given["sep"] = separator
    if options.get("index_col") is False:
        given["index_col"] = False
    if given.get("quoting") == csv.QUOTE_NONNUMERIC:  # pandas would convert the others.
        del given["quoting"]
    if given.get("engine") == "pyarrow":  # It cannot hand over the cells as they are written.
        del given["engine"]
    if separator and layout.has_quote_after_space:  # Split outside quotes, wherever they open.
        given["sep"] = separator = re.escape(separator) + r'(?=(?:[^"]*+"[^"]*+")*+[^"]*+$)'
    is_plain = "dialect" in given or (separator and (len(separator) == 1 or separator == r"\s+"))
    if not is_plain or given.get("skipfooter") or callable(given.get("on_bad_lines")):
        given["engine"] = "python"
    return given


def _header_row(options: CsvOptions) -> int | None:
    row = options.get("header", "infer")
    if isinstance(row, (list, tuple)):
        if len(row) != 1:
            raise ValueError("header must be one row, since a formula needs plain names")
        (row,) = row
    if row == "infer":
        return 0 if options.get("names") is None else None
    return None if row is None else check_whole(row, "header", 0)


def _read(content: bytes, file: str, splitting: dict[str, object]) -> pd.DataFrame:
    source = io.BytesIO(content)
    try:
        return pd.read_csv(
            source, dtype=object, na_filter=False, encoding_errors="surrogatepass", **splitting
        )
    except pd.errors.EmptyDataError as error:
        raise ValueError(f"{file} is empty") from error
    except pd.errors.ParserError as error:
        raise ValueError(
            f"{file} is not a table: {str(error).rpartition('error: ')[2].strip()}, counting from "
            "below any title. Mend that line, or pass sep= or skiprows=."
        ) from error


def _names_as_written(
    content: bytes, file: str, splitting: dict[str, object], header: int, width: int
) -> list[str]:
    """Read as far as the header. Lines above it may have any width."""
    head = {"header": None, "nrows": header + 1, "skipfooter": 0, "index_col": False}
    every = {"names": range(width), "usecols": range(width)}
    return _read(content, file, splitting | head | every).iloc[-1].to_list()


def _unquoted(cell: object, file: str) -> object:
    """As in R, the spaces around a quoted cell stay."""
    if not (isinstance(cell, str) and '"' in cell):
        return cell
    if cell.count('"') % 2:
        raise ValueError(
            f"{file} has quotes after spaces, and one that its line does not close: {cell[:40]!r}. "
            "Pass skipinitialspace=True, or skipinitialspace=False if such quotes are only text."
        )
    found = _QUOTED.fullmatch(cell)
    return found[1] + found[2].replace('""', '"') + found[3] if found else cell


def _filled_rows(cells: list[Texts], index: pd.Index | None) -> Positions:
    """Return the rows that hold anything, if only a name or the mark of a missing value."""
    columns = cells if index is None else [*cells, np.array(list(map(str, index)), object)]
    rows = np.arange(len(columns[0]))
    blank = rows
    for column in columns:
        blank = blank[~np.fromiter(map(bool, map(str.strip, column[blank])), bool, len(blank))]
    return np.delete(rows, blank)
