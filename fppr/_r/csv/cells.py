"""Has pandas split a CSV file into cells of text. It converts nothing."""

from __future__ import annotations

import csv
import io

import numpy as np
import pandas as pd

from ..._base.arguments import check_whole
from ..._base.arrays import Positions
from ..._base.text import listing
from .columns import Cells, Column, Texts
from .layout import FileLayout, gives_separator
from .options import CsvOptions
from .quotes import with_plain_quotes

_ABOUT_SPLITTING = {
    "names", "engine", "skipinitialspace", "skiprows", "skipfooter", "nrows", "skip_blank_lines",
    "lineterminator", "quotechar", "quoting", "doublequote", "escapechar", "comment", "dialect",
    "on_bad_lines",
}  # fmt: skip
_ABOUT_QUOTES = {
    "skipinitialspace", "quotechar", "quoting", "escapechar", "doublequote", "lineterminator",
    "comment",
}  # fmt: skip


def split(text: str, file: str, layout: FileLayout, options: CsvOptions) -> Cells:
    text = text[layout.start :]
    separator = layout.separator or ""
    if '"' in text and len(separator) == 1 and not options.keys() & _ABOUT_QUOTES:
        text = with_plain_quotes(text, separator, file, not gives_separator(options))
    content = text.encode(errors="surrogatepass")
    splitting = _splitting(layout, options)
    header = _header_row(options)
    table = _read(content, file, splitting | {"header": header})
    labels = names = table.columns.to_list()
    has_header = header is not None and options.get("names") is None
    if has_header:
        written = _names_as_written(content, file, splitting, header or 0, len(labels))
        names = [name.strip(" \t") for name in written]
    cells = [column.to_numpy() for _, column in table.items()]
    if splitting.get("engine") == "python":  # Only it marks the cells that a short row lacks.
        cells = [np.where(pd.isna(column), "", column) for column in cells]
    index = None if table.index.identical(pd.RangeIndex(len(table))) else table.index

    rows = _filled_rows(cells, index)
    kept = slice(None) if len(rows) == len(table) else rows  # A slice spares a copy.
    columns = [Column(names[k], labels[k], k, column[kept]) for k, column in enumerate(cells)]
    if index is None:
        return Cells(columns, None, has_header)
    _check_row_names(file, index, columns)
    if "" in columns[-1].cells:
        marked = _read(content, file, splitting | {"header": header, "engine": "python"})
        _check_no_row_is_short(file, marked.iloc[rows, -1])
    return Cells(columns, index[kept], has_header)


def _check_row_names(file: str, index: pd.Index, columns: list[Column]) -> None:
    if index.nlevels > 1:
        raise ValueError(
            f"the header of {file} ({listing((c.name for c in columns), 3)}) does not name all "
            "the cells of the first row. Mend that row, or pass skiprows= the number of lines "
            "above the header. If numbers have commas, pass sep= and decimal=."
        )
    if not any(map(str.strip, columns[-1].cells)):
        raise ValueError(f"the first row of {file} ends in a separator. Pass index_col=False.")


def _check_no_row_is_short(file: str, last_cells: pd.Series) -> None:
    if last_cells.isna().any():
        raise ValueError(
            f"the first row of {file} has a cell more than the header, but row "
            f"{last_cells.isna().argmax() + 1} has not, so those are no row names. Mend the rows, "
            "or name the column. If numbers have commas, pass sep= and decimal=."
        )


def _splitting(layout: FileLayout, options: CsvOptions) -> dict[str, object]:
    splitting = {name: value for name, value in options.items() if name in _ABOUT_SPLITTING}
    separator = layout.separator
    if "dialect" not in splitting:
        splitting["sep"] = separator
    if options.get("index_col") is False:
        splitting["index_col"] = False
    if splitting.get("quoting") == csv.QUOTE_NONNUMERIC:  # pandas would convert the others.
        del splitting["quoting"]
    if splitting.get("engine") == "pyarrow":  # It cannot hand over the cells as they are written.
        del splitting["engine"]
    is_plain = "dialect" in splitting or (
        separator and (len(separator) == 1 or separator == r"\s+")
    )
    if not is_plain or splitting.get("skipfooter") or callable(splitting.get("on_bad_lines")):
        splitting["engine"] = "python"
    return splitting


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
    if splitting.get("engine") != "python":  # In pieces, it would let each start with a long row.
        splitting = splitting | {"low_memory": False}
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


def _filled_rows(cells: list[Texts], index: pd.Index | None) -> Positions:
    """Return the rows that hold anything, if only a name or the mark of a missing value."""
    columns = cells if index is None else [*cells, np.array(list(map(str, index)), object)]
    rows = np.arange(len(columns[0]))
    blank = rows
    for column in columns:
        blank = blank[~np.fromiter(map(bool, map(str.strip, column[blank])), bool, len(blank))]
    return np.delete(rows, blank)
