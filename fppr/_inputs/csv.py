"""Reads a CSV file into the frame that R would make of it. pandas splits it into cells."""

from __future__ import annotations

import os
from typing import IO, Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .._base.arguments import check_flag
from .._base.arrays import Mask, Positions
from .csv_columns import Spelling, repaired_names, typed_column
from .csv_file import CsvFile
from .csv_layout import check_layout, warn_of_stray_text, warn_of_total
from .csv_options import CsvOptions


def read_csv(
    path: str | os.PathLike[str] | IO[str] | IO[bytes],
    check_names: bool = True,
    **options: Unpack[CsvOptions],
) -> pd.DataFrame:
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
        and `parse_dates`. They name and count columns as the file does. A column that `dtype`,
        `converters` or `parse_dates` names is converted by pandas. `header` also takes True or
        False, as in R.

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
    return _read(path, check_flag(check_names, "check_names"), dict(options))


def _read(path: object, check_names: bool, options: dict[str, Any]) -> pd.DataFrame:
    if options.get("chunksize") or options.get("iterator"):
        raise ValueError("a column's type depends on all its cells, so a file is read in one piece")
    if isinstance(options.get("header"), bool):  # As in R.
        options["header"] = 0 if options["header"] else None
    file = CsvFile(path, options)
    cells = file.cells
    index = file.index()
    names = [file.header.get(label, label) for label in cells.columns]
    has_row_names = options.get("index_col") is None and index is not None
    rows = _filled_rows(file.as_written(), has_index=index is not None)
    check_layout(file.name, cells.iloc[rows[:100]], names, has_row_names, options)
    warn_of_total(file.name, cells.iloc[rows[-1:]].to_numpy().ravel().tolist())

    kept = slice(None) if len(rows) == len(cells) else rows  # A slice spares a copy.
    spelling = Spelling.of(options)
    converted = file.converted()
    columns = []
    kept_names = []
    for (label, column), name in zip(cells.items(), names, strict=True):
        texts, absent = _texts(column.to_numpy()[kept])
        if name == "" and not "".join(texts).strip():
            continue
        if label in converted:
            columns.append(converted[label].array[rows])
        else:
            typed = typed_column(texts, absent | file.marked(label)[kept], spelling)
            warn_of_stray_text(name, typed)
            columns.append(_in_backend(typed, options.get("dtype_backend")))
        kept_names.append(name)
    if check_names:
        kept_names = repaired_names([f"V{n + 1}" if isinstance(n, int) else n for n in kept_names])
    frame = pd.DataFrame(dict(enumerate(columns)), None if index is None else index[rows])
    return frame.set_axis(kept_names, axis=1)


def _in_backend(values: ArrayLike, backend: str | None) -> ArrayLike:
    if backend is None:
        return values
    return pd.Series(values).convert_dtypes(dtype_backend=backend).array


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
