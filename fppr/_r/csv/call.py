"""Reads a CSV file into the frame that R would make of it. pandas splits it into cells."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Unpack

import pandas as pd

from ..._base.arguments import check_flag
from ..._base.text import listing
from ..._base.warnings import warn
from ..._formula.values import as_categorical, from_texts
from ..._inputs.screening import numbers_as_text
from ..._numerics.r_build import RBuild, platform_name
from . import checks
from .cells import split
from .columns import Cells, Column, repaired_names
from .conversion import Converter, date_keys, is_meant, listed
from .decimal import check_commas_are_not_text, find_decimal
from .layout import find_layout, gives_separator
from .options import CsvOptions, CsvSource
from .text import read_text

# pandas' settings for its own speed and rounding, which fppr does not use.
_WITHOUT_EFFECT = ("cache_dates", "low_memory", "memory_map", "float_precision")


def read_csv(
    path: CsvSource,
    check_names: bool = True,
    *,
    strings_as_factors: bool = False,
    r_platform: str = "x86-64",
    **options: Unpack[CsvOptions],
) -> pd.DataFrame:
    """Read a CSV file as R's ``read.csv`` does.

    R and pandas differ in the last bit of some numbers, and in what is missing. Either can give
    another model. Semicolons, tabs, decimal commas, Excel's ``sep=`` line and a title above the
    header need no option.

    Parameters
    ----------
    path : str, path-like or file
    check_names : bool, default True
        Whether to repair the names as R does, so that ``my col`` becomes ``my.col``.
    strings_as_factors : bool, default False
        Whether text becomes categories, which then outlast a filter, as in R.
    r_platform : str, default "x86-64"
        As for `ppr`. R reads some numbers to another last bit on Arm.
    **options
        Those of `pandas.read_csv`, such as `sep`, `decimal`, `encoding`, `skiprows`, `na_values`,
        `dtype` and `parse_dates`. They name and count columns as the file does. `header` also
        takes True or False, as in R.

    Returns
    -------
    DataFrame
        Each column holds integers, doubles, booleans or text. ``NA`` is missing, and so is a
        blank among numbers or booleans. Whole numbers of over 15 digits keep them all. Blank
        rows, and blank columns with no name, are left out. If the header is one name short, the
        first column becomes the index.

    Raises
    ------
    ValueError
        If the file has a total, a row of units, numbers for a header, or a row with a cell too
        many, or if it can be read in two ways. The message names the option that settles it.

    Warns
    -----
    PPRWarning
        If a stray cell keeps a column of numbers text.

    Examples
    --------
    >>> import fppr, io
    >>> table = fppr.read_csv(io.StringIO("dose (mg),side effect\\n1.5,None\\nNA,mild\\n"))
    >>> table
       dose..mg. side.effect
    0        1.5        None
    1        NaN        mild
    >>> fppr.read_csv(io.StringIO("Trial 7\\n\\ndose;y\\n1,5;2\\n")).to_dict("list")
    {'dose': [1.5], 'y': [2]}
    """
    check_flag(check_names, "check_names")
    check_flag(strings_as_factors, "strings_as_factors")
    r = RBuild(platform=platform_name(r_platform))
    options = _checked(options)
    file = "the file" if hasattr(path, "read") else str(path)
    cells, decimal = _read_cells(read_text(path, file, options), file, options)
    converter = Converter(options, [column.label for column in cells.columns], decimal, r)
    columns, index_columns = _select(cells, file, options)

    free = [column for column in columns if not converter.is_chosen(column)]
    checks.check_first_rows(file, free, list(map(converter.spelling, free)))
    values = [pd.Series(converter.convert(column)) for column in columns]
    if options.get("nrows") is None:
        checks.check_last_rows(file, columns + index_columns + _row_names(cells), values)
    for k, column in enumerate(columns):
        if not converter.is_chosen(column):
            values[k] = _finished(values[k], column.name, strings_as_factors, options)

    names = [column.name for column in columns]
    if check_names:
        names = [*repaired_names([f"V{n + 1}" if isinstance(n, int) else str(n) for n in names])]
    frame = pd.DataFrame(dict(enumerate(values))).set_axis(names, axis=1)
    index = _index(index_columns, converter) if index_columns else cells.row_names
    return frame if index is None else frame.set_axis(index)


def _checked(options: CsvOptions) -> CsvOptions:
    if options.get("chunksize") or options.get("iterator"):
        raise ValueError("a column's type depends on all its cells, so a file is read in one piece")
    known = {"chunksize", "iterator", *_WITHOUT_EFFECT, *CsvOptions.__annotations__}
    if unknown := options.keys() - known:
        raise TypeError(f"read_csv has no option {listing(unknown)}")
    if isinstance(options.get("header"), bool):  # As in R.
        return options | {"header": 0 if options["header"] else None}
    return options


def _read_cells(text: str, file: str, options: CsvOptions) -> tuple[Cells, str]:
    """Split the text into cells, and return them with the decimal mark."""
    layout = find_layout(text, file, options)
    cells = split(text, file, layout, options)
    is_sniffed = not gives_separator(options)
    if is_sniffed:
        checks.check_lone_column(file, cells.columns)
    if cells.has_header and "header" not in options:
        checks.check_names(file, cells.columns)

    thousands = options.get("thousands")
    if "decimal" in options or thousands == "," or layout.separator in (",", None):
        return cells, options.get("decimal", ".")
    if thousands == ".":
        return cells, ","
    decimal = find_decimal(file, cells.columns, layout.separator or "", is_sniffed)
    if decimal == "," and is_sniffed:
        check_commas_are_not_text(file, text, layout.separator or "")
    return cells, decimal


def _select(cells: Cells, file: str, options: CsvOptions) -> tuple[list[Column], list[Column]]:
    """Return the columns of the frame, and those of its index."""
    columns = cells.columns
    wanted = options.get("usecols")
    if callable(wanted):
        columns = [column for column in columns if wanted(column.label)]
    elif wanted is not None:
        positions = {_find(key, columns, "usecols").position for key in wanted}
        columns = [column for column in columns if column.position in positions]
    for key in date_keys(options):
        _find(key, cells.columns, "parse_dates")

    keys = options.get("index_col")
    index = []
    if not (keys is None or keys is False or (cells.row_names is not None and keys == 0)):
        counted = [column._replace(position=k) for k, column in enumerate(columns)]
        index = [columns[_find(key, counted, "index_col").position] for key in listed(keys)]
    taken = {column.position for column in index}
    columns = [c for c in columns if c.position not in taken and not _is_blank(c)]
    if not columns:
        raise ValueError(f"{file} is empty, or index_col= or usecols= leaves no column of it")
    return columns, index


def _row_names(cells: Cells) -> list[Column]:
    names = cells.row_names
    return [] if names is None else [Column("", "", -1, names.astype(str).to_numpy(object))]


def _is_blank(column: Column) -> bool:
    return column.name == "" and not any(map(str.strip, column.cells))


def _find(key: Hashable, columns: list[Column], option: str) -> Column:
    labels = [column.label for column in columns]
    for column in columns:
        if is_meant(key, column, labels):
            return column
    raise ValueError(f"{option} has {key!r}, but the file's columns are {listing(labels)}")


def _finished(
    values: pd.Series, name: Hashable, strings_as_factors: bool, options: CsvOptions
) -> pd.Series:
    if values.dtype.kind == "O":
        if complaint := numbers_as_text(values.dropna().unique().tolist(), False):
            warn(f"column {name!r} {complaint}")
        if strings_as_factors:
            return pd.Series(as_categorical(from_texts(values.to_numpy(object))))
    backend = options.get("dtype_backend")
    return values.convert_dtypes(dtype_backend=backend) if backend else values


def _index(columns: list[Column], converter: Converter) -> pd.Index:
    levels = [converter.convert(column, is_index=True) for column in columns]
    names = [None if column.name == "" else column.label for column in columns]
    if len(levels) == 1:
        return pd.Index(levels[0], name=names[0])
    return pd.MultiIndex.from_arrays(levels, names=names)
