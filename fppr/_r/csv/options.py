"""The options of `pandas.read_csv` that `fppr.read_csv` takes, as a type."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from csv import Dialect
from typing import IO, Any, Literal, TypedDict

CsvSource = str | os.PathLike[str] | IO[str] | IO[bytes]
_Columns = Sequence[Hashable]
_Compression = Literal["infer", "gzip", "bz2", "zip", "xz", "zstd", "tar"]


class CsvOptions(TypedDict, total=False):
    sep: str | None
    delimiter: str | None
    header: int | Sequence[int] | Literal["infer"] | None
    names: _Columns | None
    index_col: Hashable | _Columns
    usecols: _Columns | Callable[[Any], bool] | None
    dtype: object
    engine: Literal["c", "python", "pyarrow"] | None
    converters: Mapping[Any, Callable[[str], object]] | None
    true_values: Sequence[str] | None
    false_values: Sequence[str] | None
    skipinitialspace: bool
    skiprows: int | Sequence[int] | Callable[[int], bool] | None
    skipfooter: int
    nrows: int | None
    na_values: float | Iterable[object] | None
    keep_default_na: bool
    na_filter: bool
    skip_blank_lines: bool
    parse_dates: bool | _Columns | None
    date_format: str | Mapping[Any, str] | None
    dayfirst: bool
    compression: _Compression | Mapping[str, object] | None
    thousands: str | None
    decimal: str
    lineterminator: str | None
    quotechar: str
    quoting: int
    doublequote: bool
    escapechar: str | None
    comment: str | None
    encoding: str | None
    encoding_errors: str | None
    dialect: str | Dialect | type[Dialect] | None
    on_bad_lines: Literal["error", "warn", "skip"] | Callable[[list[str]], list[str] | None]
    storage_options: Mapping[str, object] | None
    dtype_backend: Literal["numpy_nullable", "pyarrow"]
